package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source/bundle"
)

// A launch is one attempt at an operation, from its intent to its result.
type launch struct {
	task      *task
	node      addr.Instance
	attempt   *record.Attempt
	operation executor.Operation
	files     *bundle.Bundle
	stage     *bundle.Stage
	locks     []lock
	// about is what every event of the launch has in common.
	about report.Event
	// mayFail is set for the stop of a node whose start never succeeded.
	mayFail bool
	// whyNot says why a preview is not run.
	whyNot string
	// holder is the record whose folder it gets, and copyOf the id of one of which it gets only a copy.
	holder     *record.Record
	copyOf     string
	usedFolder bool

	output
	started time.Time
	seconds float64
	result  executor.Result
}

// intentOf says what a step's operation is, and why it runs.
func (l *loop) intentOf(step *plan.Step) record.Intent {
	intent := record.Intent{Record: l.Records.Find(step.Key), Wanted: l.plan.Wanted, Place: l.Place(), Step: step.Name(), Purpose: record.Invoked}
	switch {
	case step.Do == plan.Check, step.Do == plan.Preview:
		intent.Purpose = record.Checking
	case step.Activity != nil:
		intent.Purpose = step.Activity.Purpose
	case record.Undoes(step.Operation):
		intent.Purpose = record.TearingDown
	case step.Do == plan.Build || record.Builds(step.Operation):
		intent.Purpose = record.Deploying
	}
	if l.runsAsWanted(step, intent.Purpose) {
		intent.Call = l.plan.Wanted.Get(step.Address).Call(step.Operation)
	} else {
		intent.Call = intent.Record.Applied().Call(step.Operation)
	}
	if intent.Call == nil { // all that an attach needs is the attempt's ID
		intent.Call = &record.Call{Operation: &topology.Operation{Kind: string(executor.Delivery)}, Name: step.Operation, Spec: intent.Record.Applied()}
	}
	if activity := step.Activity; activity != nil && (len(activity.Inputs) > 0 || activity.Host != nil) {
		operation := *intent.Call.Operation
		operation.Inputs, operation.Host = maps.Collect(maps.All(operation.Inputs)), *cmp.Or(activity.Host, &operation.Host)
		maps.Copy(operation.Inputs, activity.Inputs)
		intent.Call = &record.Call{Operation: &operation, Name: step.Operation, Spec: intent.Call.Spec}
	}
	return intent
}

func (l *loop) runsAsWanted(step *plan.Step, purpose record.Purpose) bool {
	if step.Do == plan.Preview {
		spec := l.plan.Wanted.Get(step.Address)
		return spec != nil && spec.Call(step.Operation) != nil && !record.Undoes(step.Operation)
	}
	return purpose == record.Deploying && step.Do != plan.Attach && !record.Undoes(step.Operation)
}

// viewFor returns the values that a step's operation sees.
func (l *loop) viewFor(step *plan.Step, intent record.Intent) (view *record.View, err error) {
	switch {
	case l.runsAsWanted(step, intent.Purpose):
		view = l.Records.ViewOf(intent.Call.Spec, l.plan.Wanted)
	// A create by hand gets what the delete will, or it might make what nothing takes down.
	case record.Undoes(step.Operation), intent.Purpose == record.TearingDown, intent.Purpose == record.Invoked && step.Operation == record.Create && intent.Record.Exists:
		view = intent.Record.AsApplied()
	default:
		view = intent.Record.AsItIs()
	}
	if intent.Call.Unsupported != "" {
		return view, errors.New(intent.Call.Unsupported)
	}
	if step.Activity != nil {
		view.Inputs, err = l.inputsOf(step.Activity.Scope)
	}
	return view, err
}

// prepare works out a task's next operation and records the intent to run it,
// unless it must wait for a lock.
func (l *loop) prepare(t *task) {
	step := t.step()
	intent := l.intentOf(step)
	call := intent.Call
	view, viewErr := l.viewFor(step, intent)
	host, hostErr := view.Host(call.Host)
	launched := &launch{task: t, node: step.Subject(t.Task), locks: l.locksFor(call, host), files: call.Spec.Files(call.Name)}
	if l.settles(host, intent.Purpose) && step.Do != plan.Attach {
		launched.locks = append(launched.locks, unsettled(host.Queue))
	}
	if !l.queue.acquire(t, launched.locks) {
		return
	}
	if !l.learntAll {
		l.learntAll = true
		l.Records.LearnAll()
	}
	inputs, inputsErr := l.inputsFor(launched, &intent, step, view)
	launched.stage = call.StageFrom(launched.files)
	l.Records.LearnInventory(launched.stage)
	if t.tries++; t.tries == 1 {
		t.since = time.Now()
	}
	l.launches++
	intent.Host = host
	hidesFormer := executor.Kind(call.Kind).Plans() && l.Records.MayHoldEarlierSecret(launched.node)
	intent.ID = fmt.Sprintf("%s-%d-%d-%d", l.nonce, l.Report.Run, l.launches, t.tries)
	launched.attempt = l.Records.Attempt(intent)
	launched.describe(host, inputs, l.Records.Deployment.HostKeys)
	launched.operation.MayDestroy, launched.operation.HideFormer = step.MayDestroy, hidesFormer
	if step.For > 0 {
		launched.operation.Timeout = cmp.Or(call.Timeout, max(step.For, maxProbeGap))
	}
	if launched.operation.Kind.Plans() && !record.Undoes(call.Name) {
		launched.operation.Machines = slices.Sorted(maps.Keys(l.Records.Node(call.Node()).MachinesByAddress()))
		for _, asked := range l.Consulted {
			if asked.Node == call.Node() && asked.Plan != nil {
				launched.attempt.MayRemake(asked.Plan)
			}
		}
	}
	launched.about = l.event("", launched.node)
	launched.about.Name = l.Names.Generation(launched.node, step.Retired)
	launched.about.Operation, launched.about.Host = l.Names.Title(call.Address(), launched.node), l.Records.Secrets.Text(host.Address)
	launched.operation.Title = launched.about.Name + ": " + launched.about.Operation
	err := cmp.Or(viewErr, hostErr, inputsErr, l.lendFolder(launched))
	if step.Do == plan.Preview {
		err = l.preview(launched, step, view, err)
	}
	if err == nil {
		err = l.Records.RevealInputs(launched.operation.Inputs)
	}
	if err != nil && !launched.attempt.Continues {
		launched.started, launched.result = time.Now(), executor.Refused(err)
		l.finish(launched)
		return
	}
	l.giveProject(launched)
	l.giveVaults(launched, intent.Record)
	l.handOut(launched)
	l.starting = append(l.starting, launched)
}

