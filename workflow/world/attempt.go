package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/parser/value"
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
	a := &Attempt{ID: id, world: w, call: call, undo: func() {}}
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

// End records how the attempt ended.
func (a *Attempt) End(failure *executor.Failure) {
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

// Stored says what became of an operation's results.
type Stored struct {
	Warnings []string
	// Fault, if set, fails the operation although its results were kept.
	Fault string
	// NewSecret says that a result holds a secret that was not known before.
	NewSecret bool
}

// Store keeps all that an operation returned, in the attributes that it is
// mapped to or else in those of the same names.
func (a *Attempt) Store(outputs map[string]any, succeeded bool) (stored Stored) {
	if a.call.Purpose == Checking {
		return stored
	}
	entity := a.call.Entity()
	mapped, wantedAsOutput := map[string]bool{}, map[string]bool{}
	var missing, unknown []string
	for _, mapping := range a.call.Outputs {
		mapped[mapping.Name] = mapped[mapping.Name] || !mapping.Optional
		wantedAsOutput[mapping.Name] = true
		if output, returned := outputs[mapping.Name]; returned {
			a.store(mapping.To, mapping.Shape, output, &stored)
			stored.NewSecret = a.world.Secrets.Learn(mapping.Name, false, output) || stored.NewSecret
		} else if !mapping.Optional {
			missing = append(missing, fmt.Sprintf("%q", mapping.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		shape, declared := entity.Shapes[name]
		if mapped[name] || wantedAsOutput[name] && !declared {
			continue
		}
		a.store(topology.Ref{Entity: entity.ID, Name: name}, shape, outputs[name], &stored)
		if !declared {
			unknown = append(unknown, fmt.Sprintf("%q", name))
		}
	}
	switch {
	case !succeeded:
	case missing != nil:
		stored.Fault = "it did not return " + strings.Join(missing, ", ") + ", which the operation lists under outputs"
	case unknown != nil:
		stored.Fault = fmt.Sprintf("it returned %s, but %s has no such attribute; declare it, or map it under the operation's outputs (the value has been kept)",
			strings.Join(unknown, ", "), entity.Type)
	}
	return stored
}

func (a *Attempt) store(to topology.Ref, shape topology.Shape, output any, stored *Stored) {
	w := a.world
	converted, fits := shape.Convert(output)
	stored.NewSecret = w.learnShaped(to.Name, shape, converted) || stored.NewSecret
	if !fits {
		stored.Warnings = append(stored.Warnings, fmt.Sprintf("attribute %q should hold a value of type %s, but got %s; it is kept as it came",
			to.Name, shape.Kind, value.Format(w.Secrets.Value(to.Name, shape.Secret, output))))
	}
	owner := to.Entity
	if a.call.Spec.Part(to.Entity) != nil || w.records[owner] == nil {
		owner = a.call.Spec.ID
	}
	encoded := json.RawMessage(topology.EncodeValue(topology.AsText(converted)))
	if old := resultOf(w.Record(owner), to); old != nil && a.repeatsCreate(old) && !w.same(old.Value, encoded) {
		stored.Warnings = append(stored.Warnings, fmt.Sprintf("an earlier create returned %s for %q, which is now replaced; if that names something it made, remove that by hand",
			value.Format(w.Secrets.Value(to.Name, shape.Secret, topology.Plain(w.decode(old.Value)))), to.Name))
	}
	put2(&w.edit(owner).Results, to.Entity, to.Name, state.Result{Value: encoded, Entity: a.call.Entity().ID, Operation: a.call.Name})
	if a.call.Purpose == Deploying {
		return
	}
	// No plan follows this operation to bring the other nodes up to date.
	for id, record := range w.records {
		if _, saw := record.Seen[to.Entity][to.Name]; saw {
			w.edit(id).Seen[to.Entity][to.Name] = encoded
		}
	}
}

// repeatsCreate reports whether the attempt may have made a second of what old names.
func (a *Attempt) repeatsCreate(old *state.Result) bool {
	return a.call.Name == Create && old.Operation == Create && old.Entity == a.call.Spec.ID && !a.call.Spec.Repeatable
}

// SetResult records an attribute's value that something else obtained.
func (w *World) SetResult(node string, to topology.Ref, v any) {
	result := state.Result{Value: topology.EncodeValue(topology.AsText(v)), Entity: to.Entity, Operation: Create}
	put2(&w.edit(node).Results, to.Entity, to.Name, result)
}

// IsDone reports whether an operation is recorded as having succeeded.
func (w *World) IsDone(call *Call) bool {
	record := w.Record(call.Node)
	return record != nil && record.Operations[call.Key].Outcome == state.Done
}
