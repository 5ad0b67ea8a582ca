package view

import (
	"fmt"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/workflow"
)

// Problems writes the errors and warnings of a template, with their source lines.
func (s *Stream) Problems(problems []workflow.Problem) {
	_ = diag.Render(s, problems, s.color) // a Stream's writes do not fail
}

// Error writes what went wrong and the hint of what to do next. target is the flags that
// opera logs needs to reach the same deployment, if any.
func (s *Stream) Error(e *workflow.Error, hint, target string) {
	s.Problems(e.Problems)
	switch {
	case e.Report != nil && len(e.Report.Failures) > 0:
		s.failures(e.Report, target)
		s.Sentence(e.Message)
	case e.Report != nil:
		s.Sentence(e.Message)
		s.notStarted(e.Report)
	case slices.ContainsFunc(e.Problems, func(p workflow.Problem) bool { return p.Severity == diag.SeverityError }):
		s.Sentence(e.Message)
	default:
		s.labelled(red("error:"), e.Message)
	}
	s.Text(hint)
}

func (s *Stream) failures(report *workflow.Report, target string) {
	for _, failure := range report.Failures {
		s.Line("%s %s: %s", red("✗"), bold(failure.Name), failureHeading(&failure))
		s.indented("  ", failureCause(&failure))
		s.Line("  full log: opera logs %s %s", ShellWord(failure.Name), target)
	}
	s.notStarted(report)
}

func (s *Stream) notStarted(report *workflow.Report) {
	begun := map[string]bool{}
	for _, operation := range report.Operations {
		begun[operation.Name] = true
	}
	var partWay, waiting []string
	for _, name := range report.NotStarted {
		if begun[name] {
			partWay = append(partWay, name)
		} else {
			waiting = append(waiting, name)
		}
	}
	if partWay != nil {
		s.Line("  left part-way: %s", few(partWay, len(partWay)))
	}
	if waiting != nil {
		s.Line("  not started: %s", few(waiting, len(waiting)))
	}
}

func failureHeading(f *workflow.Failure) string {
	return fmt.Sprintf("%s %s%s after %s", f.Operation, failureVerb(f), on(f.Host), seconds(f.Seconds))
}

func failureVerb(f *workflow.Failure) string {
	switch f.Cause {
	case "timed-out":
		return "timed out"
	case "interrupted":
		return "was interrupted"
	}
	return "failed"
}

func failureCause(f *workflow.Failure) string {
	switch {
	case f.Task != "" && f.Where != "":
		return fmt.Sprintf("task %q (%s): %s", f.Task, f.Where, f.Message)
	case f.Task != "":
		return fmt.Sprintf("task %q: %s", f.Task, f.Message)
	case f.Where != "":
		return f.Where + ": " + f.Message
	}
	return f.Message
}

// report writes the end of a run that did what was asked.
func (s *Stream) report(report *workflow.Report) {
	var rows table
	for _, node := range report.Drift {
		verdict := verdictSpan(node.Verdict)
		if node.Verdict == workflow.Drifted && report.Command == workflow.Redeploy {
			verdict = yellow("had drifted")
		}
		rows.addVerdict(node, verdict)
	}
	for _, output := range report.Outputs {
		rows.add(plain(output.Name+":"), plain(inline(output.Value)))
	}
	s.table("  ", rows)
	if names := report.Untouched; len(names) > 0 {
		s.Line("Not created again, since that may not be safe (see --rerun): %s", strings.Join(names, ", "))
	}
	s.Text(report.Summary)
}

// addVerdict adds a node's verdict, with a row for each line of its reasons.
func (t *table) addVerdict(node workflow.NodeDrift, verdict span) {
	name := plain(node.Name)
	for line := range strings.SplitSeq(strings.Join(node.Reasons, "\n"), "\n") {
		t.add(name, verdict, plain(strings.TrimSuffix(line, "\r")))
		name, verdict = plain(""), plain("")
	}
}

func verdictSpan(verdict workflow.Verdict) span {
	switch verdict {
	case workflow.Unchanged:
		return green(string(verdict))
	case workflow.Drifted:
		return red(string(verdict))
	}
	return yellow(string(verdict))
}
