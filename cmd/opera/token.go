package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"opera/daemon"
	"opera/daemon/api"
	"opera/daemon/auth"
)

// tokens are a daemon's, whether reached by URL or in its data folder.
type tokens interface {
	Create(context.Context, api.TokenRequest) (api.Token, error)
	List(context.Context) ([]api.Token, error)
	Revoke(ctx context.Context, name string) error
}

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Say who may use the daemon",
		Long: `Create, list and revoke the daemon's tokens: with --server and an admin's token, or
on the daemon's machine without one. A change takes effect at once. The roles are:

  viewer    reads, and never sees a secret
  planner   also plans, even from a branch, and runs no code for that
  operator  also runs what is there, schedules it, and approves what others ask for
  admin     also brings new sources, and so can run any code as the daemon's user`,
		Example: "  opera token create ci --role operator",
	}
	cmd.AddCommand(a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	return cmd
}

func (a *app) tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Create a token and print it",
		Long: `Create a token and print it, this once. The runs that it starts are recorded under
NAME, which is made up from the role if it is left out.

--deployment limits it to some deployments, on every route, list, stream and metric.
Such a token manages no tokens.`,
		Example: "  OPERA_TOKEN=$(opera token create ci --role operator --deployment 'staging-*' --expires 90d)",
		Args:    cobra.MaximumNArgs(1),
	}
	flagName := cmd.Flags().String("name", "", "another way to give `NAME`")
	role := addChoice(cmd, "role", "", "give it this `ROLE`", string(api.Viewer), string(api.Planner), string(api.Operator), string(api.Admin))
	scope := cmd.Flags().StringSlice("deployment", nil, "limit it to the deployment of this `NAME`, in which * stands for any text (repeatable)")
	expires := cmd.Flags().String("expires", "", "end it after or at this `TIME`, such as 12h, 90d or 2030-01-31")
	result := addReportFlags(cmd)
	return a.onTokens(cmd, func(ctx context.Context, all tokens, name string) error {
		switch flags := cmd.Flags(); {
		case name != "" && flags.Changed("name") && *flagName != name:
			return usageErrorf("the token is named twice, as %s and %s; to limit it to a deployment, use --deployment %[2]s", name, *flagName)
		case flags.Changed("deployment") && len(*scope) == 0, flags.Changed("expires") && *expires == "":
			return usageErrorf("--deployment or --expires is empty, so the token would have no limit")
		}
		token, err := all.Create(ctx, api.TokenRequest{Name: cmp.Or(name, *flagName), Role: api.Role(role.value), Deployments: *scope, Expires: *expires})
		if err != nil {
			return err
		}
		return a.show(result, token, func() { a.Out.Line("%s", token.Secret) })
	})
}

func (a *app) tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tokens",
		Long:    "List the names, roles and limits of the tokens. The tokens themselves are not kept.",
		Example: "  opera token list",
		Args:    cobra.NoArgs,
	}
	result := addReportFlags(cmd)
	return a.onTokens(cmd, func(ctx context.Context, all tokens, _ string) error {
		list, err := all.List(ctx)
		if err != nil {
			return err
		}
		return a.show(result, append([]api.Token{}, list...), func() { a.Out.Tokens(list) })
	})
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End a token",
		Long:    "End a token. Its runs go on, and its schedules pause until someone takes them over\nwith opera schedule resume.",
		Example: "  opera token revoke ci",
		Args:    cobra.ExactArgs(1),
	}
	return a.onTokens(cmd, func(ctx context.Context, all tokens, name string) error {
		if err := all.Revoke(ctx, name); err != nil {
			return err
		}
		a.Out.Line("Revoked %s. Any schedule of its own is paused; see `opera schedule list`.", name)
		return nil
	})
}

func (a *app) onTokens(cmd *cobra.Command, run func(ctx context.Context, all tokens, arg string) error) *cobra.Command {
	f := a.addDaemonFlags(cmd)
	a.addServerFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		all, err := f.tokens()
		if err != nil {
			return err
		}
		return run(cmd.Context(), all, optional(args, 0))
	}
	return cmd
}

func (f *daemonFlags) tokens() (tokens, error) {
	if f.isRemote() {
		c, err := f.client()
		return c.Tokens(), err
	}
	stored, err := f.stored()
	if err != nil {
		return nil, err
	}
	if !stored.WasServed() {
		f.Err.Warning("no daemon has run on " + stored.Dir() + " yet; if yours has another folder, name it with --data, or use --server")
	}
	return storedTokens{stored.Tokens, stored}, nil
}

type storedTokens struct {
	*auth.Tokens
	stored *daemon.Stored
}

func (s storedTokens) Create(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	token, err := s.Tokens.Create(ctx, request)
	return token, noteStored(s.stored, err, "", "created "+token.Describe())
}

func (s storedTokens) Revoke(ctx context.Context, name string) error {
	if err := noteStored(s.stored, s.Tokens.Revoke(ctx, name), "", "revoked the token "+name); err != nil {
		return err
	}
	return s.stored.Schedules.Disown(name)
}
