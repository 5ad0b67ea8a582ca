package plan

import (
	"slices"

	"opera/internal/addr"
	"opera/workflow/record"
)

// A node that changes in place may still destroy parts of itself, such as a module's
// resources. Only its operation can tell, so the planner is told in Options.Losses.

// noteLosses lets the steps destroy those parts, which then needs consent.
func (p *planner) noteLosses() {
	if len(p.Losses) == 0 {
		return
	}
	for i := range p.Tasks {
		for j := range p.Tasks[i].Steps {
			if step := &p.Tasks[i].Steps[j]; step.Runs() && !record.Undoes(step.Operation) && step.Retired.Node.IsZero() {
				step.MayDestroy = p.Losses[addr.Operation{Entity: step.Address, Name: step.Operation}]
				if n := p.byID[step.Address.Node]; step.MayDestroy != nil {
					n.Loses = slices.Compact(slices.Sorted(slices.Values(append(n.Loses, step.MayDestroy...))))
					n.Destroys = true
				}
			}
		}
	}
}

func (p *planner) losesParts(node addr.Instance) bool {
	for operation := range p.Losses {
		if operation.Entity.Node == node {
			return true
		}
	}
	return false
}

// bearsProtected reports whether a protected node may be among a node's parts, or lie on one:
// it is that node, or its Compute takes values from that node or needs it.
func (p *planner) bearsProtected(node addr.Instance) bool {
	for _, recorded := range p.records.Nodes() {
		if !recorded.Exists || !p.isProtected(recorded.Address.Node) {
			continue
		}
		for ; recorded != nil; recorded = p.records.Node(recorded.Applied().Node.HostedOn) {
			on := recorded.Applied().Node
			needs := slices.ContainsFunc(recorded.Links(), func(link *record.Record) bool { return link.Address.Target == node })
			if recorded.Address.Node == node || on.Compute && (needs || slices.Contains(on.After, node)) {
				return true
			}
		}
	}
	return false
}

// machinesOf lists the Computes that go with a recorded node. With nothing wanted, they go anyway.
func (p *planner) machinesOf(node addr.Instance) []addr.Instance {
	if p.Wanted == nil || !p.records.Node(node).Exists {
		return nil
	}
	return p.records.Node(node).Machines()
}

// losesOnlyOwn reports whether a change destroys nothing but parts that this run has made.
func (p *planner) losesOnlyOwn(change *Change) bool {
	return change.Loses != nil && change.Action != Replace &&
		!slices.ContainsFunc(change.Loses, func(part string) bool { return !slices.Contains(p.Consent.Parts[change.Node], part) })
}

// StopAfter leaves to the next plan the way up of all nodes but some, and those that they need.
func (p *Plan) StopAfter(nodes Set) {
	needed := p.Needed(Sorted(nodes)...)
	for i, task := range p.Tasks {
		if !nodes[task.Node] && !needed[task.Node] && slices.ContainsFunc(task.Steps, func(step Step) bool { return step.Do == Adopt }) {
			p.Tasks[i].Node, p.Tasks[i].Steps = addr.Instance{}, nil
		}
	}
	p.Partial = true
}

// Needed returns the wanted nodes that must start before some others.
func (p *Plan) Needed(nodes ...addr.Instance) Set {
	needed := Set{}
	for ; len(nodes) > 0; nodes = nodes[1:] {
		for _, need := range p.Wanted.Node(nodes[0]).Needs() {
			if !needed[need] && p.Wanted.Node(need) != nil {
				needed[need], nodes = true, append(nodes, need)
			}
		}
	}
	return needed
}
