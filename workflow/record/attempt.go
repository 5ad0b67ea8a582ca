package record

import (
	"maps"
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/state"
	"opera/workflow/source/bundle"
)

// Purpose says why an operation runs, which decides what it sees and what is
// recorded of it.
type Purpose int

// The purposes.
const (
	// Deploying operations see what is wanted.
	Deploying Purpose = iota
	// TearingDown operations see what was applied.
	TearingDown
	// Invoked operations were asked for by a user or a trigger.
	Invoked
	// Checking operations change nothing, and leave no record.
	Checking
)

// An Intent is an operation that is about to run.
type Intent struct {
	Call    *Call
	Purpose Purpose
	// Record is that of the Call's entity. It may be nil if Wanted has that.
	Record *Record
	Wanted *Wanted
	// Host is where it runs.
	Host executor.Host
	// ID names the attempt, and Place is that of a remote executor.
	ID, Place string
	// Step names the step of a deploy or undeploy workflow that calls it.
	Step string
	// Stray says that it was given other inputs than its own.
	Stray bool
}

// An Attempt is an operation that has been recorded as running.
type Attempt struct {
	Intent
	// Continues says that an earlier run began it under the same ID, and never learnt its end.
	Continues bool
	// Creates says that it brings a node into being.
	Creates bool

	records *Records
	// before is the record as it was, for what turns out not to have happened.
	before state.Entity
	last   state.Operation
	// wrote holds the attributes that it has set, and whether each value fitted.
	wrote map[addr.Attribute]bool
	// earlier is the generation that a create may turn out to have left behind.
	earlier *Record
}

// Attempt records the intent to run an operation. From here on, whatever the
// operation may make counts as made, and whatever it may undo as undone.
func (r *Records) Attempt(intent Intent) *Attempt {
	a := &Attempt{Intent: intent, records: r}
	if a.Purpose == Checking {
		return a
	}
	if a.Record == nil {
		a.Record = r.ensure(a.Call.Spec, a.Wanted)
	}
	record, name := a.Record.edit(), a.Call.Name
	a.before, a.last = *record.Entity, record.Operations[name]
	operation := state.Operation{Outcome: state.Running, Attempt: a.ID, Place: a.Place, Step: a.Step, Use: a.last.Use}
	switch {
	case a.last.Place != "":
		a.ID, a.Continues, operation = a.last.Attempt, true, a.last
		operation.Outcome = state.Running
	case a.Stray && Builds(name):
		operation.Apart = state.Stray
	case a.Purpose == Deploying && OnTarget(name) && !record.IsCurrent(a.Call.Spec, a.Wanted):
		// A relationship is adopted in its source's turn, which comes later.
		operation.Apart = a.Call.Spec.revision
	}
	operation.Run = r.Deployment.LastRun
	put(&record.Operations, name, operation)
	a.presume()
	return a
}

func (a *Attempt) presume() {
	record, name := a.Record, a.Call.Name
	if during, _ := statesOf(name); during != "" {
		record.State = during
	}
	switch {
	case Undoes(name) && name != Delete:
		record.undone()
	case name == Deliver, Undoes(name), !Builds(name) && a.Purpose != Deploying:
		// Delivering files does not yet call for a delete.
	default:
		a.Creates = !record.Exists && !record.Address.IsRelationship()
		record.Exists, record.Up = true, record.Up || name == Start || Adds(name)
		if name == Create && a.Purpose == Invoked {
			record.invalidateAllBut(Create)
		}
		if a.Creates && a.Purpose == Invoked {
			record.look(record.Applied(), a.Wanted) // its delete must get what it is made with
		}
		// What had been taken down is owed again.
		maps.DeleteFunc(record.Operations, func(earlier string, _ state.Operation) bool {
			if earlier == Delete {
				return name == Create || a.Creates
			}
			return Undoes(earlier) && (name == Start || Adds(name))
		})
		record.Kept = slices.DeleteFunc(slices.Clone(record.Kept), func(kept state.Kept) bool { return kept.Part == state.PartSecret && kept.Operation == name })
	}
}

// Withdraw takes back an attempt that was never started.
func (a *Attempt) Withdraw() {
	if a.Purpose == Checking {
		return
	}
	record := a.Record.edit()
	record.State, record.Exists, record.Up, record.Operations[a.Call.Name] = a.before.State, a.before.Exists, a.before.Up, a.last
	if a.last.Outcome == "" {
		delete(record.Operations, a.Call.Name)
	}
}

