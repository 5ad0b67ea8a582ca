package rest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"opera/daemon/api"
	"opera/internal/diag"
)

// Parameters that several routes share. The library sees only exported fields.

// Named is the deployment in a path.
type Named struct {
	Name string `path:"name" doc:"The deployment's name."`
}

// Identified is a run or schedule in a path.
type Identified struct {
	Named
	ID string `path:"id"`
}

// Paged chooses a page of a list.
type Paged struct {
	After string `query:"after" doc:"The next of the page before."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// Idempotent makes a request safe to repeat.
type Idempotent struct {
	Key string `header:"Idempotency-Key" maxLength:"255" doc:"A repeat with the same key creates nothing, and gets the first answer."`
}

// page cuts items, which start after the cursor, to one page.
func page[T any](items []T, limit int, cursor func(T) string) api.Page[T] {
	if len(items) <= limit {
		return api.Page[T]{Items: append([]T{}, items...)}
	}
	return api.Page[T]{Items: items[:limit], Next: cursor(items[limit-1])}
}

// Streamed is a body that is read as it arrives.
type Streamed struct {
	body       io.Reader
	size       int64
	controller *http.ResponseController
}

// Resolve implements huma.Resolver.
func (s *Streamed) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	s.body, s.size, s.controller = r.Body, r.ContentLength, http.NewResponseController(w)
	return nil
}

// Read limits each silence, as a large body may take any time in all.
func (s *Streamed) Read(buffer []byte) (int, error) {
	_ = s.controller.SetReadDeadline(time.Now().Add(silenceLimit))
	n, err := s.body.Read(buffer)
	if errors.Is(err, io.EOF) {
		_ = s.controller.SetReadDeadline(time.Time{})
	} else if err != nil {
		err = diag.Errorf(diag.Invalid, "the upload broke off, or was silent for over %s; send it again", silenceLimit)
	}
	return n, err
}

// reading runs read as one of the few that may fetch and parse at once.
func reading[T any](ctx context.Context, s *server, read func() (T, error)) (T, error) {
	return inTurn(ctx, s.readers, read)
}

func inTurn[T any](ctx context.Context, places chan struct{}, read func() (T, error)) (result T, err error) {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return read()
	case <-ctx.Done():
		return result, diag.Errorf(api.Unavailable, "the request was given up while it waited")
	}
}
