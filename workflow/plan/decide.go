package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/record"
)

// A node is a wanted node while it is planned for. Its Action stays empty if
// nothing is to happen to it that a user would see.
type node struct {
	Change
	spec   *record.Spec
	record *record.Record
	// whole says that all its operations run again in place.
	whole bool
	// mayGo says that it is replaced if a result calls for that, and doubtful that
	// this may be one of its own values and not only its host's.
	mayGo, doubtful bool
	// certain says that it is sure to be replaced, in its own turn.
	certain bool
	// served holds the requirements that have a running target throughout.
	served map[string]bool
	// paused says that it is stopped before a node that it uses is deleted, and
	// mayPause that it is if that one is.
	paused, mayPause bool
	// shaken says that a host of it may be stopped in a rollout, so that it is out of service meanwhile.
	shaken bool
	// settled says that it runs, and needs nothing that is yet to be made.
	settled bool
	// stale says that its record differs from what is wanted in nothing that shows.
	stale bool

	decision *Decision
	redo     record.Redo
	// builds are the operations that it may have to run, and notices its target_changed.
	builds, notices []*record.Call
	// unwanted are the recorded relationships that it is to lose.
	unwanted []*record.Record
	// superseded are its retired generations that go once it serves, and takesOut
	// the others that stop or go with it.
	superseded []*record.Record
	takesOut   []addr.Instance
	// task is its own on the way up, and last the one after which all is done for it.
	task, last int
}

// isNew reports whether the node is made from nothing.
func (p *planner) isNew(n *node) bool { return n.record == nil || p.goes(n.Node) }

func (p *planner) decide(n *node) {
	if !p.inScope(n.Node) {
		return
	}
	if p.isNew(n) {
		n.Action, n.Reasons = Create, p.going[n.Node]
		if n.record != nil && n.record.Exists {
			n.Action, n.Destroys = Replace, true
		}
		n.builds = p.lifecycle(n)
	} else {
		p.decideInPlace(n)
	}
	for _, call := range n.builds {
		p.writes.add(call, p.isNew(n) || !p.records.IsDone(call.Address()))
	}
}

// stays reports whether a relationship has been begun, and is not sure to be undone.
func (p *planner) stays(link *record.Spec) bool {
	return p.records.IsLinked(link) && !p.goes(link.ID.Node) && !p.goes(link.ID.Target)
}

// lifecycle lists the operations in a node's turn. Those that a new relationship
// runs on its target are in the source's turn, unless the target is on its way up too.
func (p *planner) lifecycle(n *node) []*record.Call {
	var first []*record.Call
	for _, link := range n.spec.Links {
		if len(link.Operations) > 0 && (n.mayGo || !p.stays(link) && !p.takesNewLinks(p.byID[link.ID.Target])) {
			onTarget, _ := link.Connection()
			first = append(first, onTarget...)
		}
	}
	return append(first, slices.DeleteFunc(p.Wanted.Lifecycle(n.spec), func(call *record.Call) bool {
		return record.OnTarget(call.Name) && !p.stays(call.Spec) && (!p.takesNewLinks(n) || !p.inScope(call.Spec.ID.Node))
	})...)
}

func (p *planner) takesNewLinks(n *node) bool { return p.isNew(n) || n.mayGo || !n.record.Up }

