package workflow

import (
	"fmt"
	"strings"

	"opera/state"
	"opera/workflow/plan"
)

// approve checks that the first plan is one that the user has agreed to.
func (c *change) approve(first *plan.Plan, shown *Plan) error {
	r := c.request
	if r.Approved != "" {
		if r.Approved != shown.ID {
			return refuse(Stale, "the source, the inputs or the deployment have changed since this plan was made").hint("Look at a new one with `opera plan`.")
		}
		for _, planned := range first.Changes {
			c.consented[planned.Node] = planned.Action == Replace || planned.Action == Delete
		}
		return c.world.Err()
	}
	if r.Command == Deploy && c.isUpdateInDisguise() && !shown.Empty() {
		refusal := refuse(NeedsConsent, "this differs from what is deployed, so nothing was done")
		refusal.Plan = shown
		update := strings.TrimSpace("opera update " + r.Source.Path)
		if r.Inputs.File != nil || len(r.Inputs.Values) > 0 {
			return refusal.hint("Apply the changes with `%s` and the same inputs.", update)
		}
		return refusal.hint("Apply the changes with `%s`.", update)
	}
	return c.consent(first, shown)
}

// isUpdateInDisguise reports whether a deploy would do other than finish a run.
func (c *change) isUpdateInDisguise() bool {
	deployment := c.world.Deployment
	return deployment.Status == state.Deployed || deployment.Applied != 0 && c.goal.isNew && !c.request.Resume
}

// consent refuses a plan that destroys what the user has not given up.
func (c *change) consent(p *plan.Plan, shown *Plan) error {
	if c.request.AllowDelete || c.request.Mode == ModeRecreate {
		return c.world.Err()
	}
	var doomed, replaced []string
	for _, planned := range p.Changes {
		spec := c.wanted.Spec(planned.Node)
		switch {
		case !planned.Destroys || c.consented[planned.Node]:
		case c.options.Replace[planned.Node], spec != nil && c.consented[spec.HostedOn], spec == nil && c.request.Command == Scale:
			c.consented[planned.Node] = true
		default:
			if doomed = append(doomed, c.name(planned.Node)); spec != nil {
				replaced = append(replaced, c.name(planned.Node))
			}
		}
	}
	if doomed == nil {
		return c.world.Err()
	}
	refusal := refuse(NeedsConsent, "this would delete or replace %s, which needs your consent", list(doomed))
	refusal.Plan, refusal.Hint = shown, "Add --allow-delete to go ahead."
	if replaced != nil {
		refusal.Hint += fmt.Sprintf(" Or add --rerun %[1]s to run its create again in place, or --keep %[1]s to accept the change and run nothing.", replaced[0])
	}
	return refusal
}
