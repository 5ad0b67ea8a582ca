package plan

import (
	"cmp"
	"slices"
	"time"

	"opera/internal/addr"
	"opera/internal/value"
	"opera/state"
	"opera/topology/dag"
	"opera/workflow/record"
)

// A Rollout says how the instances of a template take a change.
type Rollout struct {
	// Batch of zero means a quarter of the instances, and at least one.
	Batch int
	// Canary, unless zero, is how many change before the rest wait to be promoted.
	Canary          int
	Pause, Deadline time.Duration
	CreateFirst     bool
	// Revert says that a failure takes the deployment back to the last good revision.
	Revert bool
}

// defaultDeadline is how long an instance may take to turn healthy.
const defaultDeadline = time.Minute

// Batches are the turns in which the instances of one template change.
type Batches struct {
	Template addr.Template
	Turns    [][]addr.Instance
}

// instancesOf returns the wanted instances of a template, in its order.
func (p *planner) instancesOf(template addr.Template) []*node {
	if p.instances == nil {
		p.instances = map[addr.Template][]*node{}
		for _, spec := range p.Wanted.Nodes {
			p.instances[spec.ID.Node.Template] = append(p.instances[spec.ID.Node.Template], p.byID[spec.ID.Node])
		}
	}
	return p.instances[template]
}

func (p *planner) batchSize(template addr.Template) int {
	return cmp.Or(p.Rollouts[template].Batch, max(1, len(p.instancesOf(template))/4))
}

// rolls reports whether a template's instances are taken out of their dependants
// while they change. A lone one is only if a policy says so, since a remove
// operation may undo more than membership.
func (p *planner) rolls(template addr.Template) bool {
	_, hasPolicy := p.Rollouts[template]
	return !p.AllAtOnce && p.Up == nil && (hasPolicy || len(p.instancesOf(template)) > 1)
}

// postpone takes the nodes that are replaced batch by batch out of the way down.
// Each is then deleted in its own turn.
func (p *planner) postpone() {
	collides := map[addr.Template]bool{}
	for _, n := range p.nodes {
		if !p.goes(n.Node) || !n.record.Up || n.record.IsDeleted() || p.needsWhatGoes(n.record) {
			continue
		}
		template, host := n.Node.Template, p.byID[n.record.Applied().Node.HostedOn]
		if _, known := collides[template]; !known {
			collides[template] = p.collides(template)
		}
		rolls := p.rolls(template) && !collides[template] && (len(p.instancesOf(template)) > 1 || p.createsFirst(n))
		if rolls || host != nil && host.certain {
			n.certain, n.Reasons = true, p.going[n.Node]
			delete(p.going, n.Node)
		}
	}
}

func (p *planner) needsWhatGoes(recorded *record.Record) bool {
	return slices.ContainsFunc(recorded.Links(), func(link *record.Record) bool { return link.Binds() && p.goes(link.Address.Target) }) ||
		slices.ContainsFunc(recorded.Applied().Node.After, func(read addr.Instance) bool { return p.goes(read) && p.records.Node(read).Exists })
}

// collides reports whether an instance is to be made with a value that a fellow
// gives up, as when a list has shifted. The fellow must then be deleted first.
func (p *planner) collides(template addr.Template) bool {
	type slot struct{ name, value string }
	givenUp := map[slot]addr.Instance{}
	instances := p.instancesOf(template)
	for _, n := range instances {
		for _, reason := range p.going[n.Node] {
			if d := reason.Difference; d != nil && d.Part != state.PartFile && d.Old != nil {
				givenUp[slot{d.Name, string(value.Encode(value.Plain(d.Old)))}] = n.Node
			}
		}
	}
	return len(givenUp) > 0 && slices.ContainsFunc(instances, func(n *node) bool {
		create := n.spec.Call(record.Create)
		if create == nil || !p.isNew(n) && !n.certain {
			return false
		}
		view := p.records.ViewOf(n.spec, p.Wanted)
		values, _ := view.Values(create.Inputs) // a failure shows when the operation runs
		values["host"], _ = view.Address(create.Host)
		for name, v := range values {
			if fellow, taken := givenUp[slot{name, string(value.Encode(value.Plain(v)))}]; taken && fellow != n.Node {
				return true
			}
		}
		return false
	})
}

