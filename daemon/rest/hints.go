package rest

import (
	"slices"
	"strings"

	"opera/daemon/api"
	"opera/workflow"
)

// The hints of package workflow name commands and flags. Callers other than the
// command line have none, and get these instead.
var plainHints = map[workflow.ErrorKind]string{
	workflow.NotFound:       "",
	workflow.Locked:         "Try again when that has ended.",
	workflow.Stale:          "Make a new plan.",
	workflow.NeedsConsent:   `To go ahead, ask again with the plan's ID as "approved".`,
	workflow.NeedsForce:     `To go ahead, ask again with "force".`,
	workflow.RunFailed:      "Mend the cause, and try again.",
	workflow.RunInterrupted: "See how far it came, and try again.",
}

// worded returns an error as it is put to a caller.
func (c caller) worded(err error) *workflow.Error {
	failure := *api.AsError(err)
	if c.isCommandLine {
		return &failure
	}
	if hint, found := plainHints[failure.Kind]; found {
		failure.Hint = hint
	}
	failure.Problems = slices.Clone(failure.Problems)
	for i, problem := range failure.Problems {
		if strings.Contains(problem.Remedy, "--input ") {
			failure.Problems[i].Remedy = "give it a value among the inputs"
		}
	}
	return &failure
}
