package main

import (
	"context"

	"github.com/spf13/cobra"

	"opera/workflow"
)

// everyRun asks Logs for the logs of all the runs that are kept.
const everyRun = -1

func (a *app) logsCommand() *cobra.Command {
	var run int
	var all bool
	cmd := &cobra.Command{
		Use:   "logs [NODE]",
		Short: "Print what the operations printed",
		Long: `Print all that the operations printed in the last run or, with NODE, in the last run
that acted on that node. Secrets are masked.`,
		Example: `  opera logs app
  opera logs --run 2`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeFirstNode,
	}
	cmd.Flags().IntVar(&run, "run", 0, "print the logs of run `N`, as opera history numbers them")
	cmd.Flags().BoolVar(&all, "all", false, "print the logs of all the runs that are kept")
	cmd.MarkFlagsMutuallyExclusive("run", "all")
	result := addReportFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, node string) error {
		if all {
			run = everyRun
		}
		logs, err := d.Logs(ctx, node, run)
		if err != nil {
			return err
		}
		if len(logs) == 0 {
			a.Err.Line("There are no logs: no such operation has run.")
			logs = []workflow.Log{}
		}
		return a.show(result, logs, func() { a.Out.Logs(logs) })
	})
}
