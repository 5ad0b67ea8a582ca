package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// Stored says what became of an operation's results.
type Stored struct {
	Warnings []string
	// Fault says why an operation that returned only these has failed, if it has.
	Fault string
	// NewSecret says that a result holds a secret that was not known before.
	NewSecret bool
}

// Store keeps all that an operation returned, in the attributes that it is
// mapped to or else in those of the same names. It may be called again with more.
func (a *Attempt) Store(outputs map[string]any) (stored Stored) {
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
	fitted, again := a.wrote[to]
	a.wrote[to] = fits
	if !fits && (fitted || !again) {
		stored.Warnings = append(stored.Warnings, fmt.Sprintf("attribute %q should hold a value of type %s, but got %s; it is kept as it came",
			to.Name, shape.Kind, value.Format(w.Secrets.Value(to.Name, shape.Secret, output))))
	}
	owner := to.Entity
	if a.call.Spec.Part(to.Entity) != nil || w.records[owner] == nil {
		owner = a.call.Spec.ID
	}
	encoded := json.RawMessage(value.Encode(converted))
	if old := resultOf(w.Record(owner), to); old != nil && !again && a.repeatsCreate(old) && !w.same(old.Value, encoded) {
		stored.Warnings = append(stored.Warnings, fmt.Sprintf("an earlier create returned %s for %q, which is now replaced; if that names something it made, remove that by hand",
			value.Format(w.Secrets.Value(to.Name, shape.Secret, value.Plain(w.decode(old.Value)))), to.Name))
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
	return a.call.Name == Create && old.Operation == Create && old.Entity == a.call.Spec.ID && !a.call.Spec.MayRepeat()
}

// SetResult records an attribute's value that something else obtained.
func (w *World) SetResult(node string, to topology.Ref, v any) {
	result := state.Result{Value: value.Encode(v), Entity: to.Entity, Operation: Create}
	put2(&w.edit(node).Results, to.Entity, to.Name, result)
}
