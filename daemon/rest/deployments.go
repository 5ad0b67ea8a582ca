package rest

import (
	"context"
	"net/http"

	"opera/daemon/api"
	"opera/daemon/source"
)

type placement struct {
	Named
	Body struct {
		Source api.Source `json:"source"`
	}
}

type configuration struct {
	Named
	Body api.Settings
}

type creation struct {
	Body struct {
		Name   string     `json:"name"`
		Source api.Source `json:"source"`
	}
}

func (s *server) deploymentRoutes() {
	handle(s, route{pattern: "GET /deployments", role: api.Viewer, summary: "List deployments"},
		func(ctx context.Context, in *Paged) (api.Page[api.Deployment], error) {
			list, err := s.Fleet.List(ctx, callerOf(ctx).Deployments, in.After, in.Limit+1)
			return page(list, in.Limit, func(d api.Deployment) string { return d.Name }), err
		})

	handle(s, route{pattern: "POST /deployments", role: api.Admin, summary: "Create a deployment", status: http.StatusCreated}, s.createDeployment)

	handle(s, route{pattern: "GET /deployments/{name}", role: api.Viewer, summary: "Get a deployment"},
		func(ctx context.Context, in *Named) (api.Deployment, error) { return s.Fleet.Get(ctx, in.Name) })

	handle(s, route{pattern: "PUT /deployments/{name}", role: api.Admin, summary: "Set the source of a new or old deployment"},
		func(ctx context.Context, in *placement) (api.Deployment, error) {
			err := s.Fleet.SetSource(in.Name, in.Body.Source)
			if s.noteChange(ctx, err, in.Name, "set the source to %s", source.Describe(in.Body.Source)) != nil {
				return api.Deployment{}, err
			}
			return s.Fleet.Get(ctx, in.Name)
		})

	handle(s, route{pattern: "PUT /deployments/{name}/settings", role: api.Admin, summary: "Set the settings of a new or old deployment"},
		func(ctx context.Context, in *configuration) (api.Deployment, error) {
			if err := s.noteChange(ctx, s.Fleet.Configure(in.Name, in.Body), in.Name, "set require_approval to %t", in.Body.RequireApproval); err != nil {
				return api.Deployment{}, err
			}
			return s.Fleet.Get(ctx, in.Name)
		})

	handleRaw(s, route{pattern: "DELETE /deployments/{name}", role: api.Admin, summary: "Remove an undeployed deployment"},
		func(ctx context.Context, in *Named) (*nothing, error) {
			return nil, s.Queue.Forget(in.Name, func() error {
				if err := s.noteChange(ctx, s.Fleet.Remove(ctx, in.Name), in.Name, "removed the deployment"); err != nil {
					return err
				}
				return s.Schedules.Clear(in.Name)
			})
		})
}

func (s *server) createDeployment(ctx context.Context, in *creation) (api.Deployment, error) {
	err := callerOf(ctx).MayReach(in.Body.Name)
	if err == nil {
		err = s.Fleet.Create(in.Body.Name, in.Body.Source)
	}
	if s.noteChange(ctx, err, in.Body.Name, "created the deployment from %s", source.Describe(in.Body.Source)) != nil {
		return api.Deployment{}, err
	}
	return s.Fleet.Get(ctx, in.Body.Name)
}
