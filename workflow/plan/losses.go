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
