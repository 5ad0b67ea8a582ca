package plan

import (
	"slices"

	"opera/internal/addr"
	"opera/state"
	"opera/topology/dag"
	"opera/workflow/record"
)

// Under create_first a node that is replaced is first retired, and goes on serving
// as a superseded generation until the new one has taken its place.

// sweep adds the task that deletes a node's superseded generations, and returns the
// edges by which it waits for the dependants that have no other target to move.
func (p *planner) sweep(n *node) (edges []dag.Edge) {
	var steps []Step
	for _, generation := range n.superseded {
		steps = append(steps, p.remove(generation, false)...)
	}
	if n.CreatesFirst {
		steps = append(steps, only(IfRetired, p.removeOnceRetired(n))...)
	}
	if steps == nil {
		return nil
	}
	// The old generation's delete may have taken something that the new one needs.
	if health := n.spec.Call(record.Health); health != nil && !p.Keep[n.Node] {
		again := []Step{run(Invalidate, health), p.build(health)}
		if n.superseded == nil {
			again = only(IfRetired, again)
		}
		steps = append(steps, again...)
	}
	n.last = p.need(p.add(Task{Node: n.Node, Order: n.spec.Order, Steps: steps}), OnSuccess, n.task)
	// The relationships of a mere left-over have stayed with the node, so only their sources' turns move them.
	stillLinked := slices.ContainsFunc(n.superseded, func(generation *record.Record) bool { return !generation.Superseded })
	for _, link := range p.records.To(n.Node) {
		if source := p.byID[link.Address.Node]; source != nil && source.task != none && (stillLinked || !source.served[link.Address.Requirement]) {
			edges = append(edges, dag.Edge{From: n.last, To: source.task})
		}
	}
	return edges
}

// removeOnceRetired returns the steps that take down what is now the live generation.
func (p *planner) removeOnceRetired(n *node) (steps []Step) {
	for _, link := range p.records.To(n.Node) {
		steps = append(steps, lower(link, false)...)
	}
	steps = append(steps, p.remove(n.record, false)...)
	for i := range steps {
		steps[i].Retired = addr.Generation{Node: n.Node, Number: n.record.Generation}
	}
	return steps
}

// restore plans nothing but the return to the superseded generations that are just
// what is wanted, as after a replacement that failed. It reports whether there are any.
func (p *planner) restore(wanted *record.Wanted) bool {
	for _, generation := range p.records.LeftOver() {
		node := generation.Address.Node
		live, spec := p.records.Node(node), wanted.Node(node)
		if !generation.Superseded || !generation.Up || generation.Operations[record.Stop].Outcome != "" || spec == nil || p.Replace[node] || p.Keep[node] ||
			p.Target != nil && !p.Target[node] || p.guestsOf(node) != nil || !generation.Fits(spec, wanted) || p.staysLive(live, generation, spec, wanted) ||
			slices.ContainsFunc(p.Changes, func(change *Change) bool { return change.Node == node }) {
			continue
		}
		task := Task{Node: node}
		if live != nil {
			for _, link := range p.records.To(node) {
				task.Steps = append(task.Steps, lower(link, false)...)
			}
			task.Steps = append(task.Steps, p.remove(live, false)...)
		}
		task.Steps = append(task.Steps, Step{Do: Restore, Key: state.Key{Address: generation.Address, Retired: generation.Retired}})
		p.add(task)
		p.Changes = append(p.Changes, &Change{
			Node: node, Action: Replace, Destroys: live != nil && live.Exists, Reasons: []Reason{because("the generation that it was to replace is still running, and stays")},
		})
	}
	p.Partial, p.Wanted = p.Changes != nil, wanted
	return p.Partial
}

// staysLive reports whether a replacement is a better start than the generation that it
// supersedes. Turning it back into that one in place would claim a port that the other holds.
func (p *planner) staysLive(live, generation *record.Record, spec *record.Spec, wanted *record.Wanted) bool {
	if live == nil || !live.Exists || !live.Fits(spec, wanted) {
		return false
	}
	own, others := len(live.Edits(spec)), len(generation.Edits(spec))
	return own < others || own == others && (live.State == record.Started || !p.GoingBack)
}
