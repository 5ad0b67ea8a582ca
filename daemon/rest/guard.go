package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/internal/diag"
)

const (
	roleKey     = "x-role"
	unscopedKey = "unscoped"
	// anyone is the role of a route that needs no token. A route that names no
	// role is closed to all.
	anyone api.Role = "anyone"
	// maxInFlight bounds one token's open requests and streams.
	maxInFlight = 256
)

type (
	callerKey  struct{}
	requestKey struct{}
)

func requestOf(ctx context.Context) *http.Request { return ctx.Value(requestKey{}).(*http.Request) }

// callerOf returns who has made a request.
func callerOf(ctx context.Context) api.Token {
	token, _ := ctx.Value(callerKey{}).(api.Token)
	return token
}

// guard admits a request before any of its body is read.
func (s *server) guard(ctx huma.Context, next func(huma.Context)) {
	needed, _ := ctx.Operation().Extensions[roleKey].(api.Role)
	r, w := humago.Unwrap(ctx)
	if ctx = huma.WithValue(ctx, requestKey{}, r); needed == anyone {
		next(ctx)
		return
	}
	token, err := s.authenticate(r)
	if ctx = huma.WithValue(ctx, callerKey{}, token); err == nil {
		err = admit(token, needed, ctx)
	}
	if err == nil {
		err = s.inFlight.enter(token.Name)
	}
	if err != nil {
		// A request that shows no token has tried nothing.
		if r.Header.Get("Authorization") != "" {
			s.noteRefusal(ctx.Context(), r, api.NewProblem(err))
		}
		s.refuse(w, err)
		return
	}
	defer s.inFlight.leave(token.Name)
	next(ctx)
}

// admit holds a token to a route's role, and to the deployment in its path. A route
// that finds deployments in another way holds the caller's scope to those itself.
func admit(token api.Token, needed api.Role, request huma.Context) error {
	switch name := request.Param("name"); {
	case !token.Role.Includes(needed):
		return diag.Errorf(api.Forbidden, "the token %q has the role %s, and this needs %s; ask an admin for another", token.Name, token.Role, needed)
	case request.Operation().Metadata[unscopedKey] == true && !token.Deployments.IsAll():
		return diag.Errorf(api.Forbidden, "the token %q is limited to some deployments, and this concerns them all; ask an admin for another", token.Name)
	case name != "":
		return token.MayReach(name)
	}
	return nil
}

func (s *server) authenticate(r *http.Request) (api.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	token, err := s.Tokens.Authenticate(strings.TrimSpace(secret))
	if err != nil && diag.KindOf(err) == diag.Internal {
		s.Log.Error("tokens cannot be read", zap.Error(err))
		return token, diag.Errorf(api.Unavailable, "the daemon cannot check tokens; see its log")
	}
	return token, err
}

// unknownRoute answers what no route takes, which the router would do in plain text.
func (s *server) unknownRoute(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.authenticate(r); err != nil {
			s.refuse(w, err)
			return
		}
		kind := diag.NotFound
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				kind = api.WrongMethod
				w.Header().Add("Allow", method)
			}
		}
		s.refuse(w, diag.Errorf(kind, "there is no route %.10s %.200s; see %s/openapi.json", r.Method, r.URL.Path, api.Prefix))
	}
}

func (s *server) refuse(w http.ResponseWriter, err error) {
	problem := s.problem(err)
	if problem.Kind == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", api.ProblemType)
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // Only a client that has left makes this fail.
}

// inFlight counts open requests by token, so that one caller cannot crowd out the rest.
type inFlight struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (f *inFlight) enter(name string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.counts[name] >= maxInFlight {
		return diag.Errorf(api.TooMany, "this token has reached the limit of %d open requests; close some", maxInFlight)
	}
	f.counts[name]++
	return nil
}

func (f *inFlight) leave(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.counts[name]--; f.counts[name] == 0 {
		delete(f.counts, name)
	}
}
