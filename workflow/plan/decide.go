package plan

import (
	"cmp"
	"slices"

	"opera/state"
	"opera/topology"
	"opera/workflow/world"
)

// A node is a wanted node while it is planned for. Its Action stays empty if
// nothing is to happen to it.
type node struct {
	Change
	spec   *world.Spec
	record *state.Node
	slots  []slot
	// again says that it runs again as a whole, and restart that it is stopped first.
	again, restart bool
	// detach holds the relationships whose add operations are undone first.
	detach Set
	// notices are the target_changed operations to run at the end.
	notices []*world.Call
	// holdSpec keeps the deployed Spec, as that is what the node was made from.
	holdSpec bool
}

// A slot is one operation of a node's lifecycle.
type slot struct {
	*world.Call
	run bool
	// changed operations have run, but would now run differently.
	changed bool
	// accept records the operation as up to date without running it.
	accept bool
}

// isMade reports whether anything has been done for the node.
func (n *node) isMade() bool { return n.record != nil && (n.record.Exists || n.record.Finished) }

func (p *planner) decide(n *node) {
	if !p.inScope(n.Node) {
		return
	}
	for _, call := range p.wanted.Lifecycle(n.spec, world.Deploying) {
		if p.inScope(call.Spec.ID) || p.isLinked(call.Relationship) {
			n.slots = append(n.slots, slot{Call: call})
		}
	}
	switch {
	case p.going[n.Node]:
		n.Action, n.Destroys = Replace, true
		n.runAll()
	case !n.isMade():
		n.Action = Create
		n.runAll()
	default:
		p.decideInPlace(n)
	}
	n.Deferred = n.Awaits != nil || slices.ContainsFunc(NeedsOf(n.spec), func(id string) bool { return p.byID[id].Deferred })
	for _, s := range n.slots {
		if s.run {
			p.writes.add(s.Call, !p.world.IsDone(s.Call))
		}
	}
}

func (n *node) runAll() {
	for i := range n.slots {
		n.slots[i].run = true
	}
}

// isLinked reports whether a relationship has been begun, and stays.
func (p *planner) isLinked(relationship *topology.Relationship) bool {
	source := p.world.Record(relationship.Source)
	if source == nil || p.unlinked[relationship.ID] {
		return false
	}
	_, linked := source.Links[relationship.ID]
	return linked
}

func (p *planner) decideInPlace(n *node) {
	for i := range n.slots {
		p.examine(n, &n.slots[i])
	}
	if n.again || p.Again[n.Node] {
		p.markAll(n)
	}
	n.follow()
	p.findNotices(n)
	if host := p.byID[n.spec.HostedOn]; host != nil && host.Action == Replace && !p.Keep[n.Node] {
		n.Action, n.Awaits, n.Destroys = Replace, addAll(n.Awaits, host.Awaits...), host.Destroys
		n.Reasons = append(n.Reasons, Reason{Text: "its host %s may be replaced", Node: host.Node})
	}
	switch {
	case n.Action == Replace:
		n.runAll()
	case !n.record.Finished && !n.restart:
		n.Action, n.Abandoned = Finish, p.abandoned(n)
	case n.notices != nil, slices.ContainsFunc(n.slots, func(s slot) bool { return s.run }), p.losesLink(n):
		n.Action = Rerun
	case slices.ContainsFunc(n.slots, func(s slot) bool { return s.accept }),
		!n.holdSpec && !p.world.IsCurrent(p.wanted, n.spec), p.hasUnlinked(n):
		n.Action = Record
	}
	if n.Action != "" {
		p.explainLinks(n)
	}
}

