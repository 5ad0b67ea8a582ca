package client

import (
	"context"
	"net/http"
	"net/url"

	"opera/daemon/api"
	"opera/workflow"
)

// WaitingApprovals lists the changes that wait on a deployment or, with no name, on any.
func (c *Client) WaitingApprovals(ctx context.Context, deployment string) ([]api.Approval, error) {
	path := "/approvals"
	if deployment != "" {
		path = deploymentPath(deployment) + path
	}
	return askPages[api.Approval](ctx, c, path, url.Values{"status": {string(api.Waiting)}}, -1)
}

func (d *Deployment) approvalPath(id string) string {
	return d.path + "/approvals/" + url.PathEscape(id)
}

// Approval returns one with its plan.
func (d *Deployment) Approval(ctx context.Context, id string) (api.Approval, error) {
	return ask[api.Approval](ctx, d.client, call{path: d.approvalPath(id)})
}

// Approve accepts a change, and follows its run as Run does.
func (d *Deployment) Approve(ctx context.Context, id string, controls workflow.Controls) (*workflow.Report, error) {
	run, err := ask[api.Run](ctx, d.client, call{method: http.MethodPost, path: d.approvalPath(id) + "/approve"})
	if err != nil {
		return nil, err
	}
	return d.follow(ctx, run, controls)
}

// Reject drops a change that waits.
func (d *Deployment) Reject(ctx context.Context, id string) (api.Approval, error) {
	return ask[api.Approval](ctx, d.client, call{method: http.MethodPost, path: d.approvalPath(id) + "/reject"})
}
