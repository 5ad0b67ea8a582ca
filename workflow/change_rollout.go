package workflow

import (
	"cmp"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
)

// heedsCanaries reports whether the change brings a new revision that has yet to be promoted.
func (c *change) heedsCanaries() bool {
	deployment, number := c.Records.Deployment, c.goal.Revision.Number
	isPromoted := deployment.Rollout != nil && deployment.Rollout.Promoted == number
	return slices.Contains([]Command{Deploy, Update, Redeploy}, c.request.Command()) && deployment.Applied != 0 && deployment.Applied != number && !isPromoted
}

// readRollout adds to the options what an earlier run has left to the instances that waited at a canary.
func (c *change) readRollout() {
	o, choices := &c.options, PartOrZero[Choices](c.request)
	named := plan.Union(o.Replace, o.Rerun)
	o.MayWait, o.Consent.Lapsed = plan.Set{}, plan.Set{}
	for node := range named {
		// An instance that is named by itself is wanted now.
		o.MayWait[node] = slices.Contains(slices.Concat(choices.Replace, choices.Rerun), string(node.Template))
	}
	rollout, command := c.Records.Deployment.Rollout, c.request.Command()
	if rollout == nil || command == Rollback || c.startsAfresh() {
		return
	}
	owed := func(nodes []addr.Instance) plan.Set {
		set := plan.Set{}
		for _, node := range nodes {
			recorded := c.Records.Node(node)
			set[node] = recorded != nil && recorded.Revision != c.Records.Deployment.Attempted && c.goal.Wanted.Node(node) != nil && !named[node] && !o.Keep[node]
		}
		return plan.Union(set)
	}
	o.Consent.Lapsed = owed(rollout.Replace)
	o.Replace, o.Rerun, o.Repeat = plan.Union(o.Replace, o.Consent.Lapsed), plan.Union(o.Rerun, owed(rollout.Rerun)), plan.Union(o.Repeat, owed(rollout.Repeat))
	o.MayWait = plan.Union(o.MayWait, o.Consent.Lapsed, owed(rollout.Rerun))
	if command == Promote && rollout.Target != nil {
		o.Target = plan.Set{}
		for _, node := range rollout.Target {
			o.Target[node] = true
		}
	}
}

// checkCanaries refuses a promotion if an instance that has taken the change is not healthy.
func (c *change) checkCanaries() error {
	deployment, canaries := c.Records.Deployment, plan.Set{}
	if c.request.Command() != Promote || !deployment.Rollout.Waiting {
		return nil
	}
	for _, recorded := range c.Records.Nodes() {
		if node := recorded.Address.Node; c.options.Rollouts[node.Template].Canary > 0 && recorded.Revision == deployment.Attempted && recorded.Applied().Call(record.Health) != nil {
			canaries[node] = true
		}
	}
	if len(canaries) == 0 {
		return nil
	}
	unhealthy, err := c.findDrift(canaries, true)
	if c.Report.Health = len(unhealthy) > 0; err != nil || len(unhealthy) == 0 {
		c.Report.Drift = nil
		return err
	}
	return diag.Errorf(diag.Refused, "the health check fails for %s, so nothing was promoted", report.List(c.Names.Of(plan.Sorted(unhealthy)))).
		With(diag.Rollback, UpdateWith(&RedeployRequest{Mode: ModeHeal}))
}

// noteRollout records that instances are about to change in batches.
func (c *change) noteRollout(p *plan.Plan) {
	deployment := &c.Records.Deployment
	rollout := *cmp.Or(deployment.Rollout, &state.Rollout{})
	if rollout.Waiting, c.held = false, p.Held; c.request.Command() == Promote {
		rollout.Promoted = deployment.Attempted
	}
	if len(p.Held) > 0 {
		waiting := func(asked plan.Set) []addr.Instance {
			return plan.Sorted(plan.Without(asked, plan.Without(asked, p.Held)))
		}
		rollout.Target, rollout.Replace, rollout.Rerun, rollout.Repeat = plan.Sorted(p.Scope), waiting(c.options.Replace), waiting(c.options.Rerun), waiting(c.options.Repeat)
	}
	for _, batches := range p.Batches {
		rollout.Templates = append(slices.Clip(rollout.Templates), batches.Template)
	}
	for node := range p.Held {
		rollout.Templates = append(slices.Clip(rollout.Templates), node.Template)
	}
	if rollout.Templates = slices.Compact(slices.Sorted(slices.Values(rollout.Templates))); len(rollout.Templates) > 0 {
		deployment.Rollout = &rollout
	}
}
