package workflow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"opera/internal/diag"
	"opera/state"
)

// maxStoredOperations bounds the timeline that the record of a run keeps.
const maxStoredOperations = 5000

// begin opens the record of the run, which the next commit stores.
func (s *session) begin() {
	if s.record != nil {
		return
	}
	deployment := &s.world.Deployment
	deployment.LastRun++
	s.nonce = rand.Text()
	s.report.Run, s.report.Revision, s.report.Outcome = deployment.LastRun, deployment.Attempted, string(state.Running)
	s.record = &state.Run{
		Number: deployment.LastRun, Command: string(s.request.Command), By: s.request.By,
		Revision: deployment.Attempted, Started: s.report.Started, Outcome: state.Running,
	}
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
	s.report.Ended = time.Now()
	if err != nil {
		err = s.masked(err)
	}
	if s.record == nil {
		return err
	}
	s.record.Outcome, s.record.Ended = state.Done, s.report.Ended
	if failure, failed := errors.AsType[*Error](err); failed {
		s.record.Outcome, s.report.Summary = state.Failed, sentence(failure.Message)
		switch failure.Kind {
		case diag.Interrupted:
			s.record.Outcome = state.Interrupted
		case diag.Refused, diag.Internal:
			failure.Kind = diag.Failed
		}
		failure.Report = s.report
	}
	s.report.Outcome = string(s.record.Outcome)
	stored := *s.report
	stored.Operations = stored.Operations[:min(len(stored.Operations), maxStoredOperations)]
	s.record.Report, s.pending.Run = toJSON(stored), s.record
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
