package api

import (
	"cmp"
	"slices"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow"
)

// A Run is one command's way through the queue, or its record in the history. It never shows its inputs.
type Run struct {
	ID         string           `json:"id"`
	Deployment string           `json:"deployment"`
	Command    workflow.Command `json:"command"`
	By         string           `json:"by"`
	Schedule   string           `json:"schedule,omitempty"`
	Status     RunStatus        `json:"status" enum:"queued,running,done,failed,interrupted,cancelled,skipped,held"`
	Queued     time.Time        `json:"queued"`
	Started    time.Time        `json:"started,omitzero"`
	Ended      time.Time        `json:"ended,omitzero"`
	Summary    string           `json:"summary,omitempty"`
	Number     int              `json:"number,omitempty" doc:"Its number among the runs that acted, if it got that far."`
	Cause      diag.Kind        `json:"cause,omitempty" doc:"The kind of its error, which lists keep."`
	Approval   string           `json:"approval,omitempty" doc:"The ID under which its change was left to wait."`
	Stopping   bool             `json:"stopping,omitempty" doc:"It has been cancelled, and its running operations have yet to end."`
	Outside    bool             `json:"outside,omitempty" doc:"It is running on the command line, so it cannot be cancelled here."`
	Result
}

// NewRun describes a run of a deployment's history.
func NewRun(deployment string, record workflow.RunRecord) Run {
	run := Run{
		ID: record.ID, Deployment: deployment, Command: record.Command, By: record.By, Schedule: record.Schedule,
		Status: RunStatus(record.Outcome), Queued: record.Queued.UTC(), Started: record.Started.UTC(), Ended: record.Ended.UTC(),
		Summary: record.Summary(), Number: record.Number, Outside: RunStatus(record.Outcome) == Running,
	}
	if record.Error != nil {
		run.Error, run.Cause = NewFailure(record.Error), record.Error.Kind
		for _, remedy := range record.Error.Remedies {
			if remedy.Kind == diag.Approve {
				run.Approval = remedy.Text
			}
		}
	} else if !run.Outside {
		run.Report = record.Report
	}
	return run
}

// Record is the inverse of NewRun.
func (r Run) Record() workflow.RunRecord {
	record := workflow.RunRecord{
		Booking: workflow.Booking{ID: r.ID, Schedule: r.Schedule, Queued: r.Queued}, Number: r.Number, Command: r.Command, By: r.By,
		Started: r.Started, Ended: r.Ended, Outcome: state.Outcome(r.Status), Report: r.Report,
	}
	if r.Error != nil {
		record.Error, record.Report = &r.Error.Error, cmp.Or(r.Report, r.Error.Report)
	}
	return record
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
	// Held is a change that was left to wait for approval. Another run carries it out.
	Held RunStatus = "held"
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
	// DeploymentEvent holds the Deployment, at first and when it has changed.
	DeploymentEvent = "deployment"
)
