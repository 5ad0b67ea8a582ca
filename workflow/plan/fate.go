package plan

import (
	"fmt"
	"maps"
	"slices"

	"opera/state"
	"opera/workflow/world"
)

// This file decides which nodes and relationships go. That comes first, since a
// node's own steps depend on which of its relationships are made anew.

func (p *planner) order() {
	p.byID = make(map[string]*node, len(p.wanted.Specs))
	for _, spec := range Ordered(p.wanted) {
		n := &node{spec: spec, record: p.world.Record(spec.ID), Change: Change{Node: spec.ID}}
		p.nodes = append(p.nodes, n)
		p.byID[spec.ID] = n
	}
}

// Ordered lists the wanted nodes, each after those that it needs.
func Ordered(wanted *world.Wanted) []*world.Spec {
	specs, _ := inOrder(wanted.Specs, func(spec *world.Spec) string { return spec.ID }, NeedsOf)
	return specs
}

// NeedsOf lists the nodes that must have started before this one does.
func NeedsOf(spec *world.Spec) []string {
	needs := slices.Clone(spec.After)
	for _, relationship := range spec.Relationships {
		needs = append(needs, relationship.Target)
	}
	return needs
}

func (p *planner) findReplaced() {
	for _, n := range p.nodes {
		if !n.isMade() || p.Keep[n.Node] {
			continue
		}
		if n.Reasons = p.whyReplace(n); n.Reasons != nil {
			p.going[n.Node] = true
		}
	}
}

// whyReplace returns nil unless it is already certain that the node must go.
func (p *planner) whyReplace(n *node) []Reason {
	if p.Replace[n.Node] {
		return []Reason{{Text: "as asked"}}
	}
	if p.going[n.spec.HostedOn] {
		return []Reason{{Text: "its host %s is replaced", Node: n.spec.HostedOn}}
	}
	if _, begun := n.record.Operations[world.Delete]; begun {
		return p.unlessRepeated(n, "an earlier delete did not finish")
	}
	if !n.spec.Matches(n.record) {
		old := p.world.Deployed(n.Node)
		if old.Type != n.spec.Type {
			return p.unlessRepeated(n, fmt.Sprintf("type: %s → %s", old.Type, n.spec.Type))
		}
		if old.HostedOn != n.spec.HostedOn {
			return p.unlessRepeated(n, fmt.Sprintf("host: %s → %s", hostName(old.HostedOn), hostName(n.spec.HostedOn)))
		}
	}
	if p.FinishOnly {
		return nil
	}
	if n.record.Operations[world.Create].Outcome == state.Interrupted {
		// A create that failed is different: new values are how it gets mended.
		if reasons := p.abandoned(n); reasons != nil {
			return append(reasons, Reason{Text: "its create was interrupted, and may have made something with the old values"})
		}
	}
	var reasons []Reason
	for _, name := range []string{world.Create, world.Configure, world.Start} {
		call, done := n.spec.Call(nil, name, world.Deploying), n.record.Operations[name]
		if call == nil || done.Outcome != state.Done {
			continue
		}
		for _, difference := range p.world.Compare(call, p.wanted, done.Fingerprint, p.awaitedAsNew) {
			if difference.Awaits == nil && p.forcesReplacement(n, call, difference) {
				reasons = addDifference(reasons, difference)
			}
		}
	}
	return reasons
}

// abandoned returns the values that have changed since a create that did not
// finish. A later delete would get the new ones, and miss what that made.
func (p *planner) abandoned(n *node) (reasons []Reason) {
	call, last := n.spec.Call(nil, world.Create, world.Deploying), n.record.Operations[world.Create]
	if call == nil || last.Outcome == "" || last.Outcome == state.Done || p.world.Deployed(n.Node).Operations[world.Delete] == nil {
		return nil
	}
	for _, difference := range p.world.Compare(call, p.wanted, last.Fingerprint, p.awaitedAsNew) {
		if difference.Kind != world.InFile && difference.Awaits == nil && p.forcesReplacement(n, call, difference) {
			reasons = addDifference(reasons, difference)
		}
	}
	return reasons
}

// unlessRepeated gives a reason to replace a node, unless the user chose to run
// its create again instead.
func (p *planner) unlessRepeated(n *node, reason string) []Reason {
	if p.Repeat[n.Node] {
		n.again = true
		return nil
	}
	return []Reason{{Text: reason}}
}

func hostName(id string) string {
	if id == "" {
		return "none"
	}
	return world.Template(id)
}

// forcesReplacement reports whether a difference cannot be applied in place.
func (p *planner) forcesReplacement(n *node, call *world.Call, difference world.Difference) bool {
	switch {
	case p.Repeat[n.Node], p.Keep[n.Node], call.Relationship != nil, call.Name == world.Deliver:
		return false
	case difference.Kind == world.InHost:
		return true
	case difference.Kind == world.InFile && n.spec.MayRepeat():
		return false
	}
	return call.Name == world.Create
}

func (p *planner) findDeleted() {
	for _, record := range p.records {
		if p.byID[record.ID] == nil && !p.Keep[record.ID] && (!p.FinishOnly || !record.Exists) {
			p.going[record.ID] = true
		}
	}
}

// narrow widens Target by what its nodes need, and by the nodes that need those
// of it that go. Nothing else goes.
func (p *planner) narrow() {
	if p.Target == nil {
		return
	}
	dependants := map[string][]string{}
	for _, record := range p.records {
		for _, link := range record.Links {
			dependants[link.Target] = append(dependants[link.Target], record.ID)
		}
	}
	queue := slices.Collect(maps.Keys(p.Target))
	for p.Target = (Set{}); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if p.Target[id] {
			continue
		}
		p.Target[id] = true
		if n := p.byID[id]; n != nil {
			queue = append(queue, NeedsOf(n.spec)...)
		}
		if p.going[id] {
			queue = append(queue, dependants[id]...)
		}
	}
	maps.DeleteFunc(p.going, func(id string, _ bool) bool { return !p.Target[id] })
}

func (p *planner) inScope(id string) bool { return p.Target == nil || p.Target[id] }

func (p *planner) findUnlinked() {
	for _, record := range p.records {
		for id, link := range record.Links {
			if p.going[record.ID] || p.going[link.Target] || p.isUnwanted(record, id) {
				p.unlinked[id] = true
			}
		}
	}
}

// isUnwanted reports whether a node that stays no longer has a relationship.
func (p *planner) isUnwanted(record *state.Node, id string) bool {
	spec := p.wanted.Spec(record.ID)
	if spec == nil || !p.inScope(record.ID) {
		return false
	}
	relationship := spec.Relationship(id)
	if relationship == nil || spec.Matches(record) {
		return relationship == nil
	}
	old := p.world.Deployed(record.ID).Relationship(id)
	return old != nil && old.Type != relationship.Type
}
