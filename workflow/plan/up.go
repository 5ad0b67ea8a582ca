package plan

import (
	"cmp"
	"slices"

	"opera/internal/addr"
	"opera/topology/dag"
	"opera/workflow/record"
)

// layOut adds all the tasks.
func (p *planner) layOut() {
	after := none
	if p.Down != nil {
		after = p.downByWorkflow()
	}
	down := p.descend(after)
	if p.Up != nil {
		p.upByWorkflow(down)
	} else {
		p.ascend(down)
	}
	p.findOutages()
	for _, n := range p.nodes {
		if n.Action != "" {
			p.Changes = append(p.Changes, &n.Change)
		} else if !p.Held[n.Node] {
			p.Unchanged++
		}
	}
}

// ascend adds the tasks that make and change nodes, each after those that it needs.
func (p *planner) ascend(down descent) {
	early := p.neededForMoves(down)
	for _, n := range p.nodes {
		task := Task{Order: n.spec.Order, Quiet: n.Action == ""}
		if n.Action != "" || n.stale {
			task.Node, task.Steps = n.Node, p.climb(n)
		}
		for _, id := range n.spec.Needs() {
			if needed := p.byID[id]; needed != nil && needed.task != none {
				task.Needs = append(task.Needs, Need{Task: needed.task})
			}
		}
		// A node with no steps still passes the order on.
		switch {
		case task.Steps == nil && task.Needs == nil:
		case task.Steps == nil:
			n.task = p.add(task)
		case early[n.Node]:
			n.task = p.need(p.add(task), OnSuccess, down.unhindered)
		default:
			n.task = p.need(p.add(task), OnSuccess, down.done)
		}
		n.last = n.task
	}
	var swept []dag.Edge
	for _, n := range p.nodes {
		swept = append(swept, p.sweep(n)...)
	}
	preferred := append(p.orderBatches(), swept...)
	for _, n := range p.nodes {
		for _, waiting := range down.moves[n.Node] {
			p.need(waiting, OnSuccess, n.task)
		}
		for _, link := range n.unwanted {
			if target := p.byID[link.Address.Target]; target != nil && target.mayGo {
				for root := target; root != nil && root.mayGo; root = p.byID[root.spec.Node.HostedOn] {
					preferred = append(preferred, dag.Edge{From: root.task, To: n.task})
				}
			}
		}
	}
	p.prefer(preferred)
}

// neededForMoves returns the nodes that change before the way down has ended.
func (p *planner) neededForMoves(down descent) Set {
	early := Set{}
	for _, n := range slices.Backward(p.nodes) {
		if early[n.Node] = early[n.Node] || down.moves[n.Node] != nil; early[n.Node] {
			for _, id := range n.spec.Needs() {
				early[id] = true
			}
		}
	}
	return early
}

// climb returns all of a node's steps on the way up.
func (p *planner) climb(n *node) []Step {
	steps := p.prepare(n)
	if n.Action == "" {
		return steps
	}
	for _, call := range slices.Concat(n.builds, n.notices) {
		steps = append(steps, p.build(call))
	}
	return append(append(steps, mark(Finish, n.spec.ID)), p.rejoin(n)...)
}

// build returns the step for an operation of the way up. A health check is tried until its deadline.
func (p *planner) build(call *record.Call) Step {
	step := run(Build, call)
	if call.Name == record.Health {
		step.For = cmp.Or(p.Rollouts[call.Node().Template].Deadline, defaultDeadline)
	}
	return step
}

// prepare returns the steps after which a node's record holds what is wanted, and
// its operations that have to run count as not done.
func (p *planner) prepare(n *node) []Step {
	adopt := mark(Adopt, n.spec.ID)
	if p.isNew(n) {
		return []Step{adopt}
	}
	decide := mark(Decide, n.spec.ID)
	decide.Decision = n.decision
	steps := append(p.renewInTurns(n), decide)
	if n.doubtful {
		steps = append(steps, only(IfReplaced, p.replaceLate(n))...)
	}
	if n.certain {
		return append(steps, adopt)
	}
	if n.redo.Stop {
		for _, guest := range p.shakenBy(n) {
			steps, n.takesOut = append(steps, p.drain(guest)...), append(n.takesOut, guest.Node)
		}
		steps = append(steps, p.drain(n)...)
	}
	for _, link := range n.record.Links() {
		if slices.Contains(n.unwanted, link) {
			steps = append(steps, lower(link, false)...)
		} else if n.redo.Detach[link.Address] {
			steps = append(steps, only(IfRedone, lower(link, false))...)
		}
	}
	if n.redo.Stop {
		steps = append(steps, only(IfRedone, lower(n.record, false))...)
	}
	// Until now the node has run with its old targets, which must outlive that.
	for _, link := range n.unwanted {
		steps = append(steps, mark(Unlink, link.Address))
	}
	steps = append(steps, adopt)
	if p.Keep[n.Node] {
		for _, recorded := range append(n.record.Links(), n.record) {
			for _, name := range recorded.Overdue() {
				steps = append(steps, Step{Do: Accept, Key: recorded.Key, Operation: name})
			}
		}
	}
	return steps
}

// replaceLate returns the steps that delete a node in its own turn, and notes
// whether they may be taken.
func (p *planner) replaceLate(n *node) []Step {
	c := p.newClearing(p.goes, func(addr.Instance) bool { return false })
	steps := []Step{mark(Retire, n.spec.ID)}
	if !n.CreatesFirst {
		c.clearWay(n.Node)
		steps = append(c.steps, p.remove(n.record, true)...)
	}
	n.takesOut = Sorted(c.visited, c.stopped)
	if n.certain {
		return steps
	}
	// A node outside the target would stay stopped, and a left-over generation lose what it needs.
	barred := slices.ContainsFunc(steps, func(step Step) bool { return !p.inScope(step.Address.Node) })
	for _, gone := range append(c.gone, n.record) {
		node := gone.Address.Node
		barred = barred || p.isProtected(node) || p.GoingBack && gone.Imported || slices.ContainsFunc(p.LeftOver, func(generation *record.Record) bool {
			return generation.Address.Node == node || slices.Contains(generation.Needs, node)
		})
		if !p.allowed(node) {
			p.Withheld[n.Node] = true
		}
	}
	if !barred {
		return steps
	}
	for i := range n.decision.Foreseen {
		n.decision.Foreseen[i].Then = min(n.decision.Foreseen[i].Then, Ask)
	}
	return nil
}
