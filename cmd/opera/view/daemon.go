package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"opera/daemon/api"
)

// Deployments writes a table of a daemon's deployments.
func (s *Stream) Deployments(deployments []api.Deployment) {
	rows := newTable("NAME", "STATUS", "APPROVAL", "LAST RUN")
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
		approval := plain("-")
		if len(d.Approvals) > 0 {
			approval = yellow(fmt.Sprintf("%d waiting", len(d.Approvals)))
		} else if d.RequireApproval {
			approval = plain("required")
		}
		rows.add(plain(d.Name), status, approval, plain(cmp.Or(d.Error, d.Running, last)))
	}
	s.table("", rows)
}

// Tokens writes a table of a daemon's tokens.
func (s *Stream) Tokens(tokens []api.Token) {
	rows := newTable("NAME", "ROLE", "DEPLOYMENTS", "CREATED", "EXPIRES")
	for _, token := range tokens {
		expires := plain("never")
		if token.HasExpired(time.Now()) {
			expires = red("expired " + clock(token.Expires))
		} else if !token.Expires.IsZero() {
			expires = plain(clock(token.Expires))
		}
		rows.add(plain(token.Name), plain(string(token.Role)), plain(cmp.Or(strings.Join(token.Deployments, ","), "all")), plain(clock(token.Created)), expires)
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
	if !schedule.Until.IsZero() {
		s.Line("It pauses when your token expires, at %s, until another resumes it.", clock(schedule.Until))
	}
	if storedHere {
		s.Line("It runs while `opera serve` does.")
	}
}

func timing(schedule api.Schedule) string {
	text := schedule.Cron + " " + cmp.Or(schedule.Zone, "UTC")
	if schedule.Every != "" {
		text = "every " + schedule.Every
	}
	if schedule.Window != "" {
		text += ", within " + schedule.Window
	}
	return text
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
	for _, flag := range [][2]string{
		{"target", strings.Join(schedule.Target, ",")}, {"replace", strings.Join(schedule.Replace, ",")},
		{"rerun", strings.Join(schedule.Rerun, ",")}, {"keep", strings.Join(schedule.Keep, ",")},
		{"workers", strconv.Itoa(schedule.Workers)}, {"retries", strconv.Itoa(schedule.Retries)},
	} {
		if flag[1] != "" && flag[1] != "0" {
			text += " --" + flag[0] + " " + flag[1]
		}
	}
	if schedule.Rollback {
		text += " --rollback"
	}
	if schedule.KeepGoing {
		text += " --keep-going"
	}
	if len(schedule.InputNames) > 0 {
		text += " with " + strings.Join(schedule.InputNames, ", ")
	}
	return text
}

func nextTurn(schedule api.Schedule) string {
	switch {
	case schedule.HasLapsed(time.Now()):
		return "paused: the token " + schedule.By + " has ended"
	case schedule.Paused:
		return "paused"
	case len(schedule.Next) == 0:
		return "never"
	}
	if zone, err := time.LoadLocation(schedule.Zone); err == nil && schedule.Zone != "" {
		return schedule.Next[0].In(zone).Format(zonedTime)
	}
	return clock(schedule.Next[0])
}
