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
	brings := order.Ask.From != api.Source{}
	deploy, isDeploy := order.Ask.Request.(*workflow.DeployRequest)
	switch {
	case order.Untrusted && brings:
		return diag.Errorf(api.Forbidden, "only an admin may bring a source; leave it out to use the one that is there")
	case order.Untrusted && isDeploy && deploy.CleanState:
		return diag.Errorf(api.Forbidden, "only an admin may clean the state; undeploy instead")
	case brings:
		return f.checkSource(name, order.Ask.From)
	}
	_, err := f.record(name)
	return err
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
	d, err := f.Deployment(run.Deployment)
	if err != nil {
		return nil, err
	}
	if run.Schedule != "" {
		if err := checkTurn(ctx, d, order.Ask.Request); err != nil {
			return nil, err
		}
	}
	var report *workflow.Report
	p, err := f.prepare(ctx, run.Deployment, order)
	defer p.release()
	if err == nil {
		*workflow.Part[workflow.Caller](p.request) = workflow.Caller{By: run.By, Wait: !order.Ask.OnlyIfIdle, Booking: run.Record().Booking}
		report, err = f.runPrepared(ctx, run.Deployment, p, controls)
	}
	if err != nil && diag.KindOf(err) == diag.Locked {
		if run.Schedule != "" {
			return nil, diag.Errorf(api.NotTaken, "%v", err)
		}
		return nil, err
	}
	command := p.request.Command()
	if report != nil {
		command = report.Command // A saved plan has a command of its own.
	}
	return report, cmp.Or(err, f.noteOutcome(ctx, run.Deployment, command, p, report, err))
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
		err = diag.Errorf(diag.Invalid, "%s has no workflow %q; its workflows are %q", name, request.Workflow, service.Workflows)
	}
	return err
}

// checkTurn keeps a schedule from bringing back what a user took down, and from promoting.
func checkTurn(ctx context.Context, d *workflow.Deployment, request workflow.Request) error {
	redeploy, _ := request.(*workflow.RedeployRequest)
	summary, err := d.Summary(ctx)
	switch {
	case err != nil:
		return err
	case summary.Running != "":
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
	report, err := f.run(ctx, name, p.request, controls)
	if err == nil {
		err = adopt()
	}
	return report, err
}

// noteOutcome keeps track of the revisions attempted and applied, including
// those too broken for the state to have heard of.
func (f *Fleet) noteOutcome(ctx context.Context, name string, command workflow.Command, p prepared, report *workflow.Report, failure error) error {
	attempt := p.Version
	switch {
	case failure == nil && command == workflow.Undeploy:
		return f.change(name, func(r *record) { r.Attempted, r.Applied, r.Canary = nil, nil, nil })
	case failure == nil && command == workflow.Promote:
		return f.change(name, func(r *record) { r.Applied, r.Canary = cmp.Or(r.Canary, r.Applied), nil })
	case !slices.Contains([]workflow.Command{workflow.Deploy, workflow.Update, workflow.Redeploy, workflow.Rollback}, command):
		return nil
	case failure != nil:
		attempt.Error = diag.AsError(failure).Brief()
	}
	if attempt.Source == "" {
		if summary, err := f.open(name).Summary(context.WithoutCancel(ctx)); err == nil {
			attempt.Source = summary.Source
		}
	}
	return f.change(name, func(r *record) {
		r.Attempted = &attempt
		if failure == nil && len(report.Waiting) > 0 {
			r.Canary = &attempt
		} else if failure == nil && len(workflow.PartOrZero[workflow.Choices](p.request).Target) == 0 {
			r.Applied, r.Canary = &attempt, nil
		}
	})
}
