package view

import (
	"cmp"
	"strconv"

	"opera/workflow"
)

// Status writes a deployment's status and a table of its nodes.
func (s *Stream) Status(service *workflow.Service) {
	rows := table{{plain("Status:"), stateSpan(service.Status)}}
	if service.Source != "" {
		rows.add(plain("Source:"), plain(service.Source))
	}
	if len(service.Nodes) > 0 {
		rows.add(plain("Revision:"), plain(revisions(service.Summary)))
	}
	if service.Running != "" {
		rows.add(plain("Running:"), yellow(service.Running))
	} else if run := service.LastRun; run != nil {
		rows.add(plain("Last run:"), plain(clock(run.Started)+"  "+cmp.Or(run.Summary, string(run.Command)+" "+run.Outcome)))
	}
	s.table("", rows)
	if len(service.Nodes) == 0 {
		return
	}
	rows = newTable("NODE", "STATE", "HOST", "TYPE")
	for _, node := range service.Nodes {
		rows.add(plain(node.Name), nodeState(node), plain(node.Host), plain(node.Type))
	}
	s.Line("")
	s.table("", rows)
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
	state := stateSpan(node.State)
	if node.Trouble != "" {
		state.text += " (" + node.Trouble + ")"
	}
	return state
}

// Nodes writes each node in full: what was wanted of it beside what it got.
func (s *Stream) Nodes(nodes []workflow.Node) {
	for i, node := range nodes {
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
			rows.add(plain("Needs:"), plain(requirement.Name+" → "+requirement.Target))
		}
		s.table("  ", rows)
		if len(node.Values) == 0 {
			continue
		}
		rows = newTable("NAME", "WANTED", "GOT")
		for _, value := range node.Values {
			rows.add(plain(value.Name), plain(inline(value.Wanted)), plain(inline(value.Got)))
		}
		s.Line("")
		s.table("  ", rows)
	}
}
