package parser

import (
	"time"

	"opera/internal/diag"
)

// A Workflow is an imperative workflow. Within it, get_input reads its Inputs
// before those of the service.
type Workflow struct {
	Header
	Inputs         Table[*Definition]
	Outputs        Table[*Definition]
	Preconditions  []*Precondition
	Steps          Table[*WorkflowStep]
	Implementation *Implementation // in place of Steps
}

// A Subject is what a step or a precondition is about: a node, the members of
// a group, or the relationships of a node's requirement. It is SELF in their
// conditions and inputs.
type Subject struct {
	Node        *NodeTemplate
	Group       *Group
	Requirement string
}

// A Precondition must hold for a workflow to run. That of TOSCA 2.0 has no Subject.
type Precondition struct {
	Position diag.Position
	Subject
	Condition *Expr // boolean; nil holds always
}

// A WorkflowStep runs activities in order, once the steps that name it are done.
// Parse has checked that steps form no cycle.
type WorkflowStep struct {
	Header
	Subject
	Host       string // as Implementation.Host
	Filter     *Expr  // boolean; nil holds always
	Activities []*Activity
	OnSuccess  []*WorkflowStep
	OnFailure  []*WorkflowStep
}

// ActivityKind says what an activity does.
type ActivityKind uint8

// The kinds of activity.
const (
	CallOperation ActivityKind = iota
	SetState
	Delegate
	Inline
)

// An Activity is one action of a workflow step or a trigger.
type Activity struct {
	Position diag.Position
	Kind     ActivityKind
	// Name is the operation, the state, or the workflow. An inlined workflow is
	// in Service.Workflows, and none inlines itself.
	Name string
	// Interface is the name, or the name of the type, of the interface that has
	// the operation; see FindOperation.
	Interface string
	Inputs    Table[*Expr]
}

// FindOperation returns the operation that a CallOperation activity means
// among the given interfaces, or nils.
func (a *Activity) FindOperation(interfaces Table[*Interface]) (*Interface, *Operation) {
	if named := interfaces.Get(a.Interface); named != nil && named.Operations.Has(a.Name) {
		return named, named.Operations.Get(a.Name)
	}
	for candidate := range interfaces.Values() {
		if candidate.Operations.Has(a.Name) && (a.Interface == "" || candidate.Type.isCalled(a.Interface)) {
			return candidate, candidate.Operations.Get(a.Name)
		}
	}
	return nil, nil
}

// A Trigger runs activities when an event is reported.
type Trigger struct {
	Header
	Event      string
	Start, End time.Time // its window; zero where open
	// The target filter narrows the policy's targets to a template or a type,
	// and may go on to one of its requirements or capabilities.
	Node        string
	NodeType    *Type
	Requirement string
	Capability  string
	// Condition is boolean, and nil if there is none. SELF is the target node. It
	// may read attributes that the node lacks, which only a monitor knows.
	Condition *Expr
	// Actions' inputs may read the policy's properties through SELF.
	Actions []*Activity
}
