package rest

import (
	"context"
	"net/http"
	"slices"
	"time"

	"opera/daemon/api"
	"opera/daemon/auth"
	"opera/internal/diag"
)

func (s *server) tokenRoutes() {
	handle(s, route{pattern: "GET /whoami", role: api.Viewer, summary: "Get own token"},
		func(ctx context.Context, _ *nothing) (api.Token, error) { return callerOf(ctx), nil })

	handle(s, route{pattern: "GET /tokens", role: api.Admin, unscoped: true, summary: "List tokens"},
		func(ctx context.Context, in *Paged) (api.Page[api.Token], error) {
			tokens, err := s.Tokens.List(ctx)
			tokens = slices.DeleteFunc(tokens, func(t api.Token) bool { return t.Name <= in.After })
			return page(tokens, in.Limit, func(t api.Token) string { return t.Name }), err
		})

	handle(s, route{pattern: "POST /tokens", role: api.Admin, unscoped: true, summary: "Create a token", status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body api.TokenRequest }) (api.Token, error) {
			expires, err := auth.Expiry(in.Body, time.Now())
			if own := callerOf(ctx).Expires; err == nil && !own.IsZero() && (expires.IsZero() || expires.After(own)) {
				return api.Token{}, diag.Errorf(api.Forbidden, "a token cannot create one that outlasts it; have it expire by %s", own.Format(time.RFC3339))
			}
			token, err := s.Tokens.Create(ctx, in.Body)
			return token, s.noteChange(ctx, err, "", "created %s", token.Describe())
		})

	handleRaw(s, route{pattern: "DELETE /tokens/{token}", role: api.Admin, unscoped: true, summary: "Revoke a token"},
		func(ctx context.Context, in *struct {
			Name string `path:"token" doc:"The token's name."`
		}) (*nothing, error) {
			if err := s.noteChange(ctx, s.Tokens.Revoke(ctx, in.Name), "", "revoked the token %s", in.Name); err != nil {
				return nil, err
			}
			s.endStreams(in.Name)
			return nil, s.Schedules.Disown(in.Name)
		})
}
