package workflow

import (
	"encoding/json"
	"slices"
	"time"

	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/source"
)

// notify fires the triggers of an event, one after another.
func (c *command) notify(request *NotifyRequest) error {
	if err := c.admitNotify(request); err != nil {
		return err
	}
	programs, err := source.ProgramsOf(c.Records.LastRevision())
	if err != nil {
		return err
	}
	name := request.Trigger
	triggers := slices.DeleteFunc(slices.Clone(programs.Triggers), func(t topology.Trigger) bool { return t.Name != name && t.Event != name })
	if len(triggers) == 0 {
		return diag.UnknownName("trigger or event", name, programs.TriggerNames())
	}
	invocation := plan.Invocation{Workflows: programs.Workflows}
	if text := request.Notification; text != nil {
		invocation.Extra = map[string]topology.Expr{"notification": {Value: *text}}
		var fields any
		if json.Unmarshal([]byte(*text), &fields) == nil {
			c.Records.Secrets.Learn("", false, fields)
		}
	}
	// Every condition is judged before any action, so that one trigger cannot set off the next.
	view, now := c.Records.Current(), time.Now()
	for _, trigger := range triggers {
		actions, err := c.dueActions(trigger, view, now)
		if err != nil {
			return err
		}
		if len(actions) > 0 {
			invocation.Sequence = append(invocation.Sequence, actions)
		}
	}
	if err := c.runInvocation(invocation); err != nil {
		return err
	}
	return c.Done("Fired %d of %s in %s.", len(invocation.Sequence), report.Count(len(triggers), "trigger"), c.Took())
}

func (c *command) admitNotify(request *NotifyRequest) error {
	switch status := c.Records.Deployment.Status; {
	case !c.Records.IsLive():
		return report.NothingDeployed()
	case status == state.Deployed || request.Force:
		return nil
	case status == state.Errored:
		return diag.Errorf(diag.NeedsForce, "The last run failed, so the service may be only partly there. Notify it anyway?").With(diag.Force)
	}
	return diag.Errorf(diag.Refused, "an interrupted run has left the service only partly there").With(diag.Force)
}

// dueActions returns those of a trigger's actions that are to run now, and says
// why the others are not.
func (c *command) dueActions(trigger topology.Trigger, view *record.View, now time.Time) (due []topology.Action, err error) {
	skip := func(where, why string) {
		c.Note("Skipped trigger %s of policy %s%s: %s", trigger.Name, trigger.Policy, where, why)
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
		unmet, err := view.Unmet(action.Conditions)
		if err != nil {
			return nil, diag.Errorf(diag.Refused, "trigger %s: %w", trigger.Name, err)
		}
		switch recorded := c.Records.Node(action.Node); {
		case recorded == nil || !recorded.Exists:
			skip(" on "+c.Names.Name(action.Node), "that node is not deployed")
		case unmet != nil:
			skip(" on "+c.Names.Name(action.Node), "its condition does not hold: "+unmet.Text)
		default:
			action.Conditions = nil
			due = append(due, action)
		}
	}
	return due, nil
}
