package api

import (
	"errors"
	"fmt"
	"net/http"

	"opera/workflow"
)

// The kinds of error that only a daemon has.
const (
	Unauthorized workflow.ErrorKind = "unauthorized"
	Forbidden    workflow.ErrorKind = "forbidden"
	WrongMethod  workflow.ErrorKind = "wrong_method"
	TooLarge     workflow.ErrorKind = "too_large"
	TooMany      workflow.ErrorKind = "too_many"
	Unavailable  workflow.ErrorKind = "unavailable"
	Internal     workflow.ErrorKind = "internal"
	// NotTaken ends a scheduled run as Skipped.
	NotTaken workflow.ErrorKind = "skipped"
)

// Errorf returns an error of a kind.
func Errorf(kind workflow.ErrorKind, format string, arguments ...any) *workflow.Error {
	return &workflow.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

// AsError returns err as a *workflow.Error, of kind Internal if it has no other.
func AsError(err error) *workflow.Error {
	if known, ok := errors.AsType[*workflow.Error](err); ok {
		return known
	}
	return Errorf(Internal, "%v", err)
}

// Brief says on one line what went wrong: a count of errors alone would not.
func Brief(failure *workflow.Error) string {
	for _, problem := range failure.Problems {
		if problem.Severity == "error" {
			return failure.Message + " (" + problem.Summary + ")"
		}
	}
	return failure.Message
}

// A Problem is a workflow.Error in the form of RFC 9457.
type Problem struct {
	Title    string             `json:"title"`
	Status   int                `json:"status"`
	Detail   string             `json:"detail"`
	Kind     workflow.ErrorKind `json:"kind"`
	Hint     string             `json:"hint,omitempty"`
	Problems []workflow.Problem `json:"problems,omitempty"`
	Plan     *workflow.Plan     `json:"plan,omitempty"`
}

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// NewProblem describes err.
func NewProblem(err error) *Problem {
	e := AsError(err)
	status := statusOf(e.Kind)
	return &Problem{Title: http.StatusText(status), Status: status, Detail: e.Message, Kind: e.Kind, Hint: e.Hint, Problems: e.Problems, Plan: e.Plan}
}

// Err is the inverse of NewProblem.
func (p *Problem) Err() *workflow.Error {
	return &workflow.Error{Kind: p.Kind, Message: p.Detail, Hint: p.Hint, Problems: p.Problems, Plan: p.Plan}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns ProblemType, whatever was negotiated.
func (p *Problem) ContentType(string) string { return ProblemType }

func statusOf(kind workflow.ErrorKind) int {
	switch kind {
	case workflow.Invalid:
		return http.StatusUnprocessableEntity
	case workflow.NotFound:
		return http.StatusNotFound
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case WrongMethod:
		return http.StatusMethodNotAllowed
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case TooMany:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	case Internal:
		return http.StatusInternalServerError
	}
	return http.StatusConflict
}
