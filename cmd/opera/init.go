package main

import (
	_ "embed"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"opera/playbooks"
	"opera/workflow"
)

//go:embed starter/service.yaml
var starterService string

const serviceName = "service.yaml"

func (a *app) initCommand() *cobra.Command {
	var order workflow.ScaffoldOrder
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a small service to start from, or one for an Ansible repository",
		Long: `Write DIR/service.yaml: a small, commented service that serves a web page. It
deploys as it is, on this machine and without root. No file is overwritten.

With --from, DIR is an Ansible repository, and the service deploys what the playbook
does: as Hosts and Role nodes if its plays are plain lists of roles that can each run
alone, and otherwise as one Playbook node.`,
		Example: `  opera init shop && cd shop && opera deploy service.yaml
  opera init . --from site.yml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			order.Dir = args[0]
			path := filepath.Join(order.Dir, serviceName)
			switch {
			case order.Playbook != "":
				return a.initFrom(cmd, order, path)
			case cmd.Flags().Changed("from"), cmd.Flags().Changed("inventory"):
				return usageErrorf("name a playbook with --from")
			}
			if err := workflow.CreateFile(path, starterService); err != nil {
				return err
			}
			a.Out.Line("Wrote %s. Read it, then run `opera deploy service.yaml` in its folder.", path)
			return nil
		},
	}
	cmd.Flags().StringVar(&order.Playbook, "from", "", "write the service for the playbook `FILE` in DIR")
	cmd.Flags().StringVar(&order.Inventory, "inventory", "", "with --from, the `PATH` that ansible-playbook gets as -i (default: that of ansible.cfg)")
	return cmd
}

func (a *app) initFrom(cmd *cobra.Command, order workflow.ScaffoldOrder, path string) error {
	draft, problems, err := workflow.Scaffold(cmd.Context(), order, serviceName, workflow.Options{Builtin: playbooks.FS, CompleteBuiltin: playbooks.Complete})
	if errors.Is(err, workflow.ErrWhichInventory) {
		return usageErrorf("%v; name one with --inventory", err)
	} else if err != nil {
		return err
	}
	if draft.Roles == "" {
		a.Out.Line("Wrote %s with one Playbook node, which runs %s as it is, because %s.", path, draft.Location, draft.Obstacle)
	} else {
		a.Out.Line("Wrote %s with Hosts and Role nodes, because the plays of %s are plain lists of roles.", path, draft.Location)
		if draft.Early != nil {
			a.Out.Line("The handlers of %s now run when their role ends, before the play's next role.", strings.Join(draft.Early, ", "))
		}
	}
	if draft.Guessed != "" {
		a.Out.Line("No ansible.cfg names an inventory, so it uses %s.", draft.Guessed)
	}
	if len(problems) == 0 {
		a.Out.Line("Read it, then run `opera plan service.yaml` in its folder.")
		return nil
	}
	a.Out.Line("Before it can be deployed, this must be mended:")
	for _, problem := range problems {
		a.Out.Line("  %s", strings.TrimSuffix(problem.Summary+"; "+problem.Remedy, "; "))
	}
	return nil
}
