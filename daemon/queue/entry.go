package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/state"
	"opera/workflow"
)

// maxEarlyEvents bounds what is kept of a run that ends without acting.
const maxEarlyEvents = 1000

// An entry is a run that has not ended.
type entry struct {
	// run is as it was queued, and does not change.
	run api.Run
	// recovered says that an earlier process queued it, and hook that a push asked for it.
	recovered, hook bool
	// started is nil while it waits.
	started atomic.Pointer[time.Time]
	// early holds its first events, for the history. A run that acts stores all its own.
	early []workflow.Event
	// left is closed once it has left the queue.
	left chan struct{}

	ctx       context.Context
	stop      context.CancelFunc
	draining  chan struct{}
	drain     func()
	cancelled atomic.Bool
}

func newEntry(run api.Run) *entry {
	e := &entry{run: run, left: make(chan struct{}), draining: make(chan struct{})}
	e.ctx, e.stop = context.WithCancel(context.Background())
	e.drain = sync.OnceFunc(func() { close(e.draining) })
	return e
}

// now returns the run as it stands.
func (e *entry) now() api.Run {
	run := e.run
	if started := e.started.Load(); started != nil {
		run.Status, run.Started, run.Stopping = api.Running, *started, e.cancelled.Load()
	}
	return run
}

func (e *entry) interrupt(force bool) {
	e.drain()
	if force {
		e.stop()
	}
}

func (e *entry) note(event workflow.Event) {
	if len(e.early) < maxEarlyEvents && event.Kind != workflow.Printed {
		e.early = append(e.early, event)
	}
}

func (q *Queue) carryOut(e *entry) {
	defer e.stop()
	report, err := q.attempt(e)
	ended := q.finish(e, report, err)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.running, e.run.Deployment)
	// Only now do its readers learn of the end, so their next run finds the deployment idle.
	q.retire(e, ended)
	q.dispatch()
}

func (q *Queue) attempt(e *entry) (report *workflow.Report, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			q.logOf(e.run).Error("the run panicked", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("opera stopped this run on a fault of its own; please report it, with the daemon's log of run %s", e.run.ID)
		}
	}()
	e.started.Store(new(time.Now().UTC()))
	run := e.now()
	order, err := q.readOrder(run)
	if err != nil {
		return nil, err
	}
	switch {
	case order.NeverMadeUp && e.recovered:
		return nil, diag.Errorf(api.NotTaken, "the daemon stopped before this turn began, and one that deletes is never made up")
	case !order.NotAfter.IsZero() && run.Started.After(order.NotAfter):
		return nil, diag.Errorf(api.NotTaken, "its window closed while it waited in the queue")
	}
	err = q.file.Update(func(tx *records.Tx) error {
		unended.Put(tx, key(run.Deployment, run.ID), run)
		return nil
	})
	if err != nil {
		return nil, err
	}
	q.logOf(run).Info("run started")
	return q.work(e.ctx, run, order, workflow.Controls{Events: e.note, Drain: e.draining})
}

// An ending is a run that has ended.
type ending struct {
	api.Run
	inHistory bool
}

// finish moves a run from the queue's records into its deployment's history.
func (q *Queue) finish(e *entry, report *workflow.Report, failure error) ending {
	record := e.outcome(report, failure)
	err := q.addToHistory(e, &record)
	return q.announce(api.NewRun(e.run.Deployment, record), err)
}

func (q *Queue) announce(run api.Run, historyErr error) ending {
	log := q.logOf(run)
	if err := errors.Join(historyErr, q.release(run)); err != nil {
		log.Error("the end of the run could not be recorded", zap.Error(err))
	}
	log.Info("run ended", zap.String("status", string(run.Status)), zap.String("summary", run.Summary))
	q.ended(run)
	return ending{Run: run, inHistory: historyErr == nil}
}

// retire tells a run's readers of its end. The caller holds the mutex.
func (q *Queue) retire(e *entry, ended ending) {
	if q.counts[counted{ended.Deployment, ended.Status}]++; !ended.inHistory {
		q.unrecorded[ended.Deployment] = ended.Run
	}
	close(e.left)
}

// addToHistory adds a run, unless it acted and so has recorded the same end itself.
func (q *Queue) addToHistory(e *entry, record *workflow.RunRecord) error {
	d, err := q.states(e.run.Deployment)
	if err != nil {
		return err
	}
	own, _ := d.FindRun(record.ID) // A state that cannot be read still takes an added run.
	if own == nil {
		return d.AddRun(*record, "", e.writeEarlyEvents())
	}
	record.Number, record.Report = own.Number, cmp.Or(record.Report, own.Report)
	if !own.Ended.IsZero() && own.Outcome == record.Outcome {
		return nil
	}
	return d.AddRun(*record, "", nil)
}

func (e *entry) writeEarlyEvents() disk.Fill {
	if e.early == nil {
		return nil
	}
	return func(w io.Writer) (err error) {
		for _, event := range e.early {
			err = cmp.Or(err, json.NewEncoder(w).Encode(event))
		}
		return err
	}
}

func (e *entry) outcome(report *workflow.Report, failure error) workflow.RunRecord {
	record := e.now().Record()
	record.Outcome, record.Ended, record.Report = state.Done, time.Now().UTC(), report
	if failure != nil {
		record.Error = workflow.AsError(failure)
		record.Outcome, record.Report = e.outcomeOf(record.Error.Kind), cmp.Or(report, record.Error.Report)
	}
	return record
}

func (e *entry) outcomeOf(failure diag.Kind) state.Outcome {
	switch {
	case failure == api.NotTaken:
		return state.Skipped
	case failure == api.NeedsApproval:
		return state.Held
	case failure != diag.Interrupted && e.ctx.Err() == nil:
		return state.Failed
	case e.cancelled.Load():
		return state.Cancelled
	}
	return state.Interrupted
}

func (q *Queue) logOf(run api.Run) *zap.Logger {
	return q.log.With(zap.String("deployment", run.Deployment), zap.String("run", run.ID),
		zap.String("command", string(run.Command)), zap.String("by", run.By))
}
