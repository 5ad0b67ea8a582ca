package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// A kept difference stays as it is applied, for as long as what is wanted there
// stays the same. Keep puts those applied values into the wanted Specs, so that
// nothing else need know of them.

// keeping is how a Spec differs from the one that the template asks for.
type keeping struct {
	// asked is nil for a node that the template has dropped.
	asked *Spec
	kept  []state.Kept
	// held holds the attributes of others that the entity goes on seeing as they were.
	held []state.Seen
	// isHeld says that the record is to stay just as it is.
	isHeld bool
}

// Choices say which differences are kept, beside those that were before.
type Choices struct {
	// Keep holds the nodes whose differences are all kept.
	Keep map[addr.Instance]bool
	// Mended holds the operations that keep their files for this run only or, for a
	// create, for good.
	Mended map[addr.Operation]bool
	// Hold holds the nodes that stay as they are for this plan only.
	Hold Set
	// Release holds the nodes of which none are kept any longer.
	Release map[addr.Instance]bool
}

// Keep returns what is wanted, with the kept differences as they are applied.
func (r *Records) Keep(wanted *Wanted, choices Choices) *Wanted {
	var nodes []*Spec
	touched := false
	for _, spec := range wanted.Nodes {
		if record := r.Get(spec.ID); record != nil && record.Exists && !choices.Release[spec.ID.Node] {
			kept := r.keepNode(record, spec, wanted, choices)
			spec, touched = kept, touched || kept != spec
		}
		nodes = append(nodes, spec)
	}
	for _, record := range r.Nodes() {
		if node := record.Address.Node; wanted.Node(node) == nil && record.Exists && !choices.Release[node] && (choices.Keep[node] || record.keeps(state.PartDropped)) {
			nodes, touched = append(nodes, record.keptWhole(nil, state.PartDropped)), true
		}
	}
	if !touched {
		return wanted
	}
	return newWanted(nodes)
}

// putOff is the Name of kept files that the next update brings up to date.
const putOff = "put off"

// IsPutOff reports whether a resume has left an operation with its earlier files.
func (e *Record) IsPutOff(operation string) bool {
	return slices.ContainsFunc(e.Kept, func(kept state.Kept) bool {
		return kept.Operation == operation && kept.Part == state.PartFile && kept.Name == putOff
	})
}

func (e *Record) keeps(part state.Part) bool {
	return slices.ContainsFunc(e.Kept, func(kept state.Kept) bool { return kept.Part == part })
}

func (r *Records) keepNode(record *Record, spec *Spec, wanted *Wanted, choices Choices) *Spec {
	now := choices.Keep[spec.ID.Node]
	if choices.Hold[spec.ID.Node] {
		held := record.keptWhole(spec, state.PartShape)
		for _, part := range append([]*Spec{held}, held.Links...) {
			part.keeping.isHeld = true
		}
		held.Links = withCanaries(held.Links, spec.Links, choices.Hold)
		return held
	}
	if shape := (state.Kept{Part: state.PartShape}); (now || record.keeps(shape.Part)) && record.differsInShape(spec) {
		if shape.Wanted = r.digest(shape, spec, wanted); now || slices.Contains(record.Kept, shape) {
			return record.keptWhole(spec, shape.Part)
		}
	}
	node := r.keepParts(spec, wanted, now, choices.Mended)
	for i, link := range spec.Links {
		kept := r.keepParts(link, wanted, now, choices.Mended)
		if kept == link {
			continue
		}
		if node == spec {
			node = spec.copyToKeep()
		}
		node.Links[i] = kept
	}
	return node
}

// withCanaries returns a held node's relationships, but as they are wanted to the fellows of its held targets.
func withCanaries(held, wanted []*Spec, hold Set) []*Spec {
	rolling := map[addr.Template]bool{}
	for _, link := range held {
		rolling[link.ID.Target.Template] = rolling[link.ID.Target.Template] || hold[link.ID.Target]
	}
	isToCanary := func(link *Spec) bool { return rolling[link.ID.Target.Template] && !hold[link.ID.Target] }
	held = slices.DeleteFunc(held, isToCanary)
	for _, link := range wanted {
		if isToCanary(link) {
			held = append(held, link)
		}
	}
	return held
}

func (e *Record) differsInShape(spec *Spec) bool {
	sameShape := func(a, b *Spec) bool {
		return a.ID == b.ID && a.Type == b.Type && slices.EqualFunc(a.Calls(), b.Calls(), func(a, b *Call) bool { return a.Name == b.Name && a.Host == b.Host })
	}
	old := e.withLinks()
	return !sameShape(old, spec) || old.Node.HostedOn != spec.Node.HostedOn || !slices.EqualFunc(old.Links, spec.Links, sameShape)
}

// keptWhole returns a node and its relationships just as they are applied.
func (e *Record) keptWhole(asked *Spec, part state.Part) *Spec {
	node := e.withLinks()
	node.keeping = &keeping{asked: asked, kept: []state.Kept{{Part: part}}, held: e.Seen}
	for i, link := range node.Links {
		held := *link
		held.keeping = &keeping{held: e.records.Get(link.ID).Seen}
		node.Links[i] = &held
	}
	return node
}

