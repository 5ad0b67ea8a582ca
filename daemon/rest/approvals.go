package rest

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"opera/daemon/api"
	"opera/daemon/fleet"
)

// Sifted chooses a page of approvals.
type Sifted struct {
	Paged
	Status api.ApprovalStatus `query:"status" enum:"waiting,approved,rejected,outdated" doc:"The default is all of the last week."`
}

type namedSifted struct {
	Named
	Sifted
}

func (s *server) approvalRoutes() {
	const one = "/deployments/{name}/approvals/{id}"
	handle(s, route{pattern: "GET /approvals", role: api.Viewer, summary: "List all approvals"},
		func(ctx context.Context, in *Sifted) (api.Page[api.Approval], error) {
			return s.listApprovals(ctx, "", *in)
		})

	handle(s, route{pattern: "GET /deployments/{name}/approvals", role: api.Viewer, summary: "List approvals"},
		func(ctx context.Context, in *namedSifted) (none api.Page[api.Approval], err error) {
			if _, err := s.Fleet.Deployment(in.Name); err != nil {
				return none, err
			}
			return s.listApprovals(ctx, in.Name, in.Sifted)
		})

	handle(s, route{pattern: "GET " + one, role: api.Viewer, summary: "Get an approval"},
		func(_ context.Context, in *Identified) (api.Approval, error) { return s.Fleet.Approval(in.Name, in.ID) })

	handleRaw(s, route{pattern: "POST " + one + "/approve", role: api.Operator, summary: "Approve a change", status: http.StatusAccepted},
		func(ctx context.Context, in *Identified) (*acceptedRun, error) {
			asked, err := s.Fleet.Approval(in.Name, in.ID)
			if err != nil {
				return nil, err
			}
			run, err := s.Fleet.Approve(in.Name, asked.ID, callerOf(ctx).Name, s.Queue.Submit)
			if err != nil {
				return nil, err
			}
			s.note(ctx, api.AuditEntry{Action: api.Accepted, Deployment: in.Name, Run: run.ID, What: describeApproval(asked)})
			return accepted(ctx, run), nil
		})

	handle(s, route{pattern: "POST " + one + "/reject", role: api.Operator, summary: "Reject a change"},
		func(ctx context.Context, in *Identified) (api.Approval, error) {
			rejected, err := s.Fleet.Reject(in.Name, in.ID, callerOf(ctx).Name)
			if err == nil {
				s.note(ctx, api.AuditEntry{Action: api.Declined, Deployment: in.Name, What: describeApproval(rejected)})
			}
			return rejected, err
		})
}

func describeApproval(a api.Approval) string {
	what := fmt.Sprintf("%s, the %s that %s asked for", a.ID, a.Command, a.By)
	if a.Source != "" {
		what += " from " + a.Source
	}
	return what
}

func (s *server) listApprovals(ctx context.Context, name string, in Sifted) (api.Page[api.Approval], error) {
	list, err := s.Fleet.Approvals(name)
	list = slices.DeleteFunc(list, func(a api.Approval) bool {
		return fleet.ApprovalKey(a) <= in.After || in.Status != "" && a.Status != in.Status || !callerOf(ctx).Deployments.Has(a.Deployment)
	})
	return page(list, in.Limit, fleet.ApprovalKey), err
}
