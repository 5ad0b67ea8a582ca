package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) undeployCommand() *cobra.Command {
	f := newRequest(workflow.Undeploy)
	cmd := &cobra.Command{
		Use:   "undeploy",
		Short: "Stop and delete all the nodes of the deployment",
		Long: `Stop and delete all the nodes of the deployment, dependants first.

It uses the playbooks and values that were deployed, so it works after the source
has changed or gone, and it cleans up after a deploy that failed.`,
		Example: "  opera undeploy",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.perform(cmd, f) },
	}
	cmd.Flags().BoolVarP(&f.Resume, "resume", "r", false, "go on after a failure, with the playbooks as they are now in the source")
	cmd.Flags().BoolVarP(&f.Force, "force", "f", false, "ask no questions")
	a.addRunFlags(cmd, f)
	return cmd
}
