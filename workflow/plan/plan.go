// Package plan works out the steps from what is recorded to what is wanted.
//
// There is one planner. Deploy, resume, update, scale, rollback and redeploy
// differ only in their Options, undeploy wants nothing, and a deploy or undeploy
// workflow only lays out the steps in another order. Planning changes no record
// and runs nothing, and its steps are plain data.
//
// Make goes through these files: fate.go finds the nodes that go, decide.go what
// happens to each that is wanted, down.go, up.go and rollout.go lay out the steps, and
// consent.go says which of them the user has yet to allow. Whether a node must
// change can hang on a result that does not exist yet. It then gets the steps
// for the worst case, behind one that decides.
package plan

import (
	"opera/internal/addr"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// A Set holds nodes.
type Set = record.Set

// Options are the user's answers to the questions that a change raises.
type Options struct {
	// Target, unless nil, limits the plan to these nodes and what they need.
	Target Set
	// Replace holds nodes to delete and create, changed or not.
	Replace Set
	// Rerun holds nodes to run again in place, create included.
	Rerun Set
	// Repeat holds nodes whose create runs again in place if it has changed.
	Repeat Set
	// Again holds nodes that repeat what is safe to, for the reason WhyAgain.
	Again    Set
	WhyAgain string
	// Keep holds nodes whose differences are accepted without running anything.
	Keep Set
	// Resume takes an edit to the files of a failed operation for its mend, and not
	// for a reason to repeat the finished ones that have the same files.
	Resume bool

	// Rollouts holds the policies by template. Canaries says that theirs hold, and
	// AllAtOnce that nothing changes in batches.
	Rollouts            map[addr.Template]Rollout
	Canaries, AllAtOnce bool
	// MayWait holds those of Replace and Rerun that wait at a canary like any other.
	MayWait Set
	// Healing says that Again holds too for those that wait at a canary, which run again as they are.
	Healing bool
	// GoingBack marks a rollback, which keeps each imported node that would be deleted.
	GoingBack bool

	// Losses holds the parts of their nodes that operations have said they would destroy.
	Losses map[addr.Operation][]string

	Consent Consent
	// Protected holds the templates whose nodes may not be deleted.
	Protected []addr.Template
	// Up and Down, if set, lay out the way up or down in place of the default.
	Up, Down *Program
}

// A Program is a workflow, with those that it may inline.
type Program struct {
	Workflow *topology.Workflow
	Others   []topology.Workflow
	Inputs   map[string]any
}

// A Plan is the steps to take, and what they amount to.
type Plan struct {
	Tasks  []Task  `json:"tasks"`
	Scopes []Scope `json:"scopes,omitempty"`

	// Wanted is what the steps aim for, with the kept differences as they are applied.
	Wanted *record.Wanted `json:"-"`
	// Changes has the deletions first, then the rest in the order of their needs.
	Changes   []*Change `json:"-"`
	Unchanged int       `json:"-"`
	// LeftOver holds the retired generations that stay.
	LeftOver []*record.Record `json:"-"`
	// Untouched holds the nodes of Options.Again whose create is not repeated.
	Untouched []addr.Instance `json:"-"`
	// Omitted holds the nodes that Options.Up has no step for, and Spared those that
	// Options.Down does not delete, so that the default way down does.
	Omitted, Spared []addr.Instance `json:"-"`
	// Scope is Options.Target with the nodes that had to be added to it.
	Scope Set `json:"-"`
	// Batches holds the rollouts of more than one turn, and Held the instances that wait to be promoted.
	Batches []Batches `json:"-"`
	Held    Set       `json:"-"`
	// Outages holds the templates that will for a while have no running instance.
	Outages []addr.Template `json:"-"`
	// Partial says that another plan must follow this one.
	Partial bool `json:"partial,omitempty"`
	// Withheld holds the nodes that may turn out to need replacing, and lack consent.
	Withheld Set `json:"-"`
}

// A Change is what is to happen to one node, or to a retired generation.
type Change struct {
	Node    addr.Instance
	Retired addr.Generation
	Action  Action
	// Awaits holds the nodes whose results decide whether the change is needed.
	Awaits []addr.Instance
	// Destroys says that it deletes something, or is all but sure to, and
	// Allowed that the user has consented.
	Destroys, Allowed bool
	// Loses names the parts that it destroys of a node that stays.
	Loses []string
	// Abandons says that the present generation will be left over.
	Abandons bool
	// CreatesFirst says that the replacement starts before the present generation goes.
	CreatesFirst bool
	// Batch is its turn in a rollout, from 1.
	Batch   int
	Reasons []Reason
}

// Action is the kind of a Change.
type Action string

// The actions.
const (
	Create Action = "create"
	// Complete runs what an earlier run left undone.
	Complete Action = "finish"
	Rerun    Action = "change"
	// Restart stops a node while one that it uses is deleted.
	Restart Action = "restart"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Record stores new values and runs nothing.
	Record Action = "record"
	// Undecided needs the user to choose between rerun, keep and replace.
	Undecided Action = "undecided"
)

// A Reason has a Text, with %s for each of Nodes, or a Difference.
type Reason struct {
	Text       string
	Nodes      []addr.Instance
	Difference *record.Difference
}

func because(text string, nodes ...addr.Instance) Reason { return Reason{Text: text, Nodes: nodes} }

// planner holds what is known while one plan is made.
type planner struct {
	Options
	*Plan
	records *record.Records
	names   *record.Names
	// nodes are the wanted ones, each after those that it needs.
	nodes []*node
	byID  map[addr.Instance]*node
	// going holds the recorded nodes that are sure to be deleted, for good or not, and why.
	going     map[addr.Instance][]Reason
	instances map[addr.Template][]*node
	standIns  map[addr.Template]bool
	writes    writes
	err       error
}

// Make plans the way from what exists to what is wanted, which may be nil for
// nothing. names is for the messages of refusals.
func Make(records *record.Records, wanted *record.Wanted, names *record.Names, options Options) (*Plan, error) {
	p := newPlanner(records, names, options)
	if wanted == nil || !p.restore(wanted) {
		p.decideAll(wanted)
		if p = p.holdAtCanaries(wanted, options, Set{}); p.err == nil {
			p.layOut()
			p.noteLosses()
		}
	}
	p.weigh()
	return p.result()
}

func (p *planner) decideAll(wanted *record.Wanted) {
	if wanted == nil {
		p.findDropped()
		p.narrow()
		return
	}
	if p.findFates(wanted); p.err == nil {
		p.postpone()
	}
	for i := 0; i < len(p.nodes) && p.err == nil; i++ {
		p.decide(p.nodes[i])
	}
}

func newPlanner(records *record.Records, names *record.Names, options Options) *planner {
	return &planner{
		Options: options, Plan: &Plan{Scopes: []Scope{{}}, Withheld: Set{}}, records: records, names: names,
		going: map[addr.Instance][]Reason{}, standIns: map[addr.Template]bool{}, writes: newWrites(),
	}
}

func (p *planner) result() (*Plan, error) {
	if err := p.records.Err(); err != nil {
		return nil, err
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.Plan, nil
}

func (p *planner) refuse(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Acts reports whether the plan has any step that a user would see.
func (p *Plan) Acts() bool { return len(p.Changes) > 0 }

// Attachments plans to wait for the operations that a dead run left to workers.
func Attachments(records *record.Records) *Plan {
	plan := &Plan{Scopes: []Scope{{}}}
	for _, left := range records.LeftToWorkers() {
		step := Step{Do: Attach, Key: left.Key, Operation: left.Operation}
		plan.add(Task{Node: left.Address.Node, Steps: []Step{step}})
	}
	return plan
}

// Checks plans to run some operations of some deployed nodes so that they change nothing.
func Checks(deployed *record.Wanted, nodes []*record.Spec, isChecked func(*record.Call) bool) *Plan {
	plan := &Plan{Scopes: []Scope{{}}, Wanted: deployed}
	for _, spec := range nodes {
		task := Task{Node: spec.ID.Node, Order: spec.Order}
		for _, call := range deployed.Lifecycle(spec) {
			if isChecked(call) {
				task.Steps = append(task.Steps, Step{Do: Check, Key: state.Key{Address: call.Spec.ID}, Operation: call.Name})
			}
		}
		plan.add(task)
	}
	return plan
}
