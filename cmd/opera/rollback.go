package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) rollbackCommand() *cobra.Command {
	request := &workflow.RollbackRequest{}
	cmd := &cobra.Command{
		Use:   "rollback [REVISION]",
		Short: "Update the deployment to an earlier revision",
		Long: `Update the deployment to an earlier revision: its templates, playbooks and inputs.
Without REVISION, that is the last good one before this. opera history lists them.`,
		Example: `  opera rollback
  opera rollback 3 --allow-delete`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			if request.Revision, err = wholeNumber("revision", args[0], 1); err != nil {
				return err
			}
		}
		return a.perform(cmd, f)
	}
	return cmd
}
