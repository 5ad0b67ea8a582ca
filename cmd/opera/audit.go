package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"opera/daemon"
	"opera/daemon/api"
)

// A trail is a daemon's audit trail, whether reached by URL or in its data folder.
type trail interface {
	List(ctx context.Context, query api.AuditQuery, limit int) ([]api.AuditEntry, error)
}

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List who changed, approved, was refused, or read a secret",
		Long: `List what was done on a daemon and by whom, oldest first: with --server and an admin's
token, or on the daemon's machine without one. Entries are kept for a year.`,
		Example: `  opera audit --name shop --since 7d
  opera audit --by ci --json`,
		Args: cobra.NoArgs,
	}
	var query api.AuditQuery
	flags := cmd.Flags()
	a.addNameFlag(cmd)
	flags.StringVar(&query.By, "by", "", "only what the token of this `NAME` had a part in")
	flags.StringVar(&query.Since, "since", "", "only from this `TIME` on, such as 24h, 7d or 2030-01-31")
	limit := flags.Uint("limit", 0, "only the newest `N`")
	result, f := addReportFlags(cmd), a.addDaemonFlags(cmd)
	a.addServerFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := f.trail()
		if err != nil {
			return err
		}
		query.Deployment = a.name
		newest := -1
		if flags.Changed("limit") {
			newest = int(*limit)
		}
		entries, err := all.List(cmd.Context(), query, newest)
		if err != nil {
			return err
		}
		slices.Reverse(entries)
		return a.show(result, append([]api.AuditEntry{}, entries...), func() { a.Out.Audit(entries) })
	}
	return cmd
}

func (f *daemonFlags) trail() (trail, error) {
	if f.isRemote() {
		c, err := f.client()
		return c.Audit(), err
	}
	stored, err := f.stored()
	if err != nil {
		return nil, err
	}
	if !stored.WasServed() {
		return nil, fmt.Errorf("no daemon has run on %s; name its folder with --data, or use --server", stored.Dir())
	}
	return stored.Audit, nil
}

// noteStored adds to the audit trail a change to the data folder, unless failure has kept it from happening.
func noteStored(stored *daemon.Stored, failure error, deployment, what string) error {
	if failure != nil {
		return failure
	}
	return stored.Audit.Add(api.AuditEntry{By: whoAmI(), Action: api.Changed, Deployment: deployment, What: what})
}