func (p *planner) decideInPlace(n *node) {
	changed, undecided := p.examine(n)
	p.followOthers(n)
	host := p.byID[n.spec.Node.HostedOn]
	n.CreatesFirst = n.doubtful && (host == nil || !host.mayGo) && p.createsFirst(n)
	lifecycle := p.lifecycle(n)
	p.markAgain(n, lifecycle, changed)
	if n.shaken = host != nil && (host.shaken || p.restarts(host)) && n.record.Up; n.shaken && p.drain(n) != nil {
		n.Reasons = append(n.Reasons, because("it is out of service while its host %s restarts", host.Node))
		if health := n.spec.Call(record.Health); health != nil && !changed[health.Address()] {
			changed[health.Address()], n.decision.Again = true, append(n.decision.Again, health.Address())
		}
	}
	n.redo = p.records.Redo(n.spec, n.decision.Ordered(p.records, lifecycle), changed, n.paused || n.mayPause)
	for _, call := range lifecycle {
		isLink := call.Spec.Node == nil
		// The health check that a new opera brings waits for the node's next change.
		if _, tried := n.record.Operations[call.Name]; call.Name == record.Health && call.IsBuiltin() && !tried && n.builds == nil && !p.isUnfinished(n) {
			continue
		}
		if n.mayGo || n.redo.Again[call.Address()] || !p.records.IsDone(call.Address()) || isLink && (!p.stays(call.Spec) || p.byID[call.Spec.ID.Target].mayGo) {
			n.builds = append(n.builds, call)
		}
	}
	create := addr.Operation{Entity: n.spec.ID, Name: record.Create}
	n.Abandons = !n.mayGo && n.redo.Again[create] && n.record.WouldRetire(n.spec, p.Wanted)
	p.findNotices(n)
	relinks := p.explainLinks(n)
	switch unfinished := p.isUnfinished(n); {
	case undecided:
		n.Action = Undecided
	case n.mayGo:
		n.Action = Replace
	case !n.record.Exists:
		n.Action = Create
	case unfinished && (len(changed) == 0 || !n.record.Whole):
		n.Action = Complete
	case len(changed) == 0 && (n.paused || n.mayPause):
		n.Action = Restart
	case n.builds != nil, n.notices != nil, n.shaken && p.drain(n) != nil, slices.ContainsFunc(n.unwanted, func(link *record.Record) bool { return lower(link, false) != nil && len(link.Applied().Lowering()) > 0 }):
		n.Action = Rerun
	case relinks, unfinished, p.differsVisibly(n):
		n.Action = Record
	default:
		n.stale = slices.ContainsFunc(append([]*record.Spec{n.spec}, n.spec.Links...), func(spec *record.Spec) bool {
			return !p.records.Get(spec.ID).IsCurrent(spec, p.Wanted)
		})
	}
}

// examine holds the node's operations against what they ran with. It returns
// those that may have changed, and whether the user has to choose what follows.
func (p *planner) examine(n *node) (changed map[addr.Operation]bool, undecided bool) {
	changed = map[addr.Operation]bool{}
	n.decision = &Decision{ByWorkflow: p.Up != nil, Replace: n.certain, Keep: p.Keep[n.Node] || p.Held[n.Node]}
	n.mayGo, n.doubtful, n.Destroys = n.certain, n.certain, n.certain
	if n.certain || n.decision.Keep {
		return changed, false
	}
	stays := func(link *record.Spec) bool {
		if !p.stays(link) && p.records.IsLinked(link) {
			n.decision.Lapsing = append(n.decision.Lapsing, link.ID)
		}
		return p.stays(link)
	}
	for _, difference := range p.records.Differences(n.spec, p.Wanted, stays, p.awaited) {
		verdict := p.judge(n, difference)
		n.decision.Foreseen = append(n.decision.Foreseen, Foreseen{difference.Operation, difference.Name, verdict})
		if p.records.IsDone(difference.Operation) || difference.Part != state.PartFile {
			n.Reasons, n.Awaits = addDifference(n.Reasons, difference), addAll(n.Awaits, difference.Awaits...)
		}
		switch verdict {
		case InPlace:
			changed[difference.Operation] = true
		case Ask:
			undecided = undecided || difference.Awaits == nil
		case Anew:
			// What a node that is made anew returns is all but sure to differ.
			n.mayGo, n.doubtful = true, true
			n.Destroys = n.Destroys || slices.ContainsFunc(difference.Awaits, func(id addr.Instance) bool { return p.isNew(p.byID[id]) || p.byID[id].Destroys })
		}
	}
	return changed, undecided
}

