package plan

import (
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/topology/dag"
	"opera/workflow/record"
)

// undo returns the steps for some operations of the way down. Unless it is for
// later, when more may be owed, it leaves out those that are not owed now.
func undo(recorded *record.Record, later bool, calls ...*record.Call) (steps []Step) {
	for _, call := range calls {
		if call != nil && (later || recorded.IsOwed(call.Name)) {
			steps = append(steps, Step{Do: Undo, Key: recorded.Key, Operation: call.Name})
		}
	}
	return steps
}

// lower undoes a relationship's add operations, or a node's start.
func lower(recorded *record.Record, later bool) []Step {
	if !recorded.Up && !later {
		return nil
	}
	return append(undo(recorded, later, recorded.Applied().Lowering()...), Step{Do: Lower, Key: recorded.Key})
}

// pause takes a node out of its relationships and stops it.
func (p *planner) pause(recorded *record.Record, later bool) (steps []Step) {
	for _, link := range recorded.Links() {
		steps = append(steps, lower(link, later)...)
	}
	return append(steps, lower(recorded, later)...)
}

// destroy pauses a node and deletes it. Its record stays.
func (p *planner) destroy(recorded *record.Record, later bool) []Step {
	return append(p.pause(recorded, later), undo(recorded, later, recorded.Applied().Call(record.Delete))...)
}

func (p *planner) remove(recorded *record.Record, later bool) []Step {
	return append(p.destroy(recorded, later), Step{Do: Remove, Key: recorded.Key})
}

// A descent is the way down: all that has to happen before anything is made, since
// a new node may want the name, path or port of an old one.
type descent struct {
	// done ends after all of it, and unhindered after all that waits for no move.
	done, unhindered int
	// moves holds the nodes that change to another target first, with the tasks that wait for that.
	moves map[addr.Instance][]int
}

// A waiter is what the teardown of a node has to wait for.
type waiter struct {
	task  int
	mover addr.Instance
}

// descend adds the tasks that delete nodes, each after those that use it have
// moved, stopped or gone.
func (p *planner) descend(after int) descent {
	d := descent{done: after, unhindered: after, moves: map[addr.Instance][]int{}}
	leaving := p.findLeftOver()
	if len(p.going) == 0 && len(leaving) == 0 {
		return d
	}
	// The generations of a forgotten node go in its place, since its dependants may still use them.
	var orphans []*record.Record
	generations := map[addr.Instance][]Step{}
	for _, generation := range leaving {
		if node := generation.Address.Node; p.records.Node(node) == nil {
			if generations[node] == nil {
				orphans = append(orphans, generation)
			}
			generations[node] = append(generations[node], p.remove(generation, false)...)
		}
	}
	records, needs := p.teardownOrder(orphans)
	waiting, hindered := map[addr.Instance][]waiter{}, map[int]bool{}
	all, free := []int{after}, []int{after}
	add := func(task Task, waiters []waiter, needs []addr.Instance) int {
		index := p.need(p.add(task), OnSuccess, after)
		for _, w := range waiters {
			if p.need(index, OnSuccess, w.task); w.task == none {
				d.moves[w.mover] = append(d.moves[w.mover], index)
			}
			hindered[index] = hindered[index] || w.task == none || hindered[w.task]
		}
		for _, need := range needs {
			waiting[need] = append(waiting[need], waiter{task: index})
		}
		if all = append(all, index); !hindered[index] {
			free = append(free, index)
		}
		return index
	}
	alone := map[addr.Instance][]int{}
	for _, generation := range leaving {
		p.Changes = append(p.Changes, &Change{Node: generation.Address.Node, Retired: generation.Retired, Action: Delete, Destroys: true})
		// That of a node which goes is deleted with the node.
		if node := generation.Address.Node; !p.goes(node) && generations[node] == nil {
			alone[node] = append(alone[node], add(Task{Node: node, Order: generation.Order, Steps: p.remove(generation, false)}, nil, generation.Needs))
		}
	}
	for _, recorded := range slices.Backward(records) {
		node := recorded.Address.Node
		task := Task{Node: node, Order: recorded.Order, Steps: generations[node]}
		if task.Steps == nil {
			task.Steps = p.leave(recorded)
		}
		if n := p.byID[node]; n != nil && n.settled {
			for _, link := range n.unwanted {
				if p.goes(link.Address.Target) {
					waiting[link.Address.Target] = append(waiting[link.Address.Target], waiter{task: none, mover: node})
				}
			}
		}
		if task.Steps == nil {
			task.Node = addr.Instance{} // it only passes the order on
		}
		if task.Steps != nil || waiting[node] != nil {
			add(task, waiting[node], needs(recorded))
		}
		if p.goes(node) && p.byID[node] == nil {
			p.Changes = append(p.Changes, &Change{Node: node, Action: Delete, Destroys: recorded.Exists})
		}
	}
	// Those that use a node may be using its earlier generation.
	var usersFirst []dag.Edge
	for _, recorded := range records {
		for _, generation := range alone[recorded.Address.Node] {
			for _, w := range waiting[recorded.Address.Node] {
				if w.task != none && !hindered[w.task] {
					usersFirst = append(usersFirst, dag.Edge{From: generation, To: w.task})
				}
			}
		}
	}
	p.prefer(usersFirst)
	if d.done = p.join(all...); len(d.moves) > 0 {
		d.unhindered = p.join(free...)
	}
	return d
}

