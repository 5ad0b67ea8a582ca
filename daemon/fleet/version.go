package fleet

import (
	"cmp"
	"context"
	"slices"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/workflow"
)

// An attempt is an api.Attempt with the state's revision that was last read from
// a source once it had ended. The state has the last word on what is applied: an
// attempt only adds what that has not heard of, such as a version too broken to
// read, or a newer commit with the same files.
type attempt struct {
	api.Attempt
	Sourced int `json:"sourced,omitempty"`
}

// noteOutcome keeps track of the versions that were attempted and applied.
func (f *Fleet) noteOutcome(ctx context.Context, name string, command workflow.Command, p prepared, failure error) error {
	if failure == nil && command == workflow.Undeploy {
		return f.change(name, func(r *record) { r.Attempted, r.Applied = nil, nil })
	}
	if !slices.Contains([]workflow.Command{workflow.Deploy, workflow.Update, workflow.Redeploy}, command) {
		return nil
	}
	summary, err := f.open(name).Summary(context.WithoutCancel(ctx))
	if err != nil {
		summary = &workflow.Summary{} // The run has told why.
	}
	if failure == nil && summary.RolledBack != nil {
		return nil // It kept to the stored copy.
	}
	tried := &attempt{Attempt: p.Version, Sourced: summary.Sourced}
	if tried.Source = cmp.Or(tried.Source, summary.Source); failure != nil {
		tried.Error = diag.AsError(failure).Brief()
	}
	return f.change(name, func(r *record) {
		if r.Attempted = tried; failure == nil && summary.Applied == summary.Attempted && !summary.Behind {
			r.Applied = tried
		}
	})
}

// nameVersions fills in which versions of its source a deployment has applied and attempted.
func (f *Fleet) nameVersions(d *api.Deployment, r record, summary *workflow.Summary) (err error) {
	// A record of format 1 has no numbers, and nor has a state that no source was read for since.
	isCurrent := func(a *attempt, revision int) bool { return a != nil && a.Sourced == revision }
	switch {
	case summary.Applied == 0:
	case isCurrent(r.Applied, summary.Applied), r.Applied != nil && (summary.Behind || r.Applied.Sourced == 0 && summary.Sourced == 0):
		d.LastApplied = &r.Applied.Attempt
	default:
		var applied *workflow.Version
		applied, err = f.open(d.Name).Version(summary.Applied)
		d.LastApplied = attemptAt(applied)
	}
	d.RolledBack = attemptAt(summary.RolledBack)
	if d.LastAttempted = cmp.Or(attemptAt(summary.Underway), d.RolledBack, d.LastApplied); isCurrent(r.Attempted, summary.Sourced) {
		d.LastAttempted = &r.Attempted.Attempt
	}
	if r.keepsToStoredCopy(*d) && d.LastApplied != nil && disk.IsDigest(d.LastApplied.Revision) {
		d.Source.Upload, d.Source.Name = d.LastApplied.Revision, d.LastApplied.Source
	}
	return err
}

// keepsToStoredCopy reports whether a deployment's source is an upload that was rolled back, which no change reads.
func (r record) keepsToStoredCopy(d api.Deployment) bool {
	return d.RolledBack != nil && r.Origin.Shown.Upload != "" && !r.Origin.Untried && cmp.Or(d.RolledBack.Revision, r.Origin.Shown.Upload) == r.Origin.Shown.Upload
}

func attemptAt(version *workflow.Version) *api.Attempt {
	if version == nil {
		return nil
	}
	return &api.Attempt{Time: version.Time.UTC(), Source: version.Source, Revision: version.ID}
}