// createsFirst reports whether a node's replacement starts before the node goes.
// That takes a new thing which can be told from the old, and no guest to move.
func (p *planner) createsFirst(n *node) bool {
	return p.Rollouts[n.Node.Template].CreateFirst && p.rolls(n.Node.Template) && n.record.Up && p.guestsOf(n.Node) == nil && n.record.MayDiffer(n.spec, p.Wanted)
}

// isOut reports whether a running node is to be, or may be, out of service or reloaded.
func (p *planner) isOut(n *node) bool {
	return p.inScope(n.Node) && !p.isNew(n) && n.record.Up && !n.paused && n.record.Trouble() == "" && !p.awaitsRejoin(n) && (n.mayGo || n.redo.Stop || n.redo.Reload)
}

// isBehind reports whether an earlier run has left a node out of service.
func (p *planner) isBehind(n *node) bool {
	return n.record.Trouble() != "" || n.record.IsDue() || p.awaitsRejoin(n)
}

// members lists the relationships through which running dependants use a node that rolls.
func (p *planner) members(n *node) (links []*record.Record) {
	if !p.rolls(n.Node.Template) {
		return nil
	}
	for _, link := range p.records.To(n.Node) {
		source, spec := link.Address.Node, p.Wanted.Get(link.Address)
		if spec != nil && len(spec.Operations) > 0 && link.Applied().Type == spec.Type && p.records.Node(source).Up && !p.goes(source) && p.byID[source].spec.Node.HostedOn != n.Node {
			links = append(links, link)
		}
	}
	return links
}

func (p *planner) awaitsRejoin(n *node) bool {
	return slices.ContainsFunc(p.members(n), func(link *record.Record) bool { return !link.Up || link.IsDue() })
}

// drain takes a node that is about to stop out of its dependants.
func (p *planner) drain(n *node) (steps []Step) {
	for _, link := range p.members(n) {
		if link.Applied().Lowering() != nil {
			steps = append(steps, lower(link, false)...)
		}
	}
	return only(IfRedone, steps)
}

// restarts reports whether a node may be stopped and started in its turn of a rollout.
func (p *planner) restarts(n *node) bool {
	return n.redo.Stop && p.rolls(n.Node.Template) && p.isOut(n) && n.record.Applied().Call(record.Stop) != nil
}

// shakenBy lists the nodes that are out of service while a host restarts, the topmost first.
func (p *planner) shakenBy(host *node) (guests []*node) {
	for _, id := range p.guestsOf(host.Node) {
		if guest := p.byID[id]; guest != nil && guest.shaken {
			guests = append(append(guests, p.shakenBy(guest)...), guest)
		}
	}
	return guests
}

// renewInTurns takes the members of a running node out and puts them back one at a time,
// where it is their relationships that have changed.
func (p *planner) renewInTurns(n *node) (steps []Step) {
	if n.redo.Stop || n.redo.Reload || n.mayGo || n.Awaits != nil || n.Action == Undecided || !n.record.Up {
		return nil
	}
	for _, spec := range n.spec.Links {
		link, target := p.records.Get(spec.ID), p.byID[spec.ID.Target]
		if n.redo.Detach[spec.ID] && p.stays(spec) && link.Up && p.rolls(target.Node.Template) && !target.mayGo && !target.redo.Stop {
			steps = slices.Concat(steps, lower(link, false), p.connect(spec, false))
		}
	}
	return steps
}

// rejoin puts a node back into its dependants, without waiting for their own turns.
// A new instance does so too if it has to stand in for its fellows.
func (p *planner) rejoin(n *node) (steps []Step) {
	for _, link := range p.members(n) {
		isRemade := p.isNew(n) || n.mayGo || !link.Exists
		if isRemade || !link.Up || link.IsDue() || (n.redo.Stop || n.shaken) && link.Applied().Lowering() != nil {
			steps = append(steps, p.connect(p.Wanted.Get(link.Address), isRemade)...)
		}
	}
	if n.record != nil && n.record.State == record.Started || !p.needsStandIns(n.Node.Template) {
		return steps
	}
	for _, link := range p.Wanted.Incoming(n.Node) {
		source := p.byID[link.ID.Node]
		if p.records.Get(link.ID) == nil && p.inScope(source.Node) && !p.isNew(source) && source.record.Up && source.spec.Node.HostedOn != n.Node {
			steps = append(steps, p.connect(link, true)...)
		}
	}
	return steps
}

