package plan

import (
	"slices"

	"opera/workflow/schedule"
	"opera/workflow/world"
)

// build adds the tracks that make and change nodes, each after those it needs.
func (p *planner) build(plan *Plan, tornDown *schedule.Track) {
	tracks := map[string]*schedule.Track{}
	for _, n := range p.nodes {
		track := &schedule.Track{Order: n.spec.Order()}
		for _, id := range NeedsOf(n.spec) {
			track.After(tracks[id])
		}
		if p.Again[n.Node] && slices.ContainsFunc(n.slots, func(s slot) bool { return s.Name == world.Create && !s.run }) {
			plan.Untouched = append(plan.Untouched, n.Node)
		}
		if n.Action == "" {
			plan.Unchanged++
		} else {
			track.Node, track.Steps = n.Node, p.buildSteps(n)
			track.After(tornDown)
			n.Calls = append(n.Calls, callsOf(track.Steps)...)
			plan.Changes = append(plan.Changes, &n.Change)
		}
		// A node with no steps still passes the order on.
		if !n.Deferred && (track.Steps != nil || track.Needs != nil) {
			tracks[n.Node] = track
			plan.Tracks = append(plan.Tracks, track)
		}
	}
}

func (p *planner) buildSteps(n *node) (steps []schedule.Step) {
	w, wanted := p.world, p.wanted
	if n.Action == Replace && !p.going[n.Node] {
		// Shown, but not taken: a later plan knows whether to replace it.
		steps = appendCalls(steps, w.Deployed(n.Node).Teardown()...)
	} else if n.Action != Replace && n.Action != Create {
		steps = p.pause(n)
	}
	keep := make(Set, len(n.slots))
	for _, s := range n.slots {
		// The record of an interrupted attempt may let an executor pick it up.
		keep[s.Key] = !s.run || !w.IsDone(s.Call)
	}
	steps = appendMark(steps, func() {
		w.Begin(wanted, n.spec, keep, !n.holdSpec)
		for _, s := range n.slots {
			if s.accept && !s.run {
				w.Accept(s.Call, wanted)
			}
		}
	})
	for _, s := range n.slots {
		if s.run {
			steps = appendCalls(steps, s.Call)
		}
	}
	steps = appendCalls(steps, n.notices...)
	if n.Action == Record && !n.record.Exists {
		// A deploy workflow passed it by, so there is nothing to take down.
		return appendMark(steps, func() { w.Conclude(wanted, n.spec) })
	}
	return appendMark(steps, func() { w.Finish(wanted, n.spec) })
}

// pause undoes as much of a node as must be before it runs again in place.
func (p *planner) pause(n *node) (steps []schedule.Step) {
	for _, relationship := range n.spec.Relationships {
		if n.detach[relationship.ID] && p.isLinked(relationship) {
			steps = appendCalls(steps, p.removal(n.record, relationship.ID)...)
			steps = appendMark(steps, func() { p.world.Detached(n.Node, relationship.ID) })
		}
	}
	if n.restart {
		steps = append(steps, p.stop(n.record)...)
	}
	return steps
}

func appendCalls(steps []schedule.Step, calls ...*world.Call) []schedule.Step {
	for _, call := range calls {
		steps = append(steps, schedule.Step{Call: call})
	}
	return steps
}

func appendMark(steps []schedule.Step, mark func()) []schedule.Step {
	return append(steps, schedule.Step{Mark: mark})
}

func callsOf(steps []schedule.Step) (calls []*world.Call) {
	for _, step := range steps {
		if step.Call != nil {
			calls = append(calls, step.Call)
		}
	}
	return calls
}
