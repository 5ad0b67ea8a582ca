package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"

	"opera/internal/diag"
)

// A savedPlan is the request behind a saved plan. It stays in the state, since
// its inputs may be secret and a plan file gets passed around.
type savedPlan struct {
	Request   flatRequest `json:"request"`
	Source    Source      `json:"source"`
	Untrusted bool        `json:"untrusted,omitempty"`
}

func (s *session) savePlan(id string) error {
	source, err := s.request.Source.absolute()
	if err != nil {
		return err
	}
	return s.store.SavePlan(id, toJSON(savedPlan{Request: s.request, Source: source, Untrusted: s.request.Inputs.Untrusted}))
}

// restorePlan puts the saved request in place of this one, which says only how to run it.
func (s *session) restorePlan() error {
	data, err := s.store.Plan(s.request.SavedPlan)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(diag.Stale, "this plan was not made for this deployment, or is too old to be kept").With(diag.Replan)
	}
	var saved savedPlan
	if err := cmp.Or(err, json.Unmarshal(data, &saved)); err != nil {
		return err
	}
	how, r := s.request, saved.Request
	r.Source, r.Inputs.Untrusted, r.Approved, r.SavedPlan = saved.Source, saved.Untrusted, how.SavedPlan, how.SavedPlan
	r.Workers, r.Retries, r.KeepGoing, r.Rollback, r.Wait, r.By = how.Workers, how.Retries, how.KeepGoing, how.Rollback, how.Wait, how.By
	s.request, s.report.Command = r, r.Command
	return nil
}
