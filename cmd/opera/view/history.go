package view

import (
	"strconv"

	"opera/workflow"
)

// History writes the runs and the revisions, oldest first.
func (s *Stream) History(history *workflow.History) {
	if len(history.Runs)+len(history.Revisions) == 0 {
		s.Line("Nothing has been run here.")
		return
	}
	rows := newTable("RUN", "STARTED", "COMMAND", "REVISION", "OUTCOME", "TOOK", "BY")
	for _, run := range history.Runs {
		took := "-"
		if !run.Ended.IsZero() {
			took = seconds(run.Ended.Sub(run.Started).Seconds())
		}
		cells := []span{
			number(run.Run), plain(clock(run.Started)), plain(string(run.Command)),
			number(run.Revision), stateSpan(run.Outcome), plain(took), plain(run.By),
		}
		if run.Run == 0 {
			// It never acted, so this row is all that there is to show of it.
			cells[0], cells[3] = plain("-"), plain("-")
			cells = append(cells, faint(run.Summary))
		}
		rows.add(cells...)
	}
	s.table("", rows)
	rows = newTable("REVISION", "RECORDED", "SOURCE")
	for _, revision := range history.Revisions {
		label := number(revision.Number)
		if revision.Applied {
			label = green(label.text + " (applied)")
		}
		rows.add(label, plain(clock(revision.Time)), plain(revision.Source))
	}
	s.Line("")
	s.table("", rows)
}

func number(n int) span { return plain(strconv.Itoa(n)) }

// Timeline writes the operations of one run, with the time at which each began.
func (s *Stream) Timeline(run *workflow.Report, target string) {
	s.Line("Run %d: %s by %s at %s, %s", run.Run, run.Command, run.By, clock(run.Started), stateSpan(run.Outcome))
	rows := newTable("AT", "NODE", "OPERATION", "HOST", "TOOK", "OUTCOME")
	for _, operation := range run.Operations {
		rows.add(plain("+"+seconds(operation.Started.Sub(run.Started).Seconds())), plain(operation.Name),
			plain(operation.Operation), plain(operation.Host), plain(seconds(operation.Seconds)), stateSpan(operation.Outcome))
	}
	if len(run.Operations) > 0 {
		s.table("  ", rows)
	}
	s.failures(run, target)
	s.report(run)
}

// Logs writes each operation's log under a heading.
func (s *Stream) Logs(logs []workflow.Log) {
	for _, log := range logs {
		s.Line("%s %s", bold("── "+log.Name+": "+log.Operation), faint("(run "+strconv.Itoa(log.Run)+")"))
		s.Text(log.Text)
	}
}
