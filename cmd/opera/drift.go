package main

import (
	"slices"

	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) driftCommand() *cobra.Command {
	request := &workflow.DriftRequest{}
	var detailed bool
	cmd := &cobra.Command{
		Use:   "drift [NODE...]",
		Short: "Find out whether the nodes are still as they were deployed",
		Long: `Run the playbooks in Ansible's check mode, and say of each node whether it is
unchanged, has drifted (and in which task), or cannot be told. No result is stored
and no script is run. opera redeploy --mode heal repairs what has drifted.`,
		Example:           "  opera drift --detailed-exitcode",
		ValidArgsFunction: a.completeNodes,
	}
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if a node has drifted")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Target = args
		report, err := a.execute(cmd, f)
		if err == nil && detailed && slices.ContainsFunc(report.Drift, hasDrifted) {
			return errChanges
		}
		return err
	}
	return cmd
}

func hasDrifted(node workflow.NodeDrift) bool { return node.Verdict == workflow.Drifted }
