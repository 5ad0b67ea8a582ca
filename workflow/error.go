package workflow

import (
	"errors"
	"fmt"

	"opera/internal/diag"
	"opera/state"
)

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

func refuse(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) hint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func nothingDeployed() *Error {
	return refuse(NotFound, "nothing is deployed here").hint("Start with `opera deploy SERVICE`, or choose another deployment with -p or --name.")
}

// invalid sums up problems of which at least one is an error.
func invalid(problems []Problem) *Error {
	found := 0
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			found++
		}
	}
	return &Error{Kind: Invalid, Message: "found " + count(found, "error"), Problems: problems}
}

// asError is failureOf for an error that may be nil.
func asError(err error) error {
	if err == nil {
		return nil
	}
	return failureOf(err)
}

// failureOf makes an *Error of any error.
func failureOf(err error) *Error {
	var known *Error
	var problems diag.List
	var locked *state.LockedError
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &problems):
		return invalid(problems.Reports())
	case errors.As(err, &locked):
		return refuse(Locked, "%v", err).hint("Add --wait to queue behind it, or follow it with `opera status`.")
	}
	return refuse(Refused, "%v", err)
}
