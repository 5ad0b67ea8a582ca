package view

import (
	"cmp"
	"strings"

	"opera/daemon/api"
)

// Deployments writes a table of a daemon's deployments.
func (s *Stream) Deployments(deployments []api.Deployment) {
	rows := newTable("NAME", "STATUS", "LAST RUN")
	for _, d := range deployments {
		last := "-"
		if d.LastRun != nil {
			last = clock(d.LastRun.Started) + "  " + d.LastRun.Summary
		}
		if tried := d.FailedAttempt(); tried != nil {
			last = clock(tried.Time) + "  " + tried.Error
		}
		status := stateSpan(cmp.Or(d.Status, "-"))
		if d.PendingChange {
			status = yellow(d.Status + ", change pending")
		}
		rows.add(plain(d.Name), status, plain(cmp.Or(d.Error, d.Running, last)))
	}
	s.table("", rows)
}

// Tokens writes a table of a daemon's tokens.
func (s *Stream) Tokens(tokens []api.Token) {
	rows := newTable("NAME", "ROLE", "CREATED")
	for _, token := range tokens {
		rows.add(plain(token.Name), plain(string(token.Role)), plain(clock(token.Created)))
	}
	s.table("", rows)
}

// Schedules writes a table of schedules.
func (s *Stream) Schedules(schedules []api.Schedule) {
	rows := newTable("ID", "DEPLOYMENT", "WHEN", "DOES", "NEXT", "SKIPPED", "LAST")
	for _, schedule := range schedules {
		last := plain("-")
		if run := schedule.Last; run != nil {
			last = stateSpan(string(run.Status))
			last.text += " at " + clock(run.Ended) + ": " + run.Summary
		}
		rows.add(plain(schedule.ID), plain(schedule.Deployment), plain(timing(schedule)), plain(action(schedule)),
			plain(nextTurn(schedule)), number(schedule.Skipped), last)
	}
	s.table("", rows)
}

// ScheduleAdded confirms a schedule. One that was stored here may have no daemon yet.
func (s *Stream) ScheduleAdded(schedule api.Schedule, storedHere bool) {
	s.Line("Added schedule %s to %s: %s, %s. First run: %s.", schedule.ID, schedule.Deployment, action(schedule), timing(schedule), nextTurn(schedule))
	if storedHere {
		s.Line("It runs while `opera serve` does.")
	}
}

func timing(schedule api.Schedule) string {
	if schedule.Every != "" {
		return "every " + schedule.Every
	}
	return schedule.Cron + " " + cmp.Or(schedule.Zone, "UTC")
}

func action(schedule api.Schedule) string {
	text := string(schedule.Mode)
	if schedule.Workflow != "" {
		text = "run " + schedule.Workflow
	}
	if allowed := schedule.AllowDelete; allowed.All {
		text += " --allow-delete"
	} else if !allowed.IsZero() {
		text += " --allow-delete=" + strings.Join(allowed.Nodes, ",")
	}
	if len(schedule.Rerun) > 0 {
		text += " --rerun " + strings.Join(schedule.Rerun, ",")
	}
	return text
}

func nextTurn(schedule api.Schedule) string {
	switch {
	case schedule.Paused:
		return "paused"
	case len(schedule.Next) == 0:
		return "never"
	}
	return clock(schedule.Next[0])
}
