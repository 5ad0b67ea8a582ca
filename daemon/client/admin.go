package client

import (
	"context"
	"net/http"
	"net/url"

	"opera/daemon/api"
)

// Deployments lists the daemon's deployments.
func (c *Client) Deployments(ctx context.Context) ([]api.Deployment, error) {
	return askAll[api.Deployment](ctx, c, "/deployments")
}

// RemoveDeployment deletes an undeployed deployment, with its history and schedules.
func (c *Client) RemoveDeployment(ctx context.Context, name string) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: deploymentPath(name)})
}

// Tokens has the methods of auth.Tokens that commands use.
type Tokens struct{ client *Client }

// Tokens returns the daemon's tokens.
func (c *Client) Tokens() Tokens { return Tokens{c} }

// Create returns a new token with its secret.
func (t Tokens) Create(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	return ask[api.Token](ctx, t.client, call{method: http.MethodPost, path: "/tokens", body: request})
}

// List returns the tokens, without secrets.
func (t Tokens) List(ctx context.Context) ([]api.Token, error) {
	return askAll[api.Token](ctx, t.client, "/tokens")
}

// Revoke ends a token.
func (t Tokens) Revoke(ctx context.Context, name string) error {
	return t.client.tell(ctx, call{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(name)})
}

// Schedules has the methods of schedule.Book that commands use.
type Schedules struct{ client *Client }

// Schedules returns the daemon's schedules.
func (c *Client) Schedules() Schedules { return Schedules{c} }

// Add stores a schedule.
func (s Schedules) Add(ctx context.Context, deployment string, request api.ScheduleRequest) (api.Schedule, error) {
	return ask[api.Schedule](ctx, s.client, call{method: http.MethodPost, path: deploymentPath(deployment) + "/schedules", body: request})
}

// List returns a deployment's schedules, or with no name all.
func (s Schedules) List(ctx context.Context, deployment string) ([]api.Schedule, error) {
	if deployment == "" {
		return askAll[api.Schedule](ctx, s.client, "/schedules")
	}
	return askAll[api.Schedule](ctx, s.client, deploymentPath(deployment)+"/schedules")
}

// SetPaused pauses or resumes a schedule.
func (s Schedules) SetPaused(ctx context.Context, deployment, id string, paused bool) (api.Schedule, error) {
	action := "/resume"
	if paused {
		action = "/pause"
	}
	return ask[api.Schedule](ctx, s.client, call{method: http.MethodPost, path: schedulePath(deployment, id) + action})
}

// Remove deletes a schedule.
func (s Schedules) Remove(ctx context.Context, deployment, id string) error {
	return s.client.tell(ctx, call{method: http.MethodDelete, path: schedulePath(deployment, id)})
}

func schedulePath(deployment, id string) string {
	return deploymentPath(deployment) + "/schedules/" + url.PathEscape(id)
}

// Configure sets a deployment's settings.
func (c *Client) Configure(ctx context.Context, name string, settings api.Settings) (api.Deployment, error) {
	return ask[api.Deployment](ctx, c, call{method: http.MethodPut, path: deploymentPath(name) + "/settings", body: settings})
}

// SetHook turns a deployment's push hook on, and returns it with its URL.
func (c *Client) SetHook(ctx context.Context, name string, request api.HookRequest) (hook api.Hook, address string, err error) {
	hook, err = ask[api.Hook](ctx, c, call{method: http.MethodPut, path: deploymentPath(name) + "/hook", body: request})
	return hook, c.base + hook.Path, err
}

// RemoveHook turns a deployment's push hook off.
func (c *Client) RemoveHook(ctx context.Context, name string) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: deploymentPath(name) + "/hook"})
}

// Audit has the method of audit.Trail that commands use.
type Audit struct{ client *Client }

// Audit returns the daemon's audit trail.
func (c *Client) Audit() Audit { return Audit{c} }

// List returns the newest entries that a query chooses, or with a negative limit all, newest first.
func (a Audit) List(ctx context.Context, query api.AuditQuery, limit int) ([]api.AuditEntry, error) {
	return askPages[api.AuditEntry](ctx, a.client, "/audit", url.Values{"deployment": {query.Deployment}, "by": {query.By}, "since": {query.Since}}, limit)
}
