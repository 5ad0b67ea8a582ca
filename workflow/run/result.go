package run

import (
	"fmt"
	"slices"
	"time"

	"opera/executor"
	"opera/state"
	"opera/workflow/record"
	"opera/workflow/report"
)

// store records results, for the next commit.
func (l *loop) store(launched *launch, outputs executor.Values) record.Stored {
	stored := launched.attempt.Store(outputs)
	launched.newSecret, l.Returned = launched.newSecret || stored.NewSecret, l.Returned || len(outputs) > 0
	for _, warning := range stored.Warnings {
		event := launched.event(report.Warned)
		event.Text = warning
		launched.write("warning: " + warning)
		l.events = append(l.events, event)
	}
	return stored
}

// receive takes in an operation that has ended.
func (l *loop) receive(launched *launch) {
	l.running--
	l.takeBack(launched)
	keys := &l.Records.Deployment.HostKeys
	for _, key := range launched.result.HostKeys {
		if !slices.Contains(*keys, key) {
			*keys = append(slices.Clip(*keys), key) // running operations hold the old list
		}
	}
	l.finish(launched)
}

// finish records an operation's result, and decides what becomes of its task.
func (l *loop) finish(launched *launch) {
	l.queue.release(launched.locks)
	result, attempt := &launched.result, launched.attempt
	launched.newSecret = l.Records.LearnVaulted(result.Secrets...) || launched.newSecret
	if stored := l.store(launched, result.Outputs); stored.Fault != "" && result.Failure == nil {
		result.Failure = &executor.Failure{Cause: executor.Failed, Message: stored.Fault}
	}
	l.release(launched)
	launched.takeFolderBack()
	if result.Failure != nil && result.Failure.Cause == executor.Unconsented && attempt.Purpose == record.Deploying && !attempt.Continues {
		l.putOff(launched)
		return
	}
	attempt.End(result.Failure, launched.stage, result.Read)
	if result.Plan != nil && attempt.Purpose == record.Deploying {
		if l.Made[launched.node] = append(l.Made[launched.node], result.Plan.Makes...); result.Plan.Found {
			attempt.Found()
		}
		if result.Failure == nil || !result.Failure.Untouched {
			attempt.Remade(result.Plan)
		}
		if result.Plan.HalfMade {
			l.HalfMade = append(l.HalfMade, launched.node)
		}
	}
	l.Busy[launched.node], l.Created[launched.node] = true, l.Created[launched.node] || attempt.Creates
	launched.about.State = l.event("", launched.node).State
	if attempt.Purpose == record.Checking {
		l.Checked = append(l.Checked, Checked{
			Node: launched.node, Title: launched.about.Operation, Operation: attempt.Call.Name, Where: launched.where,
			Name: launched.about.Name, Host: launched.about.Host, Order: launched.task.Order, WhyNot: launched.whyNot, Result: *result,
		})
	}
	if l.Foresight != nil {
		l.Foresight.Tell(attempt.Call, result.Outputs)
	}
	outcome := state.Done
	if result.Failure == nil {
		event := launched.event(report.OperationFinished)
		event.Seconds = launched.seconds
		l.events = append(l.events, event)
		l.proceed(launched.task)
	} else if outcome = state.Failed; l.fail(launched) {
		outcome = state.Interrupted
	}
	about := launched.about
	l.Report.Operations = append(l.Report.Operations, report.OperationRun{
		Node: about.Node, Name: about.Name, Operation: about.Operation, Host: about.Host,
		Started: launched.started, Seconds: launched.seconds, Outcome: string(outcome),
	})
	l.closeLog(launched)
}

// putOff leaves to the next plan an operation that would destroy more than its step allows, and has done nothing.
func (l *loop) putOff(launched *launch) {
	launched.attempt.Withdraw()
	finished, note := launched.event(report.OperationFinished), launched.event(report.Noted)
	finished.Seconds, note.Text = launched.seconds, launched.about.Name+" would destroy what the plan does not hold, so it is planned again."
	launched.write(note.Text)
	l.events, l.Deferred[launched.node] = append(l.events, finished, note), true
	l.queue.end(launched.task, blocked)
	l.closeLog(launched)
}

// proceed moves a task past its operation. The marks that follow are made at
// once, so that they are committed with the result.
func (l *loop) proceed(t *task) {
	if t.advance(); l.reachOperation(t) {
		l.queue.push(t)
	}
}

// fail deals with a failed operation, and reports whether it was interrupted.
func (l *loop) fail(launched *launch) (interrupted bool) {
	t, failure := launched.task, l.describeFailure(launched)
	launched.write("failed: " + failure.Message)
	event := launched.event(report.OperationFailed)
	event.Seconds, event.Failure = launched.seconds, &failure
	interrupted = launched.result.Failure.Cause == executor.Interrupted
	switch {
	case launched.attempt.Purpose == record.Checking && !interrupted:
		event = launched.event(report.OperationFinished)
		defer l.proceed(t)
	case !interrupted && time.Since(t.since) < t.step().For && !l.halts(t):
		l.lastFailure[t], event.Text = failure, "not healthy yet, so it is asked again"
		l.sleep(t, min(firstProbeGap<<min(t.tries-1, 10), maxProbeGap, t.step().For-time.Since(t.since)))
	case !interrupted && t.step().For == 0 && t.tries <= l.Retries && !l.halts(t):
		delay := min(firstBackOff<<min(t.tries-1, 10), maxBackOff)
		l.lastFailure[t], event.Text = failure, fmt.Sprintf("trying again in %s (%d of %d)", delay, t.tries, l.Retries)
		l.sleep(t, delay)
	case !interrupted && launched.mayFail:
		event.Text = "it never started, so this is passed over"
		defer l.proceed(t)
	default:
		l.hasFailed = l.hasFailed || l.ctx.Err() == nil
		l.giveUp(t, failure)
	}
	l.events = append(l.events, event)
	return interrupted
}

func (l *loop) describeFailure(launched *launch) report.Failure {
	failure, about, mask := launched.result.Failure, launched.about, l.Records.Secrets.Text
	message := failure.Message
	if missed := l.Service.Missed(launched.stage, message); missed != "" {
		message += "\n" + missed
	}
	if advice := l.vaults.Explain(message); advice != "" {
		message += "\n" + advice
	}
	return report.Failure{
		Node: about.Node, Name: about.Name, Operation: about.Operation, Host: about.Host, Seconds: launched.seconds,
		Cause: string(failure.Cause), Task: mask(failure.Task.Name), Where: launched.where(failure.Task), Message: mask(message),
	}
}

// where returns a playbook task's place in the source.
func (l *launch) where(task executor.Task) string {
	switch {
	case task.File == "":
		return ""
	case task.Line == 0:
		return l.stage.Location(task.File)
	}
	return fmt.Sprintf("%s:%d", l.stage.Location(task.File), task.Line)
}
