package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
	code, shown := exitFailed, &workflow.Error{Message: err.Error()}
	switch {
	case errors.As(err, &shown):
		if shown.Kind == workflow.Locked {
			code = exitLocked
		}
	case !a.started || errors.As(err, &usageError{}):
		shown.Hint = fmt.Sprintf("See `%s --help`.", cmd.CommandPath())
		if cmd.HasParent() {
			shown.Hint = "Usage: " + cmd.UseLine() + "\n" + shown.Hint
		}
		a.Err.Error(shown, "")
		return exitUsage
	}
	shown.Hint = a.aim(cmd, shown.Hint)
	a.Err.Error(shown, a.targetFlags())
	return code
}

// aim adds the flags that chose this deployment to each `opera ...` in a hint that
// acts on one, since without them it would act on another.
func (a *app) aim(cmd *cobra.Command, hint string) string {
	parts := strings.Split(hint, "`")
	for i := 1; i < len(parts); i += 2 {
		line, isCommand := strings.CutPrefix(parts[i], "opera ")
		suggested, _, err := cmd.Root().Find(strings.Fields(line))
		if isCommand && err == nil && suggested.Flags().Lookup("name") != nil {
			parts[i] = strings.TrimSpace(parts[i] + " " + a.targetFlags())
			if suggested.Flags().Lookup("temporal") != nil {
				parts[i] += givenTemporalFlags(cmd)
			}
		}
	}
	return strings.Join(parts, "`")
}

func isKind(err error, kind workflow.ErrorKind) bool {
	e, ok := errors.AsType[*workflow.Error](err)
	return ok && e.Kind == kind
}
