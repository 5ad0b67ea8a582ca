package workflow

import (
	"maps"
	"slices"

	"opera/internal/value"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/record"
)

// invocationNotes gives the inputs of a workflow or operation, which no change of a node shows.
func (c *command) invocationNotes(invocation plan.Invocation) (notes []string) {
	note := func(name string, hidden bool, v any) {
		if text := "input " + c.Teller().Setting(name, hidden, v); !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, program := range invocation.Programs {
		for _, input := range program.Workflow.Inputs {
			note(input.Name, c.isSecretInput(program.Workflow, input.Name, invocation.Workflows), program.Inputs[input.Name])
		}
	}
	if c.request.Command() == Notify {
		return notes // What its actions are given is the template's.
	}
	for _, action := range slices.Concat(invocation.Sequence...) {
		for _, activity := range action.Activities {
			for _, name := range slices.Sorted(maps.Keys(activity.Inputs)) {
				note(name, activity.Inputs[name].Secret, record.Constant(activity.Inputs[name]))
			}
		}
	}
	return notes
}

// isSecretInput reports whether a workflow's input is a secret, or fills one.
func (c *command) isSecretInput(workflow *topology.Workflow, input string, all []topology.Workflow) bool {
	reads := func(e topology.Expr) bool {
		return e.Ref != nil && *e.Ref == topology.Ref{Entity: topology.WorkflowInputs, Name: input}
	}
	for _, step := range workflow.Steps {
		for _, action := range step.Actions {
			for _, activity := range action.Activities {
				for name, given := range activity.Inputs {
					if hasPart(given, reads) && (value.SensitiveName(name) || hasPart(given, hintsAtSecret) || c.takesSecret(activity, name, all)) {
						return true
					}
				}
			}
		}
	}
	return slices.ContainsFunc(workflow.Inputs, func(declared topology.Input) bool { return declared.Name == input && declared.Shape.HasSecret() })
}

// takesSecret reports whether what an activity calls holds an input to be secret.
func (c *command) takesSecret(activity topology.Activity, input string, all []topology.Workflow) bool {
	if i := slices.IndexFunc(all, func(inlined topology.Workflow) bool { return inlined.Name == activity.Inline }); i >= 0 {
		return c.isSecretInput(&all[i], input, all)
	}
	recorded := c.Records.Get(activity.Entity)
	if recorded == nil {
		return false
	}
	call := recorded.Applied().Call(activity.Operation)
	return call != nil && call.Inputs[input].HasSecret()
}

// hintsAtSecret holds for a secret, and for a key such as "password" in a map that is being built.
func hintsAtSecret(e topology.Expr) bool {
	key, _ := e.Value.(string)
	return e.Secret || value.SensitiveName(key)
}

func hasPart(e topology.Expr, matches func(topology.Expr) bool) bool {
	return matches(e) || slices.ContainsFunc(e.Args, func(arg topology.Expr) bool { return hasPart(arg, matches) })
}
