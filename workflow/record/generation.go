package record

import (
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
)

// Every create that began is a generation. When create runs again for a node that
// was not deleted, the earlier generation is retired: its record is set aside, and
// stays until its delete has succeeded or the user forgets it. Two generations
// whose delete would do the same are one.

// snapshot copies a record as the retired one that it may become.
func (e *Record) snapshot() *Record {
	entity := *e.Entity
	entity.Operations, entity.Results, entity.Seen = maps.Clone(e.Operations), maps.Clone(e.Results), slices.Clone(e.Seen)
	entity.Retired, entity.Kept, entity.Steps = addr.Generation{Node: e.Address.Node, Number: e.Generation}, nil, nil
	if !e.Address.IsRelationship() {
		entity.Needs = e.withLinks().Needs()
	}
	return &Record{Entity: &entity, records: e.records, spec: e.Applied()}
}

// beforeNewCreate returns the present generation if create is about to run for it
// again with other values, or else nil.
func (e *Record) beforeNewCreate(node *Spec, wanted *Wanted, again map[addr.Operation]bool) *Record {
	create := addr.Operation{Entity: e.Address, Name: Create}
	if !e.Exists || !again[create] {
		return nil
	}
	old := e.Applied()
	if old.Type != node.Type || slices.ContainsFunc(e.records.Compare(node, wanted, nil), func(d Difference) bool {
		return d.Operation == create && d.Part != state.PartFile
	}) {
		return e.snapshot()
	}
	return nil
}

// supersede retires the generation that the record was, if it is now another.
func (e *Record) supersede(earlier *Record) {
	if earlier == nil || earlier.Applied().Call(Delete) == nil || earlier.identity(Delete) == e.identity(Delete) {
		return
	}
	e.records.index(earlier.Entity).edit()
	// Until its create begins, the new generation has made nothing that a delete could take.
	e.edit().Generation++
	e.Whole, e.Up, e.Exists = false, false, e.Operations[Create].Outcome == state.Running
}

// reclaim takes back the retired generations that the live one now stands for.
func (e *Record) reclaim() {
	for _, earlier := range e.records.retired[e.Address.Node] {
		if earlier.Address == e.Address && !earlier.Up && earlier.identity(Delete) == e.identity(Delete) {
			e.Whole = e.Whole || earlier.Whole
			earlier.Remove()
		}
	}
}

// Identity returns what tells which thing an operation of the way down acts on: the
// inputs that it names, or all if it names none. Secrets say nothing of that.
func (e *Record) Identity(operation string) map[string]any {
	call := e.Applied().Call(operation)
	if call == nil {
		return nil
	}
	view := e.AsApplied()
	values, _ := view.Values(call.Inputs) // a failure shows when the operation runs
	if named := call.Stage().Inputs(state.Use{}, values); len(named) > 0 {
		maps.DeleteFunc(values, func(name string, _ any) bool { return !slices.Contains(named, name) })
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return value.SensitiveName(name) })
	if !call.Host.IsZero() {
		values["its host"], _ = view.Address(call.Host)
	}
	return values
}

// identity is a digest of Identity and the type.
func (e *Record) identity(operation string) string {
	return digestOf([]any{e.Applied().Type, e.records.withoutSecrets(string(value.Encode(value.Plain(e.Identity(operation)))))})
}

// WouldRetire reports whether running create again as wanted would leave the present generation behind.
func (e *Record) WouldRetire(node *Spec, wanted *Wanted) bool {
	earlier := e.beforeNewCreate(node, wanted, map[addr.Operation]bool{{Entity: e.Address, Name: Create}: true})
	if earlier == nil || earlier.Applied().Call(Delete) == nil {
		return false
	}
	next := e.snapshot()
	next.spec, next.Seen = node, e.records.ViewOf(node, wanted).see(node)
	return earlier.identity(Delete) != next.identity(Delete)
}

// Earlier returns the retired generations of a node.
func (e *Record) Earlier() []*Record {
	return slices.DeleteFunc(slices.Clone(e.records.retired[e.Address.Node]), func(other *Record) bool { return other.Address.IsRelationship() })
}

// Links returns a node's relationships, or those that were retired with a generation.
func (e *Record) Links() (links []*Record) {
	if e.Retired.Node.IsZero() {
		return e.records.From(e.Address.Node)
	}
	for _, other := range e.records.retired[e.Retired.Node] {
		if other.Retired == e.Retired && other.Address.IsRelationship() {
			links = append(links, other)
		}
	}
	slices.SortFunc(links, byOrder)
	return links
}
