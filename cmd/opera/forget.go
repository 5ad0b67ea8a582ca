package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) forgetCommand() *cobra.Command {
	request := &workflow.ForgetRequest{}
	cmd := &cobra.Command{
		Use:   "forget NODE",
		Short: "Drop a node that is gone for good from the state",
		Long: `Drop a node from the state without running anything. This is for a node that is
gone for good, such as a machine deleted by hand, whose own delete can only fail.
NODE may also be what an earlier create left over, such as db@1.`,
		Example:           "  opera forget old_vm",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeFirstNode,
	}
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Node = args[0]
		return a.perform(cmd, f)
	}
	return cmd
}
