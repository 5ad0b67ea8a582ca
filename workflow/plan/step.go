package plan

import (
	"slices"
	"time"

	"opera/internal/addr"
	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// A Task is a series of steps, mostly on one node. It begins once the tasks that
// it needs have ended well.
type Task struct {
	// Node is zero for a task that only joins others.
	Node addr.Instance `json:"node,omitzero"`
	// Order decides between tasks that are ready together: the lowest is first.
	Order int    `json:"order,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	Needs []Need `json:"needs,omitempty"`
	// Handler marks a task that answers a failure, and so may start after one.
	Handler bool `json:"handler,omitempty"`
	// Quiet marks one that only tidies a record, and is not shown.
	Quiet bool `json:"quiet,omitempty"`
}

// A Need is a task, by its index, that must end before another starts.
type Need struct {
	Task int `json:"task"`
	On   On  `json:"on,omitempty"`
}

// On says how a needed task must have ended.
type On int

// The ways of needing a task.
const (
	OnSuccess On = iota
	OnFailure
	// AsPart shares the task's failure. Its success alone starts nothing.
	AsPart
)

// A Step is one thing to do to the record that Key names.
//
// A plan holds each step that may be needed. The record says whether one is:
// what is done is not built again, and only what is owed is undone.
type Step struct {
	Do Verb `json:"do"`
	state.Key
	Operation string `json:"operation,omitempty"`
	When      When   `json:"when,omitempty"`
	// For is how long to Wait, or for how long to try an operation again until it succeeds.
	For time.Duration `json:"for,omitempty"`
	// MayDestroy names the parts of its node that the operation may destroy.
	MayDestroy []string `json:"may_destroy,omitempty"`

	Decision *Decision `json:"decision,omitempty"`
	Activity *Activity `json:"activity,omitempty"`
}

// A Verb says what a Step does.
type Verb string

// These verbs run an Operation.
const (
	// Build runs one of the way up as it is wanted, unless it is done.
	Build Verb = "build"
	// Undo runs one of the way down as it was applied, if it is owed.
	Undo Verb = "undo"
	// Call runs one for an Activity.
	Call Verb = "call"
	// Check runs one in check mode.
	Check Verb = "check"
	// Preview runs one in check mode as another plan would run it, and shows what it would change.
	Preview Verb = "preview"
	// Attach waits for one that an earlier run left to a worker.
	Attach Verb = "attach"
)

// These verbs change only records, through the methods of those names in package record.
const (
	Adopt      Verb = "adopt"
	Accept     Verb = "accept"
	Invalidate Verb = "invalidate"
	Finish     Verb = "finish"
	Lower      Verb = "lower"
	Unlink     Verb = "unlink"
	Remove     Verb = "remove"
	SetState   Verb = "set_state"
	Rejoin     Verb = "rejoin"
	Raise      Verb = "raise"
	Retire     Verb = "retire"
	Restore    Verb = "restore"
)

// These verbs steer the steps after them.
const (
	// Decide compares a node again, now that those that it needs have run.
	Decide Verb = "decide"
	// Wait does nothing for a while.
	Wait Verb = "wait"
	// Gate passes over the rest of its task, and what follows that, unless its Activity's conditions hold.
	Gate Verb = "gate"
)

// Runs reports whether the step runs an operation.
func (s *Step) Runs() bool { return s.Operation != "" && s.Do != Accept && s.Do != Invalidate }

// Name names a step of a deploy or undeploy workflow, and is empty for any other.
func (s *Step) Name() string {
	if s.Do != Call || s.Activity.Name == "" {
		return ""
	}
	return s.Activity.Name + " " + s.Operation
}

// Subject is the node that a step is listed under.
func (s *Step) Subject(task *Task) addr.Instance {
	if !s.Retired.Node.IsZero() {
		return s.Retired.Node
	}
	if s.Address.IsRelationship() && s.Address.Target == task.Node {
		return task.Node
	}
	return s.Address.Node
}

// When makes a step depend on what Decide has found for its task's node.
type When string

// The conditions of a step.
const (
	Always When = ""
	// IfReplaced holds if the node turns out to need replacing.
	IfReplaced When = "replaced"
	// IfRedone holds if the node must be stopped, or the step's relationship be detached.
	IfRedone When = "redone"
	// IfRetired holds if the node's generation has been retired.
	IfRetired When = "retired"
	// IfRejoining holds if Rejoin has found the step's relationship down, and its source running.
	IfRejoining When = "rejoining"
	// IfBegun holds if something has been made for the node, or there is nothing to make.
	IfBegun When = "begun"
)

// A Decision lists the differences that a node may turn out to have. Any other
// leaves the node to the next plan.
type Decision struct {
	// Again holds the operations that run again whatever has changed.
	Again    []addr.Operation `json:"again,omitempty"`
	Foreseen []Foreseen       `json:"foreseen,omitempty"`
	// Lapsing holds the relationships that are undone anyway, so that their differences do not count.
	Lapsing []addr.Entity `json:"lapsing,omitempty"`
	// Replace says that the node is replaced whatever has changed.
	Replace bool `json:"replace,omitempty"`
	// Keep says that no difference counts.
	Keep bool `json:"keep,omitempty"`
	// ByWorkflow says that a deploy workflow calls the operations.
	ByWorkflow bool `json:"by_workflow,omitempty"`
}

// Ordered returns the operations of a lifecycle to which its order applies. A workflow
// has its own, so what it has yet to call, or never will, repeats nothing that is done.
func (d *Decision) Ordered(records *record.Records, lifecycle []*record.Call) []*record.Call {
	if !d.ByWorkflow {
		return lifecycle
	}
	return slices.DeleteFunc(slices.Clone(lifecycle), func(call *record.Call) bool {
		if node := records.Get(call.Spec.ID); call.Name == record.Create && (node.Operations[record.Create].Outcome != "" || node.Steps == nil) {
			return false // it has begun, or the workflow has had no say yet
		}
		return !records.IsDone(call.Address())
	})
}

// Foreseen is a difference, and what follows from it.
type Foreseen struct {
	Operation addr.Operation `json:"operation"`
	Name      string         `json:"name"`
	Then      Verdict        `json:"then"`
}

// A Verdict is what a difference calls for. They are in order of weight.
type Verdict int

// The verdicts.
const (
	InPlace Verdict = iota
	// Ask leaves it to the user.
	Ask
	Anew
)

// An Activity is what a workflow, a trigger or a user adds to a step.
type Activity struct {
	Purpose record.Purpose `json:"purpose,omitempty"`
	// Scope is the index of the workflow's inputs among the plan's Scopes.
	Scope int `json:"scope,omitempty"`
	// Name is set in a deploy or undeploy workflow, so that a resume does not repeat the step.
	Name string `json:"name,omitempty"`
	// Inputs and Host go over the operation's own.
	Inputs map[string]topology.Expr `json:"inputs,omitempty"`
	Host   *addr.Instance           `json:"host,omitempty"`
	State  string                   `json:"state,omitempty"`
	// Conditions are a Gate's. If they are those of a Workflow, the run fails unless they hold.
	Conditions []topology.Condition `json:"conditions,omitempty"`
	Workflow   string               `json:"workflow,omitempty"`
}

// A Scope is the inputs of one use of a workflow. They are worked out in the
// Outer one. The first Scope has none.
type Scope struct {
	Outer  int                      `json:"outer,omitempty"`
	Inputs map[string]topology.Expr `json:"inputs,omitempty"`
}

// none stands for no task.
const none = -1

func (p *Plan) add(task Task) int {
	p.Tasks = append(p.Tasks, task)
	return len(p.Tasks) - 1
}

// need makes a task wait for those others that are not none.
func (p *Plan) need(task int, on On, others ...int) int {
	for _, other := range others {
		if other != none {
			p.Tasks[task].Needs = append(p.Tasks[task].Needs, Need{Task: other, On: on})
		}
	}
	return task
}

// join returns a task that ends after all of some, or none if there are none.
func (p *Plan) join(tasks ...int) int {
	joined := p.need(p.add(Task{}), OnSuccess, tasks...)
	if p.Tasks[joined].Needs == nil {
		p.Tasks = p.Tasks[:joined]
		return none
	}
	return joined
}

func mark(verb Verb, id addr.Entity) Step { return Step{Do: verb, Key: state.Key{Address: id}} }

func run(verb Verb, call *record.Call) Step {
	return Step{Do: verb, Key: state.Key{Address: call.Spec.ID}, Operation: call.Name}
}

// only makes steps depend on a condition.
func only(when When, steps []Step) []Step {
	for i := range steps {
		steps[i].When = when
	}
	return steps
}
