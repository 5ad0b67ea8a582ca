package main

import (
	"context"

	"github.com/spf13/cobra"

	"opera/daemon/api"
	"opera/daemon/client"
)

func (a *app) deploymentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deployments",
		Short:   "List, set up and remove a server's deployments",
		Long:    "List, set up and remove the deployments of an opera server. opera deploy with a new --name creates one.",
		Example: "  opera deployments list --server http://127.0.0.1:8080",
	}
	cmd.AddCommand(a.deploymentsListCommand(), a.deploymentsSetCommand(), a.deploymentsHookCommand(), a.deploymentsRemoveCommand())
	return cmd
}

func (a *app) deploymentsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the deployments",
		Long:    "List the server's deployments, each with its status and last run.",
		Example: "  opera deployments list",
		Args:    cobra.NoArgs,
	}
	result := addReportFlags(cmd)
	return a.onServer(cmd, func(ctx context.Context, c *client.Client, _ string) error {
		list, err := c.Deployments(ctx)
		if err != nil {
			return err
		}
		return a.show(result, append([]api.Deployment{}, list...), func() { a.Out.Deployments(list) })
	})
}

func (a *app) deploymentsRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete a deployment that has been undeployed",
		Long:    "Delete a deployment that has been undeployed, with its history, logs and schedules.",
		Example: "  opera deployments remove shop",
		Args:    cobra.ExactArgs(1),
	}
	return a.onServer(cmd, func(ctx context.Context, c *client.Client, name string) error {
		if err := c.RemoveDeployment(ctx, name); err != nil {
			return err
		}
		a.Out.Line("Removed %s.", name)
		return nil
	})
}

func (a *app) onServer(cmd *cobra.Command, run func(ctx context.Context, c *client.Client, arg string) error) *cobra.Command {
	a.addServerFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.serverURL() == "" {
			return usageErrorf("name the server with --server or OPERA_SERVER")
		}
		c, err := a.client()
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, optional(args, 0))
	}
	return cmd
}
