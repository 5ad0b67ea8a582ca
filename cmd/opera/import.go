package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) importCommand() *cobra.Command {
	request := &workflow.ImportRequest{Attributes: map[string]string{}}
	var attributes []string
	cmd := &cobra.Command{
		Use:   "import NODE [SERVICE]",
		Short: "Record a node as already there, and run nothing",
		Long: `Record a node of the service as already there, and run nothing. This adopts what
was made by hand, or corrects the attributes of a deployed node. No rollback
deletes an imported node, but an undeploy does.

It may be a deployment's first command, and opera deploy then creates the rest.
Without SERVICE, the one used last is read again, or else the one in this folder.`,
		Example: `  opera import database service.yaml --attribute port=5432
  opera import 'app[eu]'`,
		Args: cobra.RangeArgs(1, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeNodes(cmd, args, typed)
		},
	}
	cmd.Flags().StringArrayVar(&attributes, "attribute", nil, "set an attribute that its operations would have returned, as `NAME=VALUE` (repeatable)")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Node = args[0]
		for _, pair := range attributes {
			name, value, isPair := strings.Cut(pair, "=")
			if !isPair || name == "" {
				// The text is not repeated, since it may be a secret that lost its name.
				return usageErrorf("--attribute takes NAME=VALUE")
			}
			request.Attributes[name] = value
		}
		service := args[1:]
		if len(service) == 0 && a.isFirstLocalCommand(cmd.Context()) {
			service = []string{"."}
		}
		if err := f.service.setSource(service, a.serverURL() != ""); err != nil {
			return err
		}
		return a.perform(cmd, f)
	}
	return cmd
}

// isFirstLocalCommand leaves a state that cannot be read for the run to explain.
func (a *app) isFirstLocalCommand(ctx context.Context) bool {
	d, err := a.open()
	if err != nil || a.serverURL() != "" {
		return false
	}
	summary, err := d.Summary(ctx)
	return err == nil && summary.Status == ""
}
