package view

import (
	"fmt"
	"slices"
	"strings"

	"opera/workflow"
)

// Plan writes what a plan would do to each node, and why.
func (s *Stream) Plan(plan *workflow.Plan) {
	var rows table
	for _, change := range plan.Changes {
		sign, verb := actionWords(change.Action)
		if change.Batch > 0 {
			verb += fmt.Sprintf(" (batch %d)", change.Batch)
		}
		rows.addDetailed(span{sign.style, sign.text + " " + change.Name}, verb, changeDetails(change))
	}
	s.table("  ", rows)
	for _, change := range plan.Changes {
		if change.Plan != "" {
			s.Line("")
			s.Line("  %s", bold("The plan of "+change.Name+":"))
			s.indented("  ", change.Plan)
			s.Line("")
		}
	}
	s.planEnd(plan)
}

// startingPlan leaves out the nodes of a deploy or undeploy, which its progress is about to list.
func (s *Stream) startingPlan(plan *workflow.Plan, command workflow.Command) {
	if command == workflow.Deploy || command == workflow.Undeploy {
		s.planEnd(plan)
	} else {
		s.Plan(plan)
	}
}

func (s *Stream) planEnd(plan *workflow.Plan) {
	s.leftOver(plan.LeftOver)
	for _, note := range slices.Concat(plan.Rollout, plan.Notes) {
		s.indented("  ", note)
	}
	counts := map[workflow.Action]int{}
	for _, change := range plan.Changes {
		counts[change.Action]++
	}
	s.Line("%s %s", bold("Plan:"), planTotals(counts, plan.Unchanged))
}

// leftOver lists what earlier creates left behind.
func (s *Stream) leftOver(left []workflow.LeftOver) {
	var rows table
	for _, one := range left {
		rows.addDetailed(yellow("! "+one.Name), "left over", changeDetails(workflow.Change{Reasons: one.Reasons, Operations: one.Operations}))
	}
	s.table("  ", rows)
	if len(left) > 0 {
		s.Line("  What is left over goes with --allow-delete=%s or at undeploy; if it is gone, drop it with opera forget %[1]s.", ShellWord(left[0].Name))
	}
}

// addDetailed adds a row with the first detail, and a row for each of the others.
func (t *table) addDetailed(name span, verb string, details []span) {
	t.add(name, plain(verb), details[0])
	for _, detail := range details[1:] {
		t.add(plain(""), plain(""), detail)
	}
}

func actionWords(action workflow.Action) (sign span, verb string) {
	switch action {
	case workflow.Create:
		return green("+"), "create"
	case workflow.Finish:
		return green(">"), "finish"
	case workflow.Replace:
		return red("±"), "replace"
	case workflow.Delete:
		return red("-"), "delete"
	case workflow.Record:
		return cyan("="), "record only"
	case workflow.Restart:
		return yellow("↻"), "restart"
	case workflow.Undecided:
		return yellow("?"), "choose: rerun, keep or replace"
	}
	return yellow("~"), "run again"
}

// changeDetails returns at least one line: the reasons, then what would run.
func changeDetails(change workflow.Change) []span {
	var details []span
	for _, reason := range change.Reasons {
		details = append(details, plain(reason))
	}
	if len(change.After) > 0 {
		details = append(details, plain("if needed, which is known after running "+few(change.After, len(change.After))))
	}
	if len(change.Operations) > 0 || len(details) == 0 {
		details = append(details, faint(operationList(change.Operations)))
	}
	return details
}

// operationList names each host once for the operations that it runs in a row.
func operationList(operations []workflow.PlannedOperation) string {
	if len(operations) == 0 {
		return "nothing to run"
	}
	var out strings.Builder
	for i, operation := range operations {
		out.WriteString(operation.Operation)
		switch {
		case i == len(operations)-1:
			out.WriteString(" on " + operation.Host)
		case operations[i+1].Host != operation.Host:
			out.WriteString(" on " + operation.Host + "; ")
		default:
			out.WriteString(", ")
		}
	}
	return out.String()
}

func planTotals(counts map[workflow.Action]int, unchanged int) string {
	if len(counts) == 0 {
		return fmt.Sprintf("nothing to run. %d unchanged.", unchanged)
	}
	always := []workflow.Action{workflow.Create, workflow.Rerun, workflow.Delete}
	var totals []string
	for _, action := range []workflow.Action{workflow.Create, workflow.Finish, workflow.Rerun, workflow.Restart, workflow.Record, workflow.Replace, workflow.Delete} {
		if counts[action] > 0 || slices.Contains(always, action) {
			totals = append(totals, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if undecided := counts[workflow.Undecided]; undecided > 0 {
		totals = append(totals, fmt.Sprintf("%d undecided", undecided))
	}
	return fmt.Sprintf("%s. %d unchanged.", strings.Join(totals, ", "), unchanged)
}
