package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"opera/executor"
	"opera/state"
	"opera/workflow/schedule"
	"opera/workflow/source/bundle"
	"opera/workflow/world"
)

// A launch is one attempt at an operation, from its intent to its result.
type launch struct {
	track     *schedule.Track
	call      *world.Call
	attempt   *world.Attempt
	operation executor.Operation
	files     *bundle.Bundle
	stage     *bundle.Stage
	locks     []string
	// about is what every event of the launch has in common.
	about Event
	// mayFail is set for the stop of a node whose start never succeeded.
	mayFail bool

	log     *state.LogFile
	started time.Time
	seconds float64
	result  executor.Result
	// newSecret says that it returned a secret, which it may have printed before.
	newSecret bool
}

// prepare works out a track's next operation and records the intent to run it,
// unless it must wait for a lock.
func (e *execution) prepare(track *schedule.Track) {
	call := track.Step().Call
	view, viewErr := e.viewFor(call)
	host, hostErr := view.Host(call.Host)
	l := &launch{track: track, call: call, locks: e.locksFor(call, host)}
	if !e.queue.Acquire(track, l.locks) {
		return
	}
	if !e.learntAll {
		e.learntAll = true
		e.world.LearnAll()
	}
	inputsErr := e.describe(l, view, host)
	start, begun := e.world.Record(call.Node).Operations[world.Start]
	l.mayFail = call.Name == world.Stop && call.Purpose == world.TearingDown && begun && start.Outcome != state.Done
	e.tries[call]++
	id := fmt.Sprintf("%s-%d-%d-%d", e.nonce, e.record.Number, e.launches, e.tries[call])
	e.launches++
	e.noteCreation(call.Node, func() { l.attempt = e.world.Attempt(call, e.wanted, id, e.place()) })
	l.operation.ID, l.operation.Continues = l.attempt.ID, l.attempt.Continues
	if call.Name == world.Deliver {
		l.operation.Remove = l.stage.Dropped(l.attempt.Earlier())
	}
	l.about = e.event("", call.Node)
	l.about.Operation, l.about.Host = call.Title(e.name), e.world.Secrets.Text(l.operation.Host.Address)
	l.operation.Title = l.about.Name + ": " + l.about.Operation
	if err := cmp.Or(viewErr, hostErr, inputsErr); err != nil {
		l.started, l.result = time.Now(), executor.Refused(err)
		e.finish(l)
		return
	}
	e.starting = append(e.starting, l)
}

// viewFor returns the values that a call sees, and why it cannot run if it cannot.
func (e *execution) viewFor(call *world.Call) (view *world.View, err error) {
	switch call.Purpose {
	case world.Deploying:
		view = e.world.Toward(e.wanted)
	case world.TearingDown:
		view = e.world.AsDeployed(call.Spec.ID)
	default:
		view = e.world.Current()
	}
	if call.Unsupported != "" {
		return view, errors.New(call.Unsupported)
	}
	if call.WorkflowInputs != nil {
		view.Inputs, err = call.WorkflowInputs()
	}
	return view, err
}

// describe turns a launch's call into plain data for an executor.
func (e *execution) describe(l *launch, view *world.View, host executor.Host) (err error) {
	l.files = e.filesFor(l.call)
	l.stage = l.call.Stage(l.files)
	l.operation = executor.Operation{
		Kind: executor.Kind(l.call.Kind), Primary: l.stage.Primary, Files: l.stage.Files,
		Host: host, KnownHosts: e.world.Deployment.HostKeys, Timeout: l.call.Timeout,
	}
	if l.call.Purpose == world.Checking {
		l.operation.Mode = executor.Check
	}
	for _, mapping := range l.call.Outputs {
		l.operation.Outputs = append(l.operation.Outputs, mapping.Name)
	}
	l.operation.Inputs, err = operationInputs(l.call, view)
	return err
}

// operationInputs evaluates all of a call's inputs that can be.
func operationInputs(call *world.Call, view *world.View) (inputs executor.Values, err error) {
	inputs = executor.Values{}
	for _, name := range sortedKeys(call.Inputs) {
		evaluated, evalErr := view.Eval(name, call.Inputs[name])
		if evalErr != nil {
			err = cmp.Or(err, fmt.Errorf("its input %q cannot be worked out: %w", name, evalErr))
			continue
		}
		inputs[name] = evaluated
	}
	return inputs, err
}

// locksFor names what an operation must have to itself: the attributes that it
// may write and, by default, its Compute's address.
func (e *execution) locksFor(call *world.Call, host executor.Host) []string {
	locks := []string{"entity " + call.Entity().ID}
	for _, mapping := range call.Outputs {
		locks = append(locks, "entity "+mapping.To.Entity)
	}
	if call.Host != "" && e.request.Workers == 0 {
		locks = append(locks, "host "+host.Address)
	}
	return locks
}

// withdraw takes back an operation whose intent could not be committed.
func (e *execution) withdraw(l *launch) {
	l.attempt.Withdraw()
	e.queue.Release(l.locks)
	e.queue.End(l.track, schedule.Blocked)
}

func (e *execution) start(l *launch) {
	var err error
	if l.log, err = e.writer.CreateLog(e.record.Number, l.call.Node, l.about.Operation); err != nil {
		e.warn("the log of %s cannot be kept: %v", l.about.Name, err)
	}
	e.running++
	l.started = time.Now()
	e.emit(l.event(OperationStarted))
	go func() {
		ctx := executor.WithDrain(e.ctx, e.controls.Drain)
		l.result = runGuarded(ctx, e.options.Executor, l.operation, l.files, func(line executor.Line) { e.watch(l, line) })
		l.seconds = time.Since(l.started).Seconds()
		e.ended <- l
	}()
}

// runGuarded fails an operation whose executor panics, so that the other results
// are still stored and a daemon lives on.
func runGuarded(ctx context.Context, run executor.Executor, operation executor.Operation, files *bundle.Bundle, watch func(executor.Line)) (result executor.Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result.Failure = &executor.Failure{Cause: executor.Failed, Message: fmt.Sprint("internal error: ", fault)}
		}
	}()
	return run.Run(ctx, operation, files.Contents(), watch)
}

func (l *launch) event(kind EventKind) Event {
	event := l.about
	event.Kind = kind
	return event
}

// watch logs and shows a line. It runs in the operation's goroutine.
func (e *execution) watch(l *launch, line executor.Line) {
	if line.Kind == executor.ResultsLine {
		// The next line waits, since it may show a secret among these.
		early := earlyResults{l, line.Results, make(chan struct{})}
		e.early <- early
		<-early.taken
		return
	}
	event := l.event(Printed)
	event.Text = e.world.Secrets.Text(line.Text)
	logged := event.Text
	switch line.Kind {
	case executor.TaskLine:
		event.Kind, logged = TaskStarted, "TASK "+logged
	case executor.WarningLine:
		event.Kind, logged = Warned, "warning: "+logged
	}
	l.write(logged)
	e.emit(event)
}

func (l *launch) write(line string) {
	if l.log != nil {
		_, _ = io.WriteString(l.log, line+"\n") // a full disk must not stop the operation; the commit reports it
	}
}
