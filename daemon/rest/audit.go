package rest

import (
	"context"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"opera/daemon/api"
)

type auditQuery struct {
	api.AuditQuery
	Paged
}

func (s *server) auditRoutes() {
	handle(s, route{pattern: "GET /audit", role: api.Admin, summary: "List the audit trail newest first"},
		func(ctx context.Context, in *auditQuery) (none api.Page[api.AuditEntry], err error) {
			caller := callerOf(ctx)
			if err := caller.MayReach(in.Deployment); err != nil && in.Deployment != "" {
				return none, err
			}
			list, err := s.Audit.Page(in.AuditQuery, caller.Deployments, in.After, in.Limit+1)
			return page(list, in.Limit, func(entry api.AuditEntry) string { return entry.ID }), err
		})
}

// note adds to the audit trail what the caller has done. That cannot be taken back, so a failure is only logged.
func (s *server) note(ctx context.Context, entry api.AuditEntry) {
	entry.By = callerOf(ctx).Name
	if err := s.Audit.Add(entry); err != nil {
		s.Log.Error("the audit trail could not be written", zap.Any("entry", entry), zap.Error(err))
	}
}

// noteChange is note for a change that failure may have kept from happening. It returns failure.
func (s *server) noteChange(ctx context.Context, failure error, deployment, format string, args ...any) error {
	if failure == nil {
		s.note(ctx, api.AuditEntry{Action: api.Changed, Deployment: deployment, What: fmt.Sprintf(format, args...)})
	}
	return failure
}

// noteSecret must succeed before a secret is given out.
func (s *server) noteSecret(ctx context.Context, deployment, what string) error {
	return s.Audit.Add(api.AuditEntry{By: callerOf(ctx).Name, Action: api.ReadSecret, Deployment: deployment, What: what})
}

// noteRefusal notes a request that was refused for who sent it.
func (s *server) noteRefusal(ctx context.Context, r *http.Request, problem *api.Problem) {
	if problem.Kind != api.Forbidden && problem.Kind != api.Unauthorized {
		return
	}
	entry := api.AuditEntry{Action: api.Refused, What: fmt.Sprintf("%s %.200s: %s", r.Method, r.URL.EscapedPath(), problem.Detail)}
	if name := r.PathValue("name"); api.CheckName(name) == nil {
		entry.Deployment = name
	}
	if callerOf(ctx).Name == "" {
		ctx, entry.What = context.WithValue(ctx, callerKey{}, api.Token{Name: "(unknown)"}), entry.What+"; from "+r.RemoteAddr
	}
	s.note(ctx, entry)
}
