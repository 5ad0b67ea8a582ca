package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"opera/workflow"
)

// Markdown is the format of a plan for a comment on a pull request.
const Markdown = "markdown"

const (
	// maxComment stays below the 65,536 characters that GitHub takes.
	maxComment = 60_000
	maxCell    = 500
)

// PlanAsMarkdown returns a plan with its totals first, cut to fit a comment. All text of
// the service is set as code, so that it can mention nobody, link nowhere and hide nothing.
func PlanAsMarkdown(plan *workflow.Plan, name string) []byte {
	counts := map[workflow.Action]int{}
	for _, change := range plan.Changes {
		counts[change.Action]++
	}
	var out strings.Builder
	if out.WriteString("### Plan"); name != "" {
		out.WriteString(" for " + code(name))
	}
	fmt.Fprintf(&out, "\n\n**%s**\n", planTotals(counts, plan.Unchanged))
	section := func(heading string, items []string) {
		for i, item := range items {
			if i == 0 {
				out.WriteString("\n" + heading)
			}
			if out.Len()+len(item) > maxComment {
				fmt.Fprintf(&out, "\n…and %d more, which `opera plan` shows.\n", len(items)-i)
				return
			}
			out.WriteString(item + "\n")
		}
	}
	var warnings, notes, diffs []string
	for _, warning := range plan.Warnings {
		warnings = append(warnings, "- "+code(strings.TrimSuffix(warning.Summary+"; "+warning.Remedy, "; ")))
	}
	for _, left := range plan.LeftOver {
		notes = append(notes, "- "+code(left.Name+" is left over, and stays"))
	}
	for _, note := range slices.Concat(plan.Rollout, plan.Notes) {
		notes = append(notes, "- "+code(note))
	}
	for _, operation := range plan.Diff {
		diffs = append(diffs, diffAsMarkdown(operation))
	}
	section("Warnings:\n\n", warnings)
	section("| Node | Action | Why | Runs |\n|---|---|---|---|\n", changeRows(plan.Changes))
	section("Notes:\n\n", notes)
	section("In check mode:\n\n", diffs)
	return []byte(out.String())
}

// changeRows puts what deletes first, so that it is never what is cut off.
func changeRows(changes []workflow.Change) []string {
	var deleting, others []string
	for _, change := range changes {
		_, verb := actionWords(change.Action)
		if change.Batch > 0 {
			verb += fmt.Sprintf(" (batch %d)", change.Batch)
		}
		var reasons []string
		details := changeDetails(workflow.Change{Reasons: change.Reasons, After: change.After})
		for _, detail := range details[:min(len(details), len(change.Reasons)+len(change.After))] {
			reasons = append(reasons, cell(detail.text))
		}
		rows := &others
		if change.Action == workflow.Delete || change.Action == workflow.Replace {
			rows, verb = &deleting, "**"+verb+"**"
		}
		*rows = append(*rows, fmt.Sprintf("| %s | %s | %s | %s |", cell(change.Name), verb, strings.Join(reasons, "<br>"), cell(operationList(change.Operations))))
	}
	return append(deleting, others...)
}

func diffAsMarkdown(operation workflow.OperationDiff) string {
	lines := []string{operation.Name + ": " + operation.Operation}
	if operation.NotRun != "" {
		lines = append(lines, "not tried: "+operation.NotRun)
	}
	for _, change := range operation.Changes {
		lines = append(lines, strings.TrimSpace(change.Task+" "+change.Path), strings.TrimRight(change.Diff, "\n"))
	}
	text := strings.Join(append(lines, operation.Incomplete...), "\n")
	fence := fenceFor(text, "```")
	return fence + "diff\n" + text + "\n" + fence
}

func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

func code(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	if runes := []rune(text); len(runes) > maxCell {
		text = string(runes[:maxCell]) + "…"
	}
	fence := fenceFor(text, "`")
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor lengthens a run of backticks until text does not hold it.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
