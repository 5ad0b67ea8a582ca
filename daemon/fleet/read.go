package fleet

import (
	"context"
	"encoding/json"
	"fmt"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/workflow"
)

// Plan says what an order would do.
func (f *Fleet) Plan(ctx context.Context, name string, order queue.Order) (*workflow.Plan, error) {
	check := f.Check
	if order.SavePlan {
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
	plan, err := f.open(name).Plan(ctx, p.request)
	if err == nil && order.SavePlan {
		err = f.rememberPlan(name, plan.ID, p.savedPlan)
	}
	return plan, err
}

// Diff compares a deployment with what an order asks for.
func (f *Fleet) Diff(ctx context.Context, name string, order queue.Order, templateOnly bool) (json.RawMessage, error) {
	if err := f.Check(name, order); err != nil {
		return nil, err
	}
	p, err := f.prepare(ctx, name, order)
	if err != nil {
		return nil, err
	}
	defer p.release()
	return f.open(name).Diff(ctx, p.request, templateOnly)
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
		return nil, api.Errorf(workflow.NotFound, "nothing is deployed yet; %s", notApplied(r.Attempted))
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

// Preview shows the nodes and inputs of a deployment's source as it is now.
func (f *Fleet) Preview(ctx context.Context, name, node string) (*workflow.Service, error) {
	var order queue.Order
	order.Command = workflow.Update
	p, err := f.prepare(ctx, name, order)
	if err != nil {
		return nil, err
	}
	defer p.release()
	from := p.request.Source
	if from.Path == "" {
		summary, err := f.open(name).Summary(ctx)
		if err != nil {
			return nil, err
		}
		if summary.Path == "" {
			return nil, api.Errorf(workflow.NotFound, "nothing is deployed in %s; run `opera deploy` there first", f.local.Dir)
		}
		from.Path = summary.Path
	}
	return workflow.Describe(ctx, from, nil, node, f.options)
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
