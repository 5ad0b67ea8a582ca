// Package report holds what a user is told of a deployment: plans, events, the
// reports of runs, and errors. All of it is plain data whose secrets are masked,
// for the CLI, the API and the web page to show in their own ways.
package report

import (
	"cmp"
	"encoding/json"
	"time"
)

// A Command names what a run was asked to do.
type Command string

// A Booking is a request's place in a daemon's queue.
type Booking struct {
	ID string
	// Schedule is the ID of the schedule whose turn it is.
	Schedule string
	Queued   time.Time
}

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
	Untouched []string `json:"untouched,omitempty"`
	// Waiting names the instances that change once their rollout is promoted.
	Waiting []string    `json:"waiting,omitempty"`
	Drift   []NodeDrift `json:"drift,omitempty"`
	// Health says that Drift holds the results of health checks alone.
	Health bool `json:"health,omitempty"`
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

// An Output is one of a service's outputs.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Value       any    `json:"value"`
	// Error says why the value could not be worked out.
	Error string `json:"error,omitempty"`
	// Unresolved says that it has a value, but that a secret in it could not be fetched.
	Unresolved bool `json:"unresolved,omitempty"`
}

// JSON encodes values of this program's own types, which cannot fail.
func JSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// maxStoredOperations bounds the timeline that the record of a run keeps.
const maxStoredOperations = 5000

// Stored encodes a report and a failure, either of which may be nil, with the report only once.
func Stored(report *Report, failure *Error) (storedReport, storedFailure json.RawMessage) {
	if failure != nil {
		bare := *failure
		report, bare.Report = cmp.Or(report, failure.Report), nil
		storedFailure = JSON(bare)
	}
	if report != nil {
		bounded := *report
		bounded.Operations = bounded.Operations[:min(len(bounded.Operations), maxStoredOperations)]
		storedReport = JSON(bounded)
	}
	return storedReport, storedFailure
}