// End records how the attempt ended, and which files it was seen to use.
func (a *Attempt) End(failure *executor.Failure, stage *bundle.Stage, read *executor.Reads) {
	if a.Purpose == Checking {
		return
	}
	record, name := a.Record.edit(), a.Call.Name
	operation := record.Operations[name]
	step := operation.Step
	if failure == nil || !failure.Unsettled {
		operation.Attempt, operation.Place, operation.Step = "", "", ""
	}
	switch operation.Outcome = state.Done; {
	case failure != nil && failure.Cause == executor.Interrupted:
		operation.Outcome = state.Interrupted
	case failure != nil:
		operation.Outcome = state.Failed
	case step != "" && !record.HasTaken(step):
		record.Steps = append(record.Steps, step)
	}
	if Builds(name) && (failure == nil || !failure.Untouched) {
		operation.Use = stage.Observed(read, a.earlierUse())
	}
	put(&record.Operations, name, operation)
	isLifecycle := Builds(name) || Undoes(name) || name == TargetChanged
	switch {
	case failure == nil:
		a.succeeded()
	case failure.Untouched && !a.Continues:
		record.Exists, record.Up, a.Creates = a.before.Exists, a.before.Up, false
	}
	if node := a.records.Node(a.Call.Node()); failure != nil && (isLifecycle || a.Purpose != Invoked) && record.Retired.Node.IsZero() && node != nil {
		node.SetState(Errored)
	}
	if name == Create && record.Exists {
		record.reclaim()
	}
	if !isLifecycle && operation.Place == "" && (failure == nil || a.Purpose == Invoked) {
		delete(record.Operations, name)
	}
}

func (a *Attempt) succeeded() {
	record, name := a.Record, a.Call.Name
	_, after := statesOf(name)
	switch {
	case after == "":
	case record.Up && Builds(name):
		record.State = Started // it ran again on a node that is running
	default:
		record.State = after
	}
	if node := a.records.Node(a.Call.Node()); node != nil && node != record && node.Up && node.State == Errored && node.Trouble() == "" {
		node.SetState(Started)
	}
	switch name {
	case Create:
		record.Whole = true
	case Stop:
		record.Lowered()
	case Delete:
		record.deleted(a.Purpose)
	}
}

// invalidateAllBut makes a node's way up due again, with that of its relationships.
func (e *Record) invalidateAllBut(operation string) {
	for _, part := range slices.Concat(e.Links(), e.records.To(e.Address.Node), []*Record{e}) {
		for name := range part.Operations {
			if Builds(name) && name != operation {
				part.Invalidate(name)
			}
		}
	}
}

// deleted takes a node back to before its create. Its record stays until it is
// removed, so that a workflow can create it again.
func (e *Record) deleted(purpose Purpose) {
	r, node := e.records, e.Address.Node
	if !e.Retired.Node.IsZero() {
		return
	}
	e.forgetHostKey()
	e.bequeath()
	e.invalidateAllBut(Delete)
	for _, link := range slices.Concat(r.From(node), r.To(node)) {
		// Nothing is left to remove it from, or to remove from it.
		link.edit().Up = link.Up && purpose != TearingDown
	}
	e.Exists, e.Up, e.Whole, e.Imported, e.Kept = false, false, false, false, nil
	e.Operations = map[string]state.Operation{Delete: e.Operations[Delete]}
	if purpose != TearingDown {
		e.Results = nil
	}
}

// Left is an operation that a dead run left to a worker.
type Left struct {
	state.Key
	Operation, Place string
}

// LeftToWorkers lists the operations that may have run or still be running elsewhere.
func (r *Records) LeftToWorkers() (all []Left) {
	add := func(record *Record) {
		for name, operation := range record.Operations {
			if operation.Place != "" {
				all = append(all, Left{record.Key, name, operation.Place})
			}
		}
	}
	for _, record := range r.live {
		add(record)
	}
	for _, records := range r.retired {
		for _, record := range records {
			add(record)
		}
	}
	slices.SortFunc(all, func(a, b Left) int { return a.Address.Compare(b.Address) })
	return all
}
