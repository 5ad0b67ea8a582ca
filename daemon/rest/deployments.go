package rest

import (
	"context"

	"opera/daemon/api"
)

type placement struct {
	Named
	Body struct {
		Source api.Source `json:"source"`
	}
}

func (s *server) deploymentRoutes() {
	handle(s, route{pattern: "GET /deployments", role: api.Viewer, summary: "List deployments"},
		func(ctx context.Context, in *Paged) (api.Page[api.Deployment], error) {
			list, err := s.Fleet.List(ctx, in.After, in.Limit+1)
			return page(list, in.Limit, func(d api.Deployment) string { return d.Name }), err
		})

	handle(s, route{pattern: "GET /deployments/{name}", role: api.Viewer, summary: "Get a deployment"},
		func(ctx context.Context, in *Named) (api.Deployment, error) { return s.Fleet.Get(ctx, in.Name) })

	handle(s, route{pattern: "PUT /deployments/{name}", role: api.Admin, summary: "Create a deployment or set its source"},
		func(ctx context.Context, in *placement) (api.Deployment, error) {
			if err := s.Fleet.SetSource(in.Name, in.Body.Source); err != nil {
				return api.Deployment{}, err
			}
			return s.Fleet.Get(ctx, in.Name)
		})

	handleRaw(s, route{pattern: "DELETE /deployments/{name}", role: api.Admin, summary: "Remove an undeployed deployment"},
		func(ctx context.Context, in *Named) (*nothing, error) {
			return nil, s.Queue.Forget(in.Name, func() error {
				if err := s.Fleet.Remove(ctx, in.Name); err != nil {
					return err
				}
				return s.Schedules.Clear(in.Name)
			})
		})
}
