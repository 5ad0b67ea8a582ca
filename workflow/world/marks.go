package world

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// The states of a node that opera itself gives meaning to.
const (
	Initial = "initial"
	Started = "started"
	Errored = "error"

	stateAttribute = "state"
)

// Begin opens a node's way to what is wanted. Its relationships count as begun,
// and only the records of the operations in keep stay. With adopt, the wanted
// Spec takes the place of the deployed one.
func (w *World) Begin(wanted *Wanted, spec *Spec, keep map[string]bool, adopt bool) {
	record := w.ensure(spec)
	record.Finished = false
	if adopt {
		record.Spec, record.Revision, record.Order = spec.encode(), spec.revision, spec.order
		w.specs[spec.ID] = spec
		record.Seen = w.seen(wanted, spec)
	}
	delivered, had := record.Operations[Deliver]
	maps.DeleteFunc(record.Operations, func(key string, _ state.Operation) bool { return !keep[key] })
	if had && !keep[Deliver] { // the next delivery removes what this one left
		delivered.Outcome = state.Interrupted
		record.Operations[Deliver] = delivered
	}
	for _, relationship := range spec.Relationships {
		if w.Record(relationship.Target) != nil {
			w.link(record, relationship)
		}
	}
}

// ensure returns a node's record for editing, and makes one if there is none.
func (w *World) ensure(spec *Spec) *state.Node {
	if w.records[spec.ID] == nil {
		w.records[spec.ID] = &state.Node{ID: spec.ID, State: Initial, Spec: spec.encode(), Revision: spec.revision, Order: spec.order}
		w.specs[spec.ID] = spec
	}
	return w.edit(spec.ID)
}

func (w *World) link(record *state.Node, relationship *topology.Relationship) {
	link := record.Links[relationship.ID]
	link.Target, link.Automatic = relationship.Target, relationship.Automatic
	put(&record.Links, relationship.ID, link)
}

// Accept records an operation as having run with what is wanted now.
func (w *World) Accept(call *Call, wanted *Wanted) {
	operation := state.Operation{Outcome: state.Done, Run: w.Deployment.LastRun, Fingerprint: w.Fingerprint(call, wanted)}
	earlier := w.edit(call.Node).Operations[call.Key].Fingerprint.Use
	operation.Fingerprint.Use = call.Stage(call.Spec.Bundle()).Observed(&executor.Reads{}, earlier)
	if earlier.IsZero() {
		operation.Fingerprint.Use = call.Stage(call.Spec.Bundle()).Observed(nil, earlier)
	}
	put(&w.edit(call.Node).Operations, call.Key, operation)
}

// Finish records that a node has been through its whole lifecycle.
func (w *World) Finish(wanted *Wanted, spec *Spec) {
	record := w.edit(spec.ID)
	record.State, record.Exists, record.Up = Started, true, true
	for id, link := range record.Links {
		link.Added = true
		record.Links[id] = link
	}
	w.Conclude(wanted, spec)
}

// Conclude records that nothing is left to do for a node, whatever its state,
// and that it knows the other nodes as they are now.
func (w *World) Conclude(wanted *Wanted, spec *Spec) {
	record := w.edit(spec.ID)
	record.Finished, record.Notices = true, nil
	if spec.Matches(record) {
		record.Seen = w.seen(wanted, spec)
	}
	for _, relationship := range spec.Relationships {
		if link, linked := record.Links[relationship.ID]; linked && relationship.Operations[TargetChanged] != nil {
			link.TargetValues = w.TargetValues(wanted.Spec(relationship.Target))
			record.Links[relationship.ID] = link
		}
	}
}

