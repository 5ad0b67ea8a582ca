package workflow

import (
	"cmp"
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
	deployment.Behind = false
	if c.options.FinishOnly || c.options.Target != nil {
		if rest := plan.Make(c.world, c.wanted, plan.Options{Keep: c.options.Keep}); len(rest.Changes) > 0 {
			deployment.Behind = true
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

func (c *change) converge(next *plan.Plan, shown *Plan) error {
	var failure error
	// Each round finishes at least one node, and settling keeps it finished.
	for range len(c.known) + 1 {
		before := len(c.report.Operations)
		err := c.execute(next.Tracks, shown)
		deferred := c.count(next)
		if len(c.report.Operations) == before && !deferred {
			return cmp.Or(err, failure)
		}
		c.settle()
		if failure = cmp.Or(failure, err); err != nil && !c.mayGoOn(err) {
			return err
		}
		c.options.Target = next.Scope
		if failure != nil {
			c.options.Target = c.unaffected(next)
		}
		if next = plan.Make(c.world, c.wanted, c.options); len(next.Changes) == 0 {
			return cmp.Or(failure, c.world.Err())
		}
		shown = c.show(next)
		if err := c.consent(next, shown); err != nil {
			return cmp.Or(failure, err)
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
	switch {
	case parts != nil:
		return fmt.Sprintf("Updated in %s: %s.", c.took(), strings.Join(parts, ", "))
	case c.world.Deployment.Behind:
		return "Nothing had to be run."
	case c.goal.isNew:
		return "The service is up to date. Its changes are recorded, and nothing had to be run."
	}
	return "The service is up to date, and nothing had to be changed."
}