// followOthers works out what the fates of its host and its targets mean for a node.
func (p *planner) followOthers(n *node) {
	if host := p.byID[n.spec.Node.HostedOn]; host != nil && host.mayGo && n.record.Exists && !n.certain {
		n.mayGo, n.Destroys, n.Awaits = true, n.Destroys || host.Destroys, addAll(n.Awaits, host.Awaits...)
		n.Reasons = append(n.Reasons, because("its host %s may be replaced", host.Node))
		if p.Keep[n.Node] {
			p.refuse(diag.Errorf(diag.Refused, "%s cannot be kept, since its host %s may be replaced", p.names.Name(n.Node), p.names.Name(host.Node)).
				With(diag.Keep.Of(p.names.Name(host.Node))))
		}
	}
	links := p.records.From(n.Node)
	n.paused = n.record.Up && slices.ContainsFunc(links, func(link *record.Record) bool { return link.Binds() && p.losesLeftOver(link.Address.Target) })
	n.settled = p.Up == nil && !p.losesParts(n.Node) && n.record.Up && !n.paused && !n.mayGo && !p.repeats(n) && !slices.ContainsFunc(n.spec.Needs(), func(id addr.Instance) bool {
		return p.byID[id] != nil && !p.byID[id].settled && !p.comesFirst(p.byID[id])
	})
	served, surelyServed := p.served(links, p.goes), p.served(links, p.mayBeLost)
	n.served = maps.Clone(surelyServed)
	for requirement, serves := range p.keepsServing(links) {
		surelyServed[requirement] = surelyServed[requirement] || serves
		n.served[requirement] = surelyServed[requirement] && p.hasSeveral(links, requirement)
	}
	for _, link := range links {
		spec, target := p.Wanted.Get(link.Address), p.byID[link.Address.Target]
		if link.Exists && (spec == nil || !p.records.IsLinked(spec)) {
			n.unwanted = append(n.unwanted, link)
		}
		switch {
		case !link.Binds() || !n.record.Up || n.settled:
		case p.goes(link.Address.Target):
			n.paused = n.paused || !served[link.Address.Requirement]
		case target != nil && target.mayGo && (spec != nil || p.comesAfter(n, p.firstToGo(target), Set{})) && !surelyServed[link.Address.Requirement]:
			n.mayPause, n.Awaits = true, addAll(n.Awaits, target.Awaits...)
		}
	}
}

// firstToGo returns the node in whose turn one that may go would: the lowest of its hosts that may.
func (p *planner) firstToGo(n *node) *node {
	if host := p.byID[n.spec.Node.HostedOn]; host != nil && host.mayGo {
		return p.firstToGo(host)
	}
	return n
}

// comesAfter reports whether a node needs another, itself or through those that it needs.
func (p *planner) comesAfter(n, other *node, visited Set) bool {
	visited[n.Node] = true
	return slices.ContainsFunc(n.spec.Needs(), func(id addr.Instance) bool {
		return id == other.Node || !visited[id] && p.byID[id] != nil && p.comesAfter(p.byID[id], other, visited)
	})
}

// served returns the requirements that have a running target which is not lost.
func (p *planner) served(links []*record.Record, isLost func(addr.Instance) bool) map[string]bool {
	served := map[string]bool{}
	for _, link := range links {
		if target := link.Address.Target; link.Up && !isLost(target) && p.records.Node(target).Up && p.Wanted.Get(link.Address) != nil {
			served[link.Address.Requirement] = true
		}
	}
	return served
}

func (p *planner) hasSeveral(links []*record.Record, requirement string) bool {
	first := slices.IndexFunc(links, func(link *record.Record) bool { return link.Up && link.Address.Requirement == requirement })
	return slices.ContainsFunc(links[first+1:], func(link *record.Record) bool { return link.Up && link.Address.Requirement == requirement })
}

func (p *planner) mayBeLost(node addr.Instance) bool {
	return p.goes(node) || p.byID[node] == nil || p.byID[node].mayGo
}

// markAgain adds the operations that run again though they have not changed.
func (p *planner) markAgain(n *node, lifecycle []*record.Call, changed map[addr.Operation]bool) {
	whole := n.whole || p.Rerun[n.Node]
	spared := p.Keep[n.Node] || p.Held[n.Node] && !p.Healing
	if !whole && (!p.Again[n.Node] || spared || n.certain) {
		return
	}
	for _, call := range lifecycle {
		if call.Name != record.Create || whole || n.spec.Node.MayRepeat() || p.Repeat[n.Node] {
			changed[call.Address()], n.decision.Again = true, append(n.decision.Again, call.Address())
		} else if !changed[call.Address()] && p.records.IsDone(call.Address()) {
			p.Untouched = append(p.Untouched, n.Node)
		}
	}
	if !n.whole && n.decision.Again != nil {
		why := "as asked"
		if !whole {
			why = cmp.Or(p.WhyAgain, why)
		}
		n.Reasons = append(n.Reasons, because(why))
	}
}

