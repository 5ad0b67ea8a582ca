package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) runCommand() *cobra.Command {
	f := newRequest(workflow.Invoke)
	cmd := &cobra.Command{
		Use:   "run (WORKFLOW | NODE INTERFACE.OPERATION)",
		Short: "Run a workflow, or one operation of a node",
		Long: `Run one of the service's workflows, or one operation of a deployed node. The inputs
given here are those of that workflow or operation.`,
		Example: `  opera run backup --input destination=/mnt/backups
  opera run app Standard.configure`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeRunnables,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				f.Workflow = args[0]
			} else {
				f.Node, f.Operation = args[0], args[1]
			}
			return a.perform(cmd, f)
		},
	}
	f.inputs = addInputFlags(cmd)
	a.addRunFlags(cmd, f)
	return cmd
}

func (a *app) completeRunnables(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, directive := a.completeFirstNode(cmd, args, typed)
	if len(args) == 0 {
		names = append(names, a.deployedService(cmd).Workflows...)
	}
	return names, directive
}