// examine holds one operation against its record.
func (p *planner) examine(n *node, s *slot) {
	if s.Relationship != nil && !p.isLinked(s.Relationship) {
		s.run = true
		return
	}
	last, attempted := n.record.Operations[s.Key]
	if last.Outcome != state.Done {
		if attempted || p.FinishOnly || !p.isNewOperation(s.Call) {
			s.run = true
			return
		}
		n.Reasons = append(n.Reasons, Reason{Text: "it has a new operation, " + s.Name})
		s.accept, s.changed = p.Keep[n.Node], !p.Keep[n.Node]
		return
	}
	for _, difference := range p.world.Compare(s.Call, p.wanted, last.Fingerprint, p.awaited) {
		if p.FinishOnly {
			n.holdSpec = n.holdSpec || difference.Kind != world.InFile && (n.record.Finished || s.Name == world.Create)
			continue
		}
		n.Reasons = addDifference(n.Reasons, difference)
		n.Awaits = addAll(n.Awaits, difference.Awaits...)
		s.accept, s.changed = p.Keep[n.Node], !p.Keep[n.Node]
		if p.forcesReplacement(n, s.Call, difference) {
			// What a node that is made anew returns is all but sure to differ.
			isNew := func(id string) bool { return p.going[id] || !p.byID[id].isMade() }
			n.Action, n.Destroys = Replace, n.Destroys || slices.ContainsFunc(difference.Awaits, isNew)
		}
	}
}

// isNewOperation reports whether the deployed node or relationship was without
// an operation that it now has.
func (p *planner) isNewOperation(call *world.Call) bool {
	record := p.world.Record(call.Spec.ID)
	if record == nil || call.Spec.Matches(record) {
		return false
	}
	old := p.world.Deployed(call.Spec.ID)
	if call.Relationship == nil {
		return old.Call(nil, call.Name, call.Purpose) == nil
	}
	relationship := old.Relationship(call.Relationship.ID)
	return relationship != nil && relationship.Operations[call.Name] == nil
}

// markAll makes every operation run again that is safe to repeat.
func (p *planner) markAll(n *node) {
	marked := false
	for i := range n.slots {
		if s := &n.slots[i]; s.Name != world.Create || n.spec.MayRepeat() || p.Repeat[n.Node] {
			s.changed, s.accept, marked = true, false, true
		}
	}
	if marked {
		n.Reasons = append(n.Reasons, Reason{Text: cmp.Or(p.WhyAgain, "as asked")})
	}
}

// follow makes the operations after a changed one run too. create is left out:
// only its own change repeats it.
func (n *node) follow() {
	for i := range n.slots {
		s := &n.slots[i]
		afterStart := s.Adds() || s.Name == world.Deliver && n.spec.Compute
		n.restart = n.restart || s.changed && !afterStart
		s.run = s.run || s.changed || n.restart && s.Name != world.Create
		if s.Adds() && (s.changed || n.restart) {
			if n.detach == nil {
				n.detach = Set{}
			}
			n.detach[s.Relationship.ID] = true
		}
	}
	for i := range n.slots {
		if s := &n.slots[i]; s.Adds() && n.detach[s.Relationship.ID] {
			s.run = true
		}
	}
}

// findNotices tells a node of each target whose values are not what it knew.
func (p *planner) findNotices(n *node) {
	for _, relationship := range n.spec.Relationships {
		call := n.spec.Call(relationship, world.TargetChanged, world.Deploying)
		if call == nil || p.Keep[n.Node] {
			continue
		}
		target := p.byID[relationship.Target]
		link := n.record.Links[relationship.ID]
		switch {
		case n.record.Notices[relationship.ID], link.Added && p.going[target.Node]:
		case link.TargetValues == "" || p.unlinked[relationship.ID]:
			continue
		case link.TargetValues != p.world.TargetValues(target.spec):
		case p.writes.busy[target.Node] && len(target.record.Results[target.Node]) > 0:
			n.Awaits = addAll(n.Awaits, target.Node)
		default:
			continue
		}
		n.notices = append(n.notices, call)
		n.Reasons = append(n.Reasons, Reason{Text: "it is told of the change to %s", Node: target.Node})
	}
}

// losesLink reports whether any remove operation runs for the node.
func (p *planner) losesLink(n *node) bool {
	for id := range n.record.Links {
		if p.unlinked[id] && len(p.removal(n.record, id)) > 0 {
			return true
		}
	}
	return false
}

func (p *planner) hasUnlinked(n *node) bool {
	for id := range n.record.Links {
		if p.unlinked[id] {
			return true
		}
	}
	return false
}
