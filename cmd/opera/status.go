package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [NODE]",
		Short: "Show the state of each node",
		Long: `Show a table of the nodes and their states. With NODE, show what its template
wanted (its properties) beside what its operations reported (its attributes).
A node that an unfinished run has yet to create, or has deleted, is "absent".`,
		Example: `  opera status
  opera status database`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeFirstNode,
	}
	result := addReportFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, node string) error {
		service, err := d.Outlook(ctx, node)
		if err != nil {
			return err
		}
		a.Err.Problems(service.Warnings)
		return a.show(result, service, func() {
			if node == "" {
				a.Out.Status(service)
			} else {
				a.Out.Nodes(service)
			}
		})
	})
}
