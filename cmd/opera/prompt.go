package main

import (
	"os"
	"strings"

	"golang.org/x/term"

	"opera/workflow"
)

// maxAttempts bounds the questions, since a pipe may give nonsense for ever.
const maxAttempts = 3

// overcome asks for the consent that a refusal needs, and writes it into the
// request. It returns an error unless the request should be made again.
func (a *app) overcome(refusal *workflow.Error, request *workflow.Request) error {
	switch {
	case refusal.Kind == workflow.NeedsConsent && refusal.Plan != nil:
		a.Err.Plan(refusal.Plan)
		if !term.IsTerminal(int(os.Stdin.Fd())) || !a.Err.IsTerminal() {
			return refusal
		}
		if !a.confirm("Apply this plan? (y/N)", false) {
			return &workflow.Error{Kind: workflow.Refused, Message: "the plan was not approved, so it was not applied", Hint: refusal.Hint}
		}
		request.Approved = refusal.Plan.ID
	case refusal.Kind == workflow.NeedsForce && !request.Force:
		// As in xOpera, the answer may come from a pipe, and an empty one means yes.
		if !a.confirm(refusal.Message+" (Y/n)", true) {
			return &workflow.Error{Kind: workflow.Refused, Message: "not confirmed, so nothing was done", Hint: "Add --force to go ahead without the question."}
		}
		request.Force = true
	default:
		return refusal
	}
	return nil
}

// confirm asks a yes-or-no question. No answer at all means no.
func (a *app) confirm(question string, emptyMeansYes bool) bool {
	for range maxAttempts {
		a.Err.Ask(question)
		line, err := a.answers.ReadSlice('\n')
		if err != nil || !term.IsTerminal(int(os.Stdin.Fd())) {
			a.Err.Line("")
		}
		switch answer := strings.ToLower(strings.TrimSpace(string(line))); {
		case answer == "y" || answer == "yes":
			return true
		case answer == "n" || answer == "no" || err != nil:
			return false
		case answer == "":
			return emptyMeansYes
		}
	}
	return false
}
