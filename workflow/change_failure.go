package workflow

import (
	"errors"
	"slices"

	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
)

// mayGoOn reports whether only operations failed, and the user wants the rest done.
func (c *change) mayGoOn(err error) bool {
	failure, known := errors.AsType[*Error](err)
	return c.request.KeepGoing && known && failure.Kind == diag.Failed && failure.Remedies == nil
}

// unaffected returns the nodes that a plan left for later and that need no node
// whose steps have failed or were not taken.
func (c *change) unaffected(done *plan.Plan) plan.Set {
	blocked := plan.Set{}
	for _, track := range done.Tracks {
		blocked[track.Node] = blocked[track.Node] || !track.Passed()
	}
	for _, spec := range plan.Ordered(c.wanted) {
		blocked[spec.ID] = blocked[spec.ID] || slices.ContainsFunc(plan.NeedsOf(spec), func(id string) bool { return blocked[id] })
	}
	free := plan.Set{}
	for _, planned := range done.Changes {
		switch {
		case !planned.Deferred:
		case !blocked[planned.Node]:
			free[planned.Node] = true
		case !slices.Contains(c.report.NotStarted, c.name(planned.Node)):
			c.report.NotStarted = append(c.report.NotStarted, c.name(planned.Node))
		}
	}
	return free
}

// failed records a change that stopped, rolls it back if asked to, and names the
// next command.
func (c *change) failed(cause error) error {
	failure, deployment := AsError(cause), &c.world.Deployment
	if deployment.Unfinished == "" {
		return failure // it stopped while it was only looking for drift
	}
	if failure.Kind != diag.Interrupted {
		deployment.Status = state.Errored
	}
	if failure.Remedies != nil {
		return failure
	}
	switch {
	case failure.Kind != diag.Interrupted && c.request.Rollback:
		return c.rollBack(failure)
	case failure.Kind != diag.Interrupted && deployment.Applied != 0 && deployment.Applied != deployment.Attempted:
		return failure.With(c.retry(), diag.Rollback)
	}
	return failure.With(c.retry(), diag.Undeploy)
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
		return failure.With(diag.Undeploy)
	}
	failure.Message += ", and what it had created has been deleted"
	switch {
	case c.world.Deployment.Applied != 0:
		return failure.With(c.retry(), diag.Rollback)
	case c.world.Len() > 0:
		return failure.With(c.retry(), diag.Undeploy)
	}
	c.markUndeployed()
	return failure.With(RetryWith(&DeployRequest{}))
}
