package view

import (
	"cmp"
	"strings"

	"opera/daemon/api"
)

// Approvals writes a table of the changes that wait.
func (s *Stream) Approvals(waiting []api.Approval) {
	if len(waiting) == 0 {
		s.Line("No change waits for approval.")
		return
	}
	rows := newTable("ID", "DEPLOYMENT", "COMMAND", "ASKED", "BY", "SOURCE")
	for _, a := range waiting {
		rows.add(plain(a.ID), plain(a.Deployment), plain(string(a.Command)), plain(clock(a.Asked)), plain(a.By), plain(cmp.Or(a.Source, "-")))
	}
	s.table("", rows)
}

// Approval writes what a change would do, and who asked for it.
func (s *Stream) Approval(a api.Approval) {
	rows := table{
		{plain("Change:"), plain(a.ID + " to " + a.Deployment + ", " + string(a.Status))},
		{plain("Asked:"), plain(clock(a.Asked) + " by " + a.By)},
		{plain("Request:"), plain(string(a.Request))},
	}
	if a.Source != "" {
		rows.add(plain("Source:"), plain(a.Source))
	}
	if len(a.Inputs) > 0 {
		rows.add(plain("Inputs:"), plain(strings.Join(a.Inputs, ", ")))
	}
	if s.table("", rows); a.Plan != nil {
		s.Plan(a.Plan)
	}
}

// Audit writes a table of audit entries.
func (s *Stream) Audit(entries []api.AuditEntry) {
	rows := newTable("TIME", "BY", "ACTION", "DEPLOYMENT", "WHAT")
	for _, entry := range entries {
		action := plain(strings.ReplaceAll(string(entry.Action), "_", " "))
		if entry.Action == api.Refused {
			action = red(action.text)
		}
		rows.add(plain(clock(entry.Time)), plain(entry.By), action, plain(cmp.Or(entry.Deployment, "-")), plain(strings.Join(strings.Fields(entry.What), " ")))
	}
	s.table("", rows)
}
