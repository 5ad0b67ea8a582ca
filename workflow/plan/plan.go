// Package plan works out the steps from what is stored to what is wanted.
//
// There is one planner: deploy, resume, update, scale and redeploy differ only
// in their Options, and undeploy wants nothing. Planning changes no record and
// runs nothing; the steps do, when they are taken.
//
// Whether a node must change can hang on a result that does not exist yet. Such
// a node is listed with what it waits for, and gets no steps. The caller runs
// the steps and plans again, until a plan has none.
package plan

import (
	"opera/state"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// A Set holds node IDs.
type Set = map[string]bool

// Options are the user's answers to the questions that a change raises.
type Options struct {
	// Target, unless nil, limits the plan to these nodes and what they need.
	Target Set
	// Replace holds nodes to delete and create, changed or not.
	Replace Set
	// Again holds nodes to run again in place, changed or not.
	Again Set
	// WhyAgain is the reason to give for those, if not that the user asked.
	WhyAgain string
	// Repeat holds nodes whose create may run again in place.
	Repeat Set
	// Keep holds nodes whose changes are accepted without running anything.
	Keep Set
	// FinishOnly repeats no finished operation and deletes nothing.
	FinishOnly bool
}

// A Plan is the changes to make, and the steps that can be taken now.
type Plan struct {
	// Changes has the deletions first, then the rest in the order of their needs.
	Changes   []*Change
	Unchanged int
	// Untouched holds the nodes of Options.Again whose create is not repeated.
	Untouched []string
	// Scope is Options.Target with the nodes that had to be added to it.
	Scope  Set
	Tracks []*schedule.Track
}

// A Change is what is to happen to one node.
type Change struct {
	Node   string
	Action Action
	// Awaits holds the nodes whose results decide whether the change is needed.
	Awaits []string
	// Destroys says that the change needs consent before anything runs.
	Destroys bool
	// Deferred changes get their steps from a later plan.
	Deferred bool
	Calls    []*world.Call
	Reasons  []Reason
	// Abandoned holds the values with which an unfinished create ran, and will not run again.
	Abandoned []Reason
}

// Action is the kind of a Change.
type Action string

// The actions.
const (
	Create Action = "create"
	// Finish runs what an earlier run left undone.
	Finish  Action = "finish"
	Rerun   Action = "change"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Record stores new values and runs nothing.
	Record Action = "record"
)

// A Reason has a Text, with %s for Node if that is set, or a Difference.
type Reason struct {
	Text       string
	Node       string
	Difference *world.Difference
}

// planner holds what is known while one plan is made.
type planner struct {
	Options
	world  *world.World
	wanted *world.Wanted
	// records are in template order.
	records []*state.Node
	// nodes are the wanted ones, each after those that it needs.
	nodes []*node
	byID  map[string]*node
	// going holds the deployed nodes that will be deleted, for good or not.
	going Set
	// unlinked holds the relationships that will be undone.
	unlinked Set
	writes   writes
}

// Make plans the way from what exists to what is wanted.
func Make(w *world.World, wanted *world.Wanted, options Options) *Plan {
	p := &planner{Options: options, world: w, wanted: wanted, records: w.Records(), going: Set{}, unlinked: Set{}, writes: newWrites()}
	p.order()
	p.findReplaced()
	p.findDeleted()
	p.narrow()
	p.findUnlinked()
	for _, n := range p.nodes {
		p.decide(n)
	}
	plan := &Plan{Scope: p.Target}
	p.build(plan, p.tearDown(plan))
	return plan
}

// Removal plans the deletion of some nodes, and of nothing else.
func Removal(w *world.World, ids Set) *Plan {
	p := &planner{world: w, records: w.Records(), going: ids, unlinked: Set{}}
	p.findUnlinked()
	plan := &Plan{}
	p.tearDown(plan)
	return plan
}
