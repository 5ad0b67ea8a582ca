package rest

import (
	"context"
	"net/http"

	"opera/daemon/api"
	"opera/workflow"
)

type readingRequest struct{ Body api.Reading }

func (s *server) sourceRoutes() {
	handle(s, route{pattern: "POST /uploads", role: api.Admin, summary: "Upload a CSAR or template", accepts: binaryType, status: http.StatusCreated},
		func(_ context.Context, in *Streamed) (api.Upload, error) {
			if err := s.Sources.CheckSize(in.size); err != nil {
				return api.Upload{}, err
			}
			return s.Sources.Add(in)
		})

	handle(s, route{pattern: "POST /describe", role: api.Admin, summary: "Describe a source"},
		func(ctx context.Context, in *readingRequest) (*workflow.Service, error) {
			return reading(ctx, s, func() (*workflow.Service, error) { return s.Fleet.Describe(ctx, in.Body) })
		})

	handle(s, route{pattern: "POST /validate", role: api.Admin, summary: "Validate a source"},
		func(ctx context.Context, in *readingRequest) (api.Validity, error) {
			return reading(ctx, s, func() (api.Validity, error) { return s.Fleet.Validate(ctx, in.Body) })
		})
}
