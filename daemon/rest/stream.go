package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"opera/daemon/api"
	"opera/internal/diag"
)

const (
	eventsType = "text/event-stream"
	// heartbeat is how often a stream shows life and has its token checked again.
	heartbeat = 15 * time.Second
)

// Resumed is the place to go on from.
type Resumed struct {
	LastEvent string `header:"Last-Event-ID" doc:"The ID of the last event that was received."`
}

// place splits an event's ID into a run's ID and a number in that run.
func (r Resumed) place() (run string, number int, err error) {
	if r.LastEvent == "" {
		return "", 0, nil
	}
	run, digits, _ := strings.Cut(r.LastEvent, ":")
	if number, err = strconv.Atoi(digits); err != nil {
		return "", 0, diag.Errorf(diag.Invalid, "Last-Event-ID must be the id of an event, as it was sent")
	}
	return run, number, nil
}

type runStream struct {
	Identified
	Resumed
}

func (s *server) streamRoutes() {
	handleRaw(s, route{pattern: "GET /deployments/{name}/runs/{id}/events", role: api.Viewer, summary: "Follow a run", returns: eventsType},
		func(_ context.Context, in *runStream) (*huma.StreamResponse, error) {
			_, after, err := in.place()
			if err == nil {
				_, err = s.Queue.Get(in.Name, in.ID)
			}
			return s.stream(func(ctx context.Context, out *stream) error { return out.followRun(ctx, in.Name, in.ID, after) }), err
		})

	handleRaw(s, route{pattern: "GET /deployments/{name}/events", role: api.Viewer, summary: "Follow a deployment", returns: eventsType}, s.watchDeployment)
}

// A stream sends server-sent events.
type stream struct {
	*server
	w        http.ResponseWriter
	r        *http.Request
	lastBeat time.Time
	token    string
	end      context.CancelFunc
}

func (s *server) stream(serve func(context.Context, *stream) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		r, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", eventsType)
		w.Header().Set("X-Accel-Buffering", "no")
		ctx, cancel := context.WithCancel(response.Context())
		defer cancel()
		defer context.AfterFunc(s.Closing, cancel)()
		if expires := callerOf(ctx).Expires; !expires.IsZero() {
			defer time.AfterFunc(time.Until(expires), cancel).Stop()
		}
		out := &stream{server: s, w: w, r: r, token: callerOf(ctx).Name, end: cancel}
		s.streams.Store(out, nil)
		defer s.streams.Delete(out)
		if out.beat() == nil {
			_ = serve(ctx, out) // A client learns why a stream ended by asking again.
		}
	}}
}

// endStreams spares those of a token that was revoked the wait for their heartbeat.
func (s *server) endStreams(token string) {
	for open := range s.streams.Range {
		if out, isStream := open.(*stream); isStream && out.token == token {
			out.end()
		}
	}
}

func (s *stream) send(event, id string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if id != "" {
		id = "id: " + id + "\n"
	}
	return s.write("event: %s\n%sdata: %s\n\n", event, id, encoded)
}

// beat does nothing until a heartbeat is due.
func (s *stream) beat() error {
	if time.Since(s.lastBeat) < heartbeat {
		return nil
	}
	s.lastBeat = time.Now()
	if _, err := s.authenticate(s.r); err != nil {
		return err
	}
	return s.write(":\n\n")
}

func (s *stream) write(format string, arguments ...any) error {
	if _, err := fmt.Fprintf(s.w, format, arguments...); err != nil {
		return err
	}
	controller := http.NewResponseController(s.w)
	// HTTP/2 would end a quiet stream at its last write's deadline.
	return errors.Join(controller.Flush(), controller.SetWriteDeadline(time.Time{}))
}

// followRun sends a run's events after the given number, and then its end.
func (s *stream) followRun(ctx context.Context, name, id string, after int) error {
	emit := func(number int, event json.RawMessage) error {
		after = number
		return errors.Join(s.beat(), s.send(api.ProgressEvent, fmt.Sprintf("%s:%d", id, number), event))
	}
	follower, err := s.Queue.Follow(name, id, after)
	if err != nil {
		return err
	}
	defer follower.Close()
	for {
		spell, cancel := context.WithTimeout(ctx, heartbeat)
		err := follower.Emit(spell, emit)
		cancel()
		if err == nil {
			break
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if err := s.beat(); err != nil {
			return err
		}
	}
	run, err := s.Queue.Get(name, id)
	if err != nil {
		return err
	}
	return s.send(api.EndEvent, fmt.Sprintf("%s:%d", id, after), shown(ctx, run))
}
