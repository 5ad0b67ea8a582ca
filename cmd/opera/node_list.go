package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// nodeList is a repeatable flag that takes names of nodes, separated by commas.
type nodeList []string

func (a *app) addNodeListFlag(cmd *cobra.Command, into *[]string, name, usage string) {
	cmd.Flags().Var((*nodeList)(into), name, usage+" (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc(name, a.completeNodes)
}

func (l *nodeList) Type() string { return "nodes" }

func (l *nodeList) String() string { return strings.Join(*l, ",") }

func (l *nodeList) Set(text string) error {
	// An unset shell variable must not turn a few nodes into all.
	if text == "" {
		return usageErrorf("it names no node")
	}
	*l = append(*l, splitNodes(text)...)
	return nil
}

// splitNodes splits at the commas outside brackets, since a key may hold some: app[a,b].
func splitNodes(text string) (names []string) {
	start, depth := 0, 0
	for i, letter := range text {
		switch {
		case letter == '[':
			depth++
		case letter == ']' && depth > 0:
			depth--
		case letter == ',' && depth == 0:
			names, start = append(names, text[start:i]), i+1
		}
	}
	return append(names, text[start:])
}
