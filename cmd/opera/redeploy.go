package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) redeployCommand() *cobra.Command {
	request := &workflow.RedeployRequest{}
	cmd := &cobra.Command{
		Use:   "redeploy",
		Short: "Read the deployed service again and apply it",
		Long: `Read the deployed service again from where it came, and apply it in one of four modes:

  update    apply what changed, and finish what failed
  heal      also run again the nodes that have drifted
  reapply   run every node again
  recreate  undeploy everything, then deploy it

heal and reapply repeat a node's create only if its type is repeatable, or under
--rerun. Only recreate deletes without --allow-delete.`,
		Example: `  opera redeploy
  opera redeploy --mode heal`,
		Args: cobra.NoArgs,
	}
	mode := addModeFlag(cmd)
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request.Mode = workflow.Mode(mode.value)
		return a.perform(cmd, f)
	}
	return cmd
}

func addModeFlag(cmd *cobra.Command) *choice {
	return addChoice(cmd, "mode", "", "redeploy in this `MODE`",
		string(workflow.ModeUpdate), string(workflow.ModeHeal), string(workflow.ModeReapply), string(workflow.ModeRecreate))
}
