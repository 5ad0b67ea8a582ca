package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) deployCommand() *cobra.Command {
	request := &workflow.DeployRequest{}
	cmd := &cobra.Command{
		Use:   "deploy [SERVICE]",
		Short: "Create and start all the nodes of a service",
		Long: `Create and start all the nodes of a service, each after those that it needs.

SERVICE is a template, a folder or a CSAR; without it, the one used last. Deploying
the same thing again does nothing. If it differs from what is deployed, opera shows
the plan and asks.

The first Ctrl-C lets running operations finish, and the second stops them.`,
		Example: `  opera deploy service.yaml --input port=8080
  opera deploy shop.zip --inputs production.yaml
  opera deploy --resume`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&request.Resume, "resume", "r", false, "go on from where a run failed or was interrupted")
	flags.BoolVarP(&request.CleanState, "clean-state", "c", false, "forget what is deployed, without deleting it, and start over")
	flags.BoolVarP(&request.Force, "force", "f", false, "do not ask before --clean-state")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.service.setSource(args, a.serverURL() != ""); err != nil {
			return err
		}
		return a.perform(cmd, f)
	}
	return cmd
}
