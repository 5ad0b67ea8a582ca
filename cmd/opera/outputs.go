package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"opera/cmd/opera/view"
	"opera/internal/diag"
)

func (a *app) outputsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "outputs",
		Short: "Print the deployment's outputs",
		Long: `Print the outputs that the service declares, with the values that they have now.
Secrets are shown as they are. It also answers while a run is under way.`,
		Example: "  opera outputs --format json | jq -r .url.value",
		Args:    cobra.NoArgs,
	}
	result := addDocumentFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, _ string) error {
		outputs, err := d.Outputs(ctx)
		switch {
		case diag.KindOf(err) == diag.NotFound && a.serverURL() == "":
			a.Err.Sentence(err.Error()) // as in xOpera, no deployment means no outputs
		case err != nil:
			return err
		}
		var unresolved error
		for _, output := range outputs {
			if output.Unresolved && unresolved == nil {
				unresolved = diag.Errorf(diag.Refused, "output %q is missing: %s", output.Name, output.Error)
			} else if output.Error != "" {
				a.Err.Warning(fmt.Sprintf("output %q has no value: %s", output.Name, output.Error))
			}
		}
		return cmp.Or(a.encode(result, view.Outputs(outputs)), unresolved)
	})
}
