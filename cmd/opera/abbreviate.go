package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// expandFlags spells out long flags that were cut short, such as --clean.
func expandFlags(root *cobra.Command, args []string) []string {
	expanded := append([]string{}, args...)
	cmd, _, err := root.Find(args)
	if err != nil {
		return expanded
	}
	cmd.InitDefaultHelpFlag()
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		text, isLong := strings.CutPrefix(args[i], "--")
		if !isLong {
			continue
		}
		prefix, value, hasValue := strings.Cut(text, "=")
		flag := flagByPrefix(cmd.Flags(), prefix)
		switch {
		case flag == nil:
		case hasValue:
			expanded[i] = "--" + flag.Name + "=" + value
		default:
			expanded[i] = "--" + flag.Name
			if flag.NoOptDefVal == "" {
				i++ // the flag's value, whatever it looks like
			}
		}
	}
	return expanded
}

// flagByPrefix returns the one flag that prefix can mean, or nil. xOpera's flags
// go first, so that what was unique in a script written for it stays so.
func flagByPrefix(flags *pflag.FlagSet, prefix string) *pflag.Flag {
	if flag := flags.Lookup(prefix); flag != nil {
		return flag
	}
	var all, inherited []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, prefix) {
			all = append(all, flag)
			if slices.Contains(xOperaFlags, flag.Name) {
				inherited = append(inherited, flag)
			}
		}
	})
	switch {
	case len(all) == 1:
		return all[0]
	case len(inherited) == 1:
		return inherited[0]
	}
	return nil
}

var xOperaFlags = []string{
	"clean-state", "destination", "event", "executors", "force", "format", "help", "inputs", "instance-path",
	"notification", "output", "resume", "service-template", "template-only", "trigger", "verbose", "workers",
}
