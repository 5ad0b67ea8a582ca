package workflow

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
)

// failed records a change that stopped, rolls it back if asked to, and names what
// to do next. before is the deployment as the change found it.
func (c *change) failed(cause error, before state.Deployment) error {
	failure, deployment := AsError(cause), &c.Records.Deployment
	if failure.Kind != diag.Interrupted {
		deployment.Status = state.Errored
	}
	switch {
	case failure.Plan != nil || errors.Is(cause, run.ErrUnsaved):
		return failure
	case failure.Kind == diag.Interrupted:
	case PartOrZero[OnFailure](c.request).Rollback && deployment.Applied == 0:
		return c.takeBack(failure)
	case PartOrZero[OnFailure](c.request).Rollback, c.reverts():
		return c.rollBack(failure, before)
	case c.request.Command() == Rollback:
		return failure.With(c.retry())
	case deployment.Applied != 0 && deployment.Applied != deployment.Attempted:
		return failure.With(c.retry(), diag.Rollback)
	}
	return failure.With(c.retry(), diag.Undeploy)
}

// reverts reports whether a rollout has failed whose policy says to go back.
func (c *change) reverts() bool {
	deployment := c.Records.Deployment
	// Without a new revision, there is only an older generation to go back to.
	hasWayBack := deployment.Applied != deployment.Attempted || slices.ContainsFunc(c.Records.LeftOver(), func(generation *record.Record) bool { return generation.Superseded })
	if deployment.Applied == 0 || !hasWayBack || c.request.Command() == Rollback {
		return false
	}
	for node := range plan.Union(c.done.Adopted, c.done.Busy) {
		if recorded := c.Records.Node(node); c.options.Rollouts[node.Template].Revert && (recorded == nil || !recorded.Up || recorded.State == record.Errored ||
			slices.ContainsFunc(c.Report.Failures, func(failure Failure) bool { return failure.Node == c.Names.ID(node) })) {
			return true
		}
	}
	return false
}

// retry is the request that finishes what this one began, and repeats none of it.
func (c *change) retry() diag.Remedy {
	request := CopyOf(c.request)
	if choices := Part[Choices](request); choices != nil {
		widened := len(choices.Replace)+len(choices.Rerun) > 0 || len(c.done.Removed) > 0
		choices.Replace, choices.Rerun = c.remaining(choices.Replace, c.options.Replace), c.remaining(choices.Rerun, c.options.Rerun)
		// What this run has made has no difference to keep.
		kept := plan.Union(c.options.Keep)
		maps.DeleteFunc(kept, func(node addr.Instance, _ bool) bool { return c.done.Created[node] })
		choices.Keep = c.stillKnown(c.goal.Wanted, c.remaining(choices.Keep, kept))
		if c.scope != nil && widened {
			// Those that are half done, and the dependants of what has gone, would no longer come along by themselves.
			choices.Target = c.stillKnown(c.goal.Wanted, c.Names.Of(plan.Sorted(c.scope)))
		}
	}
	allowed := Part[AllowDelete](request)
	allowed.Nodes = c.stillKnown(c.goal.Wanted, allowed.Nodes)
	for _, name := range c.Names.Of(c.done.HalfMade) {
		if !allowed.All && !slices.Contains(allowed.Nodes, name) {
			allowed.Nodes = append(allowed.Nodes, name)
		}
	}
	switch retry := request.(type) {
	case *RollbackRequest:
		retry.Revision = c.goal.Revision.Number
	case *ScaleRequest:
		retry.Remove = nil // the revision has the gaps
	case *RedeployRequest:
		if retry.Mode == ModeRecreate && len(c.options.Replace) == 0 {
			retry.Mode = ""
		}
	case *DeployRequest:
		retry.Resume = true
	}
	return RetryWith(request)
}

// remaining returns the names of those nodes that are still to be dealt with.
func (c *change) remaining(names []string, left plan.Set) (remaining []string) {
	for _, name := range names {
		nodes, err := c.Names.Resolve(name)
		all := plan.Sorted(nodes)
		if rest := slices.DeleteFunc(slices.Clone(all), func(node addr.Instance) bool { return !left[node] }); err != nil || len(rest) == len(all) {
			remaining = append(remaining, name)
		} else {
			remaining = append(remaining, c.Names.Of(rest)...)
		}
	}
	return remaining
}

// stillKnown leaves out the names of nodes that are neither recorded nor among those wanted, if any are.
func (c *change) stillKnown(wanted *record.Wanted, names []string) []string {
	known := c.Records.Names()
	if wanted != nil {
		known.AddWanted(wanted)
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		now, _, err := known.ResolveConsent(name)
		// With its template gone, "db_0" might be taken for an instance of db.
		meant, _, unknown := c.Names.ResolveConsent(name)
		return err != nil || unknown == nil && len(plan.Union(meant, now)) > len(meant)
	})
}

// again is the request as it was made, for after all that it did has been undone.
func (c *change) again(asked Request, goal *source.Goal) diag.Remedy {
	request := CopyOf(asked)
	if choices := Part[Choices](request); choices != nil {
		choices.Target = c.stillKnown(goal.Wanted, choices.Target)
		for _, names := range []*[]string{&choices.Replace, &choices.Rerun, &choices.Keep} {
			*names = c.stillKnown(nil, *names)
		}
	}
	allowed := Part[AllowDelete](request)
	allowed.Nodes = c.stillKnown(nil, allowed.Nodes)
	switch again := request.(type) {
	case *DeployRequest:
		again.CleanState, again.Force = false, false
	case *RollbackRequest:
		again.Revision = goal.Revision.Number
	case *PromoteRequest: // its canaries are gone too
		remedy := UpdateWith(&UpdateRequest{OnFailure: again.OnFailure, Execution: again.Execution})
		remedy.Resend = !bytes.Equal(goal.Revision.Inputs, c.goal.Revision.Inputs)
		return remedy
	}
	return proposal(diag.Retry, request)
}

