package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/workflow"
)

// Check refuses an order that could not be carried out, or that its sender may not give.
func (f *Fleet) Check(name string, order queue.Order) error {
	commands := []workflow.Command{workflow.Deploy, workflow.Update, workflow.Redeploy, workflow.Undeploy, workflow.Rollback,
		workflow.Scale, workflow.Forget, workflow.Invoke, workflow.Notify, workflow.Drift}
	brings := order.From != api.Source{}
	switch {
	case order.Untrusted && brings:
		return api.Errorf(api.Forbidden, "only an admin may bring a source; leave it out to use the one that is there")
	case order.Untrusted && order.CleanState:
		return api.Errorf(api.Forbidden, "only an admin may clean the state; undeploy instead")
	case !slices.Contains(commands, order.Command):
		return api.Errorf(workflow.Invalid, "there is no command %.40q; choose from %v", order.Command, commands)
	case brings && (!readsSource(order.Request) || order.SavedPlan != ""):
		return api.Errorf(workflow.Invalid, "only deploy, update and redeploy take a source, and not with a saved plan; leave it out")
	case brings:
		return f.checkSource(name, order.From)
	}
	_, err := f.record(name)
	return err
}

// Admit is Check, and creates the deployment that an order brings the first source of.
func (f *Fleet) Admit(name string, order queue.Order) error {
	if err := f.Check(name, order); err != nil || order.From == (api.Source{}) {
		return err
	}
	if r, err := f.record(name); err == nil && r.Origin.Sealed != nil {
		return nil
	}
	return f.SetSource(name, order.From)
}

// Run is the queue's Work.
func (f *Fleet) Run(ctx context.Context, run api.Run, order queue.Order, controls workflow.Controls) (*workflow.Report, error) {
	d, err := f.Deployment(run.Deployment)
	if err != nil {
		return nil, err
	}
	if run.Schedule != "" {
		if err := checkTurn(ctx, d); err != nil {
			return nil, err
		}
	}
	var report *workflow.Report
	p, err := f.prepare(ctx, run.Deployment, order)
	defer p.release()
	if err == nil {
		p.request.By, p.request.Wait = run.By, !order.OnlyIfIdle
		report, err = f.runPrepared(ctx, run.Deployment, p, controls)
	}
	if err != nil && api.AsError(err).Kind == workflow.Locked {
		if run.Schedule != "" {
			return nil, api.Errorf(api.NotTaken, "%v", err)
		}
		return nil, err
	}
	if report != nil {
		p.request.Command = report.Command // A saved plan has a command of its own.
	}
	return report, cmp.Or(err, f.noteOutcome(ctx, run.Deployment, p, err))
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
		return api.Errorf(workflow.NotFound, "nothing is deployed in %s; run `opera deploy` first, or name one of the daemon's deployments with --name", f.local.Dir)
	case isEmpty(summary):
		return nil
	}
	for _, node := range request.Rerun {
		if _, err := d.Status(ctx, node); err != nil && node != "all" {
			return err
		}
	}
	if request.Workflow == "" {
		return nil
	}
	service, err := d.Status(ctx, "")
	if err == nil && !slices.Contains(service.Workflows, request.Workflow) {
		err = api.Errorf(workflow.Invalid, "%s has no workflow %q; its workflows are %q", name, request.Workflow, service.Workflows)
	}
	return err
}

// checkTurn keeps a schedule from bringing back what a user took down.
func checkTurn(ctx context.Context, d *workflow.Deployment) error {
	summary, err := d.Summary(ctx)
	switch {
	case err != nil:
		return err
	case summary.Running != "":
		return api.Errorf(api.NotTaken, "the deployment is busy: %s", summary.Running)
	case summary.Status == "":
		return api.Errorf(api.NotTaken, "nothing is deployed")
	case isEmpty(summary) || summary.LastRun != nil && summary.LastRun.Command == workflow.Undeploy:
		return api.Errorf(api.NotTaken, "it was undeployed")
	}
	return nil
}

// runPrepared makes a new source the deployment's only once the run acts on it:
// a schedule must not ship one that was broken or not consented to, and after a
// crash it must finish the one that was begun.
func (f *Fleet) runPrepared(ctx context.Context, name string, p prepared, controls workflow.Controls) (*workflow.Report, error) {
	adopt := sync.OnceValue(func() error {
		if p.Brought.Sealed == nil {
			return nil
		}
		return f.change(name, func(r *record) { r.Origin = p.Brought })
	})
	emit := controls.Events
	controls.Events = func(event workflow.Event) {
		if event.Kind == workflow.OperationStarted {
			_ = adopt() // Its error is returned below.
		}
		emit(event)
	}
	report, err := f.open(name).Run(ctx, p.request, controls)
	if err == nil {
		err = adopt()
	}
	return report, err
}

// noteOutcome keeps track of the revisions attempted and applied, including
// those too broken for the state to have heard of.
func (f *Fleet) noteOutcome(ctx context.Context, name string, p prepared, failure error) error {
	attempt := p.Version
	switch {
	case failure == nil && p.request.Command == workflow.Undeploy:
		return f.change(name, func(r *record) { r.Attempted, r.Applied = nil, nil })
	case !readsSource(p.request) && p.request.Command != workflow.Rollback:
		return nil
	case failure != nil:
		attempt.Error = api.Brief(api.AsError(failure))
	}
	if attempt.Source == "" {
		if summary, err := f.open(name).Summary(context.WithoutCancel(ctx)); err == nil {
			attempt.Source = summary.Source
		}
	}
	return f.change(name, func(r *record) {
		r.Attempted = &attempt
		if failure == nil && len(p.request.Target) == 0 {
			r.Applied = &attempt
		}
	})
}
