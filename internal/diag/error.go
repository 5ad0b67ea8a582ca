package diag

import (
	"errors"
	"fmt"
)

// An Error is a refusal or failure in a form that a terminal, the API and the
// web page can each put into their own words.
type Error struct {
	Kind Kind `json:"kind"`
	// Message names no command and no flag: those are for Remedies.
	Message  string   `json:"message"`
	Problems []Report `json:"problems,omitempty"`
	// Remedies are the things to do next, the likeliest first.
	Remedies []Remedy `json:"remedies,omitempty"`

	wrapped error
}

// A Kind classifies an Error.
type Kind string

// The kinds of Error.
const (
	// Invalid is about a request, or has the Problems of a template or its inputs.
	Invalid  Kind = "invalid"
	Refused  Kind = "refused"
	NotFound Kind = "not_found"
	Locked   Kind = "locked"
	// NeedsConsent comes with a plan. The same request with that plan approved applies it.
	NeedsConsent Kind = "needs_consent"
	// NeedsChoice comes with a plan in which a file or secret of a create has
	// changed. The user must rerun, keep or replace the node; consent is no answer.
	NeedsChoice Kind = "needs_choice"
	// NeedsForce has a question as Message. The same request with force answers yes.
	NeedsForce Kind = "needs_force"
	// Protected says that a Protect policy forbids a deletion.
	Protected Kind = "protected"
	// Stale says that an approved or saved plan is no longer the plan.
	Stale Kind = "stale"
	// Failed and Interrupted end a run that had begun to act.
	Failed      Kind = "failed"
	Interrupted Kind = "interrupted"
	// Internal is a fault of opera's own or of its disk, and any error without a kind.
	Internal Kind = "internal"
)

// Errorf returns an error of a kind. The format may wrap others with %w.
func Errorf(kind Kind, format string, args ...any) *Error {
	wrapped := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: wrapped.Error(), wrapped: wrapped}
}

// Invalidated sums up problems of which at least one is an error.
func Invalidated(problems []Report) *Error {
	found := 0
	for _, problem := range problems {
		if problem.Severity == SeverityError {
			found++
		}
	}
	message := fmt.Sprintf("found %d errors", found)
	if found == 1 {
		message = "found 1 error"
	}
	return &Error{Kind: Invalid, Message: message, Problems: problems}
}

// AsError returns a copy of the Error in err, with all of err's text as its
// message. A List becomes Invalid, and any other error Internal.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: known.Kind, Message: err.Error(), Problems: known.Problems, Remedies: known.Remedies, wrapped: err}
	}
	if problems, ok := errors.AsType[List](err); ok {
		return Invalidated(problems.Reports())
	}
	return Errorf(Internal, "%w", err)
}

// KindOf returns the kind of an error, or "" for nil.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	return AsError(err).Kind
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.wrapped }

// Brief says on one line what went wrong: a count of errors alone would not.
func (e *Error) Brief() string {
	for _, problem := range e.Problems {
		if problem.Severity == SeverityError {
			return e.Message + " (" + problem.Summary + ")"
		}
	}
	return e.Message
}

// With adds remedies.
func (e *Error) With(offers ...Offer) *Error {
	e.Remedies = appendOffers(e.Remedies, offers)
	return e
}

// Advise adds a remedy that is plain advice.
func (e *Error) Advise(format string, args ...any) *Error { return e.With(Advise(format, args...)) }
