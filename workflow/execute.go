package workflow

import (
	"cmp"
	"time"

	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

const (
	defaultWorkers = 10
	firstBackOff   = time.Second
	maxBackOff     = 30 * time.Second
)

// An execution takes the steps of one set of tracks. Only the goroutine in
// run touches it, or the records; operations hand their results to that.
type execution struct {
	*session
	tracks []*schedule.Track
	queue  *schedule.Queue
	// keepGoing and retries say what follows a failure.
	keepGoing bool
	retries   int
	// finishedAs, if set, is said of each node in place of its state.
	finishedAs string
	// left counts each node's tracks that have not succeeded.
	left map[string]int
	// starting holds the operations whose intent awaits its commit, and events
	// those that tell of what does.
	starting []*launch
	events   []Event
	running  int
	ended    chan *launch
	early    chan earlyResults
	// paused holds the operations that wait for the commit of their early results.
	paused []chan struct{}
	// backingOff holds the tracks that wait to try again, and due those that may.
	backingOff  map[*schedule.Track]*time.Timer
	due         chan *schedule.Track
	tries       map[*world.Call]int
	lastFailure map[*schedule.Track]Failure

	failed, interrupted bool
	// fault is a failure that no operation is to blame for.
	fault error
}

// execute runs tracks to their end. shown, if not nil, is their plan.
func (s *session) execute(tracks []*schedule.Track, shown *Plan) error {
	return s.newExecution(tracks).run(shown)
}

func (s *session) newExecution(tracks []*schedule.Track) *execution {
	return &execution{
		session: s, tracks: tracks, queue: schedule.NewQueue(tracks), left: map[string]int{},
		keepGoing: s.request.KeepGoing, retries: s.request.Retries, ended: make(chan *launch), early: make(chan earlyResults),
		backingOff: map[*schedule.Track]*time.Timer{}, due: make(chan *schedule.Track, len(tracks)),
		tries: map[*world.Call]int{}, lastFailure: map[*schedule.Track]Failure{},
	}
}

// run is the loop of every command that runs operations. Each turn commits the
// results that have come in together with the intents that they make possible,
// and only then starts those operations.
func (e *execution) run(shown *Plan) error {
	var waiting []string
	for _, track := range e.tracks {
		if e.left[track.Node]++; track.Node != "" && e.left[track.Node] == 1 {
			waiting = append(waiting, e.name(track.Node))
		}
	}
	e.emit(Event{Kind: Planned, Plan: shown, Waiting: waiting})
	for {
		e.noticeInterrupt()
		e.advance()
		e.commitAndStart()
		if e.running > 0 || len(e.backingOff) > 0 {
			e.wait()
		} else if !e.queue.WakeAll() {
			return e.conclude()
		}
	}
}

func (e *execution) noticeInterrupt() {
	select {
	case <-e.controls.Drain:
		e.interrupted = true
	case <-e.ctx.Done():
		e.interrupted = true
	default:
	}
	for track, timer := range e.backingOff {
		if e.halts(track) && timer.Stop() {
			e.due <- track
		}
	}
}

// halts reports whether a track may start no further operation.
func (e *execution) halts(track *schedule.Track) bool {
	return e.interrupted || e.fault != nil || e.failed && !e.keepGoing && !track.Handler
}

// advance takes every step that can be taken now.
func (e *execution) advance() {
	for track := e.queue.Pop(); track != nil; track = e.queue.Pop() {
		if e.halts(track) && track.Step() != nil {
			e.queue.End(track, schedule.Blocked)
			continue
		}
		if !e.reachCall(track) {
			continue
		}
		if e.running+len(e.starting) >= cmp.Or(e.request.Workers, defaultWorkers) {
			e.queue.Push(track)
			return
		}
		e.prepare(track)
	}
}

// reachCall takes a track's steps up to its next operation. If there is none,
// it ends the track and returns false.
func (e *execution) reachCall(track *schedule.Track) bool {
	for step := track.Step(); step != nil; step = track.Step() {
		switch {
		case step.Call != nil:
			return true
		case step.Mark != nil:
			e.noteCreation(track.Node, step.Mark)
		default:
			if open, err := step.Gate(); err != nil {
				e.fault = cmp.Or(e.fault, err)
				e.queue.End(track, schedule.Failed)
				return false
			} else if !open {
				e.queue.End(track, schedule.PassedOver)
				return false
			}
		}
		track.Advance()
	}
	e.queue.End(track, schedule.Succeeded)
	if e.left[track.Node]--; track.Node != "" && e.left[track.Node] == 0 {
		event := e.event(NodeFinished, track.Node)
		event.Text = e.finishedAs
		e.events = append(e.events, event)
	}
	return false
}

// noteCreation makes a change, and notes if it brings a node into being.
func (e *execution) noteCreation(id string, change func()) {
	exists := func() bool { return e.world.Record(id) != nil && e.world.Record(id).Exists }
	existed := exists()
	if change(); !existed && exists() {
		e.created[id] = true
	}
}

// event starts an Event about a node.
func (e *execution) event(kind EventKind, id string) Event {
	event := Event{Kind: kind, Node: id, Name: e.name(id), State: world.Initial}
	if record := e.world.Record(id); record != nil {
		event.State = record.State
	}
	return event
}

func (e *execution) commitAndStart() {
	starting := e.starting
	e.starting = nil
	if err := e.commit(); err != nil {
		e.fault = cmp.Or[error](e.fault, e.cannotSave(err))
		for _, l := range starting {
			e.withdraw(l)
		}
		starting = nil
	}
	for _, event := range e.events {
		e.emit(event)
	}
	for _, taken := range e.paused {
		close(taken)
	}
	e.events, e.paused = nil, nil
	for _, l := range starting {
		e.start(l)
	}
}

// wait blocks until something happens, and takes in all results that are there.
func (e *execution) wait() {
	drain, cancelled := e.controls.Drain, e.ctx.Done()
	if e.interrupted {
		drain, cancelled = nil, nil
	}
	select {
	case <-drain:
	case <-cancelled:
	case track := <-e.due:
		delete(e.backingOff, track)
		if e.halts(track) {
			e.giveUp(track)
		} else {
			e.queue.Push(track)
		}
	case early := <-e.early:
		e.store(early.launch, early.outputs)
		e.paused = append(e.paused, early.taken)
	case l := <-e.ended:
		e.receive(l)
	}
	for {
		select {
		case l := <-e.ended:
			e.receive(l)
		default:
			return
		}
	}
}

// backOff lets a track try its operation again after a while, which it returns.
func (e *execution) backOff(track *schedule.Track, tries int) time.Duration {
	delay := min(firstBackOff<<min(tries-1, 10), maxBackOff)
	e.backingOff[track] = time.AfterFunc(delay, func() { e.due <- track })
	return delay
}

// giveUp ends a track whose operation failed and will not be tried again after all.
func (e *execution) giveUp(track *schedule.Track) {
	e.report.Failures = append(e.report.Failures, e.lastFailure[track])
	e.queue.End(track, schedule.Failed)
}

func (e *execution) conclude() error {
	accounted := plan.Set{"": true}
	for _, failure := range e.report.Failures {
		accounted[failure.Node] = true
	}
	unfinished := false
	for _, track := range e.tracks {
		if track.Passed() {
			continue
		}
		if unfinished = true; !accounted[track.Node] && track.Steps != nil {
			accounted[track.Node] = true
			e.report.NotStarted = append(e.report.NotStarted, e.name(track.Node))
		}
	}
	switch {
	case e.fault != nil:
		return e.fault
	case e.interrupted && unfinished && !e.failed:
		return refuse(diag.Interrupted, "the %s was interrupted", e.request.Command)
	case unfinished:
		return refuse(diag.Failed, "the %s failed", e.request.Command)
	}
	return nil
}
