package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List the runs and revisions",
		Long: `List the runs, and the revisions that opera rollback can return to. A revision is one
version of the service with one set of inputs. With RUN, list that run's operations.
A daemon's run that never acted, such as a skipped turn, is listed without a number.`,
		Example: `  opera history
  opera history 2`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	result := addReportFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, run string) error {
		if run != "" {
			return a.showRun(ctx, d, run, result)
		}
		history, err := d.History(ctx)
		if err != nil {
			return err
		}
		return a.show(result, history, func() { a.Out.History(history) })
	})
}

func (a *app) showRun(ctx context.Context, d deployment, run string, result *resultFlags) error {
	number, err := wholeNumber("run", run, 1)
	if err != nil {
		return err
	}
	report, err := d.Report(ctx, number)
	if err != nil {
		return err
	}
	return a.show(result, report, func() { a.Out.Timeline(report, a.targetFlags()) })
}
