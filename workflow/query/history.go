package query

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/report"
)

// A Summary is the short status of a deployment.
type Summary struct {
	// Status is empty where nothing was ever deployed.
	Status string `json:"status"`
	// Source is the applied one as the user named it, and Path where the one read last lies on this machine.
	Source    string `json:"source,omitempty"`
	Path      string `json:"-"`
	Attempted int    `json:"attempted_revision"`
	Applied   int    `json:"applied_revision"`
	// Underway is the source of a revision that has reached only some nodes, and RolledBack the one that a rollback has left.
	Underway   *Version `json:"underway,omitempty"`
	RolledBack *Version `json:"rolled_back,omitempty"`
	// Sourced and Behind are as in state.Deployment.
	Sourced int  `json:"-"`
	Behind  bool `json:"-"`
	// Unfinished names the kind of run that has begun and not reached its end.
	Unfinished report.Command `json:"unfinished,omitempty"`
	// Running says who holds the lock and since when, if anyone does.
	Running string `json:"running,omitempty"`
	// Rollout is set while instances have yet to change in batches.
	Rollout *Rollout `json:"rollout,omitempty"`
	// LastRun has no Operations.
	LastRun *report.Report `json:"last_run,omitempty"`
}

// A Rollout is a change that takes the instances of some templates in batches.
type Rollout struct {
	State     string   `json:"state" enum:"under way,halted,waiting at its canary"`
	Templates []string `json:"templates"`
}

// The states of a Rollout.
const (
	UnderWay = "under way"
	Halted   = "halted"
	AtCanary = "waiting at its canary"
)

func rolloutOf(stored *state.Rollout, isRunning bool) *Rollout {
	if stored == nil {
		return nil
	}
	rollout := &Rollout{State: Halted}
	if stored.Waiting {
		rollout.State = AtCanary
	} else if isRunning {
		rollout.State = UnderWay
	}
	for _, template := range stored.Templates {
		rollout.Templates = append(rollout.Templates, string(template))
	}
	return rollout
}

// History lists the runs and revisions that are kept, oldest first.
type History struct {
	Runs      []Entry    `json:"runs"`
	Revisions []Revision `json:"revisions"`
}

// An Entry is a run in brief. Its Report has no Operations, and a Run of zero if it never acted.
type Entry struct {
	report.Report
	ID       string `json:"id"`
	Schedule string `json:"schedule,omitempty"`
}

// A Revision is one version of the source with one set of inputs.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	// Applied marks the last one that was reached in full.
	Applied bool `json:"applied,omitempty"`
}

// view reads the records briefly. read is called only if something was deployed.
func (q *Queries) view(ctx context.Context, read func(*state.Reader, *state.Deployment) error) error {
	if err := q.prepare(ctx); err != nil {
		return report.Wrap(err)
	}
	return report.Wrap(q.store.View(func(r *state.Reader) error {
		deployment, err := r.Deployment()
		if deployment == nil {
			return err
		}
		return read(r, deployment)
	}))
}

// Summary returns the short status, without reading any node.
func (q *Queries) Summary(ctx context.Context) (*Summary, error) {
	summary := &Summary{}
	err := q.view(ctx, func(r *state.Reader, deployment *state.Deployment) error {
		*summary = Summary{
			Status: string(deployment.Status), Source: deployment.Source, Path: deployment.Path,
			Attempted: deployment.Attempted, Applied: deployment.Applied, Unfinished: report.Command(deployment.Unfinished),
			Sourced: deployment.Sourced, Behind: deployment.Behind,
		}
		if err := summary.nameVersions(r); err != nil {
			return err
		}
		run, err := r.Run(deployment.LastRun)
		if run != nil {
			summary.LastRun, err = briefReport(run)
		}
		summary.Rollout = rolloutOf(deployment.Rollout, run != nil && run.Outcome == state.Running && run.Command != "drift")
		return err
	})
	holder, holderErr := q.store.Holder()
	if holder != nil {
		summary.Running = holder.String()
	}
	return summary, report.Wrap(cmp.Or(err, holderErr))
}

func reportOf(run *state.Run) (*report.Report, error) {
	found := reportHead(run)
	if run.Report == nil {
		return found, nil
	}
	return found, json.Unmarshal(run.Report, found)
}

func reportHead(run *state.Run) *report.Report {
	return &report.Report{
		Run: run.Number, Command: report.Command(run.Command), By: run.By, Revision: run.Revision,
		Started: cmp.Or(run.Started, run.Queued), Ended: run.Ended, Outcome: string(run.Outcome),
	}
}

// briefReport passes over the operations, which are most of a large report.
func briefReport(run *state.Run) (*report.Report, error) {
	brief := struct {
		*report.Report
		Operations json.RawMessage `json:"operations"`
	}{Report: reportHead(run)}
	if run.Report == nil {
		return brief.Report, nil
	}
	return brief.Report, json.Unmarshal(run.Report, &brief)
}

// History lists the runs and revisions that are kept.
func (q *Queries) History(ctx context.Context) (*History, error) {
	runs, err := q.Runs(ctx, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	history := &History{Runs: []Entry{}, Revisions: []Revision{}}
	for _, run := range runs {
		history.Runs = append(history.Runs, run.entry())
	}
	slices.SortStableFunc(history.Runs, func(a, b Entry) int { return cmp.Or(a.Ended, a.Started).Compare(cmp.Or(b.Ended, b.Started)) })
	return history, q.view(ctx, func(r *state.Reader, deployment *state.Deployment) error {
		revisions, err := r.Revisions()
		for _, revision := range revisions {
			history.Revisions = append(history.Revisions, Revision{
				Number: revision.Number, Time: revision.Time, Source: revision.Source, Applied: revision.Number == deployment.Applied,
			})
		}
		return err
	})
}

// Report returns what one run did.
func (q *Queries) Report(ctx context.Context, number int) (found *report.Report, err error) {
	err = q.view(ctx, func(r *state.Reader, _ *state.Deployment) error {
		run, err := r.Run(number)
		if run != nil {
			found, err = reportOf(run)
		}
		return err
	})
	if err == nil && found == nil {
		return nil, report.Refuse(diag.NotFound, "there is no run %d", number).With(diag.SeeHistory)
	}
	return found, err
}
