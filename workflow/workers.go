package workflow

import (
	"opera/executor"
	"opera/internal/diag"
	"opera/workflow/run"
)

// checkPlace refuses to run from this machine what has run on workers: an operation
// with no host would miss its files, and one with a host may reach another.
func (c *command) checkPlace() error {
	_, isRemote := c.Executor.(executor.Remote)
	place := c.Records.Deployment.Workers
	if place == "" || isRemote || c.startsAfresh() || PartOrZero[Execution](c.request).Relocate {
		return nil
	}
	return diag.Errorf(diag.Refused, "this deployment runs on workers, and its operations would now run from this machine").
		With(diag.ReachWorkers.Named(place), diag.Relocate)
}

// takePlace readies a request to run operations. It reports whether that has
// changed the record of the deployment.
func (c *command) takePlace() (changed bool, err error) {
	how, deployment := Part[Execution](c.request), &c.Records.Deployment
	if how == nil {
		return false, nil
	}
	if err := c.checkPlace(); err != nil {
		return false, err
	}
	changed = deployment.Checks != nil
	if err := c.awaitChecks(); err != nil {
		return false, err
	}
	if how.Relocate && deployment.Workers != "" {
		changed, deployment.Workers, deployment.Machines = true, c.Place(), nil
	}
	return changed, nil
}

// awaitChecks waits for the checks that a dead run left running on workers, and
// calls off those that none has taken.
func (c *command) awaitChecks() error {
	deployment := &c.Records.Deployment
	if deployment.Checks != nil && c.Place() != "" {
		c.Note("Waiting for the checks that an earlier run left to workers.")
		ctx, cancel := c.untilDrained()
		defer cancel()
		drained := make(chan struct{})
		close(drained)
		for _, attempt := range deployment.Checks {
			run.Guarded(executor.WithDrain(ctx, drained), c.Executor, executor.Operation{ID: attempt, Continues: true}, c.Store, func(line executor.Line) {
				if line.Kind == executor.WarningLine {
					c.Warn("%s", line.Text)
				}
			})
		}
		if ctx.Err() != nil {
			return diag.Errorf(diag.Interrupted, "interrupted before anything was done")
		}
	}
	deployment.Checks = nil
	return nil
}
