package record

import (
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
)

// NextPlan says that the steps of another plan are about to be taken.
func (r *Records) NextPlan() { r.readers = nil }

// Adopt makes what is wanted of a node and its relationships the applied. In the
// same commit the operations in again, which ran with the old, count as not done.
func (r *Records) Adopt(node *Spec, wanted *Wanted, again map[addr.Operation]bool) {
	record := r.ensure(node, wanted)
	earlier := record.beforeNewCreate(node, wanted, again)
	for operation := range again {
		if owner := r.Get(operation.Entity); owner != nil {
			owner.Invalidate(operation.Name)
		}
	}
	if record.Edits(node) != nil {
		r.notify(node.ID.Node)
	}
	for link := range r.to[node.ID.Node] {
		// A built-in Wait waits again after any change.
		if len(again) > 0 && link.Up && link.Applied().Call(TargetChanged) != nil && link.Applied().Call(TargetChanged).IsBuiltin() {
			link.notify()
		}
	}
	record.adopt(node, wanted)
	record.supersede(earlier)
	for _, link := range r.From(node.ID.Node) {
		if wanted.Get(link.Address) == nil && !link.Exists {
			r.drop(link)
		}
	}
	for _, link := range node.Links {
		r.AdoptLink(link, wanted)
	}
}

// AdoptLink makes what is wanted of a relationship the applied.
func (r *Records) AdoptLink(spec *Spec, wanted *Wanted) {
	record := r.ensure(spec, wanted)
	record.adopt(spec, wanted)
	record.Exists = record.Exists || r.Node(spec.ID.Target) != nil
}

// Rejoin adopts a relationship that is about to be added again, ahead of its source.
// Its other operations that have changed are left for the source's turn.
func (r *Records) Rejoin(spec *Spec, wanted *Wanted) {
	differences, record := r.Compare(spec, wanted, nil), r.Get(spec.ID)
	r.AdoptLink(spec, wanted)
	for _, d := range differences {
		operation := record.Operations[d.Operation.Name]
		operation.Apart = state.Stray
		record.Operations[d.Operation.Name] = operation
	}
}

// Raise records that a relationship has been through its way up.
func (r *Records) Raise(spec *Spec, wanted *Wanted) {
	link := r.Get(spec.ID)
	link.Exists, link.Up = true, true
	link.forgetUndeploy()
	maps.DeleteFunc(link.Operations, func(name string, _ state.Operation) bool { return Undoes(name) })
	link.look(spec, wanted)
}

// ensure returns an entity's record for editing, and makes one if there is none.
func (r *Records) ensure(spec *Spec, wanted *Wanted) *Record {
	if record := r.Get(spec.ID); record != nil {
		return record.edit()
	}
	record := r.index(&state.Entity{Key: state.Key{Address: spec.ID}})
	if record.adopt(spec, wanted); spec.Node == nil {
		// The operations on the target run before the source is begun.
		r.ensure(wanted.Node(spec.ID.Node), wanted)
		return record
	}
	record.State, record.Generation = Initial, 1
	if node := spec.ID.Node; spec.Node.MovedFrom != "" { // a rollback takes it back, though it was made since the move
		record.Former = []addr.Instance{{Template: spec.Node.MovedFrom, Index: node.Index, Key: node.Key}}
	}
	for _, earlier := range r.retired[spec.ID.Node] {
		record.Generation = max(record.Generation, earlier.Retired.Number+1)
	}
	return record
}

func (e *Record) adopt(spec *Spec, wanted *Wanted) {
	e.edit().Kept = e.records.KeptFor(spec, wanted)
	e.Spec, e.Revision, e.Pinned, e.Order, e.spec = spec.encode(), spec.revision, spec.pinned, spec.Order, nil
	e.AppliedLike(spec)
	for name, operation := range e.Operations {
		if operation.Apart == spec.revision {
			operation.Apart = 0
			e.Operations[name] = operation
		}
		if spec.Call(name) == nil && operation.Place == "" {
			delete(e.Operations, name)
		}
	}
	e.look(spec, wanted)
}

