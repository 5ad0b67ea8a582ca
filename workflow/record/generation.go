package record

import (
	"cmp"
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
	if !earlier.Whole { // the id that it had from a still earlier create is that one's
		maps.DeleteFunc(earlier.Results, func(_ string, result state.Result) bool {
			return e.isByCreate(result) && result.Generation < earlier.Generation
		})
	}
	e.records.index(earlier.Entity).edit()
	// Until its create begins, the new generation has made nothing that a delete could take.
	e.edit().Generation++
	e.Whole, e.Up, e.Exists = false, false, e.Operations[Create].Outcome == state.Running
}

func (e *Record) isByCreate(result state.Result) bool {
	return result.By == addr.Operation{Entity: e.Address, Name: Create}
}

// standsFor reports whether a generation is the same thing as another. That of a
// create which returned nothing is, if the two had the same values.
func (e *Record) standsFor(earlier *Record) bool {
	if earlier.identity(Delete) == e.identity(Delete) {
		return true
	}
	bare := e.snapshot()
	maps.DeleteFunc(bare.Results, func(_ string, result state.Result) bool { return e.isByCreate(result) })
	return !earlier.Whole && earlier.identity(Delete) == bare.identity(Delete) && earlier.identity(Create) == bare.identity(Create)
}

// reclaim takes back the retired generations that the live one now stands for.
func (e *Record) reclaim() {
	for _, earlier := range e.records.retired[e.Address.Node] {
		if earlier.Address == e.Address && !earlier.Up && !earlier.Superseded && e.standsFor(earlier) {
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

// IsKnownBy reports whether an input of delete tells what was made, and not merely how to delete it.
func (e *Record) IsKnownBy(input string) bool {
	_, identifies := e.Identity(Delete)[input]
	create := e.Applied().Call(Create)
	return identifies && (!isConstant(e.Applied().Call(Delete).Inputs[input]) || create != nil && create.Takes(input))
}

// mayBe reports whether two generations may be one thing though their deletes differ:
// these read text that create returned, such as an id, and all of that is the same.
func (e *Record) mayBe(other *Record) bool {
	remover, shares := e.Applied().Call(Delete), false
	if remover == nil || remover.IsBuiltin() {
		return false
	}
	for input := range e.Identity(Delete) {
		for read := range remover.Inputs[input].Refs() {
			if result, returned := e.Results[read.Name]; returned && read.Entity == e.Address && e.isByCreate(result) {
				if theirs, has := other.Results[read.Name]; !has || !e.records.sameEncoded(result.Value, theirs.Value) {
					return false
				}
				text, _ := value.String(e.records.decode(result.Value))
				shares = shares || text != ""
			}
		}
	}
	return shares
}

// IsInDoubt reports whether a superseded generation may be the very thing that has taken its place.
func (e *Record) IsInDoubt() bool {
	live := e.records.Node(e.Address.Node)
	return e.Superseded && live != nil && live.Up && live.thing() != e.thing() && e.mayBe(live)
}

// Strand turns a superseded generation into a left-over, which goes only if it is named.
func (e *Record) Strand() {
	for _, link := range e.Links() {
		e.records.drop(link)
	}
	e.edit().Superseded = false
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

// MayDiffer reports whether a node that is made anew as wanted can be told from the present one.
func (e *Record) MayDiffer(node *Spec, wanted *Wanted) bool {
	if e.Applied().Call(Delete) == nil {
		return true
	}
	next := e.snapshot()
	next.spec, next.Seen, next.Results = node, e.records.ViewOf(node, wanted).see(node), nil
	return e.identity(Delete) != next.identity(Delete)
}

// Fits reports whether a generation was made as a node is wanted.
func (e *Record) Fits(node *Spec, wanted *Wanted) bool {
	c := comparison{Record: e, old: e.Applied(), spec: node, wanted: wanted}
	old, call := c.old.Call(Create), node.Call(Create)
	return c.old.Type == node.Type && c.old.Node.HostedOn == node.Node.HostedOn && old != nil && call != nil && len(c.values(old, call)) == 0 && e.edited(old, call) == nil
}

// Retire sets a running node aside with the relationships that are up, and leaves
// its address free for a new generation.
func (e *Record) Retire() {
	r, earlier := e.records, e.snapshot()
	for _, link := range slices.Concat(r.To(e.Address.Node), e.Links()) {
		if link.Up {
			retired := link.snapshot()
			retired.Retired = earlier.Retired
			r.index(retired.Entity).edit()
		}
	}
	e.vacate()
	earlier.Superseded = true
	r.index(earlier.Entity).edit()
}

// Restore makes a superseded generation the live one again. There must be no other.
func (e *Record) Restore() {
	r := e.records
	for _, retired := range append([]*Record{e}, e.Links()...) {
		id, entity := retired.Address, *retired.Entity
		r.drop(retired)
		if live := r.Get(id); live != nil {
			r.drop(live)
		}
		entity.Retired, entity.Superseded, entity.Needs = addr.Generation{}, false, nil
		if r.Node(id.Node) != nil || !id.IsRelationship() {
			entity.Exists = entity.Exists && (!id.IsRelationship() || r.Node(id.Target) != nil)
			entity.Up = entity.Up && entity.Exists
			r.index(&entity).edit()
		}
	}
}

// IsShadowed reports whether an operation of the way down would act on the very
// thing that another generation of the same entity still stands for.
func (e *Record) IsShadowed(operation string) bool {
	node, what := e.Retired.Node, operation
	if !e.Address.IsRelationship() {
		what = Delete
	}
	others := []*Record{e.records.Get(e.Address)}
	if node.IsZero() && e.Address.IsRelationship() {
		others = slices.Concat(e.records.retired[e.Address.Node], e.records.retired[e.Address.Target])
	} else if node.IsZero() {
		return slices.ContainsFunc(e.Earlier(), func(other *Record) bool {
			return other.Superseded && other.Up && other.Applied().Call(Delete) != nil && other.standsFor(e)
		})
	}
	return e.IsInDoubt() || slices.ContainsFunc(others, func(other *Record) bool {
		return other != nil && other.Address == e.Address && other.Up && other.Applied().Call(what) != nil && other.identity(what) == e.identity(what)
	})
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
	// Its dependants let go of it first.
	slices.SortFunc(links, func(a, b *Record) int {
		return cmp.Or(compareBools(a.Address.Node == e.Address.Node, b.Address.Node == e.Address.Node), byOrder(a, b))
	})
	return links
}