// teardownOrder returns the recorded nodes and some retired ones, each after those that it needs.
func (p *planner) teardownOrder(retired []*record.Record) (records []*record.Record, needs func(*record.Record) []addr.Instance) {
	linked := func(recorded *record.Record) (targets []addr.Instance) {
		for _, link := range recorded.Links() {
			if link.Binds() && link.Address.Node == recorded.Address.Node {
				targets = append(targets, link.Address.Target)
			}
		}
		return targets
	}
	needs = func(recorded *record.Record) []addr.Instance {
		if !p.goes(recorded.Address.Node) && recorded.Retired.Node.IsZero() {
			return linked(recorded)
		}
		all := append(linked(recorded), recorded.Applied().Node.After...)
		for _, generation := range recorded.Earlier() {
			all = append(all, generation.Needs...)
		}
		for _, seen := range recorded.Seen {
			if node := seen.Entity.Node; p.records.Node(node) == nil {
				all = append(all, node)
			}
		}
		return all
	}
	id := func(recorded *record.Record) addr.Instance { return recorded.Address.Node }
	all := slices.Concat(retired, p.records.Nodes())
	records, cyclic := inOrder(all, id, needs)
	if cyclic {
		// Nodes of different revisions can read each other; their relationships never form a cycle.
		records, _ = inOrder(all, id, linked)
		return records, linked
	}
	return records, needs
}

// leave returns a node's steps on the way down.
func (p *planner) leave(recorded *record.Record) (steps []Step) {
	node := recorded.Address.Node
	n := p.byID[node]
	switch {
	case p.goes(node):
		steps = p.destroy(recorded, false)
		for _, generation := range recorded.Earlier() {
			if n == nil || !slices.Contains(n.superseded, generation) && !slices.Contains(p.LeftOver, generation) {
				steps = append(steps, p.remove(generation, false)...)
			}
		}
		return append(steps, Step{Do: Remove, Key: recorded.Key})
	case n != nil && n.settled:
		return nil
	case n != nil && n.paused:
		return p.pause(recorded, false)
	}
	for _, link := range recorded.Links() {
		if p.goes(link.Address.Target) {
			steps = append(steps, lower(link, false)...)
		}
	}
	return steps
}

// findLeftOver returns the retired generations that go, and notes those that stay.
func (p *planner) findLeftOver() (leaving []*record.Record) {
	for _, generation := range p.records.LeftOver() {
		node := generation.Address.Node
		// One that was once whole may be the very thing that its node still is, so it must be named.
		asked := p.inScope(node) && !p.Keep[node] && (p.Consent.Named[node] || p.Consent.Generations[generation.Retired] || p.Consent.All && !generation.Whole)
		n, losesNeed := p.byID[node], slices.ContainsFunc(generation.Needs, p.isSureToGo)
		if asked && generation.Whole && !generation.Superseded && !p.isSureToGo(node) {
			asked = !p.mayStayInUse(generation)
		}
		switch {
		case !losesNeed && p.outlivesReplacement(generation):
			p.LeftOver = append(p.LeftOver, generation)
		// One that was whole may be in use until its dependants have moved on.
		case (generation.Superseded || asked && generation.Whole && !p.goes(node)) && n != nil && p.inScope(node) && !losesNeed && p.Up == nil && !p.AllAtOnce:
			n.superseded = append(n.superseded, generation)
			p.Changes = append(p.Changes, &Change{Node: node, Retired: generation.Retired, Action: Delete, Destroys: true})
		case asked, p.inScope(node) && (p.Wanted == nil || generation.Superseded), p.isSureToGo(node), losesNeed:
			leaving = append(leaving, generation)
			p.spareGuests(generation)
		default:
			p.LeftOver = append(p.LeftOver, generation)
		}
	}
	return leaving
}

// outlivesReplacement reports whether a whole left-over stays though its node is replaced. It may be the
// very thing that serves until the node's turn, or hold the data that a create with its values will find.
func (p *planner) outlivesReplacement(generation *record.Record) bool {
	n := p.byID[generation.Address.Node]
	if n == nil || !generation.Whole || generation.Superseded || p.AllAtOnce || p.Consent.Generations[generation.Retired] {
		return false
	}
	return n.certain || p.goes(n.Node) && !p.Replace[n.Node] && generation.Fits(n.spec, p.Wanted)
}

