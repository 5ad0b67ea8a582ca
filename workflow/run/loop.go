package run

import (
	"cmp"
	"context"
	"time"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

const (
	defaultWorkers = 10
	firstBackOff   = time.Second
	maxBackOff     = 30 * time.Second
	// A health check is tried again sooner.
	firstProbeGap = 250 * time.Millisecond
	maxProbeGap   = 2 * time.Second
)

// Options say how the steps of one plan are taken.
type Options struct {
	// Workers of zero means the default: 10, and one at a time on each host.
	Workers, Retries int
	KeepGoing        bool
	// Approved says that the user has consented to all that the plan may do.
	Approved bool
	// Shown, if not nil, is the plan in words.
	Shown *report.Plan
	// FinishedAs, if set, is said of each node in place of its state.
	FinishedAs string
	// Service, if not nil, is the source that the plan was made from.
	Service *source.Service
	// Mender, if not nil, has the files for an operation that has failed on the way down.
	Mender *source.Mender
	// Foresight is set for a plan of Preview steps, of which nothing is stored.
	Foresight *record.Foresight
	// Consulting says that those ask the operations that make a plan for it.
	Consulting bool
	// Consulted holds what they said of this plan.
	Consulted []Checked
}

// An Outcome is what the steps of a plan came to.
type Outcome struct {
	// Created holds the nodes that were brought into being, Removed those that were
	// deleted, Adopted those that took on what is wanted, and Busy those for which something ran.
	Created, Removed, Adopted, Busy plan.Set
	// Deferred holds the nodes that turned out to need another plan.
	Deferred plan.Set
	// Made holds the parts that operations with a plan of their own set out to add to their nodes.
	Made map[addr.Instance][]string
	// HalfMade holds the nodes that cannot be finished without consent to replace such a part.
	HalfMade []addr.Instance
	// Returned says that results were stored.
	Returned bool
	// Checked holds what the Check steps found.
	Checked []Checked
}

// Checked is the result of one operation in check mode.
type Checked struct {
	Node addr.Instance
	// Title names the operation, and Where returns a task's place in the source.
	Title, Operation string
	Where            func(executor.Task) string
	// Name is the node's, Host the address, and Order that of the step's Task.
	Name, Host string
	Order      int
	// WhyNot says why a Preview step was not run.
	WhyNot string
	executor.Result
}

// A loop takes the steps of one plan. Only the goroutine in run touches it, or
// the records; operations hand their results to that.
type loop struct {
	*Run
	Options
	Outcome
	ctx   context.Context
	plan  *plan.Plan
	queue *queue
	// decided holds what Decide has found for each node.
	decided map[addr.Instance]*decision
	// retired and rejoining hold what the steps of those names have done.
	retired   plan.Set
	rejoining map[addr.Entity]bool
	// left counts each node's tasks that have not succeeded.
	left map[addr.Instance]int

	// starting holds the operations whose intent awaits its commit, and events
	// those that tell of what does.
	starting []*launch
	events   []report.Event
	running  int
	ended    chan *launch
	early    chan earlyResults
	// paused holds the operations that wait for the commit of their early results.
	paused []chan struct{}
	// sleeping holds the tasks that wait for a time, and due those whose time has come.
	sleeping    map[*task]*time.Timer
	due         chan *task
	lastFailure map[*task]report.Failure
	learntAll   bool
	lent        *source.Lender
	vaults      vaults

	hasFailed, interrupted bool
	// fault is a failure that no operation is to blame for.
	fault error
}

// Execute takes a plan's steps. Cancelling ctx stops the running operations.
func (r *Run) Execute(ctx context.Context, p *plan.Plan, options Options) (Outcome, error) {
	if options.Foresight == nil {
		r.Begin()
	}
	r.Records.NextPlan()
	l := &loop{
		Run: r, Options: options, ctx: ctx, plan: p, queue: newQueue(p.Tasks),
		Outcome: Outcome{Created: plan.Set{}, Removed: plan.Set{}, Adopted: plan.Set{}, Busy: plan.Set{}, Deferred: plan.Set{}, Made: map[addr.Instance][]string{}},
		retired: plan.Set{}, rejoining: map[addr.Entity]bool{},
		decided: map[addr.Instance]*decision{}, left: map[addr.Instance]int{}, ended: make(chan *launch), early: make(chan earlyResults),
		sleeping: map[*task]*time.Timer{}, due: make(chan *task, len(p.Tasks)), lastFailure: map[*task]report.Failure{},
	}
	err := l.run()
	return l.Outcome, err
}

// run commits in each turn the results that have come in, together with the intents
// that they make possible, and only then starts those operations.
func (l *loop) run() error {
	var waiting []string
	for _, t := range l.plan.Tasks {
		if t.Node.IsZero() || t.Quiet {
			continue
		}
		if l.left[t.Node]++; l.left[t.Node] == 1 {
			waiting = append(waiting, l.Names.Name(t.Node))
		}
	}
	if waiting != nil || l.Shown != nil {
		l.Emit(report.Event{Kind: report.Planned, Plan: l.Shown, Waiting: waiting})
	}
	for {
		l.noticeInterrupt()
		l.advance()
		l.commitAndStart()
		if l.running > 0 || len(l.sleeping) > 0 {
			l.wait()
		} else if !l.queue.wakeAll() {
			return l.conclude()
		}
	}
}

func (l *loop) noticeInterrupt() {
	select {
	case <-l.Drain:
		l.interrupted = true
	case <-l.ctx.Done():
		l.interrupted = true
	default:
	}
	for t, timer := range l.sleeping {
		if l.halts(t) && timer.Stop() {
			l.due <- t
		}
	}
}

// halts reports whether a task may start no further operation.
func (l *loop) halts(t *task) bool {
	return l.interrupted || l.fault != nil || l.hasFailed && !l.KeepGoing && !t.Handler
}

// advance takes every step that can be taken now.
func (l *loop) advance() {
	for t := l.queue.pop(); t != nil; t = l.queue.pop() {
		if l.halts(t) && t.step() != nil {
			l.queue.end(t, blocked)
			continue
		}
		// A task's first marks wait for a free worker too, or a halt would find them made.
		if t.step() != nil && l.running+len(l.starting) >= cmp.Or(l.Workers, defaultWorkers) && hasOperation(t) {
			l.queue.push(t)
			return
		}
		if l.reachOperation(t) {
			l.prepare(t)
		}
	}
}

func hasOperation(t *task) bool {
	for i := t.next; i < len(t.Steps); i++ {
		if t.Steps[i].Runs() {
			return true
		}
	}
	return false
}

// reachOperation takes a task's steps up to the next operation that has to run.
// If there is none, it ends the task and returns false.
func (l *loop) reachOperation(t *task) bool {
	for step := t.step(); step != nil; step = t.step() {
		switch {
		case !l.applies(t, step):
		case step.Do == plan.Wait:
			t.advance()
			l.sleep(t, step.For)
			return false
		case step.Runs():
			if l.isNeeded(step) {
				return true
			}
		default:
			if how := l.mark(t, step); how != 0 {
				l.queue.end(t, how)
				return false
			}
		}
		t.advance()
	}
	l.queue.end(t, succeeded)
	if !t.Node.IsZero() && !t.Quiet {
		if l.left[t.Node]--; l.left[t.Node] == 0 {
			event := l.event(report.NodeFinished, t.Node)
			event.Text = l.FinishedAs
			l.events = append(l.events, event)
		}
	}
	return false
}

// event starts an Event about a node.
func (l *loop) event(kind report.EventKind, node addr.Instance) report.Event {
	event := report.Event{Kind: kind, Node: l.Names.ID(node), Name: l.Names.Name(node), State: record.Initial}
	if recorded := l.Records.Node(node); recorded != nil {
		event.State = recorded.State
	}
	return event
}

func (l *loop) commitAndStart() {
	starting := l.starting
	l.starting = nil
	if err := l.commit(); err != nil {
		l.fault = cmp.Or[error](l.fault, cannotSave(err))
		for _, launched := range starting {
			l.withdraw(launched)
		}
		starting = nil
	}
	for _, event := range l.events {
		l.Emit(event)
	}
	for _, taken := range l.paused {
		close(taken)
	}
	l.events, l.paused = nil, nil
	for _, launched := range starting {
		l.start(launched)
	}
}

// wait blocks until something happens, and takes in all results that are there.
func (l *loop) wait() {
	drain, cancelled := l.Drain, l.ctx.Done()
	if l.interrupted {
		drain, cancelled = nil, nil
	}
	select {
	case <-drain:
	case <-cancelled:
	case t := <-l.due:
		delete(l.sleeping, t)
		if failure, retries := l.lastFailure[t]; retries && l.halts(t) {
			l.giveUp(t, failure)
		} else {
			l.queue.push(t)
		}
		delete(l.lastFailure, t)
	case early := <-l.early:
		if early.machine != "" {
			l.settle(early.launch, early.machine)
		} else {
			l.store(early.launch, early.outputs)
		}
		l.paused = append(l.paused, early.taken)
	case launched := <-l.ended:
		l.receive(launched)
	}
	for {
		select {
		case launched := <-l.ended:
			l.receive(launched)
		default:
			return
		}
	}
}

// sleep lets a task go on after a while.
func (l *loop) sleep(t *task, delay time.Duration) {
	l.sleeping[t] = time.AfterFunc(delay, func() { l.due <- t })
}

// giveUp ends a task whose operation has failed for good.
func (l *loop) giveUp(t *task, failure report.Failure) {
	l.Report.Failures = append(l.Report.Failures, failure)
	l.queue.end(t, failed)
}

func (l *loop) conclude() error {
	accounted := map[string]bool{}
	for _, failure := range l.Report.Failures {
		accounted[failure.Node] = true
	}
	notStarted, listed := []string(nil), map[string]bool{}
	for _, name := range l.Report.NotStarted { // by the change that is being rolled back
		listed[name] = true
	}
	unfinished, anyFailed := false, false
	for i := range l.queue.tasks {
		t := &l.queue.tasks[i]
		if t.passed() {
			continue
		}
		unfinished, anyFailed = true, anyFailed || t.ending == failed
		if id := l.Names.ID(t.Node); !accounted[id] && !listed[l.Names.Name(t.Node)] && t.Steps != nil && !t.Node.IsZero() && !t.Quiet {
			accounted[id], notStarted = true, append(notStarted, l.Names.Name(t.Node))
		}
	}
	if !unfinished && l.fault == nil || len(l.Deferred) > 0 && !anyFailed && !l.interrupted && l.fault == nil {
		return nil
	}
	l.Report.NotStarted = append(l.Report.NotStarted, notStarted...)
	switch {
	case l.fault != nil:
		return l.fault
	case l.interrupted && !l.hasFailed:
		return report.Refuse(diag.Interrupted, "the %s was interrupted", l.Report.Command)
	}
	return report.Refuse(diag.Failed, "the %s failed", l.Report.Command)
}
