package main

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by a release build, with -ldflags "-X main.version=1.2.3".
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-dev"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print opera's version",
		Long:    "Print opera's version and nothing else, as `opera --version` does.",
		Example: "  opera version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.Out.Line("%s", currentVersion())
			return nil
		},
	}
}
