package world

import (
	"opera/executor"
	"opera/state"
	"opera/topology"
)

// An Attempt is an operation that has been recorded as running.
type Attempt struct {
	// ID names the attempt. Continues says that an earlier run began it, and
	// never learnt its end.
	ID        string
	Continues bool

	world *World
	call  *Call
	// undo takes back what beginning presumed.
	undo func()
	// stateBefore is the node's, and last the operation's record if it had one.
	stateBefore string
	last        state.Operation
	// wrote holds the attributes that it has set, and whether each value fitted.
	wrote map[topology.Ref]bool
}

// statesOf returns a node's state during and after one of its operations.
func statesOf(name string) (during, after string) {
	switch name {
	case Create:
		return "creating", "created"
	case Configure:
		return "configuring", "configured"
	case Start:
		return "starting", Started
	case Stop:
		return "stopping", "configured"
	case Delete:
		return "deleting", Initial
	}
	return "", ""
}

// Attempt records the intent to run an operation. From here on, whatever the
// operation may make counts as made. place is that of a remote executor.
func (w *World) Attempt(call *Call, wanted *Wanted, id, place string) *Attempt {
	a := &Attempt{ID: id, world: w, call: call, undo: func() {}, wrote: map[topology.Ref]bool{}}
	if call.Purpose == Checking {
		return a
	}
	record := w.edit(call.Node)
	operation := state.Operation{Outcome: state.Running, Run: w.Deployment.LastRun}
	if call.Purpose == Deploying {
		operation.Fingerprint = w.Fingerprint(call, wanted)
	}
	if call.Purpose != Invoked {
		operation.Place = place
	}
	last := record.Operations[call.Key]
	a.stateBefore, a.last = record.State, last
	if call.Purpose == Deploying {
		operation.Fingerprint.Use = call.Stage(call.Spec.Bundle()).Observed(nil, last.Fingerprint.Use)
	}
	if last.Place != "" {
		a.ID, a.Continues, operation.Fingerprint = last.Attempt, true, last.Fingerprint
	}
	operation.Attempt = a.ID
	put(&record.Operations, call.Key, operation)
	switch call.Purpose {
	case Deploying:
		a.presumeMade(record)
	case TearingDown:
		a.presumeUndone(record)
	default:
		return a
	}
	if during, _ := statesOf(call.Name); during != "" {
		record.State = during
	}
	return a
}

func (a *Attempt) presumeMade(record *state.Node) {
	call, exists, up := a.call, record.Exists, record.Up
	a.undo = func() { record.Exists, record.Up = exists, up }
	// Delivering files does not yet call for a delete.
	record.Exists = exists || call.Name != Deliver
	record.Up = up || call.Name == Start
	if call.Relationship == nil {
		return
	}
	// The operations on the target run before the source is begun.
	source := a.world.ensure(call.Spec)
	a.world.link(source, call.Relationship)
	if link := source.Links[call.Relationship.ID]; call.Adds() {
		link.Added = true
		source.Links[call.Relationship.ID] = link
	}
}

func (a *Attempt) presumeUndone(record *state.Node) {
	record.Finished = false
	switch a.call.Name {
	case Stop:
		delete(record.Operations, Start)
	case RemoveTarget, RemoveSource:
		if a.call.Relationship != nil {
			forgetOperations(record, a.call.Relationship.ID, AddTarget, AddSource)
		}
	}
}

// Withdraw takes back an attempt that was never started.
func (a *Attempt) Withdraw() {
	if a.call.Purpose == Checking {
		return
	}
	record := a.world.edit(a.call.Node)
	a.undo()
	record.State, record.Operations[a.call.Key] = a.stateBefore, a.last
	if a.last.Outcome == "" {
		delete(record.Operations, a.call.Key)
	}
}

// Earlier is what the last attempt used.
func (a *Attempt) Earlier() state.Use { return a.last.Fingerprint.Use }

// End records how the attempt ended.
func (a *Attempt) End(failure *executor.Failure, read *executor.Reads) {
	call := a.call
	if call.Purpose == Checking {
		return
	}
	record := a.world.edit(call.Node)
	if call.Purpose == Invoked {
		delete(record.Operations, call.Key)
		return
	}
	operation := record.Operations[call.Key]
	if call.Purpose == Deploying && !a.Continues {
		operation.Fingerprint.Use = call.Stage(call.Spec.Bundle()).Observed(read, a.Earlier())
	}
	if failure == nil || !failure.Unsettled {
		operation.Attempt, operation.Place = "", ""
	}
	if failure == nil {
		operation.Outcome = state.Done
		if _, after := statesOf(call.Name); after != "" {
			record.State = after
		}
	} else {
		operation.Outcome, record.State, record.Finished = state.Failed, Errored, false
		if failure.Cause == executor.Interrupted {
			operation.Outcome = state.Interrupted
		}
		if failure.Untouched && !a.Continues {
			a.undo()
		}
	}
	record.Operations[call.Key] = operation
}

// IsDone reports whether an operation is recorded as having succeeded.
func (w *World) IsDone(call *Call) bool {
	record := w.Record(call.Node)
	return record != nil && record.Operations[call.Key].Outcome == state.Done
}
