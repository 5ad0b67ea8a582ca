package workflow

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/state"
)

// begin opens the record of the run, which the next commit stores.
func (s *session) begin() {
	if s.record != nil {
		return
	}
	deployment := &s.world.Deployment
	deployment.LastRun++
	s.nonce = rand.Text()
	s.report.Run, s.report.Revision = deployment.LastRun, deployment.Attempted
	s.record = s.recorder.begin(s.writer, s.report)
	s.pending.Run = s.record
}

// commit stores all that has changed, in one transaction.
func (s *session) commit() error {
	if err := s.world.Err(); err != nil {
		return err
	}
	change := s.world.Changes()
	change.Deployment, change.Revision, change.Run = &s.world.Deployment, s.pending.Revision, s.pending.Run
	if err := s.writer.Commit(change); err != nil {
		return err
	}
	s.world.Committed()
	s.pending = state.Change{}
	if s.options.committed != nil {
		s.options.committed(s.store)
	}
	return nil
}

// end closes the record of the run, given how the session went.
func (s *session) end(err error) error {
	var failure *Error
	if err != nil {
		failure = s.masked(err)
		if err = failure; s.record != nil && (failure.Kind == diag.Refused || failure.Kind == diag.Internal) {
			failure.Kind = diag.Failed
		}
	}
	if s.pending.Run = s.recorder.end(s.report, failure); s.pending.Run == nil {
		return err
	}
	if err := s.commit(); err != nil {
		return s.unsaved(err)
	}
	if err := s.writer.Prune(); err != nil {
		s.warn("old runs and logs could not be cleared away: %v", err)
	}
	return err
}

// unsaved shows the results that could not be stored, as they may be all that
// is known of a machine.
func (s *session) unsaved(cause error) *Error {
	var lines []string
	for _, record := range s.world.Changes().Nodes {
		for _, value := range s.values(s.world.Deployed(record.ID), s.world.Current()) {
			if _, returned := record.Results[record.ID][value.Name]; returned {
				lines = append(lines, fmt.Sprintf("\n  %s.%s = %s", s.name(record.ID), value.Name, toJSON(value.Got)))
			}
		}
	}
	slices.Sort(lines)
	failure := s.cannotSave(cause)
	if lines != nil {
		failure.Message += "\nThese results may not be stored, so write them down:" + strings.Join(lines, "")
	}
	failure.Report = s.report
	return failure
}

func (s *session) cannotSave(cause error) *Error {
	return refuse(diag.Failed, "the state could not be saved: %v", cause).
		Advise("Once %s can be written, try again; a deploy must be resumed.", s.dir)
}
