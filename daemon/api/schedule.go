package api

import (
	"time"

	"opera/workflow"
)

// A ScheduleRequest says when to redeploy or run a workflow.
type ScheduleRequest struct {
	Cron        string               `json:"cron,omitempty" maxLength:"1000" example:"30 2 * * *"`
	Every       string               `json:"every,omitempty" maxLength:"100" example:"1h"`
	Zone        string               `json:"tz,omitempty" maxLength:"100" doc:"The time zone of cron. The default is UTC."`
	Mode        workflow.Mode        `json:"mode,omitempty" enum:"update,heal,reapply,recreate"`
	AllowDelete workflow.AllowDelete `json:"allow_delete,omitzero"`
	Rerun       []string             `json:"rerun,omitempty"`
	Workflow    string               `json:"workflow,omitempty" doc:"A workflow to run in place of a redeploy."`
	Webhook     string               `json:"webhook,omitempty" maxLength:"4000" doc:"A URL to post failed runs to. Answers show only its host."`
}

// Request returns what each turn asks for.
func (s ScheduleRequest) Request() workflow.Request {
	consent := workflow.Consent{AllowDelete: s.AllowDelete}
	if s.Workflow != "" {
		return &workflow.InvokeRequest{Workflow: s.Workflow, Consent: consent}
	}
	return &workflow.RedeployRequest{Mode: s.Mode, Choices: workflow.Choices{Rerun: s.Rerun}, Consent: consent}
}

// A Schedule is a ScheduleRequest that the daemon keeps.
type Schedule struct {
	ID         string `json:"id"`
	Deployment string `json:"deployment"`
	ScheduleRequest
	By      string      `json:"by"`
	Paused  bool        `json:"paused"`
	Next    []time.Time `json:"next,omitempty" doc:"The next three times."`
	Last    *Run        `json:"last,omitempty" doc:"The run that ended or was skipped last."`
	Skipped int         `json:"skipped" doc:"How many turns were skipped."`
}