// copyToKeep returns a Spec whose values and operations may be replaced.
func (s *Spec) copyToKeep() *Spec {
	spec := &Spec{Links: slices.Clone(s.Links), Order: s.Order, records: s.records, revision: s.revision, keeping: &keeping{asked: s}}
	if s.Node != nil {
		spec.Node = new(*s.Node)
		spec.Entity = &spec.Node.Entity
	} else {
		spec.Relationship = new(*s.Relationship)
		spec.Entity = &spec.Relationship.Entity
	}
	spec.Properties, spec.Attributes, spec.Operations = maps.Clone(s.Properties), maps.Clone(s.Attributes), maps.Clone(s.Operations)
	for name, operation := range s.Operations {
		spec.Operations[name] = new(*operation)
		spec.Operations[name].Inputs = maps.Clone(operation.Inputs)
	}
	return spec
}

// keepParts returns asked, or a copy with the applied values of its kept parts.
func (r *Records) keepParts(asked *Spec, wanted *Wanted, now bool, mended map[addr.Operation]bool) *Spec {
	record := r.Get(asked.ID)
	if record == nil || !now && record.Kept == nil && (len(mended) == 0 || !slices.ContainsFunc(asked.Calls(), func(call *Call) bool { return mended[call.Address()] })) {
		return asked
	}
	old, spec := record.Applied(), asked.copyToKeep()
	keep := func(part state.Kept, anyway bool) bool {
		part.Wanted = r.digest(part, asked, wanted)
		if !now && !anyway && !slices.Contains(record.Kept, part) {
			return false
		}
		spec.keeping.kept = append(spec.keeping.kept, part)
		return true
	}
	for _, edit := range record.Edits(asked) {
		values := map[state.Part]*map[string]topology.Expr{state.PartProperty: &spec.Properties, state.PartAttribute: &spec.Attributes}
		if !r.onlySecretsDiffer(edit.Name, edit.Old, edit.New) && keep(state.Kept{Part: edit.Part, Name: edit.Name}, false) {
			restore(values[edit.Part], edit.Name, edit.Old)
		}
	}
	// What only a kept value reads is held as long as that value is.
	stillRead := r.ViewOf(asked, wanted).see(asked)
	for _, seen := range record.Seen {
		if !slices.Contains(settings, seen.Name) && !r.isSecret(seen) &&
			(keep(state.Kept{Part: state.PartRead, Of: seen.Entity, Name: seen.Name}, false) || findSeen(stillRead, seen.Attribute) == nil) {
			spec.keeping.held = append(spec.keeping.held, seen)
		}
	}
	// A delete must match the create that ran, whatever is wanted of either since.
	keepsCreate := false
	for _, call := range spec.Calls() {
		was := old.Call(call.Name)
		if was == nil {
			continue
		}
		bound, before := call.Name == Delete && keepsCreate, len(spec.keeping.kept)
		for _, name := range unionKeys(was.Inputs, call.Inputs) {
			part := state.Kept{Part: state.PartInput, Operation: call.Name, Name: name}
			if a, b := was.Inputs[name], call.Inputs[name]; !sameExpr(a, b) && !r.onlySecretsDiffer(name, a, b) && keep(part, bound) {
				restore(&call.Inputs, name, a)
			}
		}
		// An operation that has yet to succeed takes its mended files.
		outcome, files := record.Operations[call.Name].Outcome, state.Kept{Part: state.PartFile, Operation: call.Name}
		if mended[call.Address()] && (call.Name != Create || asked.Node.MayRepeat()) && !slices.Contains(record.Kept, state.Kept{Part: files.Part, Operation: call.Name, Wanted: r.digest(files, asked, wanted)}) {
			files.Name = putOff
		}
		if (outcome == state.Done || !Builds(call.Name)) && record.edited(was, call) != nil && keep(files, bound || mended[call.Address()]) {
			call.Kind, call.Primary, call.Dependencies, call.Play = was.Kind, was.Primary, was.Dependencies, was.Play
			put(&spec.pinned, call.Name, old.revisionOf(call.Name))
		}
		keepsCreate = keepsCreate || call.Name == Create && len(spec.keeping.kept) > before
	}
	if now {
		for _, d := range r.Compare(spec, wanted, nil) {
			if d.Part == state.PartSecret {
				spec.keeping.kept = append(spec.keeping.kept, state.Kept{Part: d.Part, Operation: d.Operation.Name, Name: d.Name})
			}
		}
	}
	return spec
}

func restore(values *map[string]topology.Expr, name string, applied topology.Expr) {
	if put(values, name, applied); applied.Value == nil && applied.Ref == nil && applied.Func == "" {
		delete(*values, name)
	}
}