// created returns the nodes that this run brought into being, and those for which nothing was made.
func (c *change) created() plan.Set {
	nodes := plan.Set{}
	for _, recorded := range c.Records.Nodes() {
		if node := recorded.Address.Node; (c.done.Created[node] || !recorded.Exists) && (c.done.Removed[node] || !slices.ContainsFunc(recorded.Earlier(), c.isOfEarlierRun)) {
			nodes[node] = true
		}
	}
	return nodes
}

func (c *change) isOfEarlierRun(generation *record.Record) bool {
	return !generation.Superseded && (generation.Whole || generation.Operations[record.Create].Run != c.Records.Deployment.LastRun)
}

// takeBack deletes what a first deploy has made.
func (c *change) takeBack(failure *Error) error {
	created := c.created()
	c.Note("Rolling back: deleting what this run made.")
	p, err := plan.Make(c.Records, nil, c.Names, plan.Options{Target: created, Consent: plan.Consent{Implied: created}, Protected: c.options.Protected})
	if err == nil && len(p.Lacking()) > 0 {
		err = errors.New("nodes of an earlier run use it")
	}
	if err != nil {
		failure.Message += ", and what it made is still there: " + err.Error()
		return failure.With(c.retry(), diag.Undeploy)
	}
	if _, err := c.execute(p, run.Options{Shown: c.show(p)}); err != nil {
		failure.Message += ", and so did deleting what it made"
		return failure.With(diag.Undeploy)
	}
	if failure.Message += ", and what it made has been deleted"; !c.Records.Empty() {
		for _, recorded := range c.Records.Nodes() {
			if node := recorded.Address.Node; c.done.Made[node] != nil {
				failure.Message += ", but for what it added to " + c.Names.Name(node)
			}
		}
		failure.Message += "; what an earlier run made is still there"
		return failure.With(c.retry(), diag.Undeploy)
	}
	c.Vacate()
	return failure.With(RetryWith(&DeployRequest{OnFailure: OnFailure{Rollback: true}, Execution: PartOrZero[Execution](c.request)}))
}

// rollBack returns to the last good revision. What this run has made may go for that.
func (c *change) rollBack(failure *Error, before state.Deployment) error {
	good, asked, goal, failedAt := c.Records.Deployment.Applied, c.request, c.goal, c.Report.Revision
	c.Note("Rolling back to revision %d.", good)
	back := newChange(c.command)
	back.options = plan.Options{Target: c.scope, Consent: c.options.Consent, Protected: c.options.Protected, Repeat: plan.Set{}, Rollouts: c.options.Rollouts, GoingBack: true}
	back.options.Consent.Implied, back.options.Consent.Parts = c.created(), c.done.Made
	for node := range c.done.Adopted {
		back.options.Repeat[node] = c.reran[node]
	}
	err := back.returnTo(good, before)
	c.Report.Revision = failedAt
	if err != nil {
		c.Records.Deployment.Status = state.Errored
		if diag.KindOf(err) == diag.Failed || diag.KindOf(err) == diag.Interrupted {
			failure.Message += fmt.Sprintf(", and so did rolling back to revision %d", good)
		} else {
			failure.Message += fmt.Sprintf(", and revision %d is not back: %v", good, err)
		}
		return failure.With(diag.Remedy{Kind: diag.Rollback, Revision: good})
	}
	failure.Message += fmt.Sprintf(", and revision %d is back", good)
	if did := back.summary(); did != "" {
		failure.Message += " (" + did + ")"
	}
	lost := maps.Clone(c.done.Removed)
	maps.DeleteFunc(lost, func(node addr.Instance, _ bool) bool { return c.Records.Node(node) == nil })
	if len(lost) > 0 {
		failure.Message += fmt.Sprintf("; %s had been deleted and was made anew, without what it held", report.List(c.Names.Of(plan.Sorted(lost))))
	}
	back.warnOfLeftOver()
	return failure.With(c.again(asked, goal))
}

func (c *change) returnTo(revision int, before state.Deployment) error {
	if err := c.aim(source.Order{Revision: revision}); err != nil {
		return err
	}
	c.goal.Name, c.goal.Path, c.request = before.Source, before.Path, &RollbackRequest{Execution: PartOrZero[Execution](c.request)}
	p, err := plan.Make(c.Records, c.goal.Wanted, c.Names, c.options)
	if err != nil {
		return err
	}
	// What this run made from the new files holds nothing that would be missed.
	c.options.Replace = plan.Set{}
	for _, planned := range p.Changes {
		if planned.Action == Undecided && c.options.Consent.Implied[planned.Node] {
			c.options.Replace[planned.Node] = true
		}
	}
	p, shown, err := c.plan()
	if err == nil {
		err = c.askChoice(p, shown)
	}
	if err == nil {
		err = c.askConsent(p, shown)
	}
	if err != nil {
		return err
	}
	return c.reach(p, shown)
}
