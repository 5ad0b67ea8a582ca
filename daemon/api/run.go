package api

import (
	"slices"
	"time"

	"opera/workflow"
)

// A Run is one request's way through the queue. It never shows its inputs.
type Run struct {
	ID         string           `json:"id"`
	Deployment string           `json:"deployment"`
	Command    workflow.Command `json:"command"`
	By         string           `json:"by"`
	Schedule   string           `json:"schedule,omitempty"`
	Status     RunStatus        `json:"status" enum:"queued,running,done,failed,interrupted,cancelled,skipped"`
	Queued     time.Time        `json:"queued"`
	Started    time.Time        `json:"started,omitzero"`
	Ended      time.Time        `json:"ended,omitzero"`
	Summary    string           `json:"summary,omitempty"`
	Number     int              `json:"number,omitempty" doc:"Its number in the deployment's history, if it got that far."`
	Result
}

// A Result is how a run ended. Lists leave it out.
type Result struct {
	Report *workflow.Report `json:"report,omitempty"`
	Error  *Failure         `json:"error,omitempty"`
}

// WithoutSourceLines returns the run without the lines that its problems quote.
// One from a faulty inputs file may hold a secret under a misspelt name.
func (r Run) WithoutSourceLines() Run {
	if r.Error == nil {
		return r
	}
	failure := *r.Error
	failure.Problems = slices.Clone(failure.Problems)
	for i := range failure.Problems {
		failure.Problems[i].Source, failure.Problems[i].Related = "", nil
	}
	r.Error = &failure
	return r
}

// RunStatus says how far a Run has come.
type RunStatus string

// The statuses of a Run.
const (
	Queued      RunStatus = "queued"
	Running     RunStatus = "running"
	Done        RunStatus = "done"
	Failed      RunStatus = "failed"
	Interrupted RunStatus = "interrupted"
	Cancelled   RunStatus = "cancelled"
	// Skipped is a schedule's turn that was not taken.
	Skipped RunStatus = "skipped"
)

// Ended reports whether the status is final.
func (s RunStatus) Ended() bool { return s != Queued && s != Running }

// The names of server-sent events.
const (
	// ProgressEvent holds a workflow.Event.
	ProgressEvent = "progress"
	// RunEvent holds the Run whose progress follows.
	RunEvent = "run"
	// EndEvent holds the Run that has ended, with its Result.
	EndEvent = "end"
	// NodeEvent holds a workflow.Node that a run outside the daemon has changed.
	NodeEvent = "node"
	// DeploymentEvent holds the Deployment, at first and when it has changed.
	DeploymentEvent = "deployment"
)
