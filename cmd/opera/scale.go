package main

import (
	"github.com/spf13/cobra"

	"opera/workflow"
)

func (a *app) scaleCommand() *cobra.Command {
	request := &workflow.ScaleRequest{}
	cmd := &cobra.Command{
		Use:   "scale NODE COUNT",
		Short: "Set how many instances a node has",
		Long: `Set how many instances a node has, within the bounds in its template. The nodes
that depend on it are told of each one added or removed. The count stays through
later updates. The last instances go first, unless --remove names others. A node
that has keys is scaled by changing those.`,
		Example: `  opera scale web 3
  opera scale web 2 --remove web_0`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeFirstNode,
	}
	a.addNodeListFlag(cmd, &request.Remove, "remove", "let `INSTANCE` be one of those that go")
	f := a.addRunFlags(cmd, request)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.Node = args[0]
		if request.Count, err = wholeNumber("count", args[1], 0); err != nil {
			return err
		}
		return a.perform(cmd, f)
	}
	return cmd
}
