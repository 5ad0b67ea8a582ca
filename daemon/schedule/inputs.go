package schedule

import (
	"reflect"
	"time"

	"opera/daemon/api"
	"opera/daemon/queue"
	"opera/internal/diag"
	"opera/workflow"
)

// LendInputs gives an order the inputs of the schedule that it names, so that a turn can be
// taken by hand. They are trusted as far as in a turn, and so the order may bring nothing of its own.
func (b *Book) LendInputs(deployment string, order queue.Order) (queue.Order, error) {
	e, err := b.entry(deployment, order.Ask.InputsOf)
	if err == nil {
		err = b.unsealInputs(&e)
	}
	if err != nil {
		return order, err
	}
	inputs := workflow.Part[workflow.Inputs](order.Ask.Request)
	if !e.doesAs(order.Ask.Request) || order.Ask.From != (api.Source{}) || !reflect.ValueOf(*inputs).IsZero() {
		return order, diag.Errorf(diag.Invalid, `"inputs_of" goes with the schedule's own command and workflow, and with no source or other inputs`)
	}
	*inputs, order.Ask.InputsOf = e.Inputs, ""
	order.Untrusted = e.Untrusted || order.Untrusted && e.HasLapsed(time.Now())
	return order, nil
}

func (e entry) doesAs(request workflow.Request) bool {
	if invoke, isRun := request.(*workflow.InvokeRequest); isRun {
		return e.Workflow != "" && invoke.Workflow == e.Workflow
	}
	return e.Workflow == "" && request.Command() == workflow.Redeploy
}

func (b *Book) unsealInputs(e *entry) error {
	if e.SealedInputs == nil {
		return nil
	}
	return b.fileOf(e.Deployment).Unseal("the inputs of the schedule", e.SealedInputs, &e.Inputs)
}
