package workflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// notify fires the triggers of an event, one after another.
func (s *session) notify() error {
	if err := s.admitNotify(); err != nil {
		return err
	}
	programs, err := storedPrograms(s.world.LastRevision())
	if err != nil {
		return err
	}
	name := s.request.Trigger
	triggers := slices.DeleteFunc(slices.Clone(programs.Triggers), func(t topology.Trigger) bool { return t.Name != name && t.Event != name })
	if len(triggers) == 0 {
		return unknownName("trigger or event", name, programs.triggerNames())
	}
	script := s.newScript(s.world.AsWanted(), programs, world.Invoked)
	if text := s.request.Notification; text != nil {
		script.Extra = map[string]topology.Expr{"notification": {Value: *text}}
		var fields any
		if json.Unmarshal([]byte(*text), &fields) == nil {
			s.world.Secrets.Learn("", false, fields)
		}
	}
	// Every condition is judged before any action, so that one trigger cannot set off the next.
	view, now := s.world.Current(), time.Now()
	var last *schedule.Track
	fired := 0
	for _, trigger := range triggers {
		actions, err := s.dueActions(trigger, view, now)
		if err != nil {
			return err
		}
		if len(actions) == 0 {
			continue
		}
		if last, err = script.Actions("trigger "+trigger.Name, actions, last); err != nil {
			return err
		}
		fired++
	}
	s.begin()
	if err := s.execute(script.Tracks, nil); err != nil {
		return err
	}
	return s.done("Fired %d of %s in %s.", fired, count(len(triggers), "trigger"), s.took())
}

func (s *session) admitNotify() error {
	switch status := s.world.Deployment.Status; {
	case status == state.Undeployed:
		return nothingDeployed()
	case status == state.Deployed || s.request.Force:
		return nil
	case status == state.Errored:
		return refuse(diag.NeedsForce, "The last run failed, so the service may be only partly there. Notify it anyway?").With(diag.Force)
	}
	return refuse(diag.Refused, "an interrupted run has left the service only partly there").With(diag.Force)
}

// dueActions returns those of a trigger's actions that are to run now, and says
// why the others are not.
func (s *session) dueActions(trigger topology.Trigger, view *world.View, now time.Time) (due []topology.Action, err error) {
	skip := func(where, why string) {
		s.note("Skipped trigger %s of policy %s%s: %s", trigger.Name, trigger.Policy, where, why)
	}
	switch {
	case now.Before(trigger.Start):
		skip("", "its time window opens at "+trigger.Start.Format(time.RFC3339))
		return nil, nil
	case !trigger.End.IsZero() && now.After(trigger.End):
		skip("", "its time window closed at "+trigger.End.Format(time.RFC3339))
		return nil, nil
	case len(trigger.Actions) == 0:
		skip("", "it applies to no node")
	}
	for _, action := range trigger.Actions {
		unmet, err := plan.Unmet(view, action.Conditions)
		if err != nil {
			return nil, fmt.Errorf("trigger %s: %w", trigger.Name, err)
		}
		switch record := s.world.Record(action.Node); {
		case record == nil || !record.Exists:
			skip(" on "+s.name(action.Node), "that node is not deployed")
		case unmet != nil:
			skip(" on "+s.name(action.Node), "its condition does not hold: "+unmet.Text)
		default:
			action.Conditions = nil
			due = append(due, action)
		}
	}
	return due, nil
}
