package rest

import (
	"context"
	"net/http"

	"opera/daemon/api"
	"opera/daemon/schedule"
	"opera/internal/diag"
)

type scheduleRequest struct {
	Named
	Idempotent
	Body api.ScheduleRequest
}

func (s *server) scheduleRoutes() {
	const one = "/deployments/{name}/schedules/{id}"
	handle(s, route{pattern: "GET /schedules", role: api.Viewer, summary: "List all schedules"},
		func(_ context.Context, in *Paged) (api.Page[api.Schedule], error) { return s.listSchedules("", *in) })

	handle(s, route{pattern: "GET /deployments/{name}/schedules", role: api.Viewer, summary: "List schedules"},
		func(_ context.Context, in *namedPage) (none api.Page[api.Schedule], err error) {
			if _, err := s.Fleet.Deployment(in.Name); err != nil {
				return none, err
			}
			return s.listSchedules(in.Name, in.Paged)
		})

	handle(s, route{pattern: "POST /deployments/{name}/schedules", role: api.Operator, summary: "Add a schedule", status: http.StatusCreated}, s.addSchedule)

	handle(s, route{pattern: "GET " + one, role: api.Viewer, summary: "Get a schedule"},
		func(_ context.Context, in *Identified) (api.Schedule, error) { return s.Schedules.Get(in.Name, in.ID) })

	handle(s, route{pattern: "POST " + one + "/pause", role: api.Operator, summary: "Pause a schedule"},
		func(ctx context.Context, in *Identified) (api.Schedule, error) {
			return s.Schedules.SetPaused(ctx, in.Name, in.ID, true)
		})

	handle(s, route{pattern: "POST " + one + "/resume", role: api.Operator, summary: "Resume a schedule"},
		func(ctx context.Context, in *Identified) (api.Schedule, error) {
			return s.Schedules.SetPaused(ctx, in.Name, in.ID, false)
		})

	handleRaw(s, route{pattern: "DELETE " + one, role: api.Operator, summary: "Remove a schedule"},
		func(ctx context.Context, in *Identified) (*nothing, error) {
			return nil, s.Schedules.Remove(ctx, in.Name, in.ID)
		})
}

func (s *server) listSchedules(deployment string, in Paged) (api.Page[api.Schedule], error) {
	list, err := s.Schedules.Page(deployment, in.After, in.Limit+1)
	return page(list, in.Limit, schedule.Key), err
}

func (s *server) addSchedule(ctx context.Context, in *scheduleRequest) (api.Schedule, error) {
	if in.Body.Webhook != "" && !callerOf(ctx).Role.Includes(api.Admin) {
		return api.Schedule{}, diag.Errorf(api.Forbidden, "only an admin may set a webhook, since the daemon calls it from its own network")
	}
	if err := s.Fleet.CheckSchedule(ctx, in.Name, in.Body); err != nil {
		return api.Schedule{}, err
	}
	return s.Schedules.Add(in.Name, in.Body, callerOf(ctx).Name, in.Key)
}
