package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opera/daemon/client"
	"opera/workflow"
)

// requestFlags fills a request from the flags that several commands share.
type requestFlags struct {
	workflow.Request
	inputs *inputFlags // nil for a command that takes none
	json   bool
}

func newRequest(command workflow.Command) *requestFlags {
	return &requestFlags{Request: workflow.Request{Command: command}}
}

// addRunFlags adds what every command that starts a run has.
func (a *app) addRunFlags(cmd *cobra.Command, f *requestFlags) {
	flags := cmd.Flags()
	flags.IntVarP(&f.Workers, "workers", "w", 0, "run up to `N` operations at once (default 10, and one at a time on each host)")
	flags.IntVar(&f.Retries, "retries", 0, "try a failed operation up to `N` more times, waiting longer each time")
	flags.BoolVar(&f.KeepGoing, "keep-going", false, "after a failure, go on with the nodes that do not depend on it")
	f.addWaitFlags(cmd)
	a.addExecutorFlags(cmd)
	a.addTargetFlags(cmd)
}

func (f *requestFlags) addWaitFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.Wait, "wait", false, "if another run holds the lock, wait for it")
	cmd.Flags().BoolVar(&f.json, "json", false, "print each event as a line of JSON, and the result as the last")
	cmd.Long += "\n\n" + exitCodesHelp
}

// addServiceFlags adds the flags that say how a service is read, and with which inputs.
func (f *requestFlags) addServiceFlags(cmd *cobra.Command) {
	f.inputs = addInputFlags(cmd)
	f.addSourceFlags(cmd)
}

// addSourceFlags adds the flags that say how a service is read.
func (f *requestFlags) addSourceFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Source.ProfilePaths, "profile-path", nil, "look for TOSCA 2.0 profiles in `DIR` too (repeatable)")
	cmd.Flags().BoolVar(&f.Source.Offline, "offline", false, "refuse imports and artifacts that are URLs")
	_ = cmd.MarkFlagDirname("profile-path")
}

// addChoiceFlags adds the flags that steer what a change does to single nodes.
func (a *app) addChoiceFlags(cmd *cobra.Command, f *requestFlags) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Target, "target", nil, "change only `NODE`, what it needs, and the dependants of what that replaces (repeatable)")
	flags.StringSliceVar(&f.Replace, "replace", nil, "delete `NODE` and create it anew (repeatable)")
	flags.StringSliceVar(&f.Rerun, "rerun", nil, "run the create of `NODE`, or of all, again in place (repeatable)")
	flags.StringSliceVar(&f.Keep, "keep", nil, "accept the change to `NODE` and run nothing for it (repeatable)")
	for _, name := range []string{"target", "replace", "rerun", "keep"} {
		_ = cmd.RegisterFlagCompletionFunc(name, a.completeNodes)
	}
}

// addChangeFlags adds the flags of a run that may create and delete nodes.
func (f *requestFlags) addChangeFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.AllowDelete, "allow-delete", false, "delete and replace nodes without asking")
	cmd.Flags().BoolVar(&f.Rollback, "rollback", false, "after a failure, delete the nodes that this run created")
}

// setSource takes the optional argument that names a service. A URL is one only
// if a server is to read it.
func (f *requestFlags) setSource(args []string, onServer bool) error {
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

// build checks the flags and returns the request.
func (f *requestFlags) build(cmd *cobra.Command) (request workflow.Request, err error) {
	if cmd.Flags().Changed("workers") && f.Workers < 1 {
		// Not a usage error, since xOpera exits 1 here.
		return request, fmt.Errorf("--workers is %d, and must be a positive number", f.Workers)
	}
	if f.Retries < 0 {
		return request, usageErrorf("--retries is %d, and cannot be negative", f.Retries)
	}
	request = f.Request
	request.By = whoAmI()
	if allowed, _ := strconv.ParseBool(os.Getenv("OPERA_ALLOW_DELETE")); allowed && !cmd.Flags().Changed("allow-delete") {
		request.AllowDelete = true
	}
	if f.inputs != nil {
		request.Inputs, err = f.inputs.read()
	}
	return request, err
}

// wholeNumber reads an argument that counts from least.
func wholeNumber(what, text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return 0, usageErrorf("the %s is %q, and must be a whole number from %d up", what, text, least)
	}
	return n, nil
}
