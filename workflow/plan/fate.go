package plan

import (
	"fmt"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/record"
)

// findFates decides which nodes are sure to go. That comes first, since a node's
// own steps depend on which of its relationships are made anew.
func (p *planner) findFates(wanted *record.Wanted) {
	p.Keep = Union(p.Keep)
	choices := record.Choices{Keep: p.Keep, Mended: p.mended(wanted), Hold: p.Held, Release: Union(p.Replace, p.Rerun)}
	for node := range p.Consent.Named {
		choices.Release[node] = choices.Release[node] || wanted.Node(node) == nil && !p.Keep[node]
	}
	// What was kept of a node lapses when the node goes, which may make more go.
	for released := true; released && p.err == nil; {
		p.Wanted, p.going = p.records.Keep(wanted, choices), map[addr.Instance][]Reason{}
		cyclic := p.order()
		p.findDropped()
		for _, n := range p.nodes {
			if reasons := p.whyReplace(n); reasons != nil {
				p.condemn(n.Node, reasons...)
			}
		}
		p.narrow()
		if released = p.spareImported(); released {
			continue
		}
		for _, n := range p.nodes {
			if n.spec.IsKept() && p.cannotKeep(n, cyclic) {
				choices.Release[n.Node], released = true, true
				delete(p.Held, n.Node)
			}
		}
	}
}

// spareImported keeps the imported nodes that would go, and reports whether there were any.
func (p *planner) spareImported() (found bool) {
	for node := range p.going {
		if p.GoingBack && p.records.Node(node).Imported && !p.Keep[node] && !p.Replace[node] {
			p.Keep[node], found = true, true
		}
	}
	return found
}

// Union returns a new set of the nodes in any of some.
func Union(sets ...Set) Set {
	all := Set{}
	for _, set := range sets {
		for node, isIn := range set {
			if isIn {
				all[node] = true
			}
		}
	}
	return all
}

// Without returns a new set of the nodes that are not in another.
func Without(set, other Set) Set {
	rest := Union(set)
	maps.DeleteFunc(rest, func(node addr.Instance, _ bool) bool { return other[node] })
	return rest
}

func (p *planner) order() (cyclic bool) {
	specs, cyclic := Ordered(p.Wanted)
	nodes := make([]node, len(specs))
	p.nodes, p.byID = make([]*node, len(specs)), make(map[addr.Instance]*node, len(specs))
	for i, spec := range specs {
		nodes[i] = node{spec: spec, record: p.records.Get(spec.ID), Change: Change{Node: spec.ID.Node}, task: none, last: none}
		p.nodes[i], p.byID[spec.ID.Node] = &nodes[i], &nodes[i]
	}
	return cyclic
}

// mended returns the finished operations whose only edited files are those of one
// that failed. A resume does not repeat them.
func (p *planner) mended(wanted *record.Wanted) map[addr.Operation]bool {
	if !p.Resume {
		return nil
	}
	var specs []*record.Spec
	for _, spec := range wanted.Nodes {
		specs = append(append(specs, spec), spec.Links...)
	}
	files, operations := map[string]bool{}, map[addr.Operation]bool{}
	for _, spec := range specs {
		for _, location := range p.records.Mended(spec) {
			files[location] = true
		}
	}
	for _, spec := range specs {
		if recorded := p.records.Get(spec.ID); recorded == nil || len(files) == 0 && recorded.Kept == nil {
			continue
		}
		for _, d := range p.records.Compare(spec, wanted, nil) {
			onlySoFar, seen := operations[d.Operation]
			isMend := d.Part == state.PartFile && (files[d.Name] || p.records.Get(spec.ID).IsPutOff(d.Operation.Name))
			operations[d.Operation] = isMend && (onlySoFar || !seen)
		}
	}
	return operations
}

func (p *planner) goes(node addr.Instance) bool {
	_, goes := p.going[node]
	return goes
}

func (p *planner) findDropped() {
	for _, recorded := range p.records.Nodes() {
		if node := recorded.Address.Node; p.byID[node] == nil {
			p.condemn(node)
		}
	}
}

// condemn makes a node go, and those that are on it.
func (p *planner) condemn(node addr.Instance, reasons ...Reason) {
	if p.goes(node) {
		return
	}
	p.going[node] = reasons
	for _, guest := range p.guestsOf(node) {
		switch {
		case p.byID[guest] == nil:
			p.condemn(guest)
		case p.byID[node] == nil:
			p.condemn(guest, because("its host %s is deleted", node))
		default:
			p.condemn(guest, because("its host %s is replaced", node))
		}
	}
	for _, machine := range p.machinesOf(node) {
		p.condemn(machine, because("%s, which made it, is destroyed", node))
	}
}

// guestsOf lists the nodes for which something has been made on a host.
func (p *planner) guestsOf(host addr.Instance) (guests []addr.Instance) {
	for _, link := range p.records.To(host) {
		if guest := p.records.Node(link.Address.Node); guest.Exists && guest.Applied().Node.HostedOn == host && !slices.Contains(guests, link.Address.Node) {
			guests = append(guests, link.Address.Node)
		}
	}
	return guests
}

