package source

import (
	"encoding/json"
	"slices"
	"strings"

	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// Programs are the parts of a revision that a user can set running.
type Programs struct {
	Workflows []topology.Workflow `json:"workflows,omitempty"`
	Triggers  []topology.Trigger  `json:"triggers,omitempty"`
}

// Programs returns those of a service that has been built.
func (s *Service) Programs() Programs { return Programs{s.Graph.Workflows, s.Graph.Triggers} }

// ProgramsOf returns those of a revision, which may be nil.
func ProgramsOf(revision *state.Revision) (p Programs, err error) {
	if revision != nil {
		err = json.Unmarshal(revision.Workflows, &p)
	}
	return p, err
}

// Workflow returns the one with a name, or nil.
func (p Programs) Workflow(name string) *topology.Workflow {
	if i := slices.IndexFunc(p.Workflows, func(w topology.Workflow) bool { return w.Name == name }); i >= 0 {
		return &p.Workflows[i]
	}
	return nil
}

// WorkflowNames lists those that a user can name.
func (p Programs) WorkflowNames() (names []string) {
	for _, workflow := range p.Workflows {
		// A substitution's own lifecycle goes by a name such as "outer/(deploy)".
		if !strings.Contains(workflow.Name, "(") {
			names = append(names, workflow.Name)
		}
	}
	return names
}

// TriggerNames lists the names and events of the triggers.
func (p Programs) TriggerNames() (names []string) {
	for _, trigger := range p.Triggers {
		names = append(names, trigger.Name, trigger.Event)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ForWorkflow reads the inputs as those of a workflow, and takes note of their secrets.
func (in *Inputs) ForWorkflow(workflow *topology.Workflow, resolver *Resolver, records *record.Records) (map[string]any, error) {
	var declared []string
	for _, input := range workflow.Inputs {
		declared = append(declared, input.Name)
	}
	given, err := in.forOneRun(declared, resolver)
	if err != nil {
		return nil, err
	}
	values, err := topology.BindInputs(workflow.Inputs, given)
	for _, input := range workflow.Inputs {
		raw := given[input.Name].Raw
		if records.Secrets.Learn(input.Name, input.Shape.Secret || raw.Secrets().HasSecret(), values[input.Name]); raw.References() != nil {
			records.HideInResults(values[input.Name])
		}
	}
	return values, err
}

// ForOperation reads the inputs as values that go over an operation's own.
func (in *Inputs) ForOperation(operation *topology.Operation, resolver *Resolver, records *record.Records) (map[string]topology.Expr, error) {
	given, err := in.forOneRun(nil, resolver)
	if err != nil {
		return nil, err
	}
	inputs, err := operation.Override(given)
	for name, input := range inputs {
		if given[name].Raw.References() != nil {
			records.Secrets.Learn(name, input.Secret, record.Constant(input))
			records.HideInResults(record.Constant(input))
		}
	}
	return inputs, err
}

func (in *Inputs) forOneRun(declared []string, resolver *Resolver) (map[string]topology.Given, error) {
	given, problems := in.given(declared, resolver.Vaults().Decrypt)
	if !problems.HasErrors() {
		problems = resolver.resolveOnce(given, in.Folder)
	}
	return given, problems.Err()
}
