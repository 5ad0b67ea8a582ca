package workflow

import (
	"opera/workflow/plan"
	"opera/workflow/query"
	"opera/workflow/report"
	"opera/workflow/source"
	"opera/workflow/xopera"
)

// The types that cross this package's front, so that a caller needs only it.
// Each is described where it is declared.
//
//nolint:revive // see above
type (
	Source = source.Source
	Inputs = source.Inputs

	Action           = plan.Action
	Booking          = report.Booking
	Change           = report.Change
	Command          = report.Command
	Error            = report.Error
	Event            = report.Event
	EventKind        = report.EventKind
	Failure          = report.Failure
	LeftOver         = report.LeftOver
	NodeDrift        = report.NodeDrift
	OperationDiff    = report.OperationDiff
	TaskDiff         = report.TaskDiff
	Output           = report.Output
	Plan             = report.Plan
	PlannedOperation = report.PlannedOperation
	Problem          = report.Problem
	Report           = report.Report
	Verdict          = report.Verdict

	Actions     = query.Actions
	History     = query.History
	Input       = query.Input
	Log         = query.Log
	Node        = query.Node
	Requirement = query.Requirement
	Rollout     = query.Rollout
	RunRecord   = query.RunRecord
	Service     = query.Service
	Summary     = query.Summary
	Value       = query.Value
	Version     = query.Version

	Info = xopera.Info
)

// The actions, the kinds of event, the verdicts of drift, the states of a rollout, and the standings of a source.
const (
	Create    = plan.Create
	Finish    = plan.Complete
	Rerun     = plan.Rerun
	Restart   = plan.Restart
	Replace   = plan.Replace
	Delete    = plan.Delete
	Record    = plan.Record
	Undecided = plan.Undecided

	Planned           = report.Planned
	Warned            = report.Warned
	Noted             = report.Noted
	OperationStarted  = report.OperationStarted
	OperationFinished = report.OperationFinished
	OperationFailed   = report.OperationFailed
	TaskStarted       = report.TaskStarted
	Printed           = report.Printed
	NodeFinished      = report.NodeFinished

	Unchanged  = report.Unchanged
	Drifted    = report.Drifted
	CannotTell = report.CannotTell

	UnderWay = query.UnderWay
	AtCanary = query.AtCanary

	Followed = source.Followed
	Unasked  = source.Unasked
)

// AsError returns the *Error that err is, or else makes one.
func AsError(err error) *Error { return report.AsError(err) }
