package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

// Check refuses an order that could not be carried out, or that its sender may not give.
func (f *Fleet) Check(name string, order queue.Order) error {
	order, err := f.withRef(name, order)
	switch brings := (order.Ask.From != api.Source{}); {
	case order.Untrusted && brings:
		return diag.Errorf(api.Forbidden, "only an admin may bring a source; leave it out to use the one that is there, or plan from a branch of its repository")
	case brings:
		return cmp.Or(err, f.checkSource(name, order.Ask.From))
	}
	_, err = f.record(name)
	return cmp.Or(checkCleaning(order), err, f.checkSavedPlan(name, order))
}

func checkCleaning(order queue.Order) error {
	if deploy, isDeploy := order.Ask.Request.(*workflow.DeployRequest); isDeploy && order.Untrusted && deploy.CleanState {
		return diag.Errorf(api.Forbidden, "only an admin may clean the state; undeploy instead")
	}
	return nil
}

// Admit is Check, and creates the deployment that an order brings the first source of.
func (f *Fleet) Admit(name string, order queue.Order) error {
	if err := f.Check(name, order); err != nil || order.Ask.From == (api.Source{}) {
		return err
	}
	if r, err := f.record(name); err == nil && r.Origin.Sealed != nil {
		return nil
	}
	return f.SetSource(name, order.Ask.From)
}

// Run is the queue's Work.
func (f *Fleet) Run(ctx context.Context, run api.Run, order queue.Order, controls workflow.Controls) (*workflow.Report, error) {
	ctx = withScope(ctx, order.Scope)
	d, err := f.Deployment(run.Deployment)
	if err != nil {
		return nil, err
	}
	isAutomatic := (run.Schedule != "" || order.Hook) && order.Approval == ""
	if isAutomatic {
		if err := checkTurn(ctx, d, order); err != nil {
			return nil, err
		}
	}
	var report *workflow.Report
	p, err := f.prepareRun(ctx, run, order, isAutomatic)
	defer p.release()
	if err == nil {
		report, err = f.runPrepared(ctx, run.Deployment, p, controls)
	}
	switch kind := diag.KindOf(err); {
	case kind == diag.Locked && run.Schedule != "":
		return nil, diag.Errorf(api.NotTaken, "%v", err)
	case kind == diag.Stale && order.Approval != "":
		return nil, f.outdateApproved(run.Deployment, order.Approval)
	case slices.Contains([]diag.Kind{diag.Locked, diag.Stale, api.NeedsApproval, api.NotTaken, api.Forbidden}, kind):
		return nil, err // These say nothing about the source.
	}
	command := p.request.Command()
	if report != nil {
		command = report.Command // A saved plan has a command of its own.
	}
	return report, cmp.Or(err, f.noteOutcome(ctx, run.Deployment, command, p, err), f.outdateAfterRun(ctx, d, run.Deployment))
}

// prepareRun is prepare for a run, and holds one that needs approval.
func (f *Fleet) prepareRun(ctx context.Context, run api.Run, order queue.Order, isAutomatic bool) (p prepared, err error) {
	if p = f.unfetched(run.Deployment, order); order.Approval != "" {
		err = f.recallApproved(run, order.Approval, &p)
	} else if order, err = f.withRef(run.Deployment, order); err == nil {
		p, err = f.prepare(ctx, run.Deployment, order)
	}
	if err != nil {
		return p, err
	}
	*workflow.Part[workflow.Caller](p.request) = workflow.Caller{By: run.By, Wait: !order.Ask.OnlyIfIdle, Booking: run.Record().Booking}
	if from := workflow.Part[workflow.Source](p.request); from != nil && isAutomatic {
		from.Standing = workflow.Unasked
	}
	r, err := f.record(run.Deployment)
	if err == nil && r.Settings.RequireApproval && order.Approval == "" {
		err = f.hold(ctx, run, order, p)
	}
	return p, err
}

// outdateAfterRun ends the waiting changes whose plans start from what is no longer there.
func (f *Fleet) outdateAfterRun(ctx context.Context, d *workflow.Deployment, name string) error {
	if r, err := f.record(name); err != nil || r.Waiting == nil {
		return err
	}
	summary, err := d.Summary(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	return f.outdate(name, func(a approval) bool {
		isUndeployedSince := isEmpty(summary) && summary.LastRun != nil && summary.LastRun.Started.After(a.Asked)
		return a.Against != summary.Attempted || isUndeployedSince
	})
}

// CheckSchedule refuses a schedule that could never run.
func (f *Fleet) CheckSchedule(ctx context.Context, name string, request api.ScheduleRequest) error {
	d, err := f.Deployment(name)
	if err != nil {
		return err
	}
	summary, err := d.Summary(ctx)
	switch {
	case err != nil:
		return err
	case name == api.Local && summary.Status == "":
		return diag.Errorf(diag.NotFound, "nothing is deployed in %s", f.local.Dir).With(diag.Deploy, diag.OtherState)
	case isEmpty(summary):
		return nil
	}
	for _, node := range slices.Concat(request.Target, request.Replace, request.Rerun, request.Keep) {
		if _, err := d.Status(ctx, node); err != nil && node != "all" {
			return err
		}
	}
	if request.Workflow == "" {
		return nil
	}
	service, err := d.Status(ctx, "")
	if err == nil && !slices.Contains(service.Workflows, request.Workflow) {
		err = diag.Errorf(diag.Invalid, "%s has no workflow %q; its workflows are %q", name, request.Workflow, service.Workflows)
	}
	return err
}

// checkTurn keeps a schedule or a push from bringing back what a user took down, and from promoting.
func checkTurn(ctx context.Context, d *workflow.Deployment, order queue.Order) error {
	redeploy, _ := order.Ask.Request.(*workflow.RedeployRequest)
	summary, err := d.Summary(ctx)
	switch {
	case err != nil:
		return err
	case summary.Running != "" && !order.Hook:
		return diag.Errorf(api.NotTaken, "the deployment is busy: %s", summary.Running)
	case summary.Status == "":
		return diag.Errorf(api.NotTaken, "nothing is deployed")
	case isEmpty(summary) || summary.LastRun != nil && summary.LastRun.Command == workflow.Undeploy:
		return diag.Errorf(api.NotTaken, "it was undeployed")
	case summary.Rollout != nil && summary.Rollout.State == workflow.AtCanary && redeploy != nil && redeploy.Mode == workflow.ModeRecreate:
		return diag.Errorf(api.NotTaken, "a rollout waits at its canary, and recreating would promote it")
	}
	return nil
}

// runPrepared makes a new source the deployment's only once the run acts on it:
// a schedule must not ship one that was broken or not consented to, and after a
// crash it must finish the one that was begun.
func (f *Fleet) runPrepared(ctx context.Context, name string, p prepared, controls workflow.Controls) (*workflow.Report, error) {
	adopt := sync.OnceValue(func() error {
		r, err := f.record(name)
		switch {
		case p.Brought.Sealed != nil:
			return f.change(name, func(r *record) { r.Origin = p.Brought })
		case r.Origin.Untried && p.Version.Revision != "" && !p.Branch:
			return f.change(name, func(r *record) { r.Origin.Untried = false })
		}
		return err
	})
	emit := controls.Events
	controls.Events = func(event workflow.Event) {
		if event.Kind == workflow.OperationStarted {
			_ = adopt() // Its error is returned below.
		}
		emit(event)
	}
	report, err := f.run(ctx, name, p.request, controls)
	if err == nil {
		err = adopt()
	}
	return report, err
}
