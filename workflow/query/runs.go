package query

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"opera/state"
	"opera/workflow/report"
)

// A RunRecord is one run of the history, whoever began it.
type RunRecord struct {
	// Booking is made up for a run that no daemon queued.
	report.Booking
	// Number is zero for a run that never acted.
	Number         int
	Command        report.Command
	By             string
	Started, Ended time.Time
	Outcome        state.Outcome
	// Report is nil for a run that failed before it acted, and Error for one that has not failed.
	Report *report.Report
	Error  *report.Error
}

// Summary says in one line how the run went.
func (r RunRecord) Summary() string {
	switch {
	case r.Error != nil:
		return r.Error.Brief()
	case r.Report != nil:
		return r.Report.Summary
	}
	return ""
}

func (r RunRecord) entry() Entry {
	entry := Entry{ID: r.ID, Schedule: r.Schedule, Report: report.Report{Command: r.Command, By: r.By, Started: cmp.Or(r.Started, r.Queued), Ended: r.Ended}}
	if r.Report != nil {
		entry.Report = *r.Report
	}
	if entry.Outcome = string(r.Outcome); entry.Summary == "" && r.Error != nil {
		entry.Summary = report.Sentence(r.Error.Brief())
	}
	return entry
}

// Runs returns the runs whose IDs are wanted, by ID and without their Operations.
func (q *Queries) Runs(ctx context.Context, wanted func(id string) bool) ([]RunRecord, error) {
	if err := q.prepare(ctx); err != nil {
		return nil, report.Wrap(err)
	}
	stored, err := q.store.History(wanted)
	runs := make([]RunRecord, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		runs[i], err = recordOf(stored[i], briefReport)
	}
	if err != nil {
		return nil, report.Wrap(err)
	}
	return runs, nil
}

// FindRun returns one run in full, or nil if the history has none with this ID.
func (q *Queries) FindRun(id string) (*RunRecord, error) {
	stored, err := q.store.History(func(other string) bool { return other == id })
	if len(stored) == 0 {
		return nil, report.Wrap(err)
	}
	run, err := recordOf(stored[0], reportOf)
	return &run, report.Wrap(err)
}

func recordOf(run *state.Run, readReport func(*state.Run) (*report.Report, error)) (record RunRecord, err error) {
	record = RunRecord{
		Booking: report.Booking{ID: run.ID(), Schedule: run.Schedule, Queued: cmp.Or(run.Queued, run.Started)},
		Number:  run.Number, Command: report.Command(run.Command), By: run.By, Started: run.Started, Ended: run.Ended, Outcome: run.Outcome,
	}
	if run.Number != 0 || run.Report != nil {
		record.Report, err = readReport(run)
	}
	if run.Error != nil && err == nil {
		record.Error = &report.Error{Report: record.Report}
		err = json.Unmarshal(run.Error, record.Error)
	}
	return record, err
}

// AddRun puts into the history a daemon's run that ended without acting, or in
// another way than Run recorded. events, which may be nil, writes a line of JSON for
// each. replaces is the ID that the history has for this run, if that is another.
func (q *Queries) AddRun(run RunRecord, replaces string, events func(io.Writer) error) error {
	stored := &state.Run{
		Number: run.Number, Booking: run.ID, Schedule: run.Schedule, Command: string(run.Command), By: run.By,
		Queued: run.Queued, Started: run.Started, Ended: run.Ended, Outcome: run.Outcome,
	}
	stored.Report, stored.Error = report.Stored(run.Report, run.Error)
	return report.Wrap(q.store.AddRun(stored, replaces, events))
}

// Events returns a reader of a run's events after the given number, each the JSON of an Event.
func (q *Queries) Events(id string, after int) *state.EventReader {
	return q.store.ReadEvents(id, after)
}
