package workflow

import (
	"time"

	"opera/workflow/plan"
)

// A Report says what a run did. Secrets in it are masked.
type Report struct {
	// Run is zero where there was nothing to do.
	Run      int       `json:"run"`
	Command  Command   `json:"command"`
	By       string    `json:"by,omitempty"`
	Revision int       `json:"revision"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	// Outcome is running, done, failed or interrupted.
	Outcome string `json:"outcome"`
	// Summary is one sentence, such as "Deployed 3 nodes in 4.2s."
	Summary    string         `json:"summary"`
	Operations []OperationRun `json:"operations,omitempty"`
	Failures   []Failure      `json:"failures,omitempty"`
	// NotStarted names the nodes that a failure or interrupt kept waiting.
	NotStarted []string `json:"not_started,omitempty"`
	// Untouched names the nodes whose create a heal or reapply did not repeat.
	Untouched []string    `json:"untouched,omitempty"`
	Drift     []NodeDrift `json:"drift,omitempty"`
	// Outputs are those of an imperative workflow.
	Outputs []Output `json:"outputs,omitempty"`
}

// An OperationRun is one attempt at an operation.
type OperationRun struct {
	Node      string    `json:"node"`
	Name      string    `json:"name"`
	Operation string    `json:"operation"`
	Host      string    `json:"host"`
	Started   time.Time `json:"started"`
	Seconds   float64   `json:"seconds"`
	Outcome   string    `json:"outcome"`
}

// A Failure says why an operation did not succeed.
type Failure struct {
	Node      string  `json:"node"`
	Name      string  `json:"name"`
	Operation string  `json:"operation"`
	Host      string  `json:"host,omitempty"`
	Seconds   float64 `json:"seconds"`
	// Cause is failed, unreachable, timed-out or interrupted.
	Cause string `json:"cause"`
	Task  string `json:"task,omitempty"`
	// Where is the task's file and line in the source.
	Where   string `json:"where,omitempty"`
	Message string `json:"message"`
}

// NodeDrift is what check mode found out about one node.
type NodeDrift struct {
	Node    string  `json:"node"`
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Reasons names the tasks that would change, or that could not be judged.
	Reasons []string `json:"reasons,omitempty"`
}

// A Verdict says whether a node has drifted.
type Verdict string

// The verdicts.
const (
	Unchanged  Verdict = "unchanged"
	Drifted    Verdict = "drifted"
	CannotTell Verdict = "cannot tell"
)

// A Plan says what a request would do, and why. Secrets in it are masked.
type Plan struct {
	// ID is the same only for the same changes to the same state.
	ID        string   `json:"id"`
	Changes   []Change `json:"changes"`
	Unchanged int      `json:"unchanged"`
	// Notes holds the automatic choices and the changes that touch no node.
	Notes    []string  `json:"notes,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`
}

// A Change is what a plan does to one node.
type Change struct {
	Node   string `json:"node"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// After names the nodes whose results decide whether the change is needed.
	After      []string           `json:"after,omitempty"`
	Operations []PlannedOperation `json:"operations,omitempty"`
	// Reasons are such as `greeting: "Hello" → "Welcome"`.
	Reasons []string `json:"reasons,omitempty"`
}

// A PlannedOperation is an operation that would run.
type PlannedOperation struct {
	Operation string `json:"operation"`
	// Host is an address, or a Compute's name while that is not known.
	Host string `json:"host"`
}

// Empty reports whether the plan changes nothing at all.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Notes) == 0 }

// Action is the kind of a Change.
type Action = plan.Action

// The actions.
const (
	Create  = plan.Create
	Finish  = plan.Finish
	Rerun   = plan.Rerun
	Replace = plan.Replace
	Delete  = plan.Delete
	Record  = plan.Record
)