func (p *planner) connect(link *record.Spec, isNew bool) []Step {
	var steps []Step
	_, calls := link.Connection()
	for _, call := range calls {
		if isNew || record.Adds(call.Name) || !p.records.IsDone(call.Address()) {
			steps = append(steps, run(Build, call))
		}
	}
	return append([]Step{mark(Rejoin, link.ID)}, only(IfRejoining, append(steps, mark(Raise, link.ID)))...)
}

// needsStandIns reports whether a template's new instances must serve before others are taken out.
func (p *planner) needsStandIns(template addr.Template) bool {
	needs, known := p.standIns[template]
	if !known {
		needs = p.rolls(template) && (p.Rollouts[template].CreateFirst || slices.ContainsFunc(p.instancesOf(template), p.isOut))
		p.standIns[template] = needs
	}
	return needs
}

// comesFirst reports whether a new instance is made before those that it stands in for go.
func (p *planner) comesFirst(n *node) bool {
	return p.Rollouts[n.Node.Template].CreateFirst && p.rolls(n.Node.Template) && p.isUnhindered(n)
}

// isUnhindered reports whether a node that has yet to run can do so before anything is deleted.
func (p *planner) isUnhindered(n *node) bool {
	return (n.record == nil || n.record.State != record.Started && !p.goes(n.Node) && !n.mayGo) && !slices.ContainsFunc(n.spec.Needs(), func(id addr.Instance) bool {
		return p.byID[id] != nil && !p.byID[id].settled && !p.isUnhindered(p.byID[id])
	})
}

// keepsServing reports whether some of a requirement's targets run throughout their rollout.
func (p *planner) keepsServing(links []*record.Record) map[string]bool {
	type group struct {
		requirement string
		template    addr.Template
	}
	counts, served := map[group]int{}, map[string]bool{}
	for _, link := range links {
		target := p.byID[link.Address.Target]
		if target == nil || !link.Up || p.isNew(target) || !target.record.Up || !p.rolls(target.Node.Template) {
			continue
		}
		of := group{link.Address.Requirement, target.Node.Template}
		counts[of]++
		served[of.requirement] = served[of.requirement] || counts[of] > p.batchSize(of.template) || target.CreatesFirst
	}
	return served
}

// batches returns the turns of a template's running instances, and the others that
// have steps, which come before any is taken out.
func (p *planner) batches(template addr.Template) (turns [][]*node, first []*node) {
	var out []*node
	for _, n := range p.instancesOf(template) {
		if p.isOut(n) || n.shaken && n.Action == Rerun {
			out = append(out, n)
		} else if n.Action != "" {
			first = append(first, n)
		}
	}
	return slices.Collect(slices.Chunk(out, p.batchSize(template))), first
}

// templates lists those that have wanted instances, each once.
func (p *planner) templates() (all []addr.Template) {
	for _, n := range p.nodes {
		if p.instancesOf(n.Node.Template)[0] == n {
			all = append(all, n.Node.Template)
		}
	}
	return all
}

// holdAtCanaries decides anew, with the instances left as they are that wait to be promoted.
// lost holds those that cannot wait, since their hosts or targets are replaced.
func (p *planner) holdAtCanaries(wanted *record.Wanted, options Options, lost Set) *planner {
	held := p.findHeld(lost)
	if len(held) == 0 {
		return p
	}
	holding, known := newPlanner(p.records, p.names, options), len(lost)
	holding.Held, holding.Replace, holding.Rerun = held, Without(p.Replace, held), Without(p.Rerun, held)
	holding.decideAll(wanted)
	for _, n := range holding.nodes {
		if holding.Held[n.Node] && (n.mayGo || slices.ContainsFunc(n.spec.Links, func(link *record.Spec) bool {
			return link.IsKept() && holding.byID[link.ID.Target].Destroys && n.mayPause
		})) {
			lost[n.Node] = true
		}
	}
	if len(lost) > known {
		return p.holdAtCanaries(wanted, options, lost)
	}
	return holding
}

