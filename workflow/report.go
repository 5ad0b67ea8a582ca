package workflow

import (
	"time"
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
