package report

import (
	"errors"

	"opera/internal/diag"
)

// An Error is a diag.Error with the plan or the run that it is about. Secrets in
// it are masked.
type Error struct {
	Cause
	// Plan comes with NeedsConsent and NeedsChoice.
	Plan *Plan `json:"plan,omitempty"`
	// Report comes with any error of a run that had begun to act.
	Report *Report `json:"report,omitempty"`
}

// Cause names the embedded diag.Error, whose own name its method needs.
type Cause = diag.Error

// A Problem is a fault in a template or its inputs, with its source line.
type Problem = diag.Report

// AsError returns the *Error that err is, or else makes one as diag.AsError does.
func AsError(err error) *Error {
	known, found := errors.AsType[*Error](err)
	if found && err == error(known) { //nolint:errorlint // A wrapper has more to say.
		return known
	}
	made := &Error{Cause: *diag.AsError(err)}
	if found {
		made.Plan, made.Report = known.Plan, known.Report
	}
	return made
}

func (e *Error) Unwrap() error { return &e.Cause }

// With adds remedies.
func (e *Error) With(offers ...diag.Offer) *Error {
	e.Cause = *e.Cause.With(offers...)
	return e
}

// Advise adds a remedy that is plain advice.
func (e *Error) Advise(format string, args ...any) *Error {
	return e.With(diag.Advise(format, args...))
}

// Refuse returns an error of a kind.
func Refuse(kind diag.Kind, format string, args ...any) *Error {
	return &Error{Cause: *diag.Errorf(kind, format, args...)}
}

// NothingDeployed refuses a command that needs a deployment.
func NothingDeployed() *Error {
	return Refuse(diag.NotFound, "nothing is deployed here").With(diag.Deploy, diag.OtherState)
}

// Wrap is AsError for an error that may be nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return AsError(err)
}
