package workflow

import (
	"encoding/json"

	"opera/internal/diag"
)

// A flatRequest is any Request, in the one shape that a session reads.
type flatRequest struct {
	Command Command `json:"command"`
	Source  Source  `json:"-"`
	Inputs  Inputs  `json:"inputs,omitzero"`

	Workers    int  `json:"workers,omitempty"`
	Retries    int  `json:"retries,omitempty"`
	KeepGoing  bool `json:"keep_going,omitempty"`
	Rollback   bool `json:"rollback,omitempty"`
	Resume     bool `json:"resume,omitempty"`
	CleanState bool `json:"clean_state,omitempty"`
	Force      bool `json:"force,omitempty"`
	Wait       bool `json:"wait,omitempty"`

	AllowDelete AllowDelete `json:"allow_delete,omitzero"`
	Target      []string    `json:"target,omitempty"`
	Replace     []string    `json:"replace,omitempty"`
	Rerun       []string    `json:"rerun,omitempty"`
	Keep        []string    `json:"keep,omitempty"`
	Approved    string      `json:"approved,omitempty"`
	SavePlan    bool        `json:"save_plan,omitempty"`
	SavedPlan   string      `json:"saved_plan,omitempty"`

	Mode         Mode    `json:"mode,omitempty"`
	Revision     int     `json:"revision,omitempty"`
	Node         string  `json:"node,omitempty"`
	Count        int     `json:"count,omitempty"`
	Workflow     string  `json:"workflow,omitempty"`
	Operation    string  `json:"operation,omitempty"`
	Trigger      string  `json:"trigger,omitempty"`
	Notification *string `json:"notification,omitempty"`

	By      string  `json:"-"`
	Booking Booking `json:"-"`
}

func flatten(request Request) (flat flatRequest, err error) {
	if err := request.Check(); err != nil {
		return flat, asError(err)
	}
	err = json.Unmarshal(EncodeRequest(request), &flat)
	flat.Source, flat.Inputs, flat.By = PartOrZero[Source](request), PartOrZero[Inputs](request), Part[Caller](request).By
	flat.Booking = Part[Caller](request).Booking
	return flat, asError(err)
}

// as returns the request of a command, with those fields of this one that it takes.
func (r flatRequest) as(command Command) Request {
	request, _, _ := emptyRequestFor(map[string]json.RawMessage{"command": toJSON(command)})
	_ = json.Unmarshal(toJSON(r), request) // The fields have the same types.
	if source := Part[Source](request); source != nil {
		*source = r.Source
	}
	if inputs := Part[Inputs](request); inputs != nil {
		*inputs = r.Inputs
	}
	return request
}

// retry is the request that finishes what this one began.
func (c *change) retry() diag.Remedy {
	r := c.request
	switch {
	case r.Command == Rollback:
		r.Revision = c.goal.revision.Number
	case r.Command == Redeploy:
		r.Mode = ""
	case r.Command == Scale:
	case c.world.Deployment.Unfinished == unfinishedDeploy:
		r.Command, r.Resume = Deploy, true
	case c.world.Deployment.Unfinished != "":
		r.Command = Update
	}
	r.Replace = nil
	return RetryWith(r.as(r.Command))
}
