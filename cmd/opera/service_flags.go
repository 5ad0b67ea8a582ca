package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"opera/daemon/client"
	"opera/workflow"
)

// serviceFlags say which service is read, how, and with which inputs.
type serviceFlags struct {
	Source workflow.Source
	inputs *inputFlags
}

// addServiceFlags adds the flags that say how a service is read, and with which inputs.
func (f *serviceFlags) addServiceFlags(cmd *cobra.Command) {
	f.inputs = addInputFlags(cmd)
	f.addSourceFlags(cmd)
}

// addSourceFlags adds the flags that say how a service is read.
func (f *serviceFlags) addSourceFlags(cmd *cobra.Command) {
	f.addProfileFlag(cmd)
	cmd.Flags().BoolVar(&f.Source.Offline, "offline", false, "fetch no URL or git library; those that a CSAR holds are still read")
}

func (f *serviceFlags) addProfileFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Source.ProfilePaths, "profile-path", nil, "look for TOSCA 2.0 profiles in `DIR` too (repeatable)")
	_ = cmd.MarkFlagDirname("profile-path")
}

// setSource takes the optional argument that names a service. A URL is one only
// if a server is to read it.
func (f *serviceFlags) setSource(args []string, onServer bool) error {
	if len(args) == 0 {
		return nil
	}
	f.Source.Path = args[0]
	_, err := os.Stat(args[0])
	isURL := strings.Contains(args[0], "://") || client.IsGit(args[0])
	switch {
	case err == nil || isURL && onServer:
		return nil
	case isURL:
		return usageErrorf("only a server fetches a service from a URL or git; deploy it with --server, or fetch it and name the copy")
	}
	return unopenable(args[0], err)
}

// given reports whether the command line says anything about a service.
func (f *serviceFlags) given() bool {
	return f.Source.Path != "" || f.Source.Offline || f.Source.ProfilePaths != nil || f.inputs.given()
}
