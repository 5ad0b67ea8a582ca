package rest

import (
	"context"
	"slices"

	"opera/daemon/api"
	"opera/diagram"
	"opera/workflow"
)

// A drawnService is a service with the places of its nodes.
type drawnService struct {
	Service *workflow.Service `json:"service"`
	Layout  *diagram.Layout   `json:"layout"`
}

func (s *server) diagramRoutes() {
	handle(s, route{pattern: "GET /deployments/{name}/diagram", role: api.Viewer, summary: "Draw a deployment"},
		func(ctx context.Context, in *nodeQuery) (drawnService, error) {
			d, err := s.Fleet.Deployment(in.Name)
			if err != nil {
				return drawnService{}, err
			}
			return draw(d.Outlook(ctx, in.Node))
		})

	handle(s, route{pattern: "POST /deployments/{name}/preview", role: api.Operator, summary: "Draw the source as it is now"},
		func(ctx context.Context, in *nodeQuery) (drawnService, error) {
			return reading(ctx, s, func() (drawnService, error) { return draw(s.Fleet.Preview(ctx, in.Name, in.Node)) })
		})
}

// draw leaves the states out of the layout, so that no box moves when one changes.
func draw(service *workflow.Service, err error) (drawnService, error) {
	if err != nil {
		return drawnService{}, err
	}
	nodes := slices.Clone(service.Nodes)
	for i := range nodes {
		nodes[i].State = ""
	}
	return drawnService{Service: service, Layout: diagram.Arrange(&workflow.Service{Nodes: nodes})}, nil
}
