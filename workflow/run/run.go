// Package run takes the steps of plans, and does nothing that they do not hold.
//
// A Run is one command's hold on a deployment. Its loop (loop.go) owns the
// records: for each operation it commits the intent, lets the executor act, and
// commits the result. queue.go says which task may go on, marks.go takes the
// steps that only change records, and launch.go and result.go the others.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"opera/executor"
	"opera/internal/diag"
	"opera/internal/value"
	"opera/state"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

// Setting is what a Run works with.
type Setting struct {
	Store *state.Store
	// Writer is nil for a Run that never begins, and so may only preview.
	Writer   *state.Writer
	Executor executor.Executor

	Command report.Command
	By      string
	Booking report.Booking
	// Events is called from one goroutine at a time.
	Events func(report.Event)
	// Drain, once closed, lets running operations finish and starts no more.
	Drain <-chan struct{}
	// Committed, if set, is called after each commit.
	Committed func(*state.Store)
}

// A Run is one command at work on a deployment.
type Run struct {
	Setting
	Records *record.Records
	Names   *record.Names
	Report  *report.Report

	recorder *recorder
	// entry is the run's record in the history, and nil until the run begins to act.
	entry *state.Run
	// pending holds the records, other than entities, for the next commit.
	pending state.Change
	// nonce makes the IDs of attempts unique across deployments.
	nonce    string
	launches int
}

// New returns a Run that has no records until it has loaded them.
func New(setting Setting) *Run {
	return &Run{
		Setting: setting, Records: record.New(setting.Store), Names: &record.Names{}, nonce: rand.Text(),
		Report:   &report.Report{Command: setting.Command, By: setting.By, Started: time.Now(), Outcome: string(state.Done)},
		recorder: &recorder{by: setting.By, booking: setting.Booking, notify: setting.Events},
	}
}

// Load reads the records. After an error there are none.
func (r *Run) Load() error {
	records, err := record.Load(r.Store)
	if r.Clear(); err == nil {
		r.Records, r.Names = records, records.Names()
	}
	return err
}

// Clear drops the records that were read.
func (r *Run) Clear() { r.Records, r.Names = record.New(r.Store), &record.Names{} }

// Teller puts the run's records into words.
func (r *Run) Teller() report.Teller { return report.Teller{Records: r.Records, Names: r.Names} }

// Begun reports whether the run has begun to act.
func (r *Run) Begun() bool { return r.entry != nil }

// Begin opens the record of the run, which the next commit stores.
func (r *Run) Begin() {
	if r.Begun() {
		return
	}
	deployment := &r.Records.Deployment
	deployment.LastRun++
	r.Report.Run, r.Report.Revision = deployment.LastRun, deployment.Attempted
	r.entry = r.recorder.begin(r.Writer, r.Report)
	r.pending.Run = r.entry
}

// Aim records a goal as what the deployment is on its way to. unfinished names the
// work, should it stop.
func (r *Run) Aim(goal *source.Goal, unfinished string) error {
	if err := goal.Files.Save(r.Store, r.Writer); err != nil {
		return err
	}
	if goal.IsNew {
		r.pending.Revision = goal.Revision
	}
	deployment := &r.Records.Deployment
	if deployment.Sourced == 0 {
		deployment.Sourced = deployment.Attempted // Format 1 kept no note of it.
	}
	r.Records.Aim(goal.Revision)
	deployment.Source, deployment.Path, deployment.Outputs = goal.Name, goal.Path, goal.Outputs
	deployment.Status, deployment.Unfinished = state.Deploying, unfinished
	deployment.Resolved.Expect(goal.Reads)
	if goal.IsSourced {
		deployment.Sourced = goal.Revision.Number
	}
	// A protection holds from now on, and ends only once an update without it has succeeded.
	deployment.Protected = slices.Compact(slices.Sorted(slices.Values(slices.Concat(deployment.Protected, goal.Protected()))))
	r.Begin()
	r.entry.Revision, r.Report.Revision, r.pending.Run = goal.Revision.Number, goal.Revision.Number, r.entry
	return nil
}

// Arrive records that the goal has been reached.
func (r *Run) Arrive(goal *source.Goal) {
	deployment := &r.Records.Deployment
	if applied := r.Records.Revision(deployment.Applied); applied != nil && !r.Records.SameRevision(applied, goal.Revision) {
		deployment.Previous = deployment.Applied
	}
	deployment.Status, deployment.Applied, deployment.Unfinished, deployment.Behind = state.Deployed, deployment.Attempted, "", false
	deployment.Protected, deployment.Rollout, deployment.Resolved.Reads = goal.Protected(), nil, goal.Reads
}

