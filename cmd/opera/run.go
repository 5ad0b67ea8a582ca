package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) runCommand() *cobra.Command {
	request := &workflow.InvokeRequest{}
	cmd := &cobra.Command{
		Use:   "run (WORKFLOW | NODE INTERFACE.OPERATION)",
		Short: "Run a workflow, or one operation of a node",
		Long: `Run one of the service's workflows, or one operation of a deployed node. The inputs
given here are those of that workflow or operation.`,
		Example: `  opera run backup --input destination=/mnt/backups
  opera run app Standard.configure`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeRunnables,
	}
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			request.Workflow = args[0]
		} else {
			request.Node, request.Operation = args[0], args[1]
		}
		return a.perform(cmd, f)
	}
	return cmd
}

func (a *app) completeRunnables(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, directive := a.completeFirstNode(cmd, args, typed)
	if len(args) == 0 {
		names = append(names, a.deployedService(cmd).Workflows...)
	}
	return names, directive
}
