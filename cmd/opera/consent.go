package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opera/workflow"
)

// allowDeleteFlag is --allow-delete, bare or with a list of nodes.
type allowDeleteFlag workflow.AllowDelete

const allNodes = "true"

func (a *app) addAllowDeleteFlag(cmd *cobra.Command, into *workflow.AllowDelete) {
	flag := cmd.Flags().VarPF((*allowDeleteFlag)(into), "allow-delete", "", "delete and replace nodes without asking: all, or with =NODE,... only those")
	flag.NoOptDefVal = allNodes
	_ = cmd.RegisterFlagCompletionFunc(flag.Name, a.completeNodes)
}

// Type makes the help show it as a switch.
func (f *allowDeleteFlag) Type() string { return "bool" }

func (f *allowDeleteFlag) String() string {
	return cmp.Or(strings.Join(f.Nodes, ","), strconv.FormatBool(f.All))
}

func (f *allowDeleteFlag) Set(text string) error {
	switch strings.ToLower(text) {
	case allNodes, "1":
		f.All = true
	case "false", "0":
		*f = allowDeleteFlag{}
	default:
		f.Nodes = append(f.Nodes, splitNodes(text)...)
	}
	return nil
}