// TargetValues names a node's properties and attributes, but for those that a
// relationship wrote.
func (w *World) TargetValues(spec *Spec) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{spec.Properties, spec.Attributes}) // a hash takes any write
	if record := w.Record(spec.ID); record != nil {
		results := record.Results[spec.ID]
		for _, name := range slices.Sorted(maps.Keys(results)) {
			if results[name].Entity == spec.ID {
				fmt.Fprintf(hash, "%q %s\n", name, value.Encode(w.decode(results[name].Value)))
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// seen returns what a node's teardown would now read from other nodes.
func (w *World) seen(wanted *Wanted, spec *Spec) (seen map[string]map[string]json.RawMessage) {
	view := w.Toward(wanted)
	for _, call := range spec.Teardown() {
		// Only the reads matter here; a failure shows when the operation runs.
		_, _ = view.Host(call.Host)
		for _, input := range call.Inputs {
			_, _ = input.Eval(view.Lookup)
		}
	}
	for ref, v := range view.read {
		if v != nil && ref.Name != stateAttribute && spec.Part(ref.Entity) == nil {
			put2(&seen, ref.Entity, ref.Name, json.RawMessage(value.Encode(v)))
		}
	}
	return seen
}

// IsCurrent reports whether a node's record holds all that is wanted of it.
func (w *World) IsCurrent(wanted *Wanted, spec *Spec) bool {
	record := w.Record(spec.ID)
	sameValues := func(a, b map[string]json.RawMessage) bool { return maps.EqualFunc(a, b, w.same) }
	return spec.Matches(record) && len(record.Links) == len(spec.Relationships) &&
		maps.EqualFunc(record.Seen, w.seen(wanted, spec), sameValues)
}

// Stopped records that no stop is owed any more.
func (w *World) Stopped(id string) {
	record := w.edit(id)
	record.Up, record.Finished = false, false
	delete(record.Operations, Start)
	delete(record.Operations, Stop)
}

// Detached records that a relationship's add operations have been undone.
func (w *World) Detached(id, relationship string) {
	record := w.edit(id)
	link := record.Links[relationship]
	link.Added, record.Finished = false, false
	record.Links[relationship] = link
	forgetOperations(record, relationship, AddTarget, AddSource, RemoveTarget, RemoveSource)
}

// Unlink drops a relationship. With notice, its source is owed a target_changed
// once the relationship is back.
func (w *World) Unlink(id, relationship string, notice bool) {
	record := w.edit(id)
	target := record.Links[relationship].Target
	record.Finished = false
	delete(record.Links, relationship)
	delete(record.Results, relationship)
	forgetOperations(record, relationship,
		PreConfigureSource, PostConfigureSource, AddTarget, AddSource, TargetChanged, RemoveTarget, RemoveSource)
	if w.records[target] != nil {
		forgetOperations(w.edit(target), relationship, PreConfigureTarget, PostConfigureTarget)
	}
	if notice {
		put(&record.Notices, relationship, true)
	}
}

func forgetOperations(record *state.Node, relationship string, names ...string) {
	for _, name := range names {
		delete(record.Operations, relationshipKey(relationship, name))
	}
}

// Remove drops a node to which no relationship leads, with its host key.
func (w *World) Remove(id string) {
	if len(w.Deployment.HostKeys) > 0 && w.Deployed(id).Compute {
		if host, err := w.Current().Host(id); err == nil {
			w.Deployment.HostKeys = executor.ForgetHost(w.Deployment.HostKeys, host)
		}
	}
	for relationship := range w.records[id].Links {
		w.Unlink(id, relationship, false)
	}
	delete(w.records, id)
	delete(w.specs, id)
	w.removed[id] = true
}

// Drop removes nodes and the relationships that lead to them, running nothing.
func (w *World) Drop(ids map[string]bool) {
	for id, record := range w.records {
		for relationship, link := range record.Links {
			if ids[link.Target] {
				w.Unlink(id, relationship, true)
			}
		}
	}
	for id := range ids {
		w.Remove(id)
	}
}

// SetState sets a node's TOSCA state.
func (w *World) SetState(id, name string) { w.edit(id).State = name }

// Presume records how far a node has come that something else deployed.
func (w *World) Presume(id string, exists, up bool) {
	record := w.edit(id)
	record.Exists, record.Up = exists, up
}
