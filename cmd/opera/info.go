package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
)

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [CSAR]",
		Short: "Print the deployment's source, inputs and status",
		Long: `Print the deployment's source, inputs and status in xOpera's shape, with the metadata
of CSAR, which is an archive or a folder (default: this folder). Secrets are masked.`,
		Example: "  opera info --format json | jq -r .status",
		Args:    cobra.MaximumNArgs(1),
	}
	result := addDocumentFlags(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, d deployment, path string) error {
		info, err := d.Info(ctx, cmp.Or(path, "."))
		if err != nil {
			return err
		}
		return a.encode(result, info)
	})
}
