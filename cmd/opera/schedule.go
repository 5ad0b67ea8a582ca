package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"opera/daemon"
	"opera/daemon/api"
	"opera/daemon/schedule"
	"opera/workflow"
)

// schedules are a daemon's, whether reached by URL or in its data folder.
type schedules interface {
	Add(ctx context.Context, deployment string, request api.ScheduleRequest) (api.Schedule, error)
	List(ctx context.Context, deployment string) ([]api.Schedule, error)
	SetPaused(ctx context.Context, deployment, id string, paused bool) (api.Schedule, error)
	Remove(ctx context.Context, deployment, id string) error
}

func (a *app) scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Redeploy at set times",
		Long: `Add, list, pause, resume and remove schedules. opera serve carries them out, and
notices a change at once. Without --name, they are for the deployment in this folder.`,
		Example: `  opera schedule add --every 1h
  opera serve`,
	}
	setPaused := func(paused bool) func(context.Context, schedules, api.Schedule) error {
		return func(ctx context.Context, all schedules, s api.Schedule) error {
			_, err := all.SetPaused(ctx, s.Deployment, s.ID, paused)
			return err
		}
	}
	cmd.AddCommand(a.scheduleAddCommand(), a.scheduleListCommand(),
		a.scheduleChangeCommand("pause", "Paused", "Stop a schedule until it is resumed", setPaused(true)),
		a.scheduleChangeCommand("resume", "Resumed", "Go on with a paused schedule", setPaused(false)),
		a.scheduleChangeCommand("remove", "Removed", "Delete a schedule", func(ctx context.Context, all schedules, s api.Schedule) error {
			return all.Remove(ctx, s.Deployment, s.ID)
		}))
	return cmd
}

func (a *app) scheduleAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add",
		Short: "Add a schedule",
		Long: `Add a schedule that redeploys, as opera redeploy does, or that runs a workflow.

A turn is skipped while the deployment is busy or undeployed. Turns that were missed
while the daemon was down are made up by one run.`,
		Example: `  opera schedule add --every 1h --mode heal
  opera schedule add --name shop --cron "30 2 * * *" --tz Europe/Berlin --workflow backup`,
		Args: cobra.NoArgs,
	}
	var request api.ScheduleRequest
	flags := cmd.Flags()
	flags.StringVar(&request.Cron, "cron", "", "run at the times of this cron `EXPRESSION`")
	flags.StringVar(&request.Every, "every", "", "run at this `INTERVAL`, such as 15m or 24h")
	flags.StringVar(&request.Zone, "tz", "", "read --cron in this time `ZONE` (default UTC)")
	mode := addModeFlag(cmd)
	flags.BoolVar(&request.AllowDelete, "allow-delete", false, "let the redeploy delete and replace nodes")
	flags.StringSliceVar(&request.Rerun, "rerun", nil, "run the create of `NODE`, or of all, again in place (repeatable)")
	flags.StringVar(&request.Workflow, "workflow", "", "run the workflow of this `NAME` in place of a redeploy")
	flags.StringVar(&request.Webhook, "webhook", "", "post each failed run to this `URL`")
	cmd.MarkFlagsOneRequired("cron", "every")
	cmd.MarkFlagsMutuallyExclusive("cron", "every")
	result := addReportFlags(cmd)
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, _ string) error {
		if flags.Changed("mode") {
			request.Mode = workflow.Mode(mode.value)
		}
		added, err := all.Add(ctx, cmp.Or(a.name, api.Local), request)
		if err != nil {
			return err
		}
		_, here := all.(storedSchedules)
		return a.show(result, added, func() { a.Out.ScheduleAdded(added, here) })
	})
}

func (a *app) scheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the schedules",
		Long:    "List the schedules with their next time and last result: all, or with --name one deployment's.",
		Example: "  opera schedule list",
		Args:    cobra.NoArgs,
	}
	result := addReportFlags(cmd)
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, _ string) error {
		list, err := all.List(ctx, a.name)
		if err != nil {
			return err
		}
		return a.show(result, append([]api.Schedule{}, list...), func() { a.Out.Schedules(list) })
	})
}

func (a *app) scheduleChangeCommand(verb, done, short string, change func(context.Context, schedules, api.Schedule) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " [ID]",
		Short:   short,
		Long:    short + ". ID may be left out if the deployment has only one.",
		Example: fmt.Sprintf("  opera schedule %s 5d41402a", verb),
		Args:    cobra.MaximumNArgs(1),
	}
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, id string) error {
		chosen, err := chooseSchedule(ctx, all, a.name, id)
		if err == nil {
			err = change(ctx, all, chosen)
		}
		if err == nil {
			a.Out.Line("%s schedule %s of %s.", done, chosen.ID, chosen.Deployment)
		}
		return err
	})
}

func chooseSchedule(ctx context.Context, all schedules, deployment, id string) (none api.Schedule, err error) {
	if id == "" {
		deployment = cmp.Or(deployment, api.Local)
	}
	list, err := all.List(ctx, deployment)
	list = slices.DeleteFunc(list, func(s api.Schedule) bool { return id != "" && s.ID != id })
	switch {
	case err != nil:
		return none, err
	case len(list) == 0:
		return none, api.Errorf(workflow.NotFound, "there is no such schedule; see `opera schedule list`")
	case len(list) > 1:
		return none, usageErrorf("%d schedules fit; say which with its ID and --name, from `opera schedule list`", len(list))
	}
	return list[0], nil
}

func (a *app) onSchedules(cmd *cobra.Command, run func(ctx context.Context, all schedules, arg string) error) *cobra.Command {
	f := a.addDaemonFlags(cmd)
	a.addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		all, err := f.schedules()
		if err != nil {
			return err
		}
		return run(cmd.Context(), all, optional(args, 0))
	}
	return cmd
}

func (f *daemonFlags) schedules() (schedules, error) {
	if f.isRemote() {
		c, err := f.client()
		return c.Schedules(), err
	}
	stored, err := f.stored()
	if err != nil {
		return nil, err
	}
	return storedSchedules{Book: stored.Schedules, stored: stored}, nil
}

type storedSchedules struct {
	*schedule.Book
	stored *daemon.Stored
}

func (s storedSchedules) Add(ctx context.Context, deployment string, request api.ScheduleRequest) (api.Schedule, error) {
	return s.stored.AddSchedule(ctx, deployment, request, whoAmI())
}
