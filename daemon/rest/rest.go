// Package rest is the daemon's HTTP interface. It declares each route with the
// role that it needs, checks the caller's token, applies the limits on requests,
// and generates the OpenAPI document from those declarations. The work is done
// by the packages that it calls.
package rest

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/audit"
	"opera/daemon/auth"
	"opera/daemon/fleet"
	"opera/daemon/queue"
	"opera/daemon/schedule"
	"opera/daemon/source"
	"opera/internal/diag"
	"opera/workflow"
)

const (
	maxBodyBytes = 8 << 20
	// silenceLimit is how long a client may stall while it sends or receives.
	silenceLimit = 30 * time.Second
	// maxReaders bounds the requests that fetch and parse a source at once.
	maxReaders = 4
)

// Parts are what the routes act on.
type Parts struct {
	Audit     *audit.Trail
	Tokens    *auth.Tokens
	Fleet     *fleet.Fleet
	Queue     *queue.Queue
	Schedules *schedule.Book
	Sources   *source.Store
	Log       *zap.Logger
	// Closing ends the streams that would otherwise never end.
	Closing context.Context
}

type server struct {
	Parts
	api                           huma.API
	readers, checkers, deliveries chan struct{}
	inFlight                      inFlight
	// streams holds each *stream that is open.
	streams sync.Map
}

// New returns the handler of all routes.
func New(parts Parts) http.Handler {
	useProblems()
	mux := http.NewServeMux()
	s := &server{Parts: parts, api: humago.New(mux, config()), readers: make(chan struct{}, maxReaders), checkers: make(chan struct{}, maxReaders)}
	s.deliveries, s.inFlight.counts = make(chan struct{}, maxDeliveries), map[string]int{}
	s.api.UseMiddleware(s.guard)
	describeConsent(s.api.OpenAPI())
	s.systemRoutes()
	s.tokenRoutes()
	s.deploymentRoutes()
	s.stateRoutes()
	s.diagramRoutes()
	s.sourceRoutes()
	s.runRoutes()
	s.streamRoutes()
	s.scheduleRoutes()
	s.approvalRoutes()
	s.hookRoutes()
	s.auditRoutes()
	describeRequests(s.api.OpenAPI())
	mux.HandleFunc("/", s.unknownRoute(mux))
	return s.logged(mux)
}

func config() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "opera", Version: "1", Description: "Deploys TOSCA services. Each operation's x-role is the least role that may call it."},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:                      huma.DefaultFormats,
		DefaultFormat:                "application/json",
		RejectUnknownQueryParameters: true,
	}
}

// schemaName renames the types whose own names are taken.
func schemaName(t reflect.Type, hint string) string {
	switch t {
	case reflect.TypeFor[workflow.Problem]():
		return "Diagnostic"
	case reflect.TypeFor[api.Failure](), reflect.TypeFor[*api.Failure]():
		return "Error"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

// useProblems gives the library's own refusals the form of all others.
var useProblems = sync.OnceFunc(func() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		kind := diag.Invalid
		if status >= http.StatusInternalServerError {
			kind = diag.Internal
		}
		if status == http.StatusRequestEntityTooLarge {
			kind, message = api.TooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxBodyBytes>>20)
		}
		if status == http.StatusUnsupportedMediaType {
			message = "send JSON, with \"Content-Type: application/json\""
		}
		for _, cause := range causes {
			// The refused value is left out, since it may be a secret.
			if detail, ok := cause.(*huma.ErrorDetail); ok { //nolint:errorlint // The library does not wrap these.
				message += fmt.Sprintf("; %s: %s", detail.Location, detail.Message)
			}
		}
		return &api.Problem{Title: http.StatusText(status), Status: status, Kind: kind, Detail: message}
	}
})

// A route is declared once, for the router, the guard and the OpenAPI document.
type route struct {
	// pattern is a method and a path, below api.Prefix unless root is set.
	pattern, summary string
	role             api.Role
	root             bool
	// unscoped closes it to a token that is limited to some deployments.
	unscoped bool
	status   int
	// accepts and returns are the media types of bodies that are not JSON.
	accepts, returns string
}

// A reply has a JSON body.
type reply[T any] struct{ Body T }

type nothing = struct{}

// handle adds a route that answers with JSON.
func handle[I, T any](s *server, r route, serve func(context.Context, *I) (T, error)) {
	handleRaw(s, r, func(ctx context.Context, in *I) (*reply[T], error) {
		body, err := serve(ctx, in)
		return &reply[T]{body}, err
	})
}

// handleRaw adds a route that shapes its own response.
func handleRaw[I, O any](s *server, r route, serve func(context.Context, *I) (*O, error)) {
	huma.Register(s.api, r.operation(), func(ctx context.Context, in *I) (*O, error) {
		out, err := serve(ctx, in)
		if err != nil {
			problem := s.problem(err)
			s.noteRefusal(ctx, requestOf(ctx), problem)
			return nil, problem
		}
		return out, nil
	})
}

func (r route) operation() huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	if !r.root {
		path = api.Prefix + path
	}
	op := huma.Operation{
		OperationID: strings.ToLower(strings.ReplaceAll(r.summary, " ", "-")),
		Method:      method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: maxBodyBytes, BodyReadTimeout: silenceLimit,
		Extensions: map[string]any{roleKey: r.role}, Metadata: map[string]any{unscopedKey: r.unscoped},
	}
	if r.role != anyone {
		op.Security = []map[string][]string{{"token": {}}}
	}
	content := func(mediaType string) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	if r.accepts != "" {
		op.RequestBody = &huma.RequestBody{Content: content(r.accepts)}
	}
	if r.returns != "" {
		op.Responses = map[string]*huma.Response{
			"200":     {Description: "OK", Content: content(r.returns)},
			"default": {Description: "Error", Content: map[string]*huma.MediaType{api.ProblemType: {Schema: &huma.Schema{Ref: "#/components/schemas/Problem"}}}},
		}
	}
	return op
}

func (s *server) problem(err error) *api.Problem {
	problem := api.NewProblem(err)
	if problem.Kind == diag.Internal {
		s.Log.Error("a request failed", zap.Error(err))
	}
	return problem
}
