package topology

import (
	"time"

	"opera/internal/addr"
)

// A Workflow is an imperative workflow, with its targets turned into instances.
type Workflow struct {
	Name   string  `json:"name"`
	Inputs []Input `json:"inputs,omitempty"`
	// Preconditions must all hold for the workflow to start.
	Preconditions []Condition `json:"preconditions,omitempty"`
	// Steps form no cycle, and neither do inlined workflows.
	Steps   []Step   `json:"steps,omitempty"`
	Outputs []Output `json:"outputs,omitempty"`
	// Implements holds the operations, as "Interface.operation", that a
	// substitution maps to this workflow, and Abstract their node.
	Implements []string      `json:"implements,omitempty"`
	Abstract   addr.Instance `json:"abstract,omitzero"`
	// Unsupported says why the workflow cannot be run, if it cannot.
	Unsupported string `json:"unsupported,omitempty"`
}

// A Condition is a boolean expression with its wording for messages.
type Condition struct {
	Holds Expr   `json:"holds"`
	Text  string `json:"text"`
}

// A Step acts on its targets side by side.
type Step struct {
	Name      string   `json:"name"`
	Actions   []Action `json:"actions,omitempty"`
	OnSuccess []string `json:"on_success,omitempty"`
	OnFailure []string `json:"on_failure,omitempty"`
}

// An Action is what a step or trigger does to one instance.
type Action struct {
	// Node is the target or, for a relationship, its source.
	Node addr.Instance `json:"node"`
	// Conditions must all hold, or the action is passed over.
	Conditions []Condition `json:"conditions,omitempty"`
	Activities []Activity  `json:"activities"`
}

// An Activity has one of Operation, State, Inline and Delegate set.
type Activity struct {
	// Operation is a key of Entity's Operations. A declared operation without
	// an implementation is absent there, and does nothing.
	Operation string      `json:"operation,omitempty"`
	Entity    addr.Entity `json:"entity,omitzero"`
	// Host overrides the operation's, where the step has an operation_host.
	Host  *addr.Instance `json:"host,omitempty"`
	State string         `json:"state,omitempty"`
	// Inline names a workflow.
	Inline string `json:"inline,omitempty"`
	// Delegate is "deploy" or "undeploy": the node's default lifecycle.
	Delegate string `json:"delegate,omitempty"`
	// Inputs go over those of the operation or inlined workflow.
	Inputs map[string]Expr `json:"inputs,omitempty"`
}

// A Trigger is a policy's answer to an event.
type Trigger struct {
	Name   string `json:"name"`
	Event  string `json:"event"`
	Policy string `json:"policy"`
	// Start and End bound the time in which it fires; zero means no bound.
	Start   time.Time `json:"start,omitzero"`
	End     time.Time `json:"end,omitzero"`
	Actions []Action  `json:"actions,omitempty"`
}
