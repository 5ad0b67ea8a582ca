package queue

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/workflow"
)

// A job is a run that has not ended.
type job struct {
	// run is as it was queued, and does not change.
	run     api.Run
	started time.Time
	journal *journal

	ctx       context.Context
	stop      context.CancelFunc
	draining  chan struct{}
	drain     func()
	cancelled atomic.Bool
}

func newJob(run api.Run) *job {
	j := &job{run: run, started: run.Started, journal: newJournal(), draining: make(chan struct{})}
	j.ctx, j.stop = context.WithCancel(context.Background())
	j.drain = sync.OnceFunc(func() { close(j.draining) })
	return j
}

func (j *job) interrupt(force bool) {
	j.drain()
	if force {
		j.stop()
	}
}

func (q *Queue) carryOut(j *job) {
	defer j.stop()
	report, err := q.attempt(j)
	status := q.finish(j, report, err)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.counts[status]++
	delete(q.running, j.run.Deployment)
	// Only now do its readers learn of the end, so their next run finds the deployment idle.
	j.journal.close()
	q.dispatch()
}

func (q *Queue) attempt(j *job) (report *workflow.Report, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			q.logOf(j.run).Error("the run panicked", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("opera stopped this run on a fault of its own; please report it, with the daemon's log of run %s", j.run.ID)
		}
	}()
	j.started = time.Now().UTC()
	run := j.run
	run.Status, run.Started = api.Running, j.started
	order, err := q.readOrder(run)
	if err != nil {
		return nil, err
	}
	if err := q.record(run); err != nil {
		return nil, err
	}
	if err := j.journal.create(q.eventsPath(run.Deployment, run.ID), q.file); err != nil {
		return nil, err
	}
	q.logOf(run).Info("run started")
	return q.work(j.ctx, run, order, workflow.Controls{Events: j.journal.append, Drain: j.draining})
}

// finish records how a job ended.
func (q *Queue) finish(j *job, report *workflow.Report, failure error) api.RunStatus {
	run := j.outcome(report, failure)
	log := q.logOf(run)
	err := q.record(run)
	if err == nil {
		err = q.dropOrder(run)
	}
	if err != nil {
		log.Error("the end of the run could not be recorded", zap.Error(err))
	}
	log.Info("run ended", zap.String("status", string(run.Status)), zap.String("summary", run.Summary))
	q.ended(run)
	return run.Status
}

func (j *job) outcome(report *workflow.Report, failure error) api.Run {
	run := j.run
	run.Status, run.Started, run.Ended, run.Report = api.Done, j.started, time.Now().UTC(), report
	if failure != nil {
		run.Error = api.NewFailure(failure)
		run.Status, report = j.statusOf(run.Error), cmp.Or(report, run.Error.Report)
	}
	if report != nil {
		run.Number, run.Summary = report.Run, report.Summary
	}
	if failure != nil {
		run.Summary = api.Brief(failure)
	}
	return run
}

func (j *job) statusOf(failure *api.Failure) api.RunStatus {
	switch {
	case failure.Kind == api.NotTaken:
		return api.Skipped
	case failure.Kind != diag.Interrupted && j.ctx.Err() == nil:
		return api.Failed
	case j.cancelled.Load():
		return api.Cancelled
	}
	return api.Interrupted
}

func (q *Queue) logOf(run api.Run) *zap.Logger {
	return q.log.With(zap.String("deployment", run.Deployment), zap.String("run", run.ID),
		zap.String("command", string(run.Command)), zap.String("by", run.By))
}
