package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) diffCommand() *cobra.Command {
	f := &serviceFlags{}
	var templateOnly bool
	cmd := &cobra.Command{
		Use:   "diff [SERVICE]",
		Short: "List how a service differs from the deployed one",
		Long: `List how a service differs from the deployed one, node by node, in xOpera's shape.
The exit code is 0 whether it differs or not. To see what an update would do about
it, use opera plan.`,
		Example: "  opera diff service.yaml --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	f.addServiceFlags(cmd)
	cmd.Flags().BoolVarP(&templateOnly, "template-only", "t", false, "compare the templates alone, not the state of the nodes")
	result := addDocumentFlags(cmd)
	a.addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.setSource(args, a.serverURL() != ""); err != nil {
			return err
		}
		inputs, err := f.inputs.read()
		if err != nil {
			return err
		}
		d, err := a.open()
		if err != nil {
			return err
		}
		difference, err := d.Diff(cmd.Context(), workflow.Desired{Source: f.Source, Inputs: inputs}, templateOnly)
		if err != nil {
			return err
		}
		return a.encode(result, difference)
	}
	return cmd
}
