package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"opera/internal/diag"
	"opera/workflow"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitLocked = 3
	// exitChanges is for --detailed-exitcode, where OpenTofu has made it the custom.
	exitChanges = 2
)

const exitCodesHelp = `Exit codes: 0 done, 1 failed or refused, 2 wrong usage, 3 locked by another run.`

// errChanges ends a command with exitChanges and no message.
var errChanges = errors.New("there are changes")

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// patience is how long a process that was told to stop waits for a stalled reader.
const patience = 2 * time.Second

// exit shows a command's error, writes out what is queued, and returns the exit code.
func (a *app) exit(cmd *cobra.Command, err error) int {
	code := a.showError(cmd, err)
	var giveUp <-chan time.Time
	if a.signals != nil && a.signals.interrupted.Load() {
		giveUp = time.After(patience)
	}
	// A run is judged by what it did, even if nobody was left to read about it.
	if err := a.Flush(giveUp); err != nil && code == exitDone && a.signals == nil {
		code = a.showError(cmd, err)
		_ = a.Flush(nil)
	}
	return code
}

func (a *app) showError(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	if errors.Is(err, errChanges) {
		return exitChanges
	}
	failure := workflow.AsError(err)
	if !a.started || errors.As(err, &usageError{}) {
		hint := fmt.Sprintf("See `%s --help`.", cmd.CommandPath())
		if cmd.HasParent() {
			hint = "Usage: " + cmd.UseLine() + "\n" + hint
		}
		a.Err.Error(failure, hint, "")
		return exitUsage
	}
	words := a.wording(cmd, failure)
	failure.Problems = words.problems()
	a.Err.Error(failure, words.hint(), a.targetFlags())
	if failure.Kind == diag.Locked {
		return exitLocked
	}
	return exitFailed
}