// findHeld returns the instances that wait until their canaries are promoted, with their guests and the dependants that follow them.
func (p *planner) findHeld(lost Set) Set {
	held := Set{}
	for template, rollout := range p.Rollouts {
		if rollout.Canary == 0 || !p.Canaries || p.err != nil {
			continue
		}
		// Those that an earlier run has begun to change are canaries already.
		room := rollout.Canary
		for _, n := range p.instancesOf(template) {
			if !p.isOut(n) && !p.Keep[n.Node] && n.Action != Record && (n.record == nil || n.record.Revision == n.spec.Revision() || n.Action != "") {
				room--
			}
		}
		for _, n := range p.instancesOf(template) {
			if p.isOut(n) && (p.MayWait[n.Node] || !p.Replace[n.Node] && !p.Rerun[n.Node]) && !lost[n.Node] {
				if room--; room < 0 {
					held[n.Node] = true
				}
			}
		}
	}
	for _, n := range p.nodes {
		if len(held) > 0 && n.record != nil && !lost[n.Node] && (held[n.spec.Node.HostedOn] || p.runsAhead(n, held)) {
			held[n.Node] = true
		}
	}
	// A host that is replaced would take a held guest with it.
	for _, n := range slices.Backward(p.nodes) {
		if host := p.byID[n.spec.Node.HostedOn]; held[n.Node] && host != nil && host.mayGo && !lost[host.Node] {
			held[host.Node] = true
		}
	}
	return held
}

// runsAhead reports whether a running dependant would be given values that held instances do not have yet.
func (p *planner) runsAhead(n *node, held Set) bool {
	return n.record.Up && !p.isNew(n) && !n.mayGo && !p.isBehind(n) && !p.Rerun[n.Node] && slices.ContainsFunc(n.spec.Links, func(link *record.Spec) bool {
		return held[link.ID.Target] && p.stays(link) && (n.redo.Stop || n.redo.Reload || n.redo.Detach[link.ID])
	})
}

// orderBatches returns the edges by which each batch waits until the one before is back in service.
func (p *planner) orderBatches() (edges []dag.Edge) {
	for _, template := range p.templates() {
		turns, first := p.batches(template)
		if !p.rolls(template) || turns == nil {
			continue
		}
		shown, before := Batches{Template: template}, first
		for i, turn := range turns {
			back := p.add(Task{})
			if pause := p.Rollouts[template].Pause; pause > 0 && i > 0 {
				p.Tasks[back].Steps = []Step{{Do: Wait, For: pause}}
			}
			shown.Turns = append(shown.Turns, nil)
			for _, n := range turn {
				n.Batch, shown.Turns[i] = i+1, append(shown.Turns[i], n.Node)
				p.need(n.task, OnSuccess, back)
			}
			for _, n := range before {
				edges = append(edges, dag.Edge{From: back, To: n.last})
				for _, other := range n.takesOut {
					if affected := p.byID[other]; affected != nil && affected.last != none {
						edges = append(edges, dag.Edge{From: back, To: affected.last})
					}
				}
			}
			before = turn
		}
		if len(turns) > 1 || len(p.Held) > 0 {
			p.Batches = append(p.Batches, shown)
		}
	}
	return edges
}

// findOutages notes the templates that will for a while have no running instance.
func (p *planner) findOutages() {
	dropped := map[addr.Template]int{}
	for node := range p.going {
		if recorded := p.records.Node(node); p.byID[node] == nil && recorded.Up && len(recorded.Applied().Operations) > 0 {
			dropped[node.Template]++
		}
	}
	for _, template := range p.templates() {
		running, lost, inTurns, standIns := dropped[template], dropped[template], 0, false
		for _, n := range p.instancesOf(template) {
			if n.record == nil && n.Action != "" {
				standIns = true
				if p.comesFirst(n) && slices.ContainsFunc(p.Wanted.Incoming(n.Node), func(link *record.Spec) bool { return p.byID[link.ID.Node].settled }) {
					running++
				}
			}
			if n.record == nil || !n.record.Up || len(n.spec.Operations) == 0 {
				continue
			}
			switch running++; {
			case n.CreatesFirst, n.record.Applied().Call(record.Stop) == nil && !p.isNew(n) && !n.mayGo:
			case p.goes(n.Node) || n.paused:
				lost++
			case n.mayGo || n.redo.Stop:
				inTurns++
			}
		}
		if !p.rolls(template) {
			lost += inTurns
		} else if !standIns {
			lost += min(inTurns, p.batchSize(template))
		}
		if running > 0 && lost == running {
			p.Outages = append(p.Outages, template)
		}
	}
}
