package main

import (
	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/daemon/client"
	"opera/workflow"
)

type planFlags struct {
	*requestFlags
	update   *workflow.UpdateRequest
	result   *resultFlags
	mode     *choice
	undeploy bool
	detailed bool
	diff     bool
	out, ref string
}

func (a *app) planCommand() *cobra.Command {
	f := &planFlags{update: &workflow.UpdateRequest{}}
	cmd := &cobra.Command{
		Use:   "plan [SERVICE]",
		Short: "Show what a deploy or an update would do, and why",
		Long: `Show which nodes would be created, run again, replaced or deleted, and why. Nothing
is changed. Without SERVICE, the one used last is read again. A Terraform node that would
run is asked for its own plan.

--diff runs the pending playbooks in Ansible's check mode, each against its host as that is
now, and shows how files would change, with secrets masked. It lists what it cannot try:
scripts, and operations whose host or inputs are not known yet. A task with check_mode: false
is kept in check mode too, unless it is a command or request with changed_when: false.

A plan saved with --out is applied by opera update --plan, which refuses it if the
deployment or the service has changed since.

--format markdown writes a comment for a pull request. With --ref, a planner's token is
enough to plan its branch, and nothing of that branch is run.`,
		Example: `  opera plan service.yaml --input port=9090
  opera plan --out change.json && opera update --plan change.json
  opera plan --name shop --ref feature --format markdown`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.service.setSource(args, a.serverURL() != ""); err != nil {
				return err
			}
			return a.plan(cmd, f)
		},
	}
	f.requestFlags = a.addPlanningFlags(cmd, f.update)
	f.mode = addModeFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.undeploy, "undeploy", false, "plan an undeploy")
	flags.StringVar(&f.ref, "ref", "", "on a server, plan from this branch, tag or commit `REF` of the deployment's own repository")
	flags.StringVar(&f.out, "out", "", "save the plan in `FILE`")
	flags.BoolVar(&f.detailed, "detailed-exitcode", false, "exit 2 if there are changes, and 0 if there are none")
	flags.BoolVar(&f.diff, "diff", false, "run the pending playbooks in check mode, and show how files would change")
	a.addExecutorFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("undeploy", "mode")
	f.result = addFormatFlags(cmd, view.Text, view.JSON, view.YAML, view.Markdown)
	a.addTargetFlags(cmd)
	return cmd
}

func (a *app) plan(cmd *cobra.Command, f *planFlags) error {
	if cmd.Flags().Changed("ref") {
		if f.ref == "" || f.service.Source.Path != "" || a.serverURL() == "" {
			return usageErrorf("--ref names a branch, tag or commit of a deployment on a server, and stands in for SERVICE")
		}
		f.service.Source.Path = client.OwnRef(f.ref)
	}
	switch {
	case f.undeploy && (f.service.given() || hasChoices(f.update.Choices)):
		return usageErrorf("an undeploy deletes every node, and takes no service, inputs or choices of nodes")
	case f.undeploy:
		f.request = &workflow.UndeployRequest{Consent: f.update.Consent}
	case cmd.Flags().Changed("mode"):
		f.request = &workflow.RedeployRequest{Mode: workflow.Mode(f.mode.value), Choices: f.update.Choices, Consent: f.update.Consent}
	}
	request, err := f.build(cmd)
	if err != nil {
		return err
	}
	open := a.openToPlan
	if f.diff {
		open = a.openFor
	} else if a.plainAnsible {
		return usageErrorf("a plan runs playbooks only with --diff")
	}
	d, err := open(request)
	if err != nil {
		return err
	}
	plan, err := d.Plan(cmd.Context(), request, workflow.PlanOptions{Save: f.out != "", Diff: f.diff, Events: a.Err.WarningEvent})
	if err != nil {
		return err
	}
	a.Err.Problems(plan.Warnings)
	if err := a.showPlan(f.result, plan); err != nil {
		return err
	}
	if err := a.savePlan(plan, f.out); err != nil {
		return err
	}
	if f.detailed && (!plan.Empty() || len(plan.Rollout) > 0) {
		return errChanges
	}
	return nil
}

func (a *app) showPlan(result *resultFlags, plan *workflow.Plan) error {
	if result.format.value == view.Markdown && !result.json {
		return a.writeResult("", view.PlanAsMarkdown(plan, a.name))
	}
	return a.show(result, plan, func() { a.Out.Plan(plan); a.Out.Diffs(plan.Diff) })
}

func (a *app) savePlan(plan *workflow.Plan, path string) error {
	if path == "" {
		return nil
	}
	data, err := view.Encode(view.JSON, plan)
	if err != nil {
		return err
	}
	if err := a.writeResult(path, data); err != nil {
		return err
	}
	a.Err.Line("Apply it with: opera update --plan %s %s", view.ShellWord(path), a.targetFlags())
	return nil
}
