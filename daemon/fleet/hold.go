package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

// hold leaves a change to wait for approval, and returns that as an error. A request that
// changes nothing goes ahead, tied to its empty plan so that it can do no more.
func (f *Fleet) hold(ctx context.Context, run api.Run, order queue.Order, p prepared) error {
	var plan *workflow.Plan
	switch p.request.Command() {
	case workflow.Drift:
		return nil
	case workflow.Forget, workflow.Adopt, workflow.Notify:
	default:
		var err error
		if plan, err = f.open(run.Deployment).Plan(ctx, p.request, workflow.PlanOptions{AsRun: true}); err != nil {
			return err
		}
		if seen := seenPlan(p.request); seen != "" && seen != plan.ID {
			return diag.Errorf(diag.Stale, "the source, the inputs or the deployment have changed since this plan was made").With(diag.Replan)
		}
		// An undecided plan goes ahead too, to be refused with its question.
		if consent := workflow.Part[workflow.Consent](p.request); consent != nil && (changesNothing(p.request, plan) || isUndecided(plan)) {
			consent.Approved = plan.ID
			return f.outdate(run.Deployment, func(a approval) bool { return a.follows(run, order) })
		}
	}
	summary, err := f.open(run.Deployment).Summary(ctx)
	if err != nil {
		return err
	}
	waiting, err := f.await(run, order, approval{
		Approval: api.Approval{
			Deployment: run.Deployment, Status: api.Waiting, Command: p.request.Command(), Source: p.Version.Source, Plan: plan,
			Request: withoutSecrets(p.request), Inputs: namesSet(p.request),
			By: run.By, Asker: order.Asker, Schedule: run.Schedule, Asked: time.Now().UTC(),
		},
		Pinned: p.savedPlan, From: workflow.PartOrZero[workflow.Source](p.request), Hook: order.Hook, Against: summary.Attempted,
	})
	if err != nil {
		return err
	}
	held := workflow.AsError(diag.Errorf(api.NeedsApproval, "%s requires approval, so nothing was done; this change waits as %s", run.Deployment, waiting))
	held.Plan = plan
	return held.With(diag.Approve.Named(waiting))
}

func seenPlan(request workflow.Request) string {
	if apply, isSaved := request.(*workflow.ApplyRequest); isSaved {
		return apply.SavedPlan
	}
	return workflow.PartOrZero[workflow.Consent](request).Approved
}

// changesNothing reports whether a request would do no more than its empty plan says.
func changesNothing(request workflow.Request, plan *workflow.Plan) bool {
	if !plan.Empty() || workflow.PartOrZero[workflow.Execution](request).Relocate {
		return false
	}
	switch request := request.(type) {
	case *workflow.DeployRequest:
		return !request.CleanState
	case *workflow.RedeployRequest:
		return request.Mode != workflow.ModeHeal
	case *workflow.UpdateRequest, *workflow.ScaleRequest:
		return true
	}
	return false
}

func isUndecided(plan *workflow.Plan) bool {
	return slices.ContainsFunc(plan.Changes, func(change workflow.Change) bool { return change.Action == workflow.Undecided })
}

// namesSet names what withoutSecrets leaves out.
func namesSet(request workflow.Request) []string {
	names := api.InputNames(workflow.PartOrZero[workflow.Inputs](request))
	switch request := request.(type) {
	case *workflow.ImportRequest:
		for _, name := range slices.Sorted(maps.Keys(request.Attributes)) {
			names = append(names, "the attribute "+name)
		}
	case *workflow.NotifyRequest:
		if request.Notification != nil {
			names = append(names, "a notification")
		}
	}
	return names
}

func withoutSecrets(request workflow.Request) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(workflow.EncodeRequest(request), &fields) // It was just encoded.
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool {
		return slices.Contains([]string{"inputs", "notification", "attributes", "approved", "wait"}, name)
	})
	shown, _ := json.Marshal(fields)
	return shown
}
