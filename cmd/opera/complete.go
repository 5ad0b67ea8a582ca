package main

import (
	"slices"

	"github.com/spf13/cobra"

	"opera/workflow"
)

// writeCompletion serves xOpera's --shell-completion.
func writeCompletion(root *cobra.Command, shell string) error {
	out := root.OutOrStdout()
	switch shell {
	case "bash":
		return root.GenBashCompletionV2(out, true)
	case "zsh":
		return root.GenZshCompletion(out)
	case "fish":
		return root.GenFishCompletion(out, true)
	case "powershell":
		return root.GenPowerShellCompletionWithDesc(out)
	}
	return usageErrorf("there is no completion for %q; choose from bash, zsh, fish and powershell", shell)
}

// completeNodes offers the names of the deployed nodes.
func (a *app) completeNodes(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, node := range a.deployedService(cmd).Nodes {
		names = append(names, node.Template, node.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeFirstNode is completeNodes for a command whose other arguments are not nodes.
func (a *app) completeFirstNode(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNodes(cmd, args, typed)
}

// deployedService is empty if it cannot be read, since a completion has no way to say why.
func (a *app) deployedService(cmd *cobra.Command) *workflow.Service {
	if d, err := a.open(); err == nil {
		if service, err := d.Outlook(cmd.Context(), ""); err == nil {
			return service
		}
	}
	return &workflow.Service{}
}
