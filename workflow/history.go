package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"opera/state"
	"opera/workflow/world"
)

// view reads the records briefly. read is called only if something was deployed.
func (d *Deployment) view(ctx context.Context, read func(*state.Reader, *state.Deployment) error) error {
	if err := d.takeOver(ctx); err != nil {
		return asError(err)
	}
	return asError(d.store.View(func(r *state.Reader) error {
		deployment, err := r.Deployment()
		if deployment == nil {
			return err
		}
		return read(r, deployment)
	}))
}

// Summary returns the short status, without reading any node.
func (d *Deployment) Summary(ctx context.Context) (*Summary, error) {
	summary := &Summary{}
	err := d.view(ctx, func(r *state.Reader, deployment *state.Deployment) error {
		*summary = Summary{
			Status: string(deployment.Status), Source: deployment.Source, Path: deployment.Path,
			Attempted: deployment.Attempted, Applied: deployment.Applied,
		}
		run, err := r.Run(deployment.LastRun)
		if run != nil {
			summary.LastRun, err = briefReport(run)
		}
		return err
	})
	holder, holderErr := d.store.Holder()
	if holder != nil {
		summary.Running = holder.String()
	}
	return summary, asError(cmp.Or(err, holderErr))
}

func reportOf(run *state.Run) (*Report, error) {
	report := &Report{Run: run.Number, Command: Command(run.Command), By: run.By, Revision: run.Revision, Started: run.Started}
	if run.Report != nil {
		if err := json.Unmarshal(run.Report, report); err != nil {
			return nil, err
		}
	}
	report.Outcome = string(run.Outcome)
	return report, nil
}

func briefReport(run *state.Run) (*Report, error) {
	report, err := reportOf(run)
	if err == nil {
		report.Operations = nil
	}
	return report, err
}

// History lists the runs and revisions that are kept.
func (d *Deployment) History(ctx context.Context) (*History, error) {
	history := &History{Runs: []Report{}, Revisions: []Revision{}}
	return history, d.view(ctx, func(r *state.Reader, deployment *state.Deployment) error {
		runs, err := r.Runs()
		if err != nil {
			return err
		}
		for _, run := range runs {
			report, err := briefReport(run)
			if err != nil {
				return err
			}
			history.Runs = append(history.Runs, *report)
		}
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
func (d *Deployment) Report(ctx context.Context, number int) (report *Report, err error) {
	err = d.view(ctx, func(r *state.Reader, _ *state.Deployment) error {
		run, err := r.Run(number)
		if run != nil {
			report, err = reportOf(run)
		}
		return err
	})
	if err == nil && report == nil {
		return nil, refuse(NotFound, "there is no run %d", number).hint("`opera history` lists those that are kept.")
	}
	return report, err
}

// Logs returns the logs of one node, or of all. A run of zero means the newest
// that has any, and a negative one all runs.
func (d *Deployment) Logs(ctx context.Context, node string, run int) ([]Log, error) {
	entries, err := d.store.Logs(max(run, 0))
	if err != nil {
		return nil, asError(err)
	}
	logged := map[string]bool{}
	for _, entry := range entries {
		logged[entry.Node] = true
	}
	entries = slices.DeleteFunc(entries, func(entry state.LogEntry) bool { return node != "" && !isCalled(entry.Node, node) })
	if len(entries) == 0 {
		// There may be no such node, or no deployment; or nothing has run on it.
		_, err := d.Status(ctx, node)
		return []Log{}, err
	}
	var logs []Log
	for _, entry := range entries {
		if run == 0 && entry.Run != entries[len(entries)-1].Run {
			continue
		}
		text, err := d.store.ReadLog(entry)
		if err != nil {
			return nil, asError(err)
		}
		name := world.ShortName(entry.Node, func(id string) bool { return logged[id] })
		logs = append(logs, Log{Run: entry.Run, Node: entry.Node, Name: name, Operation: entry.Operation, Text: string(text)})
	}
	return logs, nil
}
