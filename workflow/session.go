package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// maxStoredOperations bounds the timeline that the record of a run keeps.
const maxStoredOperations = 5000

// A session is one request at work on a deployment.
type session struct {
	*Deployment
	ctx      context.Context
	request  Request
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

	emitting sync.Mutex
}

func (d *Deployment) newSession(ctx context.Context, request Request, controls Controls) *session {
	return &session{
		Deployment: d, ctx: ctx, request: request, controls: controls,
		world: world.New(d.store), known: plan.Set{}, created: plan.Set{},
		report: &Report{Command: request.Command, By: request.By, Started: time.Now(), Outcome: string(state.Done)},
	}
}

func (s *session) close() {
	if s.goal != nil {
		s.goal.service.close()
	}
	s.mended.service.close()
	if s.writer != nil {
		s.writer.Close()
	}
}

// check refuses a request that makes no sense, and unfolds a saved one.
func (s *session) check() error {
	r := &s.request
	switch {
	case r.Workers < 0 || r.Retries < 0 || r.Count < 0 || r.Revision < 0:
		return refuse(Refused, "the numbers of workers, retries, instances and revisions cannot be negative")
	case !slices.Contains([]Mode{"", ModeUpdate, ModeHeal, ModeReapply, ModeRecreate}, r.Mode):
		return refuse(Refused, "there is no mode %q", r.Mode).hint("Choose update, heal, reapply or recreate.")
	case r.Mode == ModeRecreate && len(r.Target)+len(r.Keep) > 0:
		return refuse(Refused, "recreate takes down every node, so it goes with neither --target nor --keep")
	case r.SavedPlan != "":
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
		return refuse(RunInterrupted, "interrupted before anything was done")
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

func (s *session) load() (err error) {
	if s.world, err = world.Load(s.store); err != nil {
		return err
	}
	for _, record := range s.world.Records() {
		s.known[record.ID] = true
	}
	s.world.Settle(0)
	return s.world.Err()
}

// begin opens the record of the run, which the next commit stores.
func (s *session) begin() {
	if s.record != nil {
		return
	}
	deployment := &s.world.Deployment
	deployment.LastRun++
	s.nonce = rand.Text()
	s.report.Run, s.report.Revision, s.report.Outcome = deployment.LastRun, deployment.Attempted, string(state.Running)
	s.record = &state.Run{
		Number: deployment.LastRun, Command: string(s.request.Command), By: s.request.By,
		Revision: deployment.Attempted, Started: s.report.Started, Outcome: state.Running,
	}
	s.pending.Run = s.record
}

// commit stores all that has changed, in one transaction.
func (s *session) commit() error {
	if err := s.world.Err(); err != nil {
		return err
	}
	change := s.world.Changes()
	change.Deployment, change.Revision, change.Run = &s.world.Deployment, s.pending.Revision, s.pending.Run
	if err := s.writer.Commit(change); err != nil {
		return err
	}
	s.world.Committed()
	s.pending = state.Change{}
	if s.options.committed != nil {
		s.options.committed(s.store)
	}
	return nil
}

// end closes the record of the run, given how the session went.
func (s *session) end(err error) error {
	s.report.Ended = time.Now()
	if s.record == nil {
		return s.masked(err)
	}
	s.record.Outcome, s.record.Ended = state.Done, s.report.Ended
	var failure *Error
	if errors.As(s.masked(err), &failure) {
		s.record.Outcome, s.report.Summary = state.Failed, sentence(failure.Message)
		switch failure.Kind {
		case RunInterrupted:
			s.record.Outcome = state.Interrupted
		case Refused:
			failure.Kind = RunFailed
		}
		failure.Report = s.report
	}
	s.report.Outcome = string(s.record.Outcome)
	stored := *s.report
	stored.Operations = stored.Operations[:min(len(stored.Operations), maxStoredOperations)]
	s.record.Report, s.pending.Run = toJSON(stored), s.record
	if err := s.commit(); err != nil {
		return s.unsaved(err)
	}
	if err := s.writer.Prune(); err != nil {
		s.warn("old runs and logs could not be cleared away: %v", err)
	}
	if failure != nil {
		return failure
	}
	return nil
}

// unsaved shows the results that could not be stored, as they may be all that
// is known of a machine.
func (s *session) unsaved(cause error) *Error {
	var lines []string
	for _, record := range s.world.Changes().Nodes {
		for _, value := range s.values(s.world.Deployed(record.ID), s.world.Current()) {
			if _, returned := record.Results[record.ID][value.Name]; returned {
				lines = append(lines, fmt.Sprintf("\n  %s.%s = %s", s.name(record.ID), value.Name, toJSON(value.Got)))
			}
		}
	}
	slices.Sort(lines)
	failure := refuse(RunFailed, "the state could not be saved: %v", cause)
	if lines != nil {
		failure.Message += "\nThese results may not be stored, so write them down:" + strings.Join(lines, "")
	}
	failure.Report = s.report
	return failure.hint("Make room in %s, or make it writable, and run the command again with --resume if it has that.", s.dir)
}

func (s *session) masked(err error) error {
	var failure *Error
	if !errors.As(asError(err), &failure) {
		return nil
	}
	failure.Message = s.world.Secrets.Text(failure.Message)
	return failure
}

func sentence(text string) string {
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// done sets the summary of a session that did what it was asked to.
func (s *session) done(format string, args ...any) error {
	s.report.Summary = fmt.Sprintf(format, args...)
	return nil
}

// took says how long the session has lasted.
func (s *session) took() string { return fmt.Sprintf("%.1fs", time.Since(s.report.Started).Seconds()) }

func (s *session) emit(event Event) {
	if s.controls.Events == nil {
		return
	}
	event.Time, event.Text = time.Now(), s.world.Secrets.Text(event.Text)
	s.emitting.Lock()
	defer s.emitting.Unlock()
	s.controls.Events(event)
}

func (s *session) warn(format string, args ...any) {
	s.emit(Event{Kind: Warned, Text: fmt.Sprintf(format, args...)})
}

func (s *session) note(format string, args ...any) {
	s.emit(Event{Kind: Noted, Text: fmt.Sprintf(format, args...)})
}
