package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/daemon/api"
	"opera/daemon/client"
	"opera/internal/diag"
	"opera/workflow"
)

type approveFlags struct {
	list, reject bool
	result       *resultFlags
}

func (a *app) approveCommand() *cobra.Command {
	f := &approveFlags{}
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Accept a change that waits for approval, and run it",
		Long: `Accept a change that waits on a deployment which requires approval, and follow its run.
That takes an operator's token other than the one that asked. Exactly the plan that waited is
applied, with all that it deletes, or nothing if the deployment has changed since.

ID may be left out where only one change waits. A terminal shows its plan and asks.

` + exitCodesHelp,
		Example: `  opera approve --list
  opera approve k3x7q2m5ab --name shop`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&f.list, "list", false, "only show what waits, or with ID its plan")
	cmd.Flags().BoolVar(&f.reject, "reject", false, "drop the change")
	cmd.MarkFlagsMutuallyExclusive("list", "reject")
	f.result = addFormatFlags(cmd, view.Text, view.JSON)
	a.addNameFlag(cmd)
	return a.onServer(cmd, func(ctx context.Context, c *client.Client, id string) error {
		if f.list && id == "" {
			waiting, err := c.WaitingApprovals(ctx, a.name)
			if err != nil {
				return err
			}
			return a.show(f.result, append([]api.Approval{}, waiting...), func() { a.Out.Approvals(waiting) })
		}
		asked, err := a.findApproval(ctx, c, id)
		if err != nil {
			return err
		}
		a.name = asked.Deployment
		switch d := c.Deployment(a.name, nil); {
		case f.list:
			return a.show(f.result, asked, func() { a.Out.Approval(asked) })
		case f.reject:
			if asked, err = d.Reject(ctx, asked.ID); err != nil {
				return err
			}
			return a.show(f.result, asked, func() { a.Out.Line("Rejected the %s that %s asked for.", asked.Command, asked.By) })
		default:
			return a.approve(cmd, f, approving{d, asked}, id != "")
		}
	})
}

// findApproval returns the one with an ID or, without, the only one that waits.
func (a *app) findApproval(ctx context.Context, c *client.Client, id string) (none api.Approval, err error) {
	if id != "" && a.name != "" {
		return c.Deployment(a.name, nil).Approval(ctx, id)
	}
	waiting, err := c.WaitingApprovals(ctx, a.name)
	waiting = slices.DeleteFunc(waiting, func(other api.Approval) bool { return id != "" && other.ID != id })
	switch {
	case err != nil:
		return none, err
	case len(waiting) == 0 && id != "":
		return none, diag.Errorf(diag.NotFound, "no change waits for approval as %.40q; see `opera approve --list`", id)
	case len(waiting) == 0:
		return none, diag.Errorf(diag.NotFound, "no change waits for approval")
	case len(waiting) > 1:
		a.Err.Approvals(waiting)
		return none, usageErrorf("%d changes wait for approval; say which with its ID", len(waiting))
	}
	return c.Deployment(waiting[0].Deployment, nil).Approval(ctx, waiting[0].ID)
}

// approving is a deployment whose one run is that of an approval.
type approving struct {
	*client.Deployment
	asked api.Approval
}

func (d approving) Run(ctx context.Context, _ workflow.Request, controls workflow.Controls) (*workflow.Report, error) {
	return d.Approve(ctx, d.asked.ID, controls)
}

func (a *app) approve(cmd *cobra.Command, f *approveFlags, d approving, isNamed bool) error {
	options := view.ProgressOptions{
		Command: d.asked.Command, JSON: !f.result.forPeople(), Verbose: a.verbose,
		Hint: func(failure *workflow.Error) string { return a.wording(cmd, failure).hint() }, AtCanary: a.wording(cmd, nil).atCanary(),
	}
	destroys := func(change workflow.Change) bool {
		return change.Action == workflow.Delete || change.Action == workflow.Replace
	}
	if d.asked.Status == api.Waiting {
		a.Err.Approval(d.asked)
		switch plan := d.asked.Plan; {
		case a.canAsk() && !a.confirm("Approve this? (y/N)", false):
			return diag.Errorf(diag.Refused, "not approved, so it goes on waiting")
		case plan == nil:
		case !a.canAsk() && !isNamed && slices.ContainsFunc(plan.Changes, destroys):
			return diag.Errorf(diag.NeedsConsent, "this change deletes, so it must be named by its ID").With(diag.Approve.Named(d.asked.ID))
		default:
			options.Approved = plan.ID
		}
	}
	a.signals = newSignalWatch()
	_, err := a.attempt(cmd.Context(), d, nil, view.NewProgress(a.Console, options))
	return err
}

// addNameFlag is for a command of a server that may be about one deployment.
func (a *app) addNameFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.name, "name", "", "only for the deployment of this `NAME`")
}
