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
	"opera/internal/diag"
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
notices a change at once. A deployment is named by an argument or --name; the default is
the one in this folder.`,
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
		a.scheduleChangeCommand("resume", "Resumed", "Go on with a paused schedule, and take it over if its token has ended", setPaused(false)),
		a.scheduleChangeCommand("remove", "Removed", "Delete a schedule", func(ctx context.Context, all schedules, s api.Schedule) error {
			return all.Remove(ctx, s.Deployment, s.ID)
		}))
	return cmd
}

func (a *app) scheduleAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [DEPLOYMENT]",
		Short: "Add a schedule",
		Long: `Add a schedule that redeploys, as opera redeploy does, or that runs a workflow.

A turn is skipped while the deployment is busy or undeployed. Turns that were missed
while the daemon was down are made up by one run, unless their --window has closed. One
with --mode recreate or --replace is never made up.`,
		Example: `  opera schedule add --every 1h --mode heal
  opera schedule add --name shop --cron "30 2 * * *" --tz Europe/Berlin --workflow backup`,
		Args: cobra.MaximumNArgs(1),
	}
	var request api.ScheduleRequest
	flags := cmd.Flags()
	flags.StringVar(&request.Cron, "cron", "", "run at the times of this cron `EXPRESSION`")
	flags.StringVar(&request.Every, "every", "", "run at this `INTERVAL`, such as 15m, 12h or 7d")
	flags.StringVar(&request.Zone, "tz", "", "read --cron in this time `ZONE` (default UTC)")
	flags.StringVar(&request.Window, "window", "", "skip a turn that cannot begin within this `DURATION`, such as 30m")
	mode := addModeFlag(cmd)
	a.addAllowDeleteFlag(cmd, &request.AllowDelete)
	a.addChoiceFlags(cmd, &request.Choices)
	inputs := addInputFlags(cmd)
	addRollbackFlag(cmd, &request.OnFailure)
	addPaceFlags(cmd, &request.Workers, &request.Retries, &request.KeepGoing)
	flags.StringVar(&request.Workflow, "workflow", "", "run the workflow of this `NAME` in place of a redeploy")
	flags.StringVar(&request.Webhook, "webhook", "", "post each run that fails or waits for approval to this `URL`")
	cmd.MarkFlagsOneRequired("cron", "every")
	cmd.MarkFlagsMutuallyExclusive("cron", "every")
	result := addReportFlags(cmd)
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, deployment string) error {
		if flags.Changed("mode") {
			request.Mode = workflow.Mode(mode.value)
		}
		given, err := inputs.read()
		if err != nil {
			return err
		}
		// The variables of this shell are not kept to go over all later changes.
		request.Inputs, request.Inputs.Environment = given, nil
		added, err := all.Add(ctx, cmp.Or(deployment, a.name, api.Local), request)
		if err != nil {
			return err
		}
		_, here := all.(storedSchedules)
		return a.show(result, added, func() { a.Out.ScheduleAdded(added, here) })
	})
}

func (a *app) scheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [DEPLOYMENT]",
		Short:   "List the schedules",
		Long:    "List the schedules with their next time and last result: all, or one deployment's.",
		Example: "  opera schedule list",
		Args:    cobra.MaximumNArgs(1),
	}
	result := addReportFlags(cmd)
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, deployment string) error {
		list, err := all.List(ctx, cmp.Or(deployment, a.name))
		if err != nil {
			return err
		}
		return a.show(result, append([]api.Schedule{}, list...), func() { a.Out.Schedules(list) })
	})
}

func (a *app) scheduleChangeCommand(verb, done, short string, change func(context.Context, schedules, api.Schedule) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:   verb + " [ID | DEPLOYMENT]",
		Short: short,
		Long: short + `. Name it by its ID or its deployment; the default is the
deployment in this folder. Of several, pause and resume take all, and remove needs an ID.`,
		Example: fmt.Sprintf("  opera schedule %s 5d41402a\n  opera schedule %[1]s shop", verb),
		Args:    cobra.MaximumNArgs(1),
	}
	return a.onSchedules(cmd, func(ctx context.Context, all schedules, word string) error {
		chosen, err := chooseSchedules(ctx, all, a.name, word)
		if len(chosen) > 1 && verb == "remove" {
			return usageErrorf("%s has %d schedules; say which with its ID, from `opera schedule list`", chosen[0].Deployment, len(chosen))
		}
		for _, s := range chosen {
			if err := change(ctx, all, s); err != nil {
				return err
			}
			a.Out.Line("%s schedule %s of %s.", done, s.ID, s.Deployment)
		}
		return err
	})
}

// chooseSchedules finds, among a deployment's schedules or all, those whose ID or deployment is word.
func chooseSchedules(ctx context.Context, all schedules, deployment, word string) ([]api.Schedule, error) {
	list, err := all.List(ctx, deployment)
	if err != nil {
		return nil, err
	}
	word = cmp.Or(word, deployment, api.Local)
	list = slices.DeleteFunc(list, func(s api.Schedule) bool { return s.ID != word && s.Deployment != word })
	switch {
	case len(list) == 0:
		return nil, diag.Errorf(diag.NotFound, "no schedule has the ID or deployment %q; see `opera schedule list`", word)
	case slices.ContainsFunc(list, func(s api.Schedule) bool { return s.Deployment != list[0].Deployment }):
		return nil, usageErrorf("%s fits schedules of several deployments; say which with --name", word)
	}
	return list, nil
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
	added, err := s.stored.AddSchedule(ctx, deployment, request, whoAmI())
	return added, noteStored(s.stored, err, deployment, "added the schedule "+added.ID)
}

func (s storedSchedules) SetPaused(_ context.Context, deployment, id string, paused bool) (api.Schedule, error) {
	changed, err := s.Book.SetPaused(deployment, id, paused, schedule.Author{Name: whoAmI()})
	return changed, noteStored(s.stored, err, deployment, map[bool]string{true: "paused", false: "resumed"}[paused]+" the schedule "+id)
}

func (s storedSchedules) Remove(ctx context.Context, deployment, id string) error {
	return noteStored(s.stored, s.Book.Remove(ctx, deployment, id), deployment, "removed the schedule "+id)
}
