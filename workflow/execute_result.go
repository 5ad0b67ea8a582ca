package workflow

import (
	"errors"
	"fmt"
	"slices"

	"opera/executor"
	"opera/state"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// earlyResults are what an operation has returned while it still runs.
type earlyResults struct {
	launch  *launch
	outputs executor.Values
	taken   chan struct{}
}

// store records results, for the next commit.
func (e *execution) store(l *launch, outputs executor.Values) world.Stored {
	stored := l.attempt.Store(outputs)
	l.newSecret = l.newSecret || stored.NewSecret
	for _, warning := range stored.Warnings {
		event := l.event(Warned)
		event.Text = warning
		l.write("warning: " + warning)
		e.events = append(e.events, event)
	}
	return stored
}

// receive takes in an operation that has ended.
func (e *execution) receive(l *launch) {
	e.running--
	keys := &e.world.Deployment.HostKeys
	for _, key := range l.result.HostKeys {
		if !slices.Contains(*keys, key) {
			*keys = append(slices.Clip(*keys), key) // running operations hold the old list
		}
	}
	e.finish(l)
}

// finish records an operation's result, and decides what becomes of its track.
func (e *execution) finish(l *launch) {
	e.queue.Release(l.locks)
	if stored := e.store(l, l.result.Outputs); stored.Fault != "" && l.result.Failure == nil {
		l.result.Failure = &executor.Failure{Cause: executor.Failed, Message: stored.Fault}
	}
	l.attempt.End(l.result.Failure, l.result.Read)
	l.about.State = e.world.Record(l.call.Node).State
	if l.call.Purpose == world.Checking {
		e.judge(l)
	}
	outcome := state.Done
	if failure := l.result.Failure; failure == nil {
		event := l.event(OperationFinished)
		event.Seconds = l.seconds
		e.events = append(e.events, event)
		e.proceed(l.track)
	} else if outcome = state.Failed; e.fail(l) {
		outcome = state.Interrupted
	}
	e.report.Operations = append(e.report.Operations, OperationRun{
		Node: l.about.Node, Name: l.about.Name, Operation: l.about.Operation, Host: l.about.Host,
		Started: l.started, Seconds: l.seconds, Outcome: string(outcome),
	})
	if l.log == nil {
		return
	}
	l.log.Close()
	if l.newSecret {
		shown := false
		err := l.log.Rewrite(func(old string) string {
			masked := e.world.Secrets.Text(old)
			shown = masked != old
			return masked
		})
		if shown {
			err = errors.Join(err, e.recorder.maskAgain(e.world.Secrets.Text))
		}
		if err != nil {
			e.warn("the log of %s may show a secret: %v", l.about.Name, err)
		}
	}
}

// proceed moves a track past its operation. The marks that follow are made at
// once, so that they are committed with the result.
func (e *execution) proceed(track *schedule.Track) {
	if track.Advance(); e.reachCall(track) {
		e.queue.Push(track)
	}
}

// fail deals with a failed operation, and reports whether it was interrupted.
func (e *execution) fail(l *launch) (interrupted bool) {
	failure := e.describeFailure(l)
	l.write("failed: " + failure.Message)
	event := l.event(OperationFailed)
	event.Seconds, event.Failure = l.seconds, &failure
	interrupted = l.result.Failure.Cause == executor.Interrupted
	tries := e.tries[l.call]
	switch {
	case l.call.Purpose == world.Checking && !interrupted:
		event = l.event(OperationFinished)
		e.proceed(l.track)
	case !interrupted && tries <= e.retries && !e.halts(l.track):
		e.lastFailure[l.track] = failure
		event.Text = fmt.Sprintf("trying again in %s (%d of %d)", e.backOff(l.track, tries), tries, e.retries)
	case !interrupted && l.mayFail:
		event.Text = "it never started, so this is passed over"
		e.proceed(l.track)
	default:
		e.report.Failures = append(e.report.Failures, failure)
		e.failed = e.failed || e.ctx.Err() == nil
		e.queue.End(l.track, schedule.Failed)
	}
	e.events = append(e.events, event)
	return interrupted
}

func (e *execution) describeFailure(l *launch) Failure {
	failure, mask := l.result.Failure, e.world.Secrets.Text
	if e.goal != nil && e.goal.service != nil && e.goal.service.source != nil {
		if hint := l.stage.Missed(failure.Message, e.goal.service.source); hint != "" {
			failure.Message += "\n" + hint
		}
	}
	return Failure{
		Node: l.about.Node, Name: l.about.Name, Operation: l.about.Operation, Host: l.about.Host, Seconds: l.seconds,
		Cause: string(failure.Cause), Task: mask(failure.Task.Name), Where: l.where(failure.Task), Message: mask(failure.Message),
	}
}

// where returns a task's place in the source.
func (l *launch) where(task executor.Task) string {
	switch {
	case task.File == "":
		return ""
	case task.Line == 0:
		return l.stage.Location(task.File)
	}
	return fmt.Sprintf("%s:%d", l.stage.Location(task.File), task.Line)
}
