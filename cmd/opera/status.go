package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/internal/diag"
	"opera/workflow"
)

func (a *app) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "status [NODE]",
		Short: "Show the state of each node",
		Long: `Show a table of the nodes and their states. With NODE, show what its template
wanted (its properties) beside what its operations reported (its attributes).
A node that an unfinished run has yet to create, or has deleted, is "absent".

The states are as the last run left them. --check asks the nodes now.`,
		Example: `  opera status
  opera status database
  opera status --check`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeFirstNode,
	}
	cmd.Flags().BoolVar(&check, "check", false, "run each node's health check once, and exit 1 unless all pass")
	result := addReportFlags(cmd)
	a.addExecutorFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, node string) error {
		service, err := d.Outlook(ctx, node)
		if err != nil {
			return err
		}
		a.Err.Problems(service.Warnings)
		checked := &workflow.Report{}
		if check {
			if checked, err = a.checkHealth(cmd, node); err != nil {
				return err
			}
		}
		status := struct {
			*workflow.Service
			Health []workflow.NodeDrift `json:"health,omitempty"`
		}{service, checked.Drift}
		err = a.show(result, status, func() {
			if node == "" {
				a.Out.Status(service, a.wording(cmd, nil).nextStep(service.Summary))
			} else {
				a.Out.Nodes(service)
			}
			if check {
				a.Out.Health(checked)
			}
		})
		if err == nil && slices.ContainsFunc(checked.Drift, hasDrifted) {
			return diag.Errorf(diag.Failed, "not every node is healthy")
		}
		return err
	})
}

// checkHealth runs the health checks of a node, or of all.
func (a *app) checkHealth(cmd *cobra.Command, node string) (*workflow.Report, error) {
	request := &workflow.DriftRequest{Health: true, Caller: workflow.Caller{By: whoAmI()}}
	if node != "" {
		request.Target = []string{node}
	}
	d, err := a.openFor(request)
	if err != nil {
		return nil, err
	}
	a.signals = newSignalWatch()
	return a.attempt(cmd.Context(), d, request, view.NoProgress{})
}