// isUnfinished reports whether an earlier run has left the node short of started.
func (p *planner) isUnfinished(n *node) bool {
	if !n.record.Up || n.record.State == record.Errored || p.isBehind(n) {
		return true
	}
	return slices.ContainsFunc(n.spec.Links, func(spec *record.Spec) bool {
		link := p.records.Get(spec.ID)
		return p.stays(spec) && (!link.Up || link.Trouble() != "")
	})
}

// findNotices tells a node of each target whose values are not what it knew.
func (p *planner) findNotices(n *node) {
	for _, spec := range n.spec.Links {
		call, link, target := spec.Call(record.TargetChanged), p.records.Get(spec.ID), p.byID[spec.ID.Target]
		switch {
		case call == nil || link == nil || p.Keep[n.Node]:
			continue
		case link.IsOwed(record.TargetChanged):
		case !link.Exists || link.Applied().Operations[record.TargetChanged] == nil:
			continue
		case p.goes(target.Node), target.certain, link.Up && target.record.Edits(target.spec) != nil:
		case target.mayGo, link.Up && call.IsBuiltin() && target.builds != nil, link.Up && p.writes.busy[target.Node] && len(target.record.Results) > 0:
			n.Awaits = addAll(n.Awaits, target.Node)
		default:
			continue
		}
		n.notices = append(n.notices, call)
		n.Reasons = append(n.Reasons, because("it is told of the change to %s", target.Node))
	}
}

// explainLinks gives the relationships that come and go, and new operations, as
// reasons. It reports whether there are any.
func (p *planner) explainLinks(n *node) bool {
	before := len(n.Reasons)
	add := func(text string, node addr.Instance) {
		if reason := because(text, node); len(n.Reasons) == before || !reflect.DeepEqual(n.Reasons[len(n.Reasons)-1], reason) {
			n.Reasons = append(n.Reasons, reason)
		}
	}
	for _, link := range p.records.From(n.Node) {
		if p.Wanted.Get(link.Address) == nil {
			add("it no longer needs %s", link.Address.Target)
		}
	}
	for _, link := range n.spec.Links {
		switch target := link.ID.Target; {
		case !n.record.Exists:
		case p.goes(target), p.byID[target].certain:
			add("%s is replaced", target)
		case !p.stays(link):
			add("it now needs %s", target)
		case p.byID[target].mayGo && !n.mayGo:
			add("%s may be replaced", target)
		}
	}
	for _, call := range n.builds {
		if owner := p.records.Get(call.Spec.ID); owner != nil && owner.Exists && owner.AppliedLike(call.Spec).Call(call.Name) == nil {
			n.Reasons = append(n.Reasons, Reason{Text: "it has a new operation, " + call.Name})
		}
	}
	return len(n.Reasons) > before
}

// differsVisibly reports whether there is something to record that a user would look for in a plan.
func (p *planner) differsVisibly(n *node) bool {
	return slices.ContainsFunc(append([]*record.Spec{n.spec}, n.spec.Links...), func(spec *record.Spec) bool {
		recorded := p.records.Get(spec.ID)
		return recorded.Edits(spec) != nil || recorded.Revised(spec) != nil || recorded.KeepsMore(spec, p.Wanted) || p.Keep[n.Node] && recorded.Overdue() != nil
	})
}

// addDifference adds a reason, unless another operation already gave it.
func addDifference(reasons []Reason, difference record.Difference) []Reason {
	if slices.ContainsFunc(reasons, func(r Reason) bool {
		return r.Difference != nil && r.Difference.Name == difference.Name && reflect.DeepEqual(r.Difference.Old, difference.Old) && reflect.DeepEqual(r.Difference.New, difference.New)
	}) {
		return reasons
	}
	return append(reasons, Reason{Difference: &difference})
}

func addAll(nodes []addr.Instance, more ...addr.Instance) []addr.Instance {
	for _, node := range more {
		if !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
