package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"opera/workflow"
)

// Status writes a deployment's status and a table of its nodes. next says how to end
// a change that has stopped.
func (s *Stream) Status(service *workflow.Service, next string) {
	rows := table{{plain("Status:"), stateSpan(service.Status)}}
	if service.Source != "" {
		rows.add(plain("Source:"), plain(service.Source))
	}
	if next := service.Underway; next != nil {
		rows.add(plain("Partly applied:"), yellow(next.Source))
	}
	if left := service.RolledBack; left != nil {
		rows.add(plain("Rolled back:"), plain(fmt.Sprintf("revision %d, from %s", left.Number, left.Source)))
	}
	if len(service.Nodes) > 0 {
		rows.add(plain("Revision:"), plain(revisions(service.Summary)))
	}
	if rollout := service.Rollout; rollout != nil {
		rows.add(plain("Rollout:"), yellow(fmt.Sprintf("%s (%s)", rollout.State, Few(rollout.Templates))))
	}
	if next != "" {
		rows.add(plain("Next:"), plain(next))
	}
	if service.Running != "" {
		rows.add(plain("Running:"), yellow(service.Running))
	} else if run := service.LastRun; run != nil {
		rows.add(plain("Last run:"), plain(clock(run.Started)+"  "+cmp.Or(run.Summary, fmt.Sprintf("The %s was %s; repeat it to finish it.", run.Command, run.Outcome))))
	}
	s.table("", rows)
	if len(service.Nodes) > 0 {
		s.nodeTable(service.Nodes)
	}
	if len(service.LeftOver) > 0 {
		s.Line("")
		s.leftOver(service.LeftOver)
	}
}

// Health writes what the health checks of a run have found.
func (s *Stream) Health(checked *workflow.Report) {
	var rows table
	for _, node := range checked.Drift {
		switch node.Verdict {
		case workflow.Unchanged:
			rows.add(plain(node.Name), green("healthy"))
		case workflow.Drifted:
			rows.addVerdict(node, red("unhealthy"))
		}
	}
	s.Line("")
	s.table("  ", rows)
	s.Text(checked.Summary)
}

func (s *Stream) nodeTable(nodes []workflow.Node) {
	rows := newTable("NODE", "STATE", "HOST", "TYPE")
	var kept table
	for _, node := range nodes {
		rows.add(plain(node.Name), nodeState(node), plain(node.Host), plain(node.Type))
		if len(node.Kept) > 0 {
			kept.addDetailed(cyan("= "+node.Name), "kept despite", changeDetails(workflow.Change{Reasons: node.Kept}))
		}
	}
	s.Line("")
	s.table("", rows)
	if kept != nil {
		s.Line("")
		s.table("  ", kept)
	}
}

func revisions(summary workflow.Summary) string {
	applied, attempted := strconv.Itoa(summary.Applied), strconv.Itoa(summary.Attempted)
	switch summary.Applied {
	case summary.Attempted:
		return applied
	case 0:
		return attempted + " attempted"
	}
	return attempted + " attempted, " + applied + " applied"
}

func nodeState(node workflow.Node) span {
	if node.State == "" {
		return faint("absent")
	}
	state := stateSpan(node.State)
	if node.Trouble != "" {
		state.text += " (" + node.Trouble + ")"
	}
	if node.Protected {
		state.text += ", protected"
	}
	return state
}

// Nodes writes each node in full: what was wanted of it beside what it got.
func (s *Stream) Nodes(service *workflow.Service) {
	for i, node := range service.Nodes {
		if i > 0 {
			s.Line("")
		}
		s.Line("%s", bold(node.Name))
		rows := table{
			{plain("State:"), nodeState(node)},
			{plain("Type:"), plain(node.Type)},
			{plain("Host:"), plain(node.Host)},
		}
		for _, requirement := range node.Requirements {
			rows.add(plain("Needs:"), plain(requirement.Name+" → "+requirement.TargetName))
		}
		for _, difference := range node.Kept {
			rows.add(plain("Kept despite:"), yellow(difference))
		}
		s.table("  ", rows)
		s.trouble(node, service.LastRun)
		s.values(node.Values)
	}
	s.leftOver(service.LeftOver)
}

// trouble says why a node failed, if it did in the last run.
func (s *Stream) trouble(node workflow.Node, last *workflow.Report) {
	if last == nil {
		return
	}
	for _, failure := range last.Failures {
		if failure.Node == node.ID {
			s.Line("")
			s.Line("  %s %s", red("✗"), failureHeading(&failure))
			s.indented("    ", failureCause(&failure))
		}
	}
}

func (s *Stream) values(values []workflow.Value) {
	rows := newTable("NAME", "WANTED", "GOT")
	var unset []string
	for _, value := range values {
		wanted, got := plain(inline(value.Wanted)), plain(inline(value.Got))
		switch {
		case value.Wanted == nil && value.Got == nil:
			unset = append(unset, value.Name)
		case width(wanted.text) > maxColumnWidth && wanted == got:
			rows.add(plain(value.Name), wanted, faint("the same"))
		case width(wanted.text) > maxColumnWidth:
			rows.add(plain(value.Name), wanted)
			rows.add(plain(""), plain(""), got)
		default:
			rows.add(plain(value.Name), wanted, got)
		}
	}
	if len(rows) > 1 {
		s.Line("")
		s.table("  ", rows)
	}
	if len(unset) > 0 {
		s.Line("")
		s.Line("  Not set: %s", strings.Join(unset, ", "))
	}
}