// mayStayInUse reports whether something that this plan leaves alone may be on a generation, or run
// with it. If the user has named that very generation, this is a refusal.
func (p *planner) mayStayInUse(generation *record.Record) bool {
	node := generation.Address.Node
	users := slices.DeleteFunc(p.guestsOf(node), func(guest addr.Instance) bool {
		return p.goes(guest) || !p.Rerun[guest] && !p.Repeat[guest] && len(p.records.Node(guest).Earlier()) == 0
	})
	for _, other := range p.records.LeftOver() {
		if other.Up && !p.goes(other.Address.Node) && slices.Contains(other.Needs, node) {
			users = append(users, other.Address.Node)
		}
	}
	for _, link := range p.records.To(node) {
		// One outside the target cannot move on.
		if source := p.records.Node(link.Address.Node); link.Binds() && source.Exists && !p.inScope(link.Address.Node) {
			users = append(users, link.Address.Node)
		}
	}
	if len(users) > 0 && p.Consent.Generations[generation.Retired] {
		p.refuse(diag.Errorf(diag.Refused, "%s may still be in use by %s, or by what an earlier create of that made", p.names.Generation(node, generation.Retired), p.names.Name(users[0])).
			Advise("First update that node, and delete or forget its left-overs."))
	}
	return len(users) > 0
}

// spareGuests refuses to delete a whole generation ahead of the guests that may still be on it.
func (p *planner) spareGuests(generation *record.Record) {
	node := generation.Address.Node
	if generation.Whole && !generation.Superseded && !p.goes(node) && slices.ContainsFunc(p.guestsOf(node), func(guest addr.Instance) bool { return !p.goes(guest) }) {
		p.refuse(diag.Errorf(diag.Refused, "%s has to go, and may still host what is on %s", p.names.Generation(node, generation.Retired), p.names.Name(node)).
			With(diag.Replace.Of(p.names.Name(node)), diag.Forget.Of(p.names.Generation(node, generation.Retired))))
	}
}

// losesLeftOver reports whether a node that stays has a whole left-over which must go with what that needs.
func (p *planner) losesLeftOver(node addr.Instance) bool {
	recorded := p.records.Node(node)
	return recorded != nil && !p.goes(node) && slices.ContainsFunc(recorded.Earlier(), func(generation *record.Record) bool {
		return generation.Whole && !generation.Superseded && slices.ContainsFunc(generation.Needs, p.isSureToGo)
	})
}

func (p *planner) isSureToGo(node addr.Instance) bool {
	return p.goes(node) || p.byID[node] != nil && p.byID[node].certain
}

// A clearing is the steps that take down a node that is not part of the descent.
type clearing struct {
	*planner
	// spared says which dependants are left alone, and doomed which go though they are no guests.
	spared, doomed func(addr.Instance) bool

	steps []Step
	// gone holds what the steps delete, and stopped those that they stop.
	gone    []*record.Record
	visited Set
	stopped Set
}

// clearWay adds the steps that leave a node unused: its guests go, and its other
// dependants stop unless they have another target.
func (c *clearing) clearWay(node addr.Instance) {
	if c.visited[node] {
		return
	}
	c.visited[node] = true
	for _, link := range slices.Backward(c.records.To(node)) {
		source := c.records.Node(link.Address.Node)
		switch id := source.Address.Node; {
		case !link.Binds() || !source.Exists || c.spared(id) || c.visited[id]:
		case source.Applied().Node.HostedOn == node || c.doomed(id):
			c.clearWay(id)
			c.steps, c.gone = append(c.steps, c.remove(source, true)...), append(c.gone, source)
		case c.hasFellow(link):
			c.steps = append(c.steps, lower(link, true)...)
		case !c.stopped[id]:
			c.steps, c.stopped[id] = append(c.steps, c.pause(source, true)...), true
		}
	}
	// These come last, since the guests of their nodes may be on them.
	for _, generation := range c.records.LeftOver() {
		switch {
		case !slices.Contains(generation.Needs, node):
		case generation.Applied().Node.HostedOn == node || c.doomed(generation.Address.Node):
			c.steps, c.gone = append(c.steps, c.remove(generation, true)...), append(c.gone, generation)
		default:
			c.steps = append(c.steps, c.pause(generation, false)...)
		}
	}
}

func (c *clearing) hasFellow(link *record.Record) bool {
	if n := c.byID[link.Address.Node]; n != nil {
		return !n.mayPause
	}
	return c.served(c.records.From(link.Address.Node), func(target addr.Instance) bool { return c.visited[target] || c.doomed(target) })[link.Address.Requirement]
}

func (p *planner) newClearing(spared, doomed func(addr.Instance) bool) *clearing {
	return &clearing{planner: p, spared: spared, doomed: doomed, visited: Set{}, stopped: Set{}}
}