// whyReplace returns nil unless it is already certain that the node must go.
func (p *planner) whyReplace(n *node) (reasons []Reason) {
	switch {
	case n.record == nil || p.goes(n.Node):
		return nil
	case n.record.IsDeleted():
		return []Reason{because("it was deleted")}
	case !n.record.Exists:
		return nil
	case p.Replace[n.Node]:
		return []Reason{because("as asked")}
	}
	old := n.record.AppliedLike(n.spec)
	switch {
	case n.record.Operations[record.Delete].Outcome != "":
		reasons = append(reasons, because("an earlier delete did not finish"))
	case old.Type != n.spec.Type:
		reasons = append(reasons, Reason{Text: fmt.Sprintf("type: %s → %s", old.Type, n.spec.Type)})
	case old.Node.HostedOn != n.spec.Node.HostedOn:
		reasons = append(reasons, because("host: %s → %s", old.Node.HostedOn, n.spec.Node.HostedOn))
	}
	if reasons != nil && (p.repeats(n) || p.triesAgain(n)) {
		n.whole, n.Reasons = true, reasons
		return nil
	}
	if p.Keep[n.Node] || p.Held[n.Node] {
		return reasons
	}
	for _, difference := range p.records.Compare(n.spec, p.Wanted, p.awaitedAsNew) {
		// A value that comes from another place than before is not waited for, since the old place may be gone by then.
		if (difference.Awaits == nil || difference.Rewritten) && p.judge(n, difference) == Anew {
			reasons = addDifference(reasons, difference)
		}
	}
	return reasons
}

func (p *planner) repeats(n *node) bool { return p.Rerun[n.Node] || p.Repeat[n.Node] }

// triesAgain reports whether a create that never finished runs again without a
// delete before it. What it made is then left over.
func (p *planner) triesAgain(n *node) bool {
	outcome := n.record.Operations[record.Create].Outcome
	return !n.record.Whole && outcome != "" && outcome != state.Done && n.record.Operations[record.Delete].Outcome == "" && !p.allowed(n.Node)
}

// judge says what a difference calls for.
func (p *planner) judge(n *node, difference record.Difference) Verdict {
	operation, repeatable := difference.Operation, n.spec.Node.Repeatable
	switch {
	case p.repeats(n), p.triesAgain(n), operation.Entity.IsRelationship(), operation.Name == record.Deliver:
		return InPlace
	case difference.Part == state.PartHost:
		return Anew
	case operation.Name != record.Create:
		return InPlace
	case difference.Part == state.PartInput:
		return Anew
	case !p.records.IsDone(operation):
		return InPlace
	case repeatable == nil:
		return Ask
	case *repeatable:
		return InPlace
	}
	return Anew
}

// cannotKeep reports whether what was kept of a node has to lapse. If the user
// has just asked to keep it, that is a refusal.
func (p *planner) cannotKeep(n *node, cyclic bool) bool {
	host := n.record.Applied().Node.HostedOn
	var refusal *diag.Error
	name := p.names.Name(n.Node)
	switch missing := slices.IndexFunc(n.spec.Links, func(link *record.Spec) bool { return p.byID[link.ID.Target] == nil }); {
	case p.goes(host):
		refusal = diag.Errorf(diag.Refused, "%s cannot be kept, since its host %s is being deleted", name, p.names.Name(host)).With(diag.Keep.Of(p.names.Name(host)))
	case p.goes(n.Node):
		refusal = diag.Errorf(diag.Refused, "%s cannot be kept, since its delete has been begun", name).With(diag.Rerun.Of(name), diag.Replace.Of(name))
	case missing >= 0:
		target := p.names.Name(n.spec.Links[missing].ID.Target)
		refusal = diag.Errorf(diag.Refused, "%s cannot be kept as it is, since it uses %s, which is being deleted", name, target).With(diag.Keep.Of(target))
	case p.Held[n.Node] && !p.Keep[n.Node] && slices.ContainsFunc(n.spec.Links, func(link *record.Spec) bool { return link.IsKept() && p.isNew(p.byID[link.ID.Target]) }):
		return true // it cannot wait at a canary with the values of a target that is made anew
	case cyclic && n.spec.Asked() != nil:
		refusal = diag.Errorf(diag.Refused, "%s cannot be kept, since its old requirements and the others' new ones form a cycle", name)
	default:
		return false
	}
	if p.Keep[n.Node] {
		p.refuse(refusal)
	}
	return true
}

// narrow widens Target by what its nodes need, and by the nodes that need those
// of it that go. Nothing else goes.
func (p *planner) narrow() {
	if p.Target == nil {
		return
	}
	queue := slices.Collect(maps.Keys(p.Target))
	for p.Scope = (Set{}); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if p.Scope[node] {
			continue
		}
		p.Scope[node] = true
		if n := p.byID[node]; n != nil {
			queue = append(queue, n.spec.Needs()...)
		}
		if p.goes(node) {
			queue = append(queue, p.machinesOf(node)...)
			for _, link := range p.records.To(node) {
				if link.Binds() {
					queue = append(queue, link.Address.Node)
				}
			}
		}
	}
	maps.DeleteFunc(p.going, func(node addr.Instance, _ []Reason) bool { return !p.Scope[node] })
}

func (p *planner) inScope(node addr.Instance) bool { return p.Scope == nil || p.Scope[node] }
