package api

import (
	"net/http"

	"opera/internal/diag"
	"opera/workflow"
)

// The kinds of error that only a daemon has.
const (
	Unauthorized diag.Kind = "unauthorized"
	Forbidden    diag.Kind = "forbidden"
	WrongMethod  diag.Kind = "wrong_method"
	TooLarge     diag.Kind = "too_large"
	TooMany      diag.Kind = "too_many"
	Unavailable  diag.Kind = "unavailable"
	// NeedsApproval ends a run as Held, and comes with its plan.
	NeedsApproval diag.Kind = "needs_approval"
	// NotTaken ends a scheduled run as Skipped.
	NotTaken diag.Kind = "skipped"
)

// A Failure is an error as the API shows it.
type Failure struct {
	workflow.Error
	Hint string `json:"hint,omitempty" doc:"The remedies in plain words."`
}

// NewFailure describes err.
func NewFailure(err error) *Failure {
	failure := workflow.AsError(err)
	return &Failure{Error: *failure, Hint: Hint(failure.Remedies)}
}

// A Problem is a workflow.Error in the form of RFC 9457.
type Problem struct {
	Title    string             `json:"title"`
	Status   int                `json:"status"`
	Detail   string             `json:"detail"`
	Kind     diag.Kind          `json:"kind"`
	Hint     string             `json:"hint,omitempty" doc:"The remedies in plain words."`
	Remedies []diag.Remedy      `json:"remedies,omitempty"`
	Problems []workflow.Problem `json:"problems,omitempty"`
	Plan     *workflow.Plan     `json:"plan,omitempty"`
}

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// NewProblem describes err.
func NewProblem(err error) *Problem {
	e := NewFailure(err)
	status := statusOf(e.Kind)
	return &Problem{Title: http.StatusText(status), Status: status, Detail: e.Message, Kind: e.Kind, Hint: e.Hint, Remedies: e.Remedies, Problems: e.Problems, Plan: e.Plan}
}

// Err is the inverse of NewProblem.
func (p *Problem) Err() *workflow.Error {
	return &workflow.Error{Cause: diag.Error{Kind: p.Kind, Message: p.Detail, Remedies: p.Remedies, Problems: p.Problems}, Plan: p.Plan}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns ProblemType, whatever was negotiated.
func (p *Problem) ContentType(string) string { return ProblemType }

func statusOf(kind diag.Kind) int {
	switch kind {
	case diag.Invalid:
		return http.StatusUnprocessableEntity
	case diag.NotFound:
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
	case diag.Internal:
		return http.StatusInternalServerError
	}
	return http.StatusConflict
}
