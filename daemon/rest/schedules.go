package rest

import (
	"context"
	"net/http"
	"time"

	"opera/daemon/api"
	"opera/daemon/schedule"
	"opera/internal/diag"
	"opera/workflow"
)

type scheduleRequest struct {
	Named
	Idempotent
	Body api.ScheduleRequest
}

func (s *server) scheduleRoutes() {
	const one = "/deployments/{name}/schedules/{id}"
	handle(s, route{pattern: "GET /schedules", role: api.Viewer, summary: "List all schedules"},
		func(ctx context.Context, in *Paged) (api.Page[api.Schedule], error) {
			return s.listSchedules(ctx, "", *in)
		})

	handle(s, route{pattern: "GET /deployments/{name}/schedules", role: api.Viewer, summary: "List schedules"},
		func(ctx context.Context, in *namedPage) (none api.Page[api.Schedule], err error) {
			if _, err := s.Fleet.Deployment(in.Name); err != nil {
				return none, err
			}
			return s.listSchedules(ctx, in.Name, in.Paged)
		})

	handle(s, route{pattern: "POST /deployments/{name}/schedules", role: api.Operator, summary: "Add a schedule", status: http.StatusCreated}, s.addSchedule)

	handle(s, route{pattern: "GET " + one, role: api.Viewer, summary: "Get a schedule"},
		func(_ context.Context, in *Identified) (api.Schedule, error) { return s.Schedules.Get(in.Name, in.ID) })

	handle(s, route{pattern: "POST " + one + "/pause", role: api.Operator, summary: "Pause a schedule"},
		func(ctx context.Context, in *Identified) (api.Schedule, error) {
			paused, err := s.Schedules.SetPaused(in.Name, in.ID, true, authorOf(ctx))
			return paused, s.noteChange(ctx, err, in.Name, "paused the schedule %s", in.ID)
		})

	handle(s, route{pattern: "POST " + one + "/resume", role: api.Operator, summary: "Resume a schedule"},
		func(ctx context.Context, in *Identified) (api.Schedule, error) {
			resumed, err := s.Schedules.SetPaused(in.Name, in.ID, false, authorOf(ctx))
			return resumed, s.noteChange(ctx, err, in.Name, "resumed the schedule %s", in.ID)
		})

	handleRaw(s, route{pattern: "DELETE " + one, role: api.Operator, summary: "Remove a schedule"},
		func(ctx context.Context, in *Identified) (*nothing, error) {
			return nil, s.noteChange(ctx, s.Schedules.Remove(ctx, in.Name, in.ID), in.Name, "removed the schedule %s", in.ID)
		})
}

func (s *server) listSchedules(ctx context.Context, deployment string, in Paged) (api.Page[api.Schedule], error) {
	list, err := s.Schedules.Page(deployment, callerOf(ctx).Deployments, in.After, in.Limit+1)
	return page(list, in.Limit, schedule.Key), err
}

func (s *server) addSchedule(ctx context.Context, in *scheduleRequest) (api.Schedule, error) {
	if in.Body.Webhook != "" && !callerOf(ctx).Role.Includes(api.Admin) {
		return api.Schedule{}, diag.Errorf(api.Forbidden, "only an admin may set a webhook, since the daemon calls it from its own network")
	}
	if err := s.Fleet.CheckSchedule(ctx, in.Name, in.Body); err != nil {
		return api.Schedule{}, err
	}
	added, err := s.Schedules.Add(in.Name, in.Body, authorOf(ctx), in.Key)
	return added, s.noteChange(ctx, err, in.Name, "added the schedule %s", added.ID)
}

func authorOf(ctx context.Context) schedule.Author {
	caller := callerOf(ctx)
	return schedule.Author{Name: caller.Name, Untrusted: caller.Role != api.Admin, Scope: caller.Deployments, Until: caller.Expires}
}

// warnOfLapses adds the schedules that have stopped with their tokens to a status.
func (s *server) warnOfLapses(ctx context.Context, deployment string, status *workflow.Service) error {
	all, err := s.Schedules.List(ctx, deployment)
	for _, one := range all {
		if one.HasLapsed(time.Now()) {
			status.Warnings = append(status.Warnings, workflow.Problem{Severity: "warning", Summary: one.Lapse()})
		}
	}
	return err
}
