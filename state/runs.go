package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Run is the record of one command. One that acts has a Number, and is
// committed with what it does. For the others, see AddRun.
type Run struct {
	Number int `json:"number"`
	// Booking is the ID that a daemon gave it, and Schedule the one whose turn it was.
	Booking  string    `json:"booking,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Command  string    `json:"command"`
	By       string    `json:"by,omitempty"`
	Revision int       `json:"revision"`
	Queued   time.Time `json:"queued,omitzero"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	Outcome  Outcome   `json:"outcome"`
	// Report holds what the run did, and Error why it failed, with secrets masked.
	// They come last, so that a search can pass over them.
	Report json.RawMessage `json:"report,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

// The outcomes that only a run has.
const (
	Cancelled Outcome = "cancelled"
	// Skipped is a schedule's turn that was not taken.
	Skipped Outcome = "skipped"
	// Held is a change that was left to wait for approval.
	Held Outcome = "held"
)

const runIDBase = 36

// RunID returns the ID of a run that was asked for at a time. IDs sort as their times do.
func RunID(asked time.Time) string { return strconv.FormatInt(asked.UnixNano(), runIDBase) }

// TimeOfRunID is the inverse of RunID.
func TimeOfRunID(id string) time.Time {
	nanoseconds, _ := strconv.ParseInt(id, runIDBase, 64)
	return time.Unix(0, nanoseconds)
}

// ID names the run in the history, whether it has a number or not.
func (r *Run) ID() string { return cmp.Or(r.Booking, RunID(r.Started)) }

// interrupt marks a Running run as Interrupted, and reports whether it was.
func (r *Run) interrupt() bool {
	if r.Outcome != Running {
		return false
	}
	r.Outcome = Interrupted
	return true
}

// Run returns one committed run.
func (r *Reader) Run(number int) (*Run, error) { return getRecord[Run](r, runTable, numberKey(number)) }

// Runs returns the committed runs that are kept, oldest first.
func (r *Reader) Runs() ([]*Run, error) { return listRecords[Run](r, runTable) }

// History returns the committed and the added runs whose IDs are wanted, by ID.
// With an error, it still returns the added ones.
func (s *Store) History(wanted func(id string) bool) (runs []*Run, err error) {
	added, err := s.addedRuns()
	if err != nil {
		return nil, err
	}
	replaced := map[string]bool{}
	for _, file := range added {
		if replaced[file.id], replaced[file.replaces] = true, true; wanted(file.id) {
			// One that is damaged, or was pruned just now, is no reason to hide the rest.
			if run, err := s.readAddedRun(file); err == nil {
				runs = append(runs, run)
			}
		}
	}
	err = s.View(func(r *Reader) error {
		return r.tables.each(runTable, func(_ string, data []byte) error {
			run, err := decodeRecord[Run](r, runTable, withoutReport(data))
			if err != nil || replaced[run.ID()] || !wanted(run.ID()) {
				return err
			}
			if run, err = decodeRecord[Run](r, runTable, data); err == nil {
				runs = append(runs, run)
			}
			return err
		})
	})
	slices.SortFunc(runs, func(a, b *Run) int { return strings.Compare(a.ID(), b.ID()) })
	return runs, err
}

// withoutReport cuts a Run's JSON short. No string holds the cut, since its quotes would be escaped.
func withoutReport(data []byte) []byte {
	if head, _, found := bytes.Cut(data, []byte(`,"report":`)); found {
		return append(slices.Clip(head), '}')
	}
	return data
}
