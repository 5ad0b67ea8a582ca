package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) promoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote",
		Short: "Let a rollout that waits at its canary go on",
		Long: `Give the other instances the change that the canaries of a rollout have taken. It
is the same revision, whatever the files hold by now, and is refused if a canary is
not healthy. To drop the change instead, use opera rollback.`,
		Example: "  opera promote",
		Args:    cobra.NoArgs,
	}
	f := a.addRunFlags(cmd, &workflow.PromoteRequest{})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.perform(cmd, f) }
	return cmd
}
