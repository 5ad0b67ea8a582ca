package view

import (
	"fmt"
	"strings"

	"opera/workflow"
)

// Diffs writes what check mode found that a plan's operations would change.
func (s *Stream) Diffs(diffs []workflow.OperationDiff) {
	if len(diffs) == 0 {
		return
	}
	var changing, incomplete, notRun int
	s.Line("")
	for _, diff := range diffs {
		title := bold(diff.Name + ": " + diff.Operation + on(diff.Host))
		switch {
		case diff.NotRun != "":
			notRun++
			s.Line("%s  %s", title, yellow("not run: "+diff.NotRun))
		case diff.Changes == nil && diff.Incomplete == nil:
			s.Line("%s  %s", title, faint("changes nothing"))
		default:
			s.Line("%s", title)
		}
		for _, change := range diff.Changes {
			s.taskDiff(change)
		}
		for _, doubt := range diff.Incomplete {
			s.indented("  ", "? "+strings.TrimPrefix(doubt, diff.Operation+": "))
		}
		changing, incomplete = changing+min(len(diff.Changes), 1), incomplete+min(len(diff.Incomplete), 1)
	}
	s.Line("%s %s", bold("Diff:"), fmt.Sprintf("%d would change something, %d could not be checked in full, %d not run.", changing, incomplete, notRun))
}

// WarningEvent writes an event only if it is a warning.
func (s *Stream) WarningEvent(event workflow.Event) {
	if event.Kind == workflow.Warned {
		s.Warning(event.Name + ": " + event.Text)
	}
}

func (s *Stream) taskDiff(change workflow.TaskDiff) {
	task := fmt.Sprintf("task %q", change.Task)
	if change.Where != "" {
		task += " (" + change.Where + ")"
	}
	if change.Path == "" {
		s.Line("  %s", yellow("~ "+task+on(change.Host)))
	} else {
		s.Line("  %s  %s", yellow("~ "+change.Path+on(change.Host)), faint(task))
	}
	for line := range strings.Lines(change.Diff) {
		style := plain
		switch line[0] {
		case '+':
			style = green
		case '-':
			style = red
		case '@':
			style = cyan
		}
		s.Line("    %s", style(strings.TrimSuffix(line, "\n")))
	}
	if change.Withheld != "" {
		s.Line("    %s", faint("not shown: "+change.Withheld))
	}
}
