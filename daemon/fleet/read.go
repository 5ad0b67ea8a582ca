package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

// Plan says what an order would do.
func (f *Fleet) Plan(ctx context.Context, name string, order queue.Order) (*workflow.Plan, error) {
	check := f.Check
	if order.Ask.SavePlan {
		check = f.Admit
	}
	if err := check(name, order); err != nil {
		return nil, err
	}
	p, err := f.prepare(ctx, name, order)
	if err != nil {
		return nil, err
	}
	defer p.release()
	plan, err := f.open(name).Plan(ctx, p.request, workflow.PlanOptions{Save: order.Ask.SavePlan, Diff: order.Ask.Diff})
	if err == nil && order.Ask.SavePlan {
		err = f.rememberPlan(name, plan.ID, p.savedPlan)
	}
	return plan, err
}

// Diff compares a deployment with what an order asks for.
func (f *Fleet) Diff(ctx context.Context, name string, order queue.Order, templateOnly bool) (json.RawMessage, error) {
	if err := cmp.Or(f.Check(name, order), checkDiff(order.Ask)); err != nil {
		return nil, err
	}
	p, err := f.prepare(ctx, name, order)
	if err != nil {
		return nil, err
	}
	defer p.release()
	return f.open(name).Diff(ctx, workflow.PartOrZero[workflow.Desired](p.request), templateOnly)
}

// checkDiff refuses the fields that a diff would pass over.
func checkDiff(ask api.RunRequest) error {
	rest := workflow.CopyOf(ask.Request)
	if desired := workflow.Part[workflow.Desired](rest); desired != nil {
		if *desired = (workflow.Desired{}); reflect.ValueOf(rest).Elem().IsZero() && !ask.SavePlan && !ask.Diff {
			return nil
		}
	}
	return diag.Errorf(diag.Invalid, "a diff takes the command deploy, update or redeploy, with only a source and inputs")
}

// Status is the deployment's outlook, with a warning if the last revision attempted
// was not applied.
func (f *Fleet) Status(ctx context.Context, name, node string) (*workflow.Service, error) {
	r, err := f.record(name)
	if err != nil {
		return nil, err
	}
	service, err := f.open(name).Outlook(ctx, node)
	if err != nil && r.Attempted != nil && r.Attempted.Error != "" && f.wasNeverDeployed(ctx, name) {
		return nil, diag.Errorf(diag.NotFound, "nothing is deployed yet; %s", notApplied(r.Attempted))
	}
	if err != nil {
		return nil, err
	}
	if tried := (api.Deployment{LastAttempted: r.Attempted, LastRun: service.LastRun}).FailedAttempt(); tried != nil {
		warning := workflow.Problem{Severity: "warning", Summary: notApplied(tried)}
		if r.Applied != nil {
			warning.Remedy = "last applied: " + r.Applied.Source
		}
		service.Warnings = append(service.Warnings, warning)
	}
	service.Warnings = append(service.Warnings, f.pendingChanges(ctx, name)...)
	return service, nil
}

func notApplied(tried *api.Attempt) string {
	return fmt.Sprintf("last attempted, and not applied: %s: %s", tried.Source, tried.Error)
}

func (f *Fleet) wasNeverDeployed(ctx context.Context, name string) bool {
	summary, err := f.open(name).Summary(ctx)
	return err == nil && summary.Status == ""
}

// Describe shows a source's nodes and inputs.
func (f *Fleet) Describe(ctx context.Context, reading api.Reading) (*workflow.Service, error) {
	fetched, err := f.sources.Fetch(ctx, reading.Source)
	if err != nil {
		return nil, err
	}
	defer fetched.Release()
	return workflow.Describe(ctx, fetched.Source, reading.Inputs, reading.Node, f.options)
}

// Preview shows the nodes and inputs of a deployment's source as it is now, with the inputs that a change would keep.
func (f *Fleet) Preview(ctx context.Context, name, node string) (*workflow.Service, error) {
	p, err := f.prepare(ctx, name, queue.Order{Ask: api.RunRequest{Request: &workflow.UpdateRequest{}}})
	if err != nil {
		return nil, err
	}
	defer p.release()
	from := workflow.PartOrZero[workflow.Source](p.request)
	if from.Path == "" {
		summary, err := f.open(name).Summary(ctx)
		if err != nil {
			return nil, err
		}
		if summary.Path == "" {
			return nil, diag.Errorf(diag.NotFound, "nothing is deployed in %s", f.local.Dir).With(diag.Deploy)
		}
		from.Path = summary.Path
	}
	return f.open(name).Preview(ctx, from, workflow.PartOrZero[workflow.Inputs](p.request).Environment, node)
}

// Validate checks a source.
func (f *Fleet) Validate(ctx context.Context, reading api.Reading) (api.Validity, error) {
	fetched, err := f.sources.Fetch(ctx, reading.Source)
	if err != nil {
		return api.Validity{}, err
	}
	defer fetched.Release()
	warnings, err := workflow.Validate(ctx, workflow.Validation{Source: fetched.Source, Inputs: reading.Inputs}, f.options)
	return api.Validity{Warnings: warnings}, err
}
