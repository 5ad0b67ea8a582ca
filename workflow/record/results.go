package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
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
	if a.Purpose == Checking {
		return stored
	}
	if a.Call.Name == Create && a.before.Exists && a.wrote == nil && len(outputs) > 0 {
		a.earlier = a.Record.snapshot()
	}
	entity := a.Call.Spec.Entity
	mapped, wantedAsOutput := map[string]bool{}, map[string]bool{}
	var missing, unknown []string
	for _, mapping := range a.Call.Outputs {
		mapped[mapping.Name] = mapped[mapping.Name] || !mapping.Optional
		wantedAsOutput[mapping.Name] = true
		if output, returned := outputs[mapping.Name]; returned {
			a.store(mapping.To, mapping.Shape, output, &stored)
			stored.NewSecret = a.records.Secrets.Learn(mapping.Name, false, output) || stored.NewSecret
		} else if !mapping.Optional {
			missing = append(missing, fmt.Sprintf("%q", mapping.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		shape, declared := entity.Shapes[name]
		if mapped[name] || wantedAsOutput[name] && !declared {
			continue
		}
		a.store(addr.Attribute{Entity: entity.ID, Name: name}, shape, outputs[name], &stored)
		if !declared && !a.Call.Play.IsOwn() {
			unknown = append(unknown, fmt.Sprintf("%q", name))
		}
	}
	a.split(&stored)
	switch {
	case missing != nil:
		stored.Fault = "it did not return " + strings.Join(missing, ", ") + ", which the operation lists under outputs"
	case unknown != nil:
		stored.Fault = fmt.Sprintf("it returned %s, but %s has no such attribute; declare it, or map it under the operation's outputs (the value has been kept)",
			strings.Join(unknown, ", "), entity.Type)
	}
	return stored
}

// split retires the generation of an earlier create if this one has returned
// something else in place of its results, such as another machine's id.
func (a *Attempt) split(stored *Stored) {
	earlier := a.earlier
	if earlier == nil || a.Call.Spec.Node.MayRepeat() {
		return
	}
	var replaced []string
	for _, name := range slices.Sorted(maps.Keys(earlier.Results)) {
		old := earlier.Results[name]
		if old.By == a.Call.Address() && old.Generation == earlier.Generation && !a.records.sameEncoded(old.Value, a.Record.Results[name].Value) {
			shown := a.records.Secrets.Value(name, a.Call.Spec.Shapes[name].Secret, a.records.decode(old.Value))
			replaced = append(replaced, fmt.Sprintf("%s for %q", value.Format(shown), name))
		}
	}
	if replaced == nil {
		return
	}
	a.earlier, earlier.Operations[Create] = nil, a.last
	fate := "if that names something it made, remove that by hand"
	if a.Record.supersede(earlier); a.Record.Generation != earlier.Generation {
		fate = "what it made is recorded as left over"
		for name := range a.wrote {
			if result, isOwn := a.Record.Results[name.Name]; isOwn && name.Entity == a.Record.Address {
				result.Generation = a.Record.Generation
				a.Record.Results[name.Name] = result
			}
		}
	}
	stored.Warnings = append(stored.Warnings, fmt.Sprintf("an earlier create returned %s, which is now replaced; %s", strings.Join(replaced, ", "), fate))
}

func (a *Attempt) store(to addr.Attribute, shape topology.Shape, output any, stored *Stored) {
	r := a.records
	converted, fits := shape.Convert(output)
	stored.NewSecret = r.learnShaped(to.Name, shape, converted) || stored.NewSecret
	fitted, again := a.wrote[to]
	put(&a.wrote, to, fits)
	if !fits && (fitted || !again) {
		stored.Warnings = append(stored.Warnings, fmt.Sprintf("attribute %q should hold a value of type %s, but got %s; it is kept as it came",
			to.Name, shape.Kind, value.Format(r.Secrets.Value(to.Name, shape.Secret, output))))
	}
	owner := r.Get(to.Entity)
	if owner == nil || to.Entity == a.Record.Address || !a.Record.Retired.Node.IsZero() {
		owner = a.Record // a result is never thrown away
	}
	old, had := owner.Results[to.Name]
	converted = r.conceal(converted, shape.Secret || value.SensitiveName(to.Name), a.Call.Spec)
	result := state.Result{Value: value.Encode(converted), By: a.Call.Address(), Generation: a.Record.Generation, Secrets: r.vaultedIn(converted)}
	put(&owner.edit().Results, to.Name, result)
	if had && r.sameEncoded(old.Value, result.Value) || !owner.Retired.Node.IsZero() {
		return
	}
	if owner == a.Record && !to.Entity.IsRelationship() && a.Purpose != TearingDown {
		r.notify(to.Entity.Node)
	}
	for reader := range a.followers(to) {
		if seen := findSeen(reader.Seen, to); seen != nil && r.Get(reader.Address) == reader {
			seen.Value, seen.Fixed = result.Value, false
			reader.edit()
		}
	}
}

// followers returns the records for which a new value of an attribute is no change.
func (a *Attempt) followers(to addr.Attribute) map[*Record]bool {
	if a.Purpose != Invoked || !slices.Contains(addresses, to.Name) || a.Call.Name == Create {
		return a.records.readers[to]
	}
	// A machine that was restarted by hand is the same machine at a new address.
	hosted := map[*Record]bool{}
	for _, record := range a.records.live {
		if findSeen(record.Seen, to) != nil && slices.ContainsFunc(record.Applied().Calls(), func(call *Call) bool { return call.Host == to.Entity.Node }) {
			hosted[record] = true
		}
	}
	return hosted
}
