package workflow

import (
	"context"
	"encoding/json"

	"opera/internal/value"
	"opera/topology"
	"opera/workflow/world"
)

// An Output is one of a service's outputs.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Value       any    `json:"value"`
	// Error says why the value could not be worked out.
	Error string `json:"error,omitempty"`
}

// Outputs returns the service's outputs as they are now, secrets included.
func (d *Deployment) Outputs(ctx context.Context) ([]Output, error) { return d.outputs(ctx, false) }

// MaskedOutputs is Outputs with the secrets hidden.
func (d *Deployment) MaskedOutputs(ctx context.Context) ([]Output, error) {
	return d.outputs(ctx, true)
}

func (d *Deployment) outputs(ctx context.Context, masked bool) (outputs []Output, err error) {
	evaluate := func(w *world.World) error {
		if w.Deployment.Status == "" {
			return nothingDeployed()
		}
		var declared []topology.Output
		if err := json.Unmarshal(w.Deployment.Outputs, &declared); err != nil {
			return err
		}
		outputs = evaluateOutputs(w, w.Current(), declared, masked)
		return nil
	}
	if masked {
		s, err := d.lookAtSecrets(ctx)
		if err == nil {
			err = evaluate(s.world)
		}
		return outputs, asError(err)
	}
	if err := d.takeOver(ctx); err != nil {
		return nil, asError(err)
	}
	err = world.Peek(d.store, evaluate)
	return outputs, asError(err)
}

// evaluateOutputs works out each output by itself, so that one cannot hide the rest.
func evaluateOutputs(w *world.World, view *world.View, declared []topology.Output, masked bool) []Output {
	outputs := make([]Output, 0, len(declared))
	for _, output := range declared {
		evaluated := Output{Name: output.Name, Description: output.Description}
		v, err := view.Eval(output.Name, output.Value)
		if err != nil {
			evaluated.Error = w.Secrets.Text(err.Error())
		} else if evaluated.Value = value.Plain(v); masked {
			evaluated.Value = w.Secrets.Value(output.Name, output.Value.Secret, evaluated.Value)
		}
		outputs = append(outputs, evaluated)
	}
	return outputs
}
