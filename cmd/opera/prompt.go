package main

import (
	"context"
	"os"
	"strings"

	"golang.org/x/term"

	"opera/internal/diag"
	"opera/workflow"
)

// maxAttempts bounds the questions, since a pipe may give nonsense for ever.
const maxAttempts = 3

// overcome asks for the consent that a refusal needs, and writes it into the
// request. It returns an error unless the request should be made again.
func (a *app) overcome(refusal *workflow.Error, request workflow.Request) error {
	if refusal.Plan != nil {
		a.Err.Plan(refusal.Plan)
	}
	consent, force := workflow.Part[workflow.Consent](request), forceOf(request)
	switch {
	case refusal.Kind == diag.NeedsConsent && refusal.Plan != nil && consent != nil && a.canAsk():
		if !a.confirm("Apply this plan? (y/N)", false) {
			return &diag.Error{Kind: diag.Refused, Message: "the plan was not approved, so it was not applied", Remedies: refusal.Remedies}
		}
		consent.Approved = refusal.Plan.ID
	case refusal.Kind == diag.NeedsForce && force != nil && !*force:
		// As in xOpera, the answer may come from a pipe, and an empty one means yes.
		if !a.confirm(refusal.Message+" (Y/n)", true) {
			return notConfirmed()
		}
		*force = true
	default:
		return refusal
	}
	return nil
}

// approveUndeploy shows the user of a terminal what would go, and asks.
func (a *app) approveUndeploy(ctx context.Context, d deployment, request *workflow.UndeployRequest) error {
	if request.Force || !a.canAsk() {
		return nil
	}
	plan, err := d.Plan(ctx, request, workflow.PlanOptions{})
	if err != nil || len(plan.Changes)+len(plan.LeftOver) == 0 {
		return err
	}
	a.Err.Plan(plan)
	if !a.confirm("Undeploy, and delete all this? (y/N)", false) {
		return notConfirmed()
	}
	request.Approved = plan.ID
	return nil
}

func forceOf(request workflow.Request) *bool {
	switch request := request.(type) {
	case *workflow.DeployRequest:
		return &request.Force
	case *workflow.NotifyRequest:
		return &request.Force
	}
	return nil
}

func notConfirmed() error {
	return diag.Errorf(diag.Refused, "not confirmed, so nothing was done").With(diag.Force)
}

func (a *app) canAsk() bool { return term.IsTerminal(int(os.Stdin.Fd())) && a.Err.IsTerminal() }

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
