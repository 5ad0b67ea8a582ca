package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) undeployCommand() *cobra.Command {
	request := &workflow.UndeployRequest{}
	cmd := &cobra.Command{
		Use:   "undeploy",
		Short: "Stop and delete all the nodes of the deployment",
		Long: `Stop and delete all the nodes of the deployment, dependants first. On a terminal, it
shows the plan and asks.

It uses the playbooks and values that were deployed, so it works after the source
has changed or gone, and it cleans up after a deploy that failed.`,
		Example: "  opera undeploy",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVarP(&request.Resume, "resume", "r", false, "go on after a failure, with the playbooks as they are now in the source")
	cmd.Flags().BoolVarP(&request.Force, "force", "f", false, "do not ask, even on a terminal")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.perform(cmd, f) }
	return cmd
}
