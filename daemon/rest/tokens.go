package rest

import (
	"context"
	"net/http"
	"slices"

	"go.uber.org/zap"

	"opera/daemon/api"
)

func (s *server) tokenRoutes() {
	handle(s, route{pattern: "GET /whoami", role: api.Viewer, summary: "Get own token"},
		func(ctx context.Context, _ *nothing) (api.Token, error) { return callerOf(ctx), nil })

	handle(s, route{pattern: "GET /tokens", role: api.Admin, summary: "List tokens"},
		func(ctx context.Context, in *Paged) (api.Page[api.Token], error) {
			tokens, err := s.Tokens.List(ctx)
			tokens = slices.DeleteFunc(tokens, func(t api.Token) bool { return t.Name <= in.After })
			return page(tokens, in.Limit, func(t api.Token) string { return t.Name }), err
		})

	handle(s, route{pattern: "POST /tokens", role: api.Admin, summary: "Create a token", status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body api.TokenRequest }) (api.Token, error) {
			token, err := s.Tokens.Create(ctx, in.Body)
			if err == nil {
				s.Log.Info("token created", zap.String("name", token.Name), zap.String("role", string(token.Role)), zap.String("by", callerOf(ctx).Name))
			}
			return token, err
		})

	handleRaw(s, route{pattern: "DELETE /tokens/{token}", role: api.Admin, summary: "Revoke a token"},
		func(ctx context.Context, in *struct {
			Name string `path:"token" doc:"The token's name."`
		}) (*nothing, error) {
			return nil, s.Tokens.Revoke(ctx, in.Name)
		})
}