// Vacate records that nothing is deployed any more.
func (r *Run) Vacate() {
	deployment := &r.Records.Deployment
	deployment.Status, deployment.Applied, deployment.Unfinished, deployment.Behind = state.Undeployed, 0, "", false
	deployment.Workers, deployment.Machines, deployment.Resolved.Reads = "", nil, nil
	deployment.HostKeys, deployment.Protected, deployment.Rollout = nil, nil, nil
}

// commit stores all that has changed, in one transaction.
func (r *Run) commit() error {
	if err := r.Records.Err(); err != nil || !r.Begun() {
		return err
	}
	change := r.Records.Changes()
	change.Deployment, change.Revision, change.Run = &r.Records.Deployment, r.pending.Revision, r.pending.Run
	if err := r.Writer.Commit(change); err != nil {
		return err
	}
	r.Records.Committed()
	if r.pending = (state.Change{}); r.Committed != nil {
		r.Committed(r.Store)
	}
	return nil
}

// End closes the record of the run, given how it went. It must come before the lock is released.
func (r *Run) End(err error) error {
	defer r.recorder.close()
	var failure *report.Error
	if err != nil {
		failure = report.AsError(err)
		failure.Message = r.Records.Secrets.Text(failure.Message)
		if err = failure; r.Begun() && (failure.Kind == diag.Refused || failure.Kind == diag.Internal) {
			failure.Kind = diag.Failed
		}
	}
	if r.pending.Run = r.recorder.end(r.Report, failure); !r.Begun() {
		return err
	}
	if err := r.commit(); err != nil {
		return r.unsaved(err)
	}
	if err := r.Writer.Prune(); err != nil {
		r.Warn("old runs and logs could not be cleared away: %v", err)
	}
	return err
}

// ErrUnsaved is in the error of a run whose state could not be written.
var ErrUnsaved = errors.New("the state could not be saved")

func cannotSave(cause error) *report.Error {
	return report.Refuse(diag.Failed, "%w: %v", ErrUnsaved, cause.Error()).Advise("Once it can be written, try again; a deploy must be resumed.")
}

// unsaved shows the results that could not be stored, as they may be all that
// is known of a machine.
func (r *Run) unsaved(cause error) *report.Error {
	var lines []string
	for _, entity := range r.Records.Changes().Entities {
		for name, result := range entity.Results {
			returned, _ := value.Decode(result.Value)
			lines = append(lines, fmt.Sprintf("\n  %s.%s = %s", r.Names.Name(entity.Address.Node), name, report.JSON(r.Records.Secrets.Value(name, false, value.Plain(returned)))))
		}
	}
	slices.Sort(lines)
	failure := cannotSave(cause)
	if lines != nil {
		failure.Message += "\nThese results may not be stored, so write them down:" + strings.Join(lines, "")
	}
	failure.Report = r.Report
	return failure
}

// Done sets the summary of a run that did what it was asked to.
func (r *Run) Done(format string, args ...any) error {
	r.Report.Summary = fmt.Sprintf(format, args...)
	return nil
}

// Took says how long the run has lasted.
func (r *Run) Took() string { return fmt.Sprintf("%.1fs", time.Since(r.Report.Started).Seconds()) }

// Emit tells of an event.
func (r *Run) Emit(event report.Event) {
	event.Text = r.Records.Secrets.Text(event.Text)
	r.recorder.event(event)
}

// Warn emits a warning.
func (r *Run) Warn(format string, args ...any) {
	r.Emit(report.Event{Kind: report.Warned, Text: fmt.Sprintf(format, args...)})
}

// Note emits a note.
func (r *Run) Note(format string, args ...any) {
	r.Emit(report.Event{Kind: report.Noted, Text: fmt.Sprintf(format, args...)})
}

// Place says where the executor's operations go on if opera dies, or is empty.
func (r *Run) Place() string {
	if remote, isRemote := r.Executor.(executor.Remote); isRemote {
		return remote.Place()
	}
	return ""
}

// Guarded fails an operation whose executor panics, so that the other results are
// still stored and a daemon lives on.
func Guarded(ctx context.Context, by executor.Executor, operation executor.Operation, files executor.Contents, watch func(executor.Line)) (result executor.Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result.Failure = &executor.Failure{Cause: executor.Failed, Message: fmt.Sprint("internal error: ", fault)}
		}
	}()
	return by.Run(ctx, operation, files, watch)
}