// look records what the entity reads from others. What the running plan writes
// there later is taken in too: the first run of the same template would not have seen it either.
func (e *Record) look(spec *Spec, wanted *Wanted) {
	e.edit().Seen = e.records.ViewOf(spec, wanted).see(spec)
	for _, seen := range e.Seen {
		if spec.keeping == nil || findSeen(spec.keeping.held, seen.Attribute) == nil {
			put2(&e.records.readers, seen.Attribute, e, true)
		}
	}
}

// Invalidate makes an operation that has run count as not done.
func (e *Record) Invalidate(name string) {
	operation, attempted := e.Operations[name]
	if !attempted || operation.Outcome != state.Done {
		return
	}
	if call := e.Applied().Call(name); name == Deliver && operation.Use.IsZero() && call != nil {
		host, _ := e.AsApplied().Host(call.Host) // a host that is unknown matches no other
		// This is to tell what the next delivery drops.
		operation.Use = call.Stage().Observed(nil, state.Use{Host: destination(host)})
	}
	e.edit().Operations[name] = state.Operation{Outcome: state.Due, Use: operation.Use}
}

// notify makes target_changed due for those that need a node.
func (r *Records) notify(node addr.Instance) {
	for link := range r.to[node] {
		link.notify()
	}
}

func (e *Record) notify() {
	if e.Up && e.Applied().Operations[TargetChanged] != nil && !e.IsOwed(TargetChanged) {
		put(&e.edit().Operations, TargetChanged, state.Operation{Outcome: state.Due})
	}
}

// Accept records an operation as done without running it.
func (r *Records) Accept(operation addr.Operation) {
	if record := r.Get(operation.Entity); record != nil {
		done := state.Operation{Outcome: state.Done, Run: r.Deployment.LastRun}
		if r.IsDone(operation) {
			done.Use = record.Operations[operation.Name].Use
		}
		put(&record.edit().Operations, operation.Name, done)
	}
}

// Finish records that a node has been through its whole lifecycle.
func (r *Records) Finish(node *Spec, wanted *Wanted) {
	record := r.Get(node.ID).edit()
	record.State, record.Exists, record.Up, record.Whole = Started, true, true, true
	record.forgetUndeploy()
	maps.DeleteFunc(record.Operations, func(name string, _ state.Operation) bool { return !Builds(name) })
	record.look(node, wanted)
	for _, spec := range node.Links {
		if link, target := r.Get(spec.ID), r.Node(spec.ID.Target); link != nil && target != nil && target.Exists {
			r.Raise(spec, wanted)
		}
	}
}

// Assume records an adopted node as having been through its lifecycle, without running it.
func (r *Records) Assume(node *Spec, wanted *Wanted) {
	all := calls(wayUp, node, nil, nil)
	for _, link := range node.Links {
		// One whose target has yet to be made is still to be run.
		if target := r.Node(link.ID.Target); target != nil && target.Exists {
			onTarget, onSource := link.Connection()
			all = slices.Concat(all, onTarget, onSource)
		}
	}
	for _, call := range all {
		r.Accept(call.Address())
	}
	r.Finish(node, wanted)
}

// forgetUndeploy makes an undeploy workflow that was begun start from its beginning.
func (e *Record) forgetUndeploy() {
	e.Steps = slices.DeleteFunc(e.Steps, func(step string) bool { return strings.HasPrefix(step, "workflow undeploy/") })
}

// Lowered records that a node's stop, or a relationship's remove operations, are no longer owed.
func (e *Record) Lowered() {
	if !e.Up {
		return
	}
	e.edit().Up = false
	e.undone()
	maps.DeleteFunc(e.Operations, func(name string, _ state.Operation) bool { return Undoes(name) && name != Delete })
	if e.State == Started {
		_, e.State = statesOf(Stop)
	}
}

// undone makes due what a stop or a remove operation undoes.
func (e *Record) undone() {
	for name := range e.Operations {
		if Adds(name) || name == Health || name == e.Applied().restarter() {
			e.Invalidate(name)
		}
	}
}

