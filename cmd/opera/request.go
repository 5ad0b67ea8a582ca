package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"opera/workflow"
)

// requestFlags fill a request from the flags that several commands share.
type requestFlags struct {
	request workflow.Request
	service serviceFlags
	json    bool
}

// addRunFlags gives a command that starts a run the flags of each part that its request has.
func (a *app) addRunFlags(cmd *cobra.Command, request workflow.Request) *requestFlags {
	f, flags := a.addPlanningFlags(cmd, request), cmd.Flags()
	if onFailure := workflow.Part[workflow.OnFailure](request); onFailure != nil {
		addRollbackFlag(cmd, onFailure)
	}
	execution := workflow.Part[workflow.Execution](request)
	if execution != nil {
		addPaceFlags(cmd, &execution.Workers, &execution.Retries, &execution.KeepGoing)
		flags.BoolVar(&execution.Relocate, "relocate", false, "move a deployment off its workers, or to the machine of another worker")
	}
	flags.BoolVar(&workflow.Part[workflow.Caller](request).Wait, "wait", false, "if another run holds the lock, wait for it")
	flags.BoolVar(&f.json, "json", false, "print each event as a line of JSON, and the result as the last")
	if execution != nil {
		a.addExecutorFlags(cmd)
	}
	a.addTargetFlags(cmd)
	cmd.Long += "\n\n" + exitCodesHelp
	return f
}

func addRollbackFlag(cmd *cobra.Command, onFailure *workflow.OnFailure) {
	cmd.Flags().BoolVar(&onFailure.Rollback, "rollback", false, "after a failure, go back to the last good revision, or delete what a first deploy made")
}

func addPaceFlags(cmd *cobra.Command, workers, retries *int, keepGoing *bool) {
	flags := cmd.Flags()
	flags.IntVarP(workers, "workers", "w", 0, "run up to `N` operations at once (default 10, and one at a time on each host)")
	flags.IntVar(retries, "retries", 0, "try a failed operation up to `N` more times, waiting longer each time")
	flags.BoolVar(keepGoing, "keep-going", false, "after a failure, go on with the nodes that do not depend on it")
}

// addPlanningFlags adds those of a request's flags that shape its plan.
func (a *app) addPlanningFlags(cmd *cobra.Command, request workflow.Request) *requestFlags {
	f := &requestFlags{request: request}
	if workflow.Part[workflow.Desired](request) != nil {
		f.service.addServiceFlags(cmd)
	} else if workflow.Part[workflow.Inputs](request) != nil {
		f.service.inputs = addInputFlags(cmd)
	}
	if choices := workflow.Part[workflow.Choices](request); choices != nil {
		a.addChoiceFlags(cmd, choices)
	}
	if allowed := workflow.Part[workflow.AllowDelete](request); allowed != nil {
		a.addAllowDeleteFlag(cmd, allowed)
	}
	return f
}

// addChoiceFlags adds the flags that steer what a change does to single nodes.
func (a *app) addChoiceFlags(cmd *cobra.Command, f *workflow.Choices) {
	a.addNodeListFlag(cmd, &f.Target, "target", "change only `NODE`, what it needs, and the dependants of what that replaces")
	a.addNodeListFlag(cmd, &f.Replace, "replace", "delete `NODE` and create it anew")
	a.addNodeListFlag(cmd, &f.Rerun, "rerun", "run the create of `NODE`, or of all, again in place")
	a.addNodeListFlag(cmd, &f.Keep, "keep", "accept the change to `NODE` and run nothing for it")
}

// build checks the flags and returns the request.
func (f *requestFlags) build(cmd *cobra.Command) (_ workflow.Request, err error) {
	request, flags := f.request, cmd.Flags()
	if workers := workflow.PartOrZero[workflow.Execution](request).Workers; flags.Changed("workers") && workers < 1 {
		// Not a usage error, since xOpera exits 1 here.
		return nil, fmt.Errorf("--workers is %d, and must be a positive number", workers)
	}
	if err := request.Check(); err != nil {
		return nil, usageError{err}
	}
	workflow.Part[workflow.Caller](request).By = whoAmI()
	if allowed := workflow.Part[workflow.AllowDelete](request); allowed != nil && !flags.Changed("allow-delete") {
		allowed.All, _ = strconv.ParseBool(os.Getenv("OPERA_ALLOW_DELETE"))
	}
	if source := workflow.Part[workflow.Source](request); source != nil {
		*source = f.service.Source
	}
	if inputs := workflow.Part[workflow.Inputs](request); inputs != nil {
		*inputs, err = f.service.inputs.read()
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
