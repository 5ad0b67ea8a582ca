package workflow

import (
	"slices"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
)

// approve checks that the first plan is one that the user has agreed to.
func (c *change) approve(first *plan.Plan, shown *Plan) error {
	r := c.request
	if r.Approved != "" {
		if r.Approved != shown.ID {
			return refuse(diag.Stale, "the source, the inputs or the deployment have changed since this plan was made").With(diag.Replan)
		}
		for _, planned := range first.Changes {
			c.consented[planned.Node] = planned.Action == Replace || planned.Action == Delete
		}
		return c.world.Err()
	}
	if r.Command == Deploy && c.isUpdateInDisguise() && !shown.Empty() {
		refusal := refuse(diag.NeedsConsent, "this differs from what is deployed, so nothing was done")
		refusal.Plan = shown
		return refusal.With(UpdateWith(r.as(Update)))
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
	if c.request.AllowDelete.All || c.request.Mode == ModeRecreate {
		return c.world.Err()
	}
	var doomed, replaced []string
	for _, planned := range p.Changes {
		spec := c.wanted.Spec(planned.Node)
		switch {
		case !planned.Destroys || c.consented[planned.Node]:
		case c.options.Replace[planned.Node], slices.ContainsFunc(c.request.AllowDelete.Nodes, func(name string) bool { return isCalled(planned.Node, name) }),
			spec != nil && c.consented[spec.HostedOn], spec == nil && c.request.Command == Scale:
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
	refusal := refuse(diag.NeedsConsent, "this would delete or replace %s, which needs your consent", list(doomed))
	refusal.Plan = shown
	if refusal.With(diag.AllowDelete.Of(doomed...)); replaced != nil {
		refusal.With(diag.Rerun.Of(replaced[0]), diag.Keep.Of(replaced[0]))
	}
	return refusal
}
