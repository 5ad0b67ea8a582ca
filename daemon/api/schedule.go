package api

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"opera/workflow"
)

// A ScheduleRequest says when to redeploy or run a workflow.
type ScheduleRequest struct {
	Cron        string               `json:"cron,omitempty" maxLength:"1000" example:"30 2 * * *"`
	Every       string               `json:"every,omitempty" maxLength:"100" example:"1h"`
	Zone        string               `json:"tz,omitempty" maxLength:"100" doc:"The time zone of cron. The default is UTC."`
	Window      string               `json:"window,omitempty" maxLength:"100" example:"30m" doc:"How late a turn may begin. The default is no limit."`
	Mode        workflow.Mode        `json:"mode,omitempty" enum:"update,heal,reapply,recreate"`
	AllowDelete workflow.AllowDelete `json:"allow_delete,omitzero"`
	workflow.Choices
	workflow.OnFailure
	Workers   int             `json:"workers,omitempty" minimum:"0"`
	Retries   int             `json:"retries,omitempty" minimum:"0"`
	KeepGoing bool            `json:"keep_going,omitempty"`
	Inputs    workflow.Inputs `json:"inputs,omitzero" doc:"Those of the workflow, or else of the service. Answers show only input_names."`
	Workflow  string          `json:"workflow,omitempty" doc:"A workflow to run in place of a redeploy."`
	Webhook   string          `json:"webhook,omitempty" maxLength:"4000" doc:"A URL to post failed and held runs to. Answers show only its host."`
}

// Request returns what each turn asks for.
func (s ScheduleRequest) Request() workflow.Request {
	consent := workflow.Consent{AllowDelete: s.AllowDelete}
	execution := workflow.Execution{Workers: s.Workers, Retries: s.Retries, KeepGoing: s.KeepGoing}
	if s.Workflow != "" {
		return &workflow.InvokeRequest{Workflow: s.Workflow, Inputs: s.Inputs, Consent: consent, Execution: execution}
	}
	return &workflow.RedeployRequest{
		Desired: workflow.Desired{Inputs: s.Inputs}, Mode: s.Mode, Choices: s.Choices, Consent: consent, OnFailure: s.OnFailure, Execution: execution,
	}
}

// InputNames says what inputs set, without their values.
func InputNames(inputs workflow.Inputs) []string {
	names := append(slices.Sorted(maps.Keys(inputs.Values)), inputs.Reset...)
	if inputs.File != nil {
		names = append(names, cmp.Or(inputs.FileName, "a file"))
	}
	return names
}

// A Schedule is a ScheduleRequest that the daemon keeps.
type Schedule struct {
	ID         string `json:"id"`
	Deployment string `json:"deployment"`
	ScheduleRequest
	InputNames []string    `json:"input_names,omitempty"`
	By         string      `json:"by"`
	Until      time.Time   `json:"until,omitzero" doc:"When the token behind it expires or was revoked. From then on it is paused, and whoever resumes it takes it over."`
	Paused     bool        `json:"paused"`
	Next       []time.Time `json:"next,omitempty" doc:"The next three times."`
	Last       *Run        `json:"last,omitempty" doc:"The run that ended or was skipped last."`
	Skipped    int         `json:"skipped" doc:"How many turns were skipped."`
}

// HasLapsed reports whether the token behind the schedule has ended.
func (s Schedule) HasLapsed(now time.Time) bool { return !s.Until.IsZero() && !now.Before(s.Until) }

// Lapse says why a schedule that has lapsed takes no turns.
func (s Schedule) Lapse() string {
	return fmt.Sprintf("the schedule %s is paused, since the token %q expired or was revoked at %s; resume it to take it over",
		s.ID, s.By, s.Until.UTC().Format(time.RFC3339))
}