// onlySecretsDiffer tells the values that are never held back, since credentials rotate.
func (r *Records) onlySecretsDiffer(name string, a, b topology.Expr) bool {
	if isConstant(a) && isConstant(b) {
		return r.rotates(name, Constant(a), Constant(b))
	}
	return a.Func != "" && a.Func == b.Func && slices.EqualFunc(a.Args, b.Args, func(a, b topology.Expr) bool { return sameExpr(a, b) || r.onlySecretsDiffer("", a, b) })
}

// KeptFor returns the entries that a record is to have once it adopts a Spec.
func (r *Records) KeptFor(spec *Spec, wanted *Wanted) (all []state.Kept) {
	record := r.Get(spec.ID)
	if record == nil {
		return nil
	}
	if spec.keeping != nil && spec.keeping.isHeld {
		return record.Kept
	}
	// An operation ran with another secret until it runs again.
	all = slices.DeleteFunc(slices.Clone(record.Kept), func(kept state.Kept) bool { return kept.Part != state.PartSecret })
	if spec.keeping == nil {
		return all
	}
	for _, kept := range spec.keeping.kept {
		// What was read is known only now that the others have run.
		kept.Wanted = r.digest(kept, spec.keeping.asked, wanted)
		held := findSeen(spec.keeping.held, addr.Attribute{Entity: kept.Of, Name: kept.Name})
		if (held == nil || kept.Wanted != digestOf(r.decode(held.Value))) && !slices.Contains(all, kept) {
			all = append(all, kept)
		}
	}
	slices.SortStableFunc(all, func(a, b state.Kept) int { return compareBools(a.Part != state.PartSecret, b.Part != state.PartSecret) })
	return all
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// digest names what is wanted in one part of an entity.
func (r *Records) digest(part state.Kept, asked *Spec, wanted *Wanted) string {
	switch part.Part {
	case state.PartShape:
		var all []any
		for _, spec := range append([]*Spec{asked}, asked.Links...) {
			all = append(all, r.withoutSecrets(string(spec.encode())))
			for _, call := range spec.Calls() {
				all = append(all, r.digest(state.Kept{Part: state.PartFile, Operation: call.Name}, spec, wanted))
			}
		}
		return digestOf(all)
	case state.PartProperty:
		return r.spell(asked.Properties[part.Name])
	case state.PartAttribute:
		return r.spell(asked.Attributes[part.Name])
	case state.PartInput:
		return r.spell(asked.Operations[part.Operation].Inputs[part.Name])
	case state.PartRead:
		found, _ := r.Toward(wanted).Lookup(addr.Attribute{Entity: part.Of, Name: part.Name})
		return digestOf(found)
	case state.PartFile:
		return r.digestFiles(asked.Call(part.Operation))
	}
	return ""
}

// digestFiles covers what the operation was seen to use, or else what it lists.
func (r *Records) digestFiles(call *Call) string {
	var parts []any
	if record := r.Get(call.Spec.ID); record != nil && record.Operations[call.Name].Outcome == state.Done && record.Applied().Call(call.Name) != nil {
		for _, edit := range record.edited(record.Applied().Call(call.Name), call) {
			parts = append(parts, edit.Location, edit.New)
		}
	} else {
		for _, file := range append([]topology.File{call.Primary}, call.Dependencies...) {
			parts = append(parts, call.Spec.Files(call.Name).DigestAt(file.Location))
		}
	}
	return digestOf(parts)
}

// spell is its own digest, so that what was wanted can be shown.
func (r *Records) spell(expr topology.Expr) string {
	encoded, _ := json.Marshal(expr) // an Expr always encodes
	return r.withoutSecrets(string(encoded))
}

func digestOf(v any) string {
	digest := sha256.Sum256(value.Encode(value.Plain(v)))
	return hex.EncodeToString(digest[:16])
}

// KeepsMore reports whether adopting a Spec would keep a difference that was not kept before.
func (e *Record) KeepsMore(spec *Spec, wanted *Wanted) bool {
	return spec.keeping != nil && slices.ContainsFunc(e.records.KeptFor(spec, wanted), func(kept state.Kept) bool { return !slices.Contains(e.Kept, kept) })
}

// Overdue names the operations that would run again for no difference in any value.
func (e *Record) Overdue() (names []string) {
	for name, operation := range e.Operations {
		if operation.Outcome == state.Done && operation.Apart != 0 || name == TargetChanged && e.IsOwed(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// IsKept reports whether a Spec holds applied values in place of wanted ones.
func (s *Spec) IsKept() bool { return s.keeping != nil }

// Asked returns the Spec as the template has it, or nil if that has dropped it.
func (s *Spec) Asked() *Spec {
	if s.keeping == nil {
		return s
	}
	return s.keeping.asked
}

// Release makes a node wanted as the template has it, since what was kept has gone.
func (w *Wanted) Release(node addr.Instance) {
	if spec := w.Node(node); spec != nil && spec.keeping != nil && spec.keeping.asked != nil {
		nodes := slices.Clone(w.Nodes)
		nodes[slices.Index(nodes, spec)] = spec.keeping.asked
		*w = *newWanted(nodes)
	}
}
