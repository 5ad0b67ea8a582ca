package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"opera/parser/csar"
	"opera/playbooks"
	"opera/workflow"
)

func (a *app) lockCommand() *cobra.Command {
	f := &serviceFlags{}
	var update bool
	cmd := &cobra.Command{
		Use:   "lock [SERVICE]",
		Short: "Pin a service's remote imports",
		Long: `Write opera.lock, with the commit of each git library and the digest of each URL that
the service reads. From then on, one that has changed or is not listed is refused.

SERVICE is a template or a folder (default: this folder).`,
		Example: `  opera lock
  opera lock --update`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			f.Source.Path = cmp.Or(optional(args, 0), ".")
			changes, pins, err := workflow.Lock(f.Source, update, workflow.Options{Builtin: playbooks.FS})
			if err == nil {
				a.showLock(changes, pins)
			}
			return err
		},
	}
	f.addProfileFlag(cmd)
	cmd.Flags().BoolVar(&update, "update", false, "accept what has changed since it was pinned")
	return cmd
}

func (a *app) showLock(changes []csar.LockChange, pins int) {
	for _, change := range changes {
		switch {
		case change.Old == "":
			a.Out.Line("  + %s  %s", change.Name, change.New)
		case change.New == "":
			a.Out.Line("  - %s", change.Name)
		default:
			a.Out.Line("  ~ %s  %s → %s", change.Name, change.Old, change.New)
		}
	}
	switch {
	case len(changes) > 0:
		a.Out.Line("Wrote %s.", csar.LockName)
	case pins > 0:
		a.Out.Line("%s is up to date.", csar.LockName)
	default:
		a.Out.Line("The service reads nothing remote, so there is nothing to pin.")
	}
}
