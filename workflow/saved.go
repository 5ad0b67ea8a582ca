package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"

	"opera/internal/diag"
	"opera/workflow/report"
)

// A savedPlan is the request that gives the steps of which a plan's ID is the hash.
// It stays in the state, since its inputs may be secret and a plan file gets passed around.
type savedPlan struct {
	Request   json.RawMessage `json:"request"`
	Source    Source          `json:"source"`
	Untrusted bool            `json:"untrusted,omitempty"`
	Folder    string          `json:"folder,omitempty"`
}

func (d *Deployment) savePlan(id string, request Request) error {
	from, err := PartOrZero[Source](request).Absolute()
	if err != nil {
		return err
	}
	inputs := PartOrZero[Inputs](request)
	return d.store.SavePlan(id, report.JSON(savedPlan{EncodeRequest(request), from, inputs.Untrusted, inputs.Folder}))
}

// restorePlan returns the saved request, approved and to be run as this one says.
func (d *Deployment) restorePlan(apply *ApplyRequest) (Request, error) {
	stale := diag.Errorf(diag.Stale, "this plan was not made for this deployment, or is too old to be kept").With(diag.Replan)
	data, err := d.store.Plan(apply.SavedPlan)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, stale
	}
	var saved savedPlan
	if err := cmp.Or(err, json.Unmarshal(data, &saved)); err != nil {
		return nil, err
	}
	request, err := DecodeRequest(saved.Request, nil)
	if err != nil {
		return nil, stale
	}
	setPart(request, saved.Source)
	setPart(request, apply.OnFailure)
	setPart(request, apply.Execution)
	setPart(request, apply.Caller)
	if inputs := Part[Inputs](request); inputs != nil {
		inputs.Untrusted, inputs.Folder = saved.Untrusted, saved.Folder
	}
	Part[Consent](request).Approved = apply.SavedPlan
	return request, nil
}

// setPart sets a part of a request, if its command has that.
func setPart[T RequestPart](request Request, part T) {
	if place := Part[T](request); place != nil {
		*place = part
	}
}
