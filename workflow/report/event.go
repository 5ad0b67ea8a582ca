package report

import "time"

// An Event is one thing that happened in a run. Secrets in it are masked.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Node is an instance's ID, such as "web_0", and Name what to call it:
	// "web" where the template has one instance.
	Node string `json:"node,omitempty"`
	Name string `json:"name,omitempty"`
	// Operation is such as "create" or "add_target (database → db)".
	Operation string `json:"operation,omitempty"`
	Host      string `json:"host,omitempty"`
	// State is the node's, after the event.
	State   string   `json:"state,omitempty"`
	Text    string   `json:"text,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	Plan    *Plan    `json:"plan,omitempty"`
	// Waiting names the nodes that the steps now starting will act on.
	Waiting  []string  `json:"waiting,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

// EventKind says which fields of an Event are set.
type EventKind string

// The kinds of Event.
const (
	// Planned has Waiting and, for a change, the Plan. It comes again when
	// results were needed to plan the rest.
	Planned EventKind = "planned"
	// Warned has Text or Problems.
	Warned EventKind = "warning"
	// Noted has Text that the user should see, such as why a trigger was skipped.
	Noted             EventKind = "note"
	OperationStarted  EventKind = "operation_started"
	OperationFinished EventKind = "operation_finished"
	// OperationFailed has a Failure, and Text if it will be tried again.
	OperationFailed EventKind = "operation_failed"
	// TaskStarted has the task's name as Text.
	TaskStarted EventKind = "task"
	// Printed has a line of the operation's log as Text.
	Printed EventKind = "output"
	// NodeFinished says that the last step on a node has been taken. Text
	// is "checked" if the steps only looked for drift.
	NodeFinished EventKind = "node_finished"
)
