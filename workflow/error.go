package workflow

import "opera/parser/diag"

// An Error is a refusal or failure in a form that a terminal, the API and the
// web page can all show. Secrets in it are masked.
type Error struct {
	Kind    ErrorKind `json:"kind"`
	Message string    `json:"message"`
	// Hint names the next thing to do.
	Hint     string    `json:"hint,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	Plan     *Plan     `json:"plan,omitempty"`
	Report   *Report   `json:"report,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// ErrorKind classifies an Error.
type ErrorKind string

// The kinds of Error.
const (
	// Invalid has the Problems of the template or inputs.
	Invalid  ErrorKind = "invalid"
	Refused  ErrorKind = "refused"
	NotFound ErrorKind = "not_found"
	Locked   ErrorKind = "locked"
	// NeedsConsent has a Plan. The same request with Approved set applies it.
	NeedsConsent ErrorKind = "needs_consent"
	// NeedsForce has a question as Message. The same request with Force set
	// answers yes.
	NeedsForce ErrorKind = "needs_force"
	// Stale says that an approved or saved plan is no longer the plan.
	Stale ErrorKind = "stale"
	// RunFailed and RunInterrupted have the Report.
	RunFailed      ErrorKind = "failed"
	RunInterrupted ErrorKind = "interrupted"
)

// A Problem is a fault in a template or its inputs, with its source line.
type Problem = diag.Report
