package rest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"opera/daemon/api"
	"opera/explain"
	"opera/workflow"
)

const binaryType = "application/octet-stream"

type nodeQuery struct {
	Named
	Node string `query:"node" doc:"A template or instance. The default is all."`
}

type outputQuery struct {
	Named
	Masked bool `query:"masked" doc:"Hide secrets, as is always done for a viewer or planner."`
}

type logQuery struct {
	Named
	Node string `query:"node" doc:"A template or instance. The default is all."`
	Run  int    `query:"run" minimum:"-1" doc:"A run's number, 0 for the newest that has logs, or -1 for all."`
}

type numbered struct {
	Named
	Number int `path:"number" minimum:"1"`
}

type stateUpload struct {
	Named
	Streamed
}

type wordQuery struct {
	Named
	Word string `query:"word" doc:"A type's name, or the last part of it."`
}

func (n *Named) deployment() string { return n.Name }

// handleRead adds a route that reads the state of a deployment.
func handleRead[I any, In interface {
	*I
	deployment() string
}, T any](s *server, pattern, summary string, read func(context.Context, *workflow.Deployment, In) (T, error)) {
	handle(s, route{pattern: "GET /deployments/{name}" + pattern, role: api.Viewer, summary: summary},
		func(ctx context.Context, in *I) (result T, err error) {
			d, err := s.Fleet.Deployment(In(in).deployment())
			if err != nil {
				return result, err
			}
			return read(ctx, d, in)
		})
}

func (s *server) stateRoutes() {
	handleRead(s, "/summary", "Get the summary", func(ctx context.Context, d *workflow.Deployment, _ *Named) (*workflow.Summary, error) {
		return d.Summary(ctx)
	})
	handleRead(s, "/outputs", "Get the outputs", s.outputs)
	handleRead(s, "/info", "Get the info", func(ctx context.Context, d *workflow.Deployment, _ *Named) (*workflow.Info, error) {
		return d.Info(ctx, "")
	})
	handleRead(s, "/history", "Get the history", func(ctx context.Context, d *workflow.Deployment, _ *Named) (*workflow.History, error) {
		return d.History(ctx)
	})
	handleRead(s, "/history/{number}", "Get a report", func(ctx context.Context, d *workflow.Deployment, in *numbered) (*workflow.Report, error) {
		return d.Report(ctx, in.Number)
	})
	handleRead(s, "/logs", "Get logs", func(ctx context.Context, d *workflow.Deployment, in *logQuery) ([]workflow.Log, error) {
		return d.Logs(ctx, in.Node, in.Run)
	})
	handleRead(s, "/actions", "List what can be scaled and run", func(ctx context.Context, d *workflow.Deployment, _ *Named) (*workflow.Actions, error) {
		return reading(ctx, s, func() (*workflow.Actions, error) { return d.Actions(ctx) })
	})
	handleRead(s, "/types", "Explain a type", func(ctx context.Context, d *workflow.Deployment, in *wordQuery) (explain.TypeAnswer, error) {
		return reading(ctx, s, func() (explain.TypeAnswer, error) {
			definitions, err := d.Definitions(ctx)
			if err != nil {
				return explain.TypeAnswer{}, err
			}
			return explain.LookUpType(definitions, in.Word), nil
		})
	})
	handle(s, route{pattern: "GET /deployments/{name}/status", role: api.Viewer, summary: "Get the status of nodes"},
		func(ctx context.Context, in *nodeQuery) (*workflow.Service, error) {
			status, err := s.Fleet.Status(ctx, in.Name, in.Node)
			if err != nil {
				return nil, err
			}
			return status, s.warnOfLapses(ctx, in.Name, status)
		})
	handleRaw(s, route{pattern: "GET /deployments/{name}/state", role: api.Admin, summary: "Export the state", returns: binaryType}, s.exportState)
	handleRaw(s, route{pattern: "PUT /deployments/{name}/state", role: api.Admin, summary: "Import a state", accepts: binaryType}, s.importState)
}

// outputs notes who is given one that holds a secret.
func (s *server) outputs(ctx context.Context, d *workflow.Deployment, in *outputQuery) ([]workflow.Output, error) {
	masked, err := d.MaskedOutputs(ctx)
	if err != nil || in.Masked || !callerOf(ctx).Role.Includes(api.Operator) {
		return masked, err
	}
	outputs, err := d.Outputs(ctx)
	var secret []string
	for i, output := range outputs {
		if i >= len(masked) || fmt.Sprint(output.Value) != fmt.Sprint(masked[i].Value) {
			secret = append(secret, output.Name)
		}
	}
	if secret != nil {
		err = s.noteSecret(ctx, in.Name, "read the outputs "+strings.Join(secret, ", "))
	}
	return outputs, err
}

func (s *server) exportState(ctx context.Context, in *Named) (*huma.StreamResponse, error) {
	d, err := s.Fleet.Deployment(in.Name)
	if err == nil {
		err = s.noteSecret(ctx, in.Name, "exported the state")
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		_, w := humago.Unwrap(stream)
		w.Header().Set("Content-Type", binaryType)
		out := &watchedWriter{Writer: w}
		if err := d.Export(ctx, out); err != nil && out.used {
			panic(http.ErrAbortHandler) // The client must not take a part for the whole.
		} else if err != nil {
			s.refuse(w, err)
		}
	}}, err
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}

func (s *server) importState(ctx context.Context, in *stateUpload) (*nothing, error) {
	if err := s.Sources.CheckSize(in.size); err != nil {
		return nil, err
	}
	return nil, s.noteChange(ctx, s.Fleet.Import(ctx, in.Name, s.Sources.Limit(&in.Streamed)), in.Name, "imported a state")
}