// Unlink takes a relationship back to before it was begun. If its target is
// going, its source is owed a target_changed once the relationship is back.
func (e *Record) Unlink(targetGoes bool) {
	notice := e.IsOwed(TargetChanged) || targetGoes && e.Exists && e.Applied().Operations[TargetChanged] != nil && e.records.Node(e.Address.Node).Whole
	e.edit()
	e.Exists, e.Up, e.Operations, e.Results, e.Steps, e.Kept = false, false, nil, nil, nil, nil
	if notice {
		e.Operations = map[string]state.Operation{TargetChanged: {Outcome: state.Due}}
	}
}

// Remove drops a node with its relationships and its host key, and unlinks those
// that lead to it. For a retired generation it drops only what was retired.
func (e *Record) Remove() {
	if e.Retired.Node.IsZero() {
		for _, earlier := range e.Earlier() {
			// A replacement that turned out to be the same thing has changed it.
			if earlier.Superseded && earlier.standsFor(e) {
				earlier.invalidateAllBut(Create)
			} else if earlier.Superseded && earlier.mayBe(e) {
				earlier.invalidateAllBut("") // and its delete may have taken it
			}
		}
		e.forgetHostKey()
		e.bequeath()
		e.vacate()
		return
	}
	for _, retired := range append(e.Links(), e) {
		e.records.drop(retired)
	}
}

func (e *Record) vacate() {
	r, node := e.records, e.Address.Node
	for _, link := range r.To(node) {
		link.Unlink(true)
	}
	for _, link := range r.From(node) {
		r.drop(link)
	}
	r.drop(e)
}

func (e *Record) forgetHostKey() {
	if keys := &e.records.Deployment.HostKeys; len(*keys) > 0 && e.Applied().Node.Compute {
		if host, err := e.AsApplied().Host(e.Address.Node); err == nil {
			*keys = executor.ForgetHost(*keys, host)
		}
	}
}

// SetState sets a node's TOSCA state.
func (e *Record) SetState(name string) { e.edit().State = name }

// Presume records how far a node has come that something else deployed.
func (e *Record) Presume(reached string, up bool) {
	e.edit()
	e.State, e.Exists, e.Up, e.Whole = reached, true, up, true
}

// SetResult records an attribute's value that something else obtained.
func (e *Record) SetResult(name string, v any) {
	put(&e.edit().Results, name, state.Result{Value: value.Encode(v), By: addr.Operation{Entity: e.Address, Name: Create}, Generation: e.Generation})
}

// IsDone reports whether an operation is recorded as having succeeded.
func (r *Records) IsDone(operation addr.Operation) bool {
	record := r.Get(operation.Entity)
	return record != nil && record.Operations[operation.Name].Outcome == state.Done
}

// IsOwed reports whether an operation of the way down, or target_changed, has yet to succeed.
func (e *Record) IsOwed(name string) bool {
	if e == nil {
		return false
	}
	outcome := e.Operations[name].Outcome
	switch {
	case outcome == state.Done:
		return false
	case name == TargetChanged:
		return outcome != ""
	case name == Delete:
		return e.Exists
	}
	return e.Up
}

// Binds reports whether a relationship's source may be using its target. One that has
// run on since the target was forgotten may, once that is there again.
func (e *Record) Binds() bool {
	if e.Exists {
		return true
	}
	source, target := e.records.Node(e.Address.Node), e.records.Node(e.Address.Target)
	return source != nil && source.Up && target != nil && target.Exists
}

// Trouble returns an operation whose last attempt failed or was interrupted, or "".
func (e *Record) Trouble() string {
	for _, name := range slices.Sorted(maps.Keys(e.Operations)) {
		if outcome := e.Operations[name].Outcome; outcome == state.Failed || outcome == state.Interrupted {
			return name
		}
	}
	return ""
}

// IsDue reports whether an operation of the way up has been undone or not finished.
func (e *Record) IsDue() bool {
	for name, operation := range e.Operations {
		if Builds(name) && operation.Outcome != state.Done {
			return true
		}
	}
	return false
}

// IsDeleted reports whether a node was deleted by a workflow or by hand, and is still recorded.
func (e *Record) IsDeleted() bool { return e.Operations[Delete].Outcome == state.Done }

// HasTaken reports whether the entity has been through a step of a workflow.
func (e *Record) HasTaken(step string) bool { return e != nil && slices.Contains(e.Steps, step) }
