package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"opera/internal/diag"
	"opera/workflow"
)

// A RunRequest asks for a run or a plan. In JSON its fields stand among the request's own.
type RunRequest struct {
	Request workflow.Request
	RunOptions
}

// RunOptions are what a daemon takes beside a request.
type RunOptions struct {
	From       Source `json:"source,omitzero" doc:"A new source, which only an admin may bring. Any plan may name a ref of the deployment's own repository."`
	OnlyIfIdle bool   `json:"only_if_idle,omitempty" doc:"Refuse a run as locked, and do not queue it, if the deployment is busy. It stands in for wait."`
	SavePlan   bool   `json:"save_plan,omitempty" doc:"Keep a plan, so that an update with its ID as saved_plan can apply it."`
	Diff       bool   `json:"diff,omitempty" doc:"Run a plan's playbooks in check mode, and show how files would change."`
	InputsOf   string `json:"inputs_of,omitempty" doc:"The ID of a schedule whose inputs to use, in a request like its turns."`
}

const maxSourceName = 1000

// MarshalJSON implements json.Marshaler.
func (r RunRequest) MarshalJSON() ([]byte, error) {
	request := workflow.EncodeRequest(r.Request)
	if r.RunOptions == (RunOptions{}) {
		return request, nil
	}
	options, err := json.Marshal(r.RunOptions)
	return fmt.Appendf(nil, "%s,%s", bytes.TrimSuffix(request, []byte("}")), bytes.TrimPrefix(options, []byte("{"))), err
}

// UnmarshalJSON refuses, as Invalid, what the command does not take.
func (r *RunRequest) UnmarshalJSON(data []byte) (err error) {
	r.Request, err = workflow.DecodeRequest(data, map[string]any{
		"source": &r.From, "only_if_idle": &r.OnlyIfIdle, "save_plan": &r.SavePlan, "diff": &r.Diff, "inputs_of": &r.InputsOf,
	})
	switch {
	case err != nil:
		return err
	case r.From != Source{} && !r.ReadsSource():
		return diag.Errorf(diag.Invalid, "only deploy, update, redeploy and import take a source, and not with a saved plan; leave it out")
	case utf8.RuneCountInString(r.From.Name) > maxSourceName:
		return diag.Errorf(diag.Invalid, "the name of the source is longer than the limit of %d characters", maxSourceName)
	}
	return nil
}

// ReadsSource reports whether the request is about the source as it is now.
func (r RunRequest) ReadsSource() bool { return workflow.Part[workflow.Desired](r.Request) != nil }
