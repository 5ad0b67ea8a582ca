package plan

import (
	"maps"
	"slices"

	"opera/state"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// tearDown adds the tracks that undo relationships and delete nodes, dependants
// first, and returns a track that ends after all of them. They come before any
// other step, since a new node may want the name, path or port of an old one.
func (p *planner) tearDown(plan *Plan) *schedule.Track {
	if len(p.going) == 0 && len(p.unlinked) == 0 {
		return nil
	}
	id := func(record *state.Node) string { return record.ID }
	needs := p.linkedOrRead
	records, cyclic := inOrder(p.records, id, needs)
	if cyclic {
		// Nodes of different revisions can read each other; their links never do.
		needs = linked
		records, _ = inOrder(p.records, id, needs)
	}
	done := &schedule.Track{}
	dependants := map[string][]*schedule.Track{}
	for _, record := range slices.Backward(records) {
		track := (&schedule.Track{Order: record.Order, Steps: p.teardownSteps(record)}).After(dependants[record.ID]...)
		if track.Steps != nil {
			track.Node = record.ID
			p.noteTeardown(plan, record, track)
		} else if track.Needs == nil {
			continue
		}
		for _, needed := range needs(record) {
			dependants[needed] = append(dependants[needed], track)
		}
		plan.Tracks = append(plan.Tracks, track)
		done.After(track)
	}
	plan.Tracks = append(plan.Tracks, done)
	return done
}

func linked(record *state.Node) []string {
	var targets []string
	for _, link := range record.Links {
		targets = append(targets, link.Target)
	}
	slices.Sort(targets)
	return targets
}

func (p *planner) linkedOrRead(record *state.Node) []string {
	if !p.going[record.ID] {
		return linked(record)
	}
	return append(linked(record), p.world.Deployed(record.ID).After...)
}

func (p *planner) noteTeardown(plan *Plan, record *state.Node, track *schedule.Track) {
	if n := p.byID[record.ID]; n != nil {
		n.Calls = callsOf(track.Steps)
	} else if p.going[record.ID] {
		change := &Change{Node: record.ID, Action: Delete, Destroys: record.Exists, Calls: callsOf(track.Steps)}
		plan.Changes = append(plan.Changes, change)
	}
}

func (p *planner) teardownSteps(record *state.Node) (steps []schedule.Step) {
	w, id := p.world, record.ID
	for _, relationship := range p.unlinkedOf(record) {
		steps = appendCalls(steps, p.removal(record, relationship)...)
		if p.going[id] {
			// The link stays until the node has gone, so that its target does too.
			steps = appendMark(steps, func() { w.Detached(id, relationship) })
		} else {
			link := record.Links[relationship]
			steps = appendMark(steps, func() { w.Unlink(id, relationship, link.Added && p.going[link.Target]) })
		}
	}
	if !p.going[id] {
		return steps
	}
	steps = append(steps, p.stop(record)...)
	if record.Exists {
		steps = appendCalls(steps, p.undone(w.Deployed(id).Call(nil, world.Delete, world.TearingDown))...)
	}
	return appendMark(steps, func() { w.Remove(id) })
}

// unlinkedOf lists a node's relationships that go, in the order of its requirements.
func (p *planner) unlinkedOf(record *state.Node) []string {
	going := maps.Clone(record.Links)
	maps.DeleteFunc(going, func(id string, _ state.Link) bool { return !p.unlinked[id] })
	var ids []string
	if len(going) > 1 {
		for _, relationship := range p.world.Deployed(record.ID).Relationships {
			if _, goes := going[relationship.ID]; goes {
				ids = append(ids, relationship.ID)
				delete(going, relationship.ID)
			}
		}
	}
	return append(ids, slices.Sorted(maps.Keys(going))...)
}

// removal lists the remove operations that a relationship is still owed.
func (p *planner) removal(record *state.Node, id string) []*world.Call {
	if !record.Links[id].Added {
		return nil
	}
	deployed := p.world.Deployed(record.ID)
	relationship := deployed.Relationship(id)
	if relationship == nil {
		return nil
	}
	return p.undone(deployed.Removal(relationship)...)
}

func (p *planner) stop(record *state.Node) []schedule.Step {
	if !record.Up {
		return nil
	}
	steps := appendCalls(nil, p.undone(p.world.Deployed(record.ID).Call(nil, world.Stop, world.TearingDown))...)
	return appendMark(steps, func() { p.world.Stopped(record.ID) })
}

// undone leaves out the calls that are nil or have succeeded.
func (p *planner) undone(calls ...*world.Call) []*world.Call {
	return slices.DeleteFunc(calls, func(call *world.Call) bool { return call == nil || p.world.IsDone(call) })
}
