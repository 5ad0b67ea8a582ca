package fleet

import (
	"cmp"
	"context"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/daemon/source"
	"opera/internal/diag"
	"opera/workflow"
)

// ownBranch completes a source that names a ref of a deployment's own repository: by
// that ref alone, or with the repository's URL. isOwn is false for any other source.
func (f *Fleet) ownBranch(name string, from api.Source) (branch api.Source, isOwn bool, err error) {
	refOnly := isRefOnly(from)
	r, err := f.record(name)
	switch {
	case err != nil && refOnly:
		return from, false, err
	case refOnly && r.Origin.Shown.Git == "":
		return from, false, diag.Errorf(diag.Refused, "%s does not follow a git repository, so it has no branches", name)
	case !refOnly && !source.SameRepository(from, r.Origin.Shown):
		return from, false, nil
	}
	own, err := f.sourceOf(name)
	own, from = source.Normal(own), source.Normal(from)
	if refOnly {
		from.Path, from.Offline = cmp.Or(from.Path, own.Path), from.Offline || own.Offline
	}
	from.Git = own.Git
	return from, true, err
}

// withRef completes an order whose source is a ref alone.
func (f *Fleet) withRef(name string, order queue.Order) (_ queue.Order, err error) {
	if isRefOnly(order.Ask.From) {
		order.Ask.From, _, err = f.ownBranch(name, order.Ask.From)
	}
	return order, err
}

func isRefOnly(from api.Source) bool { return from.Ref != "" && from.Upload+from.URL+from.Git == "" }

// Plan says what an order would do. Someone who may not bring templates may still name a
// branch of the deployment's own repository. No code is run for that, or with noCode.
func (f *Fleet) Plan(ctx context.Context, name string, order queue.Order, noCode bool) (*workflow.Plan, error) {
	ctx = withScope(ctx, order.Scope)
	branch, isBranch, err := f.ownBranch(name, order.Ask.From)
	if err != nil {
		return nil, err
	}
	if order.Untrusted || !source.HasLogin(order.Ask.From) {
		order.Ask.From = branch // It has the deployment's login.
	}
	unreviewed := isBranch && order.Untrusted
	if noCode = noCode || unreviewed; noCode && order.Ask.Diff {
		return nil, diag.Errorf(api.Forbidden, "a diff runs playbooks in check mode, which takes an operator, or for a branch an admin; plan without it")
	}
	switch {
	case noCode && order.Ask.SavePlan && !order.Ask.ReadsSource():
		// The ID of such a plan leaves out its inputs, so this one could take the place of another's.
		err = diag.Errorf(api.Forbidden, "a planner may save only the plan of a deploy, update or redeploy")
	case unreviewed:
		err = cmp.Or(f.checkSource(name, order.Ask.From), checkCleaning(order))
	case order.Ask.SavePlan:
		err = f.Admit(name, order)
	default:
		err = f.Check(name, order)
	}
	if err != nil {
		return nil, err
	}
	p, err := f.prepare(ctx, name, order)
	if err != nil {
		return nil, err
	}
	defer p.release()
	plan, err := f.open(name).Plan(ctx, p.request, workflow.PlanOptions{Save: order.Ask.SavePlan, Diff: order.Ask.Diff, NoCode: noCode})
	if err != nil || !order.Ask.SavePlan {
		return plan, err
	}
	if r, _ := f.record(name); unreviewed || isBranch && p.Brought.Shown.Ref != r.Origin.Shown.Ref {
		p.Brought, p.Branch = origin{}, true
		plan.Warnings = append(plan.Warnings, workflow.Problem{
			Severity: "warning", Summary: "after this plan is applied, " + name + " goes on following " + source.Describe(r.Origin.Shown),
			Remedy: "merge the branch too, or the next redeploy undoes it",
		})
	}
	return plan, f.rememberPlan(name, plan.ID, p.savedPlan)
}
