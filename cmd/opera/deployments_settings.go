package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opera/daemon/api"
	"opera/daemon/client"
)

func (a *app) deploymentsSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set NAME",
		Short: "Make a deployment require approval, or not",
		Long: `With --require-approval, each change waits as a saved plan until another token accepts it
with opera approve. That holds for schedules and pushes too, and may be set before the first deploy.`,
		Example: `  opera deployments set shop --require-approval
  opera deployments set shop --require-approval=false`,
		Args: cobra.ExactArgs(1),
	}
	var settings api.Settings
	cmd.Flags().BoolVar(&settings.RequireApproval, "require-approval", false, "have each change wait for another token")
	_ = cmd.MarkFlagRequired("require-approval")
	return a.onServer(cmd, func(ctx context.Context, c *client.Client, name string) error {
		d, err := c.Configure(ctx, name, settings)
		switch {
		case err != nil:
			return err
		case settings.RequireApproval:
			a.Out.Line("Each change to %s now waits for approval.", name)
		default:
			a.Out.Line("Changes to %s need no approval.", name)
		}
		if d.Status == "" && d.Source == (api.Source{}) {
			a.Err.Warning("nothing has been deployed as " + name + " yet; check the name, unless it is to be a new deployment")
		}
		return nil
	})
}

func (a *app) deploymentsHookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook NAME",
		Short: "Redeploy when someone pushes",
		Long: `Turn on the push hook of a deployment that follows a git repository, and print the URL and
secret to give to GitHub, GitLab or Gitea. The secret is shown this once, and ends any earlier one.`,
		Example: `  opera deployments hook shop
  opera deployments hook shop --remove`,
		Args: cobra.ExactArgs(1),
	}
	secretFile := cmd.Flags().String("secret-file", "", "use the secret in `FILE`, or on standard input with -, in place of a random one")
	remove := cmd.Flags().Bool("remove", false, "turn the hook off")
	cmd.MarkFlagsMutuallyExclusive("secret-file", "remove")
	result := addReportFlags(cmd)
	return a.onServer(cmd, func(ctx context.Context, c *client.Client, name string) error {
		if *remove {
			if err := c.RemoveHook(ctx, name); err != nil {
				return err
			}
			return a.show(result, struct{}{}, func() { a.Out.Line("Pushes no longer redeploy %s.", name) })
		}
		var request api.HookRequest
		if cmd.Flags().Changed("secret-file") {
			secret, err := readArgument(*secretFile)
			if err != nil {
				return err
			}
			if request.Secret = strings.TrimSpace(strings.TrimPrefix(string(secret), "\ufeff")); request.Secret == "" {
				return usageErrorf("%s holds no secret", *secretFile)
			}
		}
		hook, address, err := c.SetHook(ctx, name, request)
		if err != nil {
			return err
		}
		return a.show(result, map[string]string{"url": address, "secret": hook.Secret}, func() {
			a.Out.Line("URL:     %s", address)
			a.Out.Line("Secret:  %s", hook.Secret)
		})
	})
}
