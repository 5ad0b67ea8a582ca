package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"opera/executor"
	"opera/state"
	"opera/workflow/plan"
)

// mayGoOn reports whether only operations failed, and the user wants the rest done.
func (c *change) mayGoOn(err error) bool {
	failure, known := errors.AsType[*Error](err)
	return c.request.KeepGoing && known && failure.Kind == RunFailed && failure.Hint == ""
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

// retry is the command that finishes what this one began.
func (c *change) retry() string {
	switch command := c.request.Command; {
	case command == Redeploy:
		return "opera redeploy" + c.limits()
	case command == Rollback:
		return fmt.Sprintf("opera rollback %d", c.goal.revision.Number)
	case command == Scale:
		return fmt.Sprintf("opera scale %s %d", c.request.Node, c.request.Count)
	case c.world.Deployment.Unfinished == unfinishedDeploy:
		return "opera deploy --resume"
	}
	return "opera update" + c.limits()
}

// limits spells the flags without which a retry would do more than was asked.
func (c *change) limits() (flags string) {
	if nodes := c.request.Target; len(nodes) > 0 {
		flags += " --target " + strings.Join(nodes, ",")
	}
	if nodes := c.request.Keep; len(nodes) > 0 {
		flags += " --keep " + strings.Join(nodes, ",")
	}
	return flags
}

// failed records a change that stopped, rolls it back if asked to, and names the
// next command.
func (c *change) failed(cause error) error {
	failure, deployment := failureOf(cause), &c.world.Deployment
	if deployment.Unfinished == "" {
		return failure // it stopped while it was only looking for drift
	}
	if failure.Kind != RunInterrupted {
		deployment.Status = state.Errored
	}
	if failure.Hint != "" {
		return failure
	}
	next := c.retry()
	switch {
	case failure.Kind != RunInterrupted && c.request.Rollback:
		return c.rollBack(failure)
	case failure.Kind == RunInterrupted, c.report.Failures != nil && !slices.ContainsFunc(c.report.Failures, needsMending):
		return failure.hint("Go on with `%s`, or take it down with `opera undeploy`.", next)
	case deployment.Applied != 0 && deployment.Applied != deployment.Attempted:
		return failure.hint("Mend it and run `%s`, or go back with `opera rollback`.", next)
	}
	return failure.hint("Mend it and run `%s`, or take it down with `opera undeploy`.", next)
}

// needsMending is false of an operation that only lost its worker.
func needsMending(failure Failure) bool { return failure.Cause != string(executor.Interrupted) }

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
	switch {
	case c.world.Deployment.Applied != 0:
		return failure.hint("Mend it and run `%s`, or go back with `opera rollback`.", c.retry())
	case c.world.Len() > 0:
		return failure.hint("Mend it and run `%s`, or take down the rest with `opera undeploy`.", c.retry())
	}
	c.markUndeployed()
	return failure.hint("Mend it and run `opera deploy` again.")
}
