package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

type planRequest struct {
	Named
	Body json.RawMessage
}

type diffRequest struct {
	Named
	TemplateOnly bool `query:"template_only"`
	Body         json.RawMessage
}

type runRequest struct {
	Named
	Idempotent
	Body json.RawMessage
}

type acceptedRun struct {
	Location string `header:"Location"`
	Body     api.Run
}

type namedPage struct {
	Named
	Paged
}

type cancellation struct {
	Identified
	Force bool `query:"force" doc:"Stop the running operations too. Otherwise they finish, and no more start."`
}

func (s *server) runRoutes() {
	// A plan is not for viewers: it tells whether a guess at a secret input is right.
	handle(s, route{pattern: "POST /deployments/{name}/plan", role: api.Planner, summary: "Plan a run"},
		func(ctx context.Context, in *planRequest) (*workflow.Plan, error) {
			order, err := s.readOrder(ctx, in.Name, in.Body)
			if err != nil {
				return nil, err
			}
			plan := func() (*workflow.Plan, error) {
				return s.Fleet.Plan(ctx, in.Name, order, callerOf(ctx).Role == api.Planner)
			}
			if order.Ask.Diff { // it waits for hosts, which must not hold up the readers
				return inTurn(ctx, s.checkers, plan)
			}
			return reading(ctx, s, plan)
		})

	handle(s, route{pattern: "POST /deployments/{name}/diff", role: api.Operator, summary: "Compare with a source"},
		func(ctx context.Context, in *diffRequest) (json.RawMessage, error) {
			order, err := s.readOrder(ctx, in.Name, in.Body)
			if err != nil {
				return nil, err
			}
			return reading(ctx, s, func() (json.RawMessage, error) { return s.Fleet.Diff(ctx, in.Name, order, in.TemplateOnly) })
		})

	handleRaw(s, route{pattern: "POST /deployments/{name}/runs", role: api.Operator, summary: "Start a run", status: http.StatusAccepted}, s.startRun)

	handle(s, route{pattern: "GET /deployments/{name}/runs", role: api.Viewer, summary: "List runs newest first"}, s.listRuns)

	handle(s, route{pattern: "GET /deployments/{name}/runs/{id}", role: api.Viewer, summary: "Get a run"},
		func(ctx context.Context, in *Identified) (api.Run, error) {
			run, err := s.Queue.Get(in.Name, in.ID)
			return shown(ctx, run), err
		})

	handle(s, route{pattern: "POST /deployments/{name}/runs/{id}/cancel", role: api.Operator, summary: "Cancel a run", status: http.StatusAccepted},
		func(ctx context.Context, in *cancellation) (api.Run, error) {
			run, err := s.Queue.Cancel(in.Name, in.ID, callerOf(ctx).Name, in.Force)
			if run.Stopping || run.Status == api.Cancelled {
				err = s.noteChange(ctx, err, in.Name, "cancelled the %s of %s (run %s)", run.Command, run.By, run.ID)
			}
			return shown(ctx, run), err
		})
}

// shown returns a run as the caller may see it.
func shown(ctx context.Context, run api.Run) api.Run {
	c := callerOf(ctx)
	if c.Role == api.Admin || c.Role == api.Operator && c.Name == run.By {
		return run
	}
	return run.WithoutSourceLines()
}

func (s *server) readOrder(ctx context.Context, name string, body json.RawMessage) (queue.Order, error) {
	caller := callerOf(ctx)
	order := queue.Order{Untrusted: !caller.Role.Includes(api.Admin), Asker: caller.Name, Scope: caller.Deployments}
	if err := order.Ask.UnmarshalJSON(body); err != nil || order.Ask.InputsOf == "" {
		return order, err
	}
	if !caller.Role.Includes(api.Operator) {
		return order, diag.Errorf(api.Forbidden, "only an operator may use a schedule's inputs")
	}
	return s.Schedules.LendInputs(name, order)
}

func (s *server) startRun(ctx context.Context, in *runRequest) (*acceptedRun, error) {
	order, err := s.readOrder(ctx, in.Name, in.Body)
	if err != nil {
		return nil, err
	}
	if order.Ask.SavePlan || order.Ask.Diff {
		return nil, diag.Errorf(diag.Invalid, `a run takes no "save_plan" or "diff"; send that to plan`)
	}
	submission := queue.Submission{Deployment: in.Name, By: callerOf(ctx).Name, IdempotencyKey: in.Key, Order: order}
	if err := s.Fleet.Admit(in.Name, submission.Order); err != nil {
		return nil, err
	}
	run, err := s.Queue.Submit(submission)
	return accepted(ctx, run), err
}

func accepted(ctx context.Context, run api.Run) *acceptedRun {
	return &acceptedRun{Location: api.Prefix + "/deployments/" + run.Deployment + "/runs/" + run.ID, Body: shown(ctx, run)}
}

func (s *server) listRuns(ctx context.Context, in *namedPage) (api.Page[api.Run], error) {
	runs, err := s.Queue.List(ctx, in.Name, func(id string) bool { return in.After == "" || id < in.After })
	slices.Reverse(runs)
	return page(runs, in.Limit, func(run api.Run) string { return run.ID }), err
}
