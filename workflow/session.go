package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// A session is one request at work on a deployment.
type session struct {
	*Deployment
	ctx      context.Context
	request  flatRequest
	controls Controls

	// writer is nil while the lock is not held.
	writer *state.Writer
	world  *world.World
	goal   *goal
	// wanted holds the nodes that deploying operations see.
	wanted *world.Wanted
	// known holds the ID of every node that was there or is wanted.
	known plan.Set

	// record is nil until the session begins to act.
	record *state.Run
	report *Report
	// pending holds the records, other than nodes, for the next commit.
	pending state.Change
	// nonce makes the IDs of attempts unique across deployments.
	nonce    string
	launches int
	// created holds the nodes that this session brought into being.
	created plan.Set
	// learntAll says that every deployed secret is known.
	learntAll bool
	mended    mendedSource
	// assigned holds property values that stand in for the source's.
	assigned assignments
	// drifts holds the place of each node in report.Drift.
	drifts map[string]int

	recorder *recorder
}

func (d *Deployment) newSession(ctx context.Context, request flatRequest, controls Controls) *session {
	return &session{
		Deployment: d, ctx: ctx, request: request, controls: controls, recorder: newRecorder(Caller{By: request.By, Booking: request.Booking}, controls),
		world: world.New(d.store), known: plan.Set{}, created: plan.Set{},
		report: &Report{Command: request.Command, By: request.By, Started: time.Now(), Outcome: string(state.Done)},
	}
}

func (s *session) close() {
	if s.goal != nil {
		s.goal.service.close()
	}
	s.mended.service.close()
	s.recorder.close()
	if s.writer != nil {
		s.writer.Close()
	}
}

// check unfolds a saved request.
func (s *session) check() error {
	if s.request.SavedPlan != "" {
		return s.restorePlan()
	}
	return nil
}

// lock takes the lock and reads the records.
func (s *session) lock() error {
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) && s.request.Command != Deploy {
		return nil // nothing is deployed, and no folder need be made to say so
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	go func() {
		select {
		case <-s.controls.Drain:
			cancel()
		case <-ctx.Done():
		}
	}()
	writer, err := s.store.Lock(ctx, state.Holder{Command: string(s.request.Command), By: s.request.By}, s.request.Wait)
	if errors.Is(err, context.Canceled) {
		return refuse(diag.Interrupted, "interrupted before anything was done")
	} else if err != nil {
		return err
	}
	s.writer = writer
	err = s.load()
	if err == nil && s.world.Deployment.Status == "" && (!s.request.CleanState || s.request.Source.Path == "") {
		err = s.adoptFromXOpera()
	}
	if s.request.CleanState && s.request.Source.Path != "" && errors.Is(err, state.ErrDamaged) {
		s.world, err = world.New(s.store), s.confirmClean(true)
	}
	return err
}

// look reads the records without the lock.
func (s *session) look() error {
	if err := s.takeOver(s.ctx); err != nil {
		return err
	}
	return s.load()
}

// lookAtSecrets reads the records without the lock, and learns all their secrets.
func (d *Deployment) lookAtSecrets(ctx context.Context) (*session, error) {
	s := d.newSession(ctx, flatRequest{}, Controls{})
	if err := s.look(); err != nil {
		return nil, err
	}
	inputs, err := storedInputs(s.world.LastRevision())
	if err != nil {
		return nil, err
	}
	s.world.LearnInputs(inputs)
	s.world.LearnAll()
	return s, s.world.Err()
}

func (s *session) load() (err error) {
	if s.world, err = world.Load(s.store); err != nil {
		return err
	}
	maps.Copy(s.known, s.world.IDs())
	s.world.Settle(0)
	return s.world.Err()
}

// masked returns an error, which must not be nil, with its secrets hidden.
func (s *session) masked(err error) *Error {
	failure := AsError(err)
	failure.Message = s.world.Secrets.Text(failure.Message)
	return failure
}

// done sets the summary of a session that did what it was asked to.
func (s *session) done(format string, args ...any) error {
	s.report.Summary = fmt.Sprintf(format, args...)
	return nil
}

// took says how long the session has lasted.
func (s *session) took() string { return fmt.Sprintf("%.1fs", time.Since(s.report.Started).Seconds()) }

func (s *session) emit(event Event) {
	event.Text = s.world.Secrets.Text(event.Text)
	s.recorder.event(event)
}

func (s *session) warn(format string, args ...any) {
	s.emit(Event{Kind: Warned, Text: fmt.Sprintf(format, args...)})
}

func (s *session) note(format string, args ...any) {
	s.emit(Event{Kind: Noted, Text: fmt.Sprintf(format, args...)})
}