// inputsFor works out an operation's inputs, and what else depends on its way.
func (l *loop) inputsFor(launched *launch, intent *record.Intent, step *plan.Step, view *record.View) (map[string]any, error) {
	call, recorded := intent.Call, intent.Record
	if record.Undoes(call.Name) {
		start := recorded.Operations[record.Start].Outcome
		launched.mayFail = call.Name == record.Stop && intent.Purpose != record.Invoked && (start == state.Failed || start == state.Interrupted)
		if l.Mender != nil && l.failedBefore(recorded, call.Name) {
			launched.files = l.Mender.Files(call)
		}
		if step.Activity != nil && len(step.Activity.Inputs) > 0 {
			return view.Values(call.Inputs)
		}
		return recorded.ForTeardown(call, view, l.plan.Wanted)
	}
	inputs, err := view.Values(call.Inputs)
	if intent.Purpose == record.Invoked && step.Activity != nil && call.Name != record.Create {
		// What starts ahead of a configure that has failed must start again after it.
		intent.Stray = call.Name == record.Start && recorded.Trouble() == record.Configure
		// The caller may give other values than the applied ones, and so may the nodes that it reads.
		applied, _ := recorded.AsApplied().Values(recorded.Applied().Call(call.Name).Inputs)
		for name, v := range applied {
			intent.Stray = intent.Stray || !value.Equal(value.Plain(v), value.Plain(inputs[name]))
		}
	}
	return inputs, err
}

// describe turns a launch into plain data for an executor.
func (l *launch) describe(host executor.Host, inputs map[string]any, knownHosts []string) {
	call := l.attempt.Call
	l.operation = executor.Operation{
		ID: l.attempt.ID, Continues: l.attempt.Continues, Kind: executor.Kind(call.Kind), Primary: l.stage.Primary, Files: l.stage.Files,
		Inputs: inputs, Host: host, KnownHosts: knownHosts, Timeout: call.Timeout,
	}
	if l.attempt.Purpose == record.Checking && call.Name != record.Health {
		l.operation.Mode = executor.Check
	}
	if call.Name == record.Deliver {
		l.operation.Remove, l.operation.Unedited = l.attempt.Dropped(l.stage)
	}
	for _, mapping := range call.Outputs {
		l.operation.Outputs = append(l.operation.Outputs, mapping.Name)
	}
	l.holding = mayReturnSecret(call, l.stage)
}

// locksFor names what an operation must have to itself: the attributes that it
// may write and, by default, its Compute's address.
func (l *loop) locksFor(call *record.Call, host executor.Host) []lock {
	locks := append(l.inventoryLocks(call), lock{entity: call.Spec.ID})
	if call.Spec.Node == nil && namesFolder(call) {
		locks = append(locks, lock{entity: call.Node().Entity()})
	}
	for _, mapping := range call.Outputs {
		locks = append(locks, lock{entity: mapping.To.Entity})
	}
	if !call.Host.IsZero() && l.Workers == 0 {
		locks = append(locks, lock{host: host.Address})
	}
	return locks
}

// withdraw takes back an operation whose intent could not be committed.
func (l *loop) withdraw(launched *launch) {
	launched.attempt.Withdraw()
	l.queue.release(launched.locks)
	l.queue.end(launched.task, blocked)
}

func (l *loop) start(launched *launch) {
	node, _ := launched.node.MarshalText() // an address always encodes
	if l.Begun() {
		var err error
		if launched.log, err = l.Writer.CreateLog(l.Report.Run, string(node), launched.about.Operation); err != nil {
			l.Warn("the log of %s cannot be kept: %v", launched.about.Name, err)
		}
	}
	l.running++
	launched.started = time.Now()
	l.Emit(launched.event(report.OperationStarted))
	go func() {
		launched.result = l.runWithFolder(executor.WithDrain(l.ctx, l.Drain), launched)
		launched.seconds = time.Since(launched.started).Seconds()
		l.ended <- launched
	}()
}

func (l *launch) event(kind report.EventKind) report.Event {
	event := l.about
	event.Kind = kind
	return event
}
