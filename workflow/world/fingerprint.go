package world

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// Fingerprint returns what an operation would use if it ran now.
func (w *World) Fingerprint(call *Call, wanted *Wanted) state.Fingerprint {
	view := w.Toward(wanted)
	var fingerprint state.Fingerprint
	fingerprint.Host, _ = view.Address(call.Host) // a failure shows when the operation runs
	for _, name := range call.usedInputs(state.Use{}) {
		v, _ := call.Inputs[name].Eval(view.Lookup)
		put(&fingerprint.Inputs, name, json.RawMessage(value.Encode(value.Plain(v))))
	}
	for ref, v := range view.read {
		fingerprint.Reads = append(fingerprint.Reads, state.Read{Entity: ref.Entity, Name: ref.Name, Value: value.Encode(v)})
	}
	slices.SortFunc(fingerprint.Reads, func(a, b state.Read) int {
		return cmp.Or(strings.Compare(a.Entity, b.Entity), strings.Compare(a.Name, b.Name))
	})
	return fingerprint
}

// A Difference is one way in which an operation would now run differently.
type Difference struct {
	Kind DifferenceKind
	// Name is an input's name or a file's location.
	Name     string
	Old, New any
	Secret   bool
	// Awaits names the nodes that must run before New is known, if any.
	Awaits []string
}

// DifferenceKind says which part of a fingerprint differs.
type DifferenceKind int

// The kinds of Difference. For a file, Old and New are nil where it is absent.
const (
	InHost DifferenceKind = iota
	InFile
	InInput
)

// Pending returns the node that may yet write an attribute, or "".
type Pending func(topology.Ref, *state.Result) string

// Compare holds an operation against the fingerprint that it left.
func (w *World) Compare(call *Call, wanted *Wanted, old state.Fingerprint, pending Pending) []Difference {
	var differences []Difference
	note := func(difference Difference, before json.RawMessage, eval func(*View) (any, error)) {
		view := w.Toward(wanted)
		view.override = w.asRead(call, old.Reads, view, pending, &difference.Awaits)
		now, err := eval(view)
		now = value.Plain(now)
		if err == nil && difference.Awaits == nil && w.same(before, value.Encode(now)) {
			return
		}
		if difference.New = now; before != nil {
			difference.Old = w.decode(before)
		}
		differences = append(differences, difference)
	}
	note(Difference{Kind: InHost}, value.Encode(old.Host), func(view *View) (any, error) { return view.Address(call.Host) })
	use := w.UseOf(call, old)
	files := compareFiles(call, use)
	differences = append(differences, files...)
	for _, name := range call.usedInputs(use) {
		// An input that only the edited files name adds nothing to that reason.
		if before, known := old.Inputs[name]; known || files == nil && !old.Use.IsZero() {
			expr := call.Inputs[name]
			note(Difference{Kind: InInput, Name: name, Secret: expr.Secret}, before, func(view *View) (any, error) { return view.Eval(name, expr) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Inputs)) {
		if _, given := call.Inputs[name]; !given && (call.Kind != "playbook" || call.Stage(call.Spec.Bundle()).Inputs(use, map[string]any{name: nil}) != nil) {
			differences = append(differences, Difference{Kind: InInput, Name: name, Old: w.decode(old.Inputs[name])})
		}
	}
	return differences
}

// UseOf returns what an operation used of its files when it left a fingerprint.
func (w *World) UseOf(call *Call, old state.Fingerprint) state.Use {
	if !old.Use.IsZero() {
		return old.Use
	}
	if w.Record(call.Spec.ID) != nil {
		spec := w.Deployed(call.Spec.ID)
		var relationship *topology.Relationship
		if call.Relationship != nil {
			relationship = spec.Relationship(call.Relationship.ID)
		}
		if deployed := spec.Call(relationship, call.Name, call.Purpose); deployed != nil {
			call = deployed
		}
	}
	return call.Stage(call.Spec.Bundle()).Observed(nil, state.Use{})
}

func compareFiles(call *Call, use state.Use) (differences []Difference) {
	for _, change := range call.Stage(call.Spec.Bundle()).Changes(use) {
		difference := Difference{Kind: InFile, Name: change.Location}
		if change.Old != "" {
			difference.Old = change.Old
		}
		if change.New != "" {
			difference.New = change.New
		}
		differences = append(differences, difference)
	}
	return differences
}

// asRead makes a view answer as it did when the operation ran, wherever the
// attribute has since been written by the node itself or later in that same
// run. It adds to awaits the nodes that may yet change an answer.
func (w *World) asRead(call *Call, reads []state.Read, view *View, pending Pending, awaits *[]string) func(topology.Ref) (any, bool) {
	return func(ref topology.Ref) (any, bool) {
		i := slices.IndexFunc(reads, func(read state.Read) bool { return read.Entity == ref.Entity && read.Name == ref.Name })
		result := view.Result(ref)
		if i >= 0 && (ref.Name == stateAttribute || result != nil && w.isOwn(result, call, view)) {
			return w.decode(reads[i].Value), true
		}
		if node := pending(ref, result); node != "" && node != call.Node && !slices.Contains(*awaits, node) {
			*awaits = append(*awaits, node)
		}
		if i >= 0 && result != nil && w.same(reads[i].Later, result.Value) {
			return w.decode(reads[i].Value), true
		}
		return nil, false
	}
}

// isOwn reports whether a result came from the call's node or one of its relationships.
func (w *World) isOwn(result *state.Result, call *Call, view *View) bool {
	source := view.Owner(result.Entity)
	if source == call.Node {
		return true
	}
	record := w.Record(source)
	return record != nil && record.Links[result.Entity].Target == call.Node
}

// Settle notes, for each operation that has not been settled or that ran in the
// given run, what has been written since to the attributes that it read.
func (w *World) Settle(run int) {
	view := w.Current()
	for id, record := range w.records {
		for key, operation := range record.Operations {
			fingerprint := operation.Fingerprint
			if operation.Outcome != state.Done || len(fingerprint.Reads) == 0 || fingerprint.Settled && operation.Run != run {
				continue
			}
			for i, read := range fingerprint.Reads {
				if result := view.Result(topology.Ref{Entity: read.Entity, Name: read.Name}); result != nil && !w.same(read.Value, result.Value) {
					fingerprint.Reads[i].Later = result.Value
				}
			}
			operation.Fingerprint.Settled = true
			w.edit(id).Operations[key] = operation
		}
	}
}

// put sets an entry of a map that may be nil.
func put[V any](entries *map[string]V, key string, value V) {
	if *entries == nil {
		*entries = map[string]V{}
	}
	(*entries)[key] = value
}

// put2 sets an entry of a map of maps that may be nil.
func put2[V any](entries *map[string]map[string]V, outer, inner string, value V) {
	nested := (*entries)[outer]
	put(&nested, inner, value)
	put(entries, outer, nested)
}
