package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) notifyCommand() *cobra.Command {
	request := &workflow.NotifyRequest{}
	var notificationFile string
	cmd := &cobra.Command{
		Use:   "notify --trigger NAME",
		Short: "Tell the deployment of an event, and run what its policies say",
		Long: `Tell the deployment that an event has happened. Each policy trigger with that name
or event runs its action, in the order of the policies, unless its time window or
its condition says no.`,
		Example: "  opera notify --trigger scale_up --notification alert.json",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.Trigger, "trigger", "t", "", "the `NAME` of a trigger, or of its event")
	flags.StringVarP(&request.Trigger, "event", "e", "", "the same as --trigger `NAME`")
	flags.StringVarP(&notificationFile, "notification", "n", "", "give the text of `FILE` to the playbooks, as the variable notification")
	flags.BoolVarP(&request.Force, "force", "f", false, "go ahead even if the service is not fully deployed")
	_ = cmd.RegisterFlagCompletionFunc("trigger", a.completeTriggers)
	_ = cmd.RegisterFlagCompletionFunc("event", a.completeTriggers)
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if request.Trigger == "" {
			return usageErrorf("name a trigger or an event with --trigger")
		}
		if notificationFile != "" {
			data, err := readArgument(notificationFile)
			if err != nil {
				return err
			}
			request.Notification = new(string(data))
		}
		return a.perform(cmd, f)
	}
	return cmd
}

func (a *app) completeTriggers(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.deployedService(cmd).Triggers, cobra.ShellCompDirectiveNoFileComp
}
