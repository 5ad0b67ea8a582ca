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

// Diff compares a deployment with what an order asks for.
func (f *Fleet) Diff(ctx context.Context, name string, order queue.Order, templateOnly bool) (json.RawMessage, error) {
	order, err := f.withRef(name, order)
	if err := cmp.Or(err, f.Check(name, order), checkDiff(order.Ask)); err != nil {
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

// Status is the deployment's outlook, with warnings about a version that was not
// applied, and about changes that wait for approval.
func (f *Fleet) Status(ctx context.Context, name, node string) (*workflow.Service, error) {
	d, err := f.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	service, err := f.open(name).Outlook(ctx, node)
	switch isNew := err != nil && d.Status+d.Error == ""; {
	case isNew && len(d.Approvals) > 0:
		return nil, diag.Errorf(diag.NotFound, "nothing is deployed yet; a change waits for approval").With(diag.Approve.Named(d.Approvals[0]))
	case isNew && d.FailedAttempt() != nil:
		return nil, diag.Errorf(diag.NotFound, "nothing is deployed yet; %s", notApplied(d.LastAttempted))
	case err != nil:
		return nil, err
	}
	if d.LastApplied != nil && name != api.Local {
		service.Source = d.LastApplied.Source
	}
	if tried := d.FailedAttempt(); tried != nil {
		warning := workflow.Problem{Severity: "warning", Summary: notApplied(tried)}
		if d.LastApplied != nil {
			warning.Remedy = "last applied: " + d.LastApplied.Source
		}
		service.Warnings = append(service.Warnings, warning)
	}
	service.Warnings = append(service.Warnings, f.pendingChanges(ctx, name)...)
	for _, id := range d.Approvals {
		if waiting, err := f.Approval(name, id); err == nil {
			service.Warnings = append(service.Warnings, approvalWarning(waiting))
		}
	}
	return service, nil
}

func notApplied(tried *api.Attempt) string {
	return fmt.Sprintf("last attempted, and not applied: %s: %s", tried.Source, tried.Error)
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
	if r, err := f.record(name); err == nil && r.keepsToStoredCopy(f.describe(ctx, name, r)) {
		return f.open(name).Outlook(ctx, node)
	}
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
