package workflow

import (
	"errors"
	"fmt"
	"strings"

	"opera/state"
	"opera/workflow/plan"
)

// A change is a session on its way to a goal.
type change struct {
	*session
	options plan.Options
	// consented holds the nodes that may be deleted or replaced.
	consented plan.Set
	// handled holds the nodes that have had their steps.
	handled plan.Set
	tally   map[Action]plan.Set
}

// apply runs plan after plan, until nothing is left to do.
func (c *change) apply(next *plan.Plan, shown *Plan) error {
	if err := c.goal.files.Save(c.store, c.writer); err != nil {
		return err
	}
	replan, err := c.prelude()
	if err != nil {
		return err
	}
	c.aim()
	if replan {
		next = plan.Make(c.world, c.wanted, c.options)
		shown = c.show(next)
	}
	c.report.Untouched = c.names(next.Untouched)
	fresh := c.world.Deployment.Applied == 0
	if workflow := c.deployWorkflow(); workflow != nil {
		err = c.deployByWorkflow(workflow)
	} else {
		err = c.converge(next, shown)
	}
	if err != nil {
		return err
	}
	deployment := &c.world.Deployment
	deployment.Status, deployment.Applied, deployment.Unfinished = state.Deployed, deployment.Attempted, ""
	if c.options.FinishOnly || c.options.Target != nil {
		if rest := plan.Make(c.world, c.wanted, plan.Options{}); len(rest.Changes) > 0 {
			c.warn("the source still differs from what is deployed in %s; `opera plan` shows how", count(len(rest.Changes), "node"))
		}
	}
	if fresh {
		return c.done("Deployed %s in %s.", count(c.world.Len(), "node"), c.took())
	}
	return c.done("%s", c.outcome())
}

// prelude does what a mode of redeploy does first, and reports whether that
// calls for a new plan.
func (c *change) prelude() (replan bool, err error) {
	switch c.request.Mode {
	case ModeHeal:
		if err := c.findDrift(c.options.Target); err != nil {
			return false, err
		}
		for _, drift := range c.report.Drift {
			c.options.Again[drift.Node] = drift.Verdict == Drifted && !c.options.Keep[drift.Node]
		}
		return true, nil
	case ModeRecreate:
		err := c.takeDown(unfinishedRecreate)
		c.options.Replace = nil
		return true, err
	}
	return false, nil
}

// aim records the goal as what the deployment is on its way to.
func (c *change) aim() {
	g, deployment := c.goal, &c.world.Deployment
	if g.isNew {
		c.pending.Revision = g.revision
	}
	deployment.Source, deployment.Path, deployment.Outputs = g.source, g.path, g.outputs
	deployment.Status, deployment.Attempted, deployment.Unfinished = state.Deploying, g.revision.Number, unfinishedUpdate
	if deployment.Applied == 0 {
		deployment.Unfinished = unfinishedDeploy
	}
	c.begin()
	c.record.Revision, c.report.Revision, c.pending.Run = g.revision.Number, g.revision.Number, c.record
}

func (c *change) converge(next *plan.Plan, shown *Plan) error {
	// Each round finishes at least one node, and settling keeps it finished.
	for range len(c.known) + 1 {
		before := len(c.report.Operations)
		err := c.execute(next.Tracks, shown)
		deferred := c.count(next)
		if len(c.report.Operations) == before && !deferred {
			return err
		}
		c.settle()
		if err != nil {
			return err
		}
		c.options.Target = next.Scope
		if next = plan.Make(c.world, c.wanted, c.options); len(next.Changes) == 0 {
			return c.world.Err()
		}
		shown = c.show(next)
		if err := c.consent(next, shown); err != nil {
			return err
		}
	}
	return errors.New("the operations keep changing each other's inputs")
}

// count notes what a plan has done, and reports whether it left any for later.
func (c *change) count(done *plan.Plan) (deferred bool) {
	for _, planned := range done.Changes {
		id := planned.Node
		deferred = deferred || planned.Deferred
		// A replaced node has been deleted, even if it is created only later.
		if planned.Deferred && (planned.Action != Replace || planned.Awaits != nil) {
			continue
		}
		if !c.tally[Replace][id] && !c.tally[Create][id] {
			if c.tally[planned.Action] == nil {
				c.tally[planned.Action] = plan.Set{}
			}
			c.tally[planned.Action][id] = true
		}
		c.handled[id] = true
		delete(c.options.Replace, id)
		delete(c.options.Again, id)
	}
	return deferred
}

// settle makes the nodes of this run content with what the rest of it wrote.
func (c *change) settle() {
	c.world.Settle(c.record.Number)
	for id := range c.handled {
		if record, spec := c.world.Record(id), c.wanted.Spec(id); record != nil && spec != nil && record.Finished {
			c.world.Conclude(c.wanted, spec)
		}
	}
}

func (c *change) outcome() string {
	var parts []string
	verbs := map[Action]string{Create: "created", Finish: "finished", Rerun: "changed", Replace: "replaced", Delete: "deleted"}
	for _, action := range []Action{Create, Finish, Rerun, Replace, Delete} {
		if n := len(c.tally[action]); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, verbs[action]))
		}
	}
	if parts == nil {
		return "The service is up to date, and nothing had to be changed."
	}
	return fmt.Sprintf("Updated in %s: %s.", c.took(), strings.Join(parts, ", "))
}

// failed records a change that stopped, rolls it back if asked to, and names the
// next command.
func (c *change) failed(cause error) error {
	var failure *Error
	errors.As(asError(cause), &failure)
	deployment := &c.world.Deployment
	if deployment.Unfinished == "" {
		return failure // it stopped while it was only looking for drift
	}
	if failure.Kind != RunInterrupted {
		deployment.Status = state.Errored
	}
	if failure.Hint != "" {
		return failure
	}
	next := "opera update"
	if c.request.Command == Redeploy {
		next = "opera redeploy"
	} else if deployment.Unfinished == unfinishedDeploy {
		next = "opera deploy --resume"
	}
	switch {
	case failure.Kind == RunInterrupted:
		return failure.hint("Go on with `%s`, or take it down with `opera undeploy`.", next)
	case c.request.Rollback:
		return c.rollBack(failure)
	case deployment.Applied != 0:
		return failure.hint("Mend it and run `%s`, or go back with `opera rollback`.", next)
	}
	return failure.hint("Mend it and run `%s`, or take it down with `opera undeploy`.", next)
}

// rollBack deletes what this run created.
func (c *change) rollBack(failure *Error) error {
	ids := plan.Set{}
	for _, record := range c.world.Records() {
		if c.created[record.ID] || !record.Exists && !record.Finished {
			ids[record.ID] = true
		}
	}
	c.note("Rolling back what this run created.")
	if err := c.execute(plan.Removal(c.world, ids).Tracks, nil); err != nil {
		failure.Message += ", and so did rolling it back"
		return failure.hint("Take down what is left with `opera undeploy`.")
	}
	failure.Message += ", and what it had created has been deleted"
	if c.world.Len() > 0 {
		return failure.hint("Mend it and run `opera update`, or go back with `opera rollback`.")
	}
	c.markUndeployed()
	return failure.hint("Mend it and run `opera deploy` again.")
}
