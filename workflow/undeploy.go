package workflow

import (
	"cmp"
	"errors"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
)

func (c *command) undeploy(request *UndeployRequest) error {
	if !c.Records.IsLive() {
		return c.Done("Nothing is deployed here, so there is nothing to undeploy.")
	}
	p, shown, err := c.planUndeploy()
	if err == nil {
		err = c.approveUndeploy(request, p, shown)
	}
	if err == nil {
		err = c.resolveTeardown(p)
	}
	if err != nil {
		return err
	}
	deployment, nodes := &c.Records.Deployment, len(c.Records.Nodes())
	deployment.Status, deployment.Unfinished = state.Undeploying, string(Undeploy)
	if _, err = c.execute(p, run.Options{}); err == nil {
		c.Vacate()
		return c.Done("Undeployed %s in %s.", report.Count(nodes, "node"), c.Took())
	}
	failure, retry := AsError(err), *request
	if failure.Kind != diag.Interrupted {
		deployment.Status, retry.Resume = state.Errored, true
	}
	if errors.Is(err, run.ErrUnsaved) {
		return failure
	}
	if len(retry.AllowDelete.Nodes) > 0 {
		retry.AllowDelete = AllowDelete{All: true} // all that needed consent had it, and some may be gone
	}
	return failure.With(RetryWith(&retry))
}

func (c *command) planUndeploy() (*plan.Plan, *Plan, error) {
	if err := c.leave(); err != nil {
		return nil, nil, err
	}
	down, err := c.undeployProgram()
	if err != nil {
		return nil, nil, err
	}
	p, err := plan.Make(c.Records, nil, c.Names, plan.Options{Consent: plan.Consent{All: true}, Protected: c.Records.Deployment.Protected, Down: down})
	if err != nil {
		return nil, nil, err
	}
	if c.Writer == nil { // only to be shown
		_, err = c.consult(p)
	}
	return p, c.show(p), cmp.Or(err, c.Records.Err())
}

// undeployProgram returns the workflow that takes the place of the default way down, or nil.
func (c *command) undeployProgram() (*plan.Program, error) {
	programs, err := source.ProgramsOf(c.Records.LastRevision())
	if err != nil {
		return nil, err
	}
	down, err := c.program(programs, string(Undeploy))
	if down != nil && c.Records.Deployment.Status != state.Deployed {
		// They speak of a whole service, and a part of one must still come down.
		down.Workflow.Preconditions = nil
	}
	return down, err
}

// approveUndeploy asks about the nodes that an undeploy workflow may have spared on purpose.
func (c *command) approveUndeploy(request *UndeployRequest, p *plan.Plan, shown *Plan) error {
	approved, err := c.isApproved(shown)
	if err != nil {
		return err
	}
	consent, err := c.consent()
	if err != nil || approved || request.Force || consent.All {
		return err
	}
	spared := c.Names.Of(slices.DeleteFunc(slices.Clone(p.Spared), func(node addr.Instance) bool { return consent.Named[node] }))
	if spared == nil {
		return nil
	}
	refusal := report.Refuse(diag.NeedsConsent, "the workflow \"undeploy\" does not delete %s, and to do so needs your consent", report.List(spared))
	refusal.Plan = shown
	return refusal.With(diag.AllowDelete.Of(spared...), diag.Forget.Of(spared...))
}
