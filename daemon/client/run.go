package client

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/workflow"
)

const (
	// patience is how long a run is waited for while its daemon cannot be reached.
	patience   = 30 * time.Second
	retryPause = 500 * time.Millisecond
	// stopPatience is how long a run gets to confirm that it was stopped.
	stopPatience = 15 * time.Second
)

// Run has the daemon carry out a request, and follows it to its end, also over
// a lost connection. Draining and cancelling are passed on.
func (d *Deployment) Run(ctx context.Context, request workflow.Request, controls workflow.Controls) (*workflow.Report, error) {
	run, err := d.start(ctx, request, controls.Drain)
	if err != nil {
		return nil, err
	}
	return d.follow(ctx, run, controls)
}

func (d *Deployment) follow(ctx context.Context, run api.Run, controls workflow.Controls) (*workflow.Report, error) {
	if run.Status == api.Queued && run.Summary != "" && controls.Events != nil {
		controls.Events(workflow.Event{Time: run.Queued, Kind: workflow.Noted, Text: run.Summary})
	}
	f := &follower{client: d.client, path: d.path + "/runs/" + run.ID, emit: controls.Events}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go f.passOnInterrupts(following, stop, controls.Drain, ctx.Done())

	ended, err := f.follow(following)
	switch {
	case err != nil:
		return nil, diag.Errorf(diag.KindOf(err), "lost sight of run %s, which may still be going: %v", run.ID, err).With(diag.SeeStatus)
	case ended.Error != nil:
		return ended.Report, &ended.Error.Error
	case ended.Status != api.Done:
		return nil, diag.Errorf(diag.Internal, "the daemon could not record how run %s ended; see its log", run.ID)
	}
	return ended.Report, nil
}

// start uploads the source and queues the run, unless it is drained first.
func (d *Deployment) start(ctx context.Context, request workflow.Request, drain <-chan struct{}) (api.Run, error) {
	body, err := d.withSource(ctx, request)
	select {
	case <-drain:
		return api.Run{}, diag.Errorf(diag.Interrupted, "interrupted before the run began")
	default:
	}
	if err != nil {
		return api.Run{}, err
	}
	body.OnlyIfIdle = !workflow.Part[workflow.Caller](request).Wait
	// With the key, net/http may itself repeat a request whose connection broke.
	header := http.Header{"Idempotency-Key": {rand.Text()}}
	return ask[api.Run](ctx, d.client, call{method: http.MethodPost, path: d.path + "/runs", header: header, body: body})
}

// A follower reads one run's events.
type follower struct {
	client *Client
	path   string
	emit   func(workflow.Event)
	lastID string
}

func (f *follower) passOnInterrupts(ctx context.Context, giveUp func(), drain, stop <-chan struct{}) {
	cancel := func(force bool) {
		request := call{method: http.MethodPost, path: f.path + "/cancel", query: url.Values{"force": {strconv.FormatBool(force)}}}
		for err := f.client.tell(ctx, request); isPassing(err) && pause(ctx); {
			err = f.client.tell(ctx, request)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-drain:
			drain = nil
			go cancel(false)
		case <-stop:
			stop = nil
			defer time.AfterFunc(stopPatience, giveUp).Stop()
			go cancel(true)
		}
	}
}

func (f *follower) follow(ctx context.Context) (*api.Run, error) {
	for reached := time.Now(); ; {
		body, err := f.client.open(ctx, call{path: f.path + "/events", header: http.Header{"Last-Event-Id": {f.lastID}}})
		if err == nil {
			var ended *api.Run
			ended, err = f.read(body)
			if body.Close(); ended != nil {
				return ended, nil
			}
			reached = time.Now()
		}
		if !isPassing(err) || time.Since(reached) > patience || !pause(ctx) {
			return nil, err
		}
	}
}

// read takes server-sent events in the form that the daemon writes: a name, an
// ID and one line of data.
func (f *follower) read(body io.Reader) (ended *api.Run, err error) {
	fields := map[string]string{}
	for lines := bufio.NewReader(body); ended == nil; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil, f.client.unreachable(err)
		}
		name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ": ")
		if fields[name] = value; name != "data" {
			continue
		}
		switch fields["event"] {
		case api.ProgressEvent:
			var event workflow.Event
			if err = decode(strings.NewReader(value), &event); err == nil && f.emit != nil {
				f.emit(event)
			}
		case api.EndEvent:
			err = decode(strings.NewReader(value), &ended)
		}
		if err != nil {
			return nil, err
		}
		f.lastID = fields["id"]
	}
	return ended, nil
}

// isPassing reports whether the same call may succeed later.
func isPassing(err error) bool { return err != nil && diag.KindOf(err) == api.Unavailable }

func pause(ctx context.Context) (goOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}
