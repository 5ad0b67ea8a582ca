package record

import (
	"bytes"
	"slices"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

// A Move gives a recorded node a new address.
type Move struct{ From, To addr.Instance }

// FollowMoves carries each record that is no longer wanted over to the wanted node
// that is the same under another address: by opera.moved_from, by its place where
// a template has gained or lost its keys, or back to where it was before.
func (r *Records) FollowMoves(wanted *Wanted) (moves []Move) {
	strays, back := map[addr.Template][]*Record{}, map[addr.Instance]*Record{}
	for _, record := range r.Nodes() {
		if node := record.Address.Node; wanted.Node(node) == nil {
			strays[node.Template] = append(strays[node.Template], record)
			for _, former := range record.Former {
				back[former] = record
			}
		}
	}
	// Where some instances return to their old addresses, the places of the others say nothing.
	returning := map[addr.Template]bool{}
	for former := range back {
		returning[former.Template] = returning[former.Template] || wanted.Node(former) != nil
	}
	to, places := map[addr.Instance]addr.Instance{}, map[addr.Template]int{}
	for _, spec := range wanted.Nodes {
		node := spec.ID.Node
		place := places[node.Template]
		if places[node.Template]++; r.Node(node) != nil {
			continue
		}
		// Others may still name a node that was forgotten.
		if old := (addr.Instance{Template: spec.Node.MovedFrom, Index: node.Index, Key: node.Key}); len(r.to[old]) > 0 && r.Node(old) == nil && wanted.Node(old) == nil && len(r.to[node])+len(r.retired[old]) == 0 {
			to[old] = node
		}
		if len(strays) == 0 {
			continue
		}
		found := back[node]
		for _, template := range []addr.Template{node.Template, spec.Node.MovedFrom} {
			all := strays[template]
			if same := r.Node(addr.Instance{Template: template, Index: node.Index, Key: node.Key}); found == nil && slices.Contains(all, same) {
				found = same
			} else if found == nil && !returning[node.Template] {
				found = r.inPlace(all, place, node)
			}
		}
		if found != nil && to[found.Address.Node].IsZero() {
			to[found.Address.Node], moves = node, append(moves, Move{found.Address.Node, node})
		}
	}
	if len(to) > 0 {
		r.move(to, wanted)
		r.moveProtection(moves)
	}
	return moves
}

// inPlace returns the one of a template's records that stands where a node does, if only one of the two has a key.
func (r *Records) inPlace(all []*Record, place int, node addr.Instance) *Record {
	if len(all) == 0 {
		return nil
	}
	if node.Key == "" {
		if place < len(all) && all[place].Address.Node.Key != "" {
			return all[place]
		}
		return nil
	}
	// The index says where, even if an earlier instance has no record.
	template, index := all[0].Address.Node.Template, place
	for _, gap := range r.gapsOf(template) {
		if gap <= index {
			index++
		}
	}
	if found := r.Node(template.At(index)); slices.Contains(all, found) {
		return found
	}
	return nil
}

// moveProtection lets a Protect policy hold under the new names until an update has removed it.
func (r *Records) moveProtection(moves []Move) {
	var protected []addr.Template
	for _, move := range moves {
		if slices.Contains(r.Deployment.Protected, move.From.Template) {
			protected = append(protected, move.To.Template)
		}
	}
	if protected != nil {
		known := r.Names().templates
		staying := slices.DeleteFunc(slices.Clone(r.Deployment.Protected), func(template addr.Template) bool { return known[template] == 0 })
		r.Deployment.Protected = slices.Compact(slices.Sorted(slices.Values(append(protected, staying...))))
	}
}

// A renaming maps old addresses to new ones.
type renaming map[addr.Instance]addr.Instance

func (m renaming) node(node *addr.Instance) {
	if to, moves := m[*node]; moves {
		*node = to
	}
}

func (m renaming) entity(id *addr.Entity) {
	m.node(&id.Node)
	m.node(&id.Target)
}

func (m renaming) nodes(nodes []addr.Instance) {
	for i := range nodes {
		m.node(&nodes[i])
	}
}

func (r *Records) move(to renaming, wanted *Wanted) {
	var moved []*state.Entity
	for _, record := range r.All() {
		// Its Spec is decoded anew, so that it shares nothing with what is wanted.
		record.spec = nil
		entity, spec := *record.Entity, record.Applied()
		before := spec.encode()
		to.rewrite(&entity, spec)
		if entity.Key == record.Key && bytes.Equal(before, entity.Spec) && len(entity.Seen)+len(entity.Needs)+len(entity.Results) == 0 {
			continue
		}
		if entity.Address != record.Address && !entity.Address.IsRelationship() && entity.Retired.Node.IsZero() {
			entity.Former = append(slices.DeleteFunc(slices.Clone(entity.Former), func(former addr.Instance) bool { return former == entity.Address.Node }), record.Address.Node)
		}
		r.drop(record)
		moved = append(moved, &entity)
	}
	for _, entity := range moved {
		r.index(entity).edit()
	}
	for from, node := range to {
		if r.Node(node) == nil {
			continue
		}
		for _, record := range append(r.From(node), r.Node(node)) {
			if spec := wanted.Get(record.Address); spec != nil {
				record.keepID(spec, from.String(), node.String())
			}
		}
	}
}

func (m renaming) rewrite(entity *state.Entity, spec *Spec) {
	m.entity(&entity.Address)
	m.node(&entity.Retired.Node)
	m.nodes(entity.Needs)
	for i := range entity.Seen {
		m.entity(&entity.Seen[i].Entity)
	}
	slices.SortFunc(entity.Seen, func(a, b state.Seen) int { return compareAttributes(a.Attribute, b.Attribute) })
	for i := range entity.Kept {
		m.entity(&entity.Kept[i].Of)
	}
	for name, result := range entity.Results {
		m.entity(&result.By.Entity)
		entity.Results[name] = result
	}
	refs := func(exprs map[string]topology.Expr) {
		for _, expr := range exprs {
			expr.Walk(func(part topology.Expr) {
				if part.Ref != nil {
					m.entity(&part.Ref.Entity)
				}
			})
		}
	}
	m.entity(&spec.ID)
	refs(spec.Properties)
	refs(spec.Attributes)
	for _, operation := range spec.Operations {
		refs(operation.Inputs)
		m.node(&operation.Host)
		for i := range operation.Outputs {
			m.entity(&operation.Outputs[i].To.Entity)
		}
	}
	if node := spec.Node; node != nil {
		m.node(&node.Host)
		m.node(&node.HostedOn)
		m.nodes(node.After)
		slices.SortFunc(node.After, addr.Instance.Compare)
	}
	spec.encoded = nil
	entity.Spec = spec.encode()
}

// keepID lets a moved node's operations go on getting its old tosca_id, by which they know what they made.
func (e *Record) keepID(spec *Spec, old, now string) {
	for _, call := range spec.Calls() {
		was := e.Applied().Call(call.Name)
		for name, input := range call.Inputs {
			if text, _ := value.String(input.Value); was != nil && text == now && (value.Equal(was.Inputs[name].Value, old) || e.keepsInput(call.Name, name)) {
				e.Kept = append(slices.Clip(e.Kept), state.Kept{Part: state.PartInput, Operation: call.Name, Name: name, Wanted: e.records.spell(input)})
			}
		}
	}
}

func (e *Record) keepsInput(operation, name string) bool {
	return slices.ContainsFunc(e.Kept, func(kept state.Kept) bool { return kept.Operation == operation && kept.Name == name })
}
