// Package reference writes the manual of a tree of commands, as Markdown and as
// man pages, from the same texts that --help prints.
package reference

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commands returns cmd and the visible commands below it. Those that cobra adds
// by itself have no example, and are left to their own --help.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() && sub.Example != "" {
			all = append(all, commands(sub)...)
		}
	}
	return all
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func paragraphs(cmd *cobra.Command) []string {
	return slices.DeleteFunc(strings.Split(cmd.Long, "\n\n"), func(paragraph string) bool { return paragraph == "" })
}

func isPreformatted(paragraph string) bool { return strings.Contains("\n"+paragraph, "\n  ") }

func example(cmd *cobra.Command) string {
	return strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n")
}

type flag struct{ name, spelling, meaning string }

func flags(cmd *cobra.Command) []flag {
	var all []flag
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		argument, meaning := pflag.UnquoteUsage(f)
		spelling := strings.TrimSpace("--" + f.Name + " " + argument)
		if f.Shorthand != "" {
			spelling = "-" + f.Shorthand + ", " + spelling
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			meaning += " (default " + f.DefValue + ")"
		}
		all = append(all, flag{f.Name, spelling, meaning})
	})
	return all
}
