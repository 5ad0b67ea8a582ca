package api

import (
	"encoding/json"
	"time"

	"opera/workflow"
)

// Settings are what an admin can say about a deployment, besides its source.
type Settings struct {
	RequireApproval bool `json:"require_approval" doc:"Each change waits until another token accepts it."`
}

// An Approval is a change that waits, or has waited, for another token to accept it.
type Approval struct {
	ID         string           `json:"id"`
	Deployment string           `json:"deployment"`
	Status     ApprovalStatus   `json:"status" enum:"waiting,approved,rejected,outdated"`
	Command    workflow.Command `json:"command"`
	Request    json.RawMessage  `json:"request" doc:"The request, less its inputs and notification, which may be secret."`
	Inputs     []string         `json:"inputs,omitempty" doc:"The names of the inputs that it sets, and of its inputs file."`
	Source     string           `json:"source,omitempty" doc:"The version of the source that it would apply."`
	Plan       *workflow.Plan   `json:"plan,omitempty" doc:"Lists leave it out, and a forget, import or notify has none."`
	By         string           `json:"by" doc:"Who asked, as in a run."`
	Asker      string           `json:"asker,omitempty" doc:"The token that may not accept it: the one that asked, or made the schedule."`
	Schedule   string           `json:"schedule,omitempty"`
	Asked      time.Time        `json:"asked"`
	DecidedBy  string           `json:"decided_by,omitempty"`
	Decided    time.Time        `json:"decided,omitzero"`
	Run        string           `json:"run,omitempty" doc:"The run that carries it out, once it is approved."`
}

// ApprovalStatus says what has become of an Approval.
type ApprovalStatus string

// The statuses of an Approval.
const (
	Waiting  ApprovalStatus = "waiting"
	Approved ApprovalStatus = "approved"
	Rejected ApprovalStatus = "rejected"
	// Outdated is one that a newer plan, another change or the passing of a week has overtaken.
	Outdated ApprovalStatus = "outdated"
)

// A HookRequest turns a deployment's push hook on, or gives it a new secret.
type HookRequest struct {
	Secret string `json:"secret,omitempty" maxLength:"1000" doc:"The default is a random one."`
}

// A Hook is what a git server needs in order to tell of pushes.
type Hook struct {
	Path   string `json:"path" doc:"What follows the daemon's URL."`
	Secret string `json:"secret" doc:"Shown once."`
}

// A Delivery is the answer to a git server.
type Delivery struct {
	Run     string `json:"run,omitempty" doc:"The ID of the redeploy."`
	Ignored string `json:"ignored,omitempty" doc:"Why there is none."`
}
