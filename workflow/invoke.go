package workflow

import (
	"strings"

	"opera/internal/diag"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/source/vault"
	"opera/workflow/world"
)

// invoke runs an imperative workflow, or one operation.
func (s *session) invoke() error {
	if !s.isLive() {
		return nothingDeployed()
	}
	programs, err := storedPrograms(s.world.LastRevision())
	if err != nil {
		return err
	}
	script := s.newScript(s.world.AsWanted(), programs, world.Invoked)
	if mapped := programs.implementing(s.request.Node, s.request.Operation); mapped != nil {
		return s.invokeMapped(script, mapped)
	}
	if s.request.Operation != "" {
		return s.invokeOperation(script)
	}
	name := s.request.Workflow
	workflow := programs.workflow(name)
	switch {
	case name == string(Deploy) || name == string(Undeploy):
		return refuse(diag.Refused, "the workflow %q changes what is deployed, so it has its own command", name)
	case workflow == nil:
		return unknownName("workflow", name, programs.workflowNames())
	}
	inputs, err := s.workflowInputs(workflow, s.request.Inputs)
	if err != nil {
		return err
	}
	view := s.world.Current()
	view.Inputs = inputs
	if unmet, err := plan.Unmet(view, workflow.Preconditions); err != nil {
		return err
	} else if unmet != nil {
		return refuse(diag.Refused, "the workflow %q was not run, since this does not hold: %s", name, unmet.Text)
	}
	if _, err := script.Workflow(workflow, inputs, nil); err != nil {
		return err
	}
	s.begin()
	if err := s.execute(script.Tracks, nil); err != nil {
		return err
	}
	view = s.world.Current()
	view.Inputs = inputs
	s.report.Outputs = evaluateOutputs(s.world, view, workflow.Outputs, true)
	return s.done("Ran %s in %s: %s.", name, s.took(), count(len(s.report.Operations), "operation"))
}

func (s *session) newScript(nodes *world.Wanted, programs programs, purpose world.Purpose) *plan.Script {
	return &plan.Script{
		World: s.world, Nodes: nodes, Workflows: programs.Workflows, Purpose: purpose,
		PassOver: func(node string, unmet topology.Condition) {
			s.note("Skipped a step on %s, since this does not hold: %s", s.name(node), unmet.Text)
		},
	}
}

func (s *session) workflowInputs(workflow *topology.Workflow, inputs Inputs) (map[string]any, error) {
	var declared []string
	for _, input := range workflow.Inputs {
		declared = append(declared, input.Name)
	}
	given, problems := inputs.given(declared, vault.Project{}.Decrypt)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	values, err := topology.BindInputs(workflow.Inputs, given)
	for _, input := range workflow.Inputs {
		s.world.Secrets.Learn(input.Name, input.Shape.Secret || given[input.Name].Raw.Secrets().HasSecret(), values[input.Name])
	}
	return values, err
}

func (s *session) invokeOperation(script *plan.Script) error {
	ids, err := s.resolve(s.request.Node)
	if err != nil {
		return err
	}
	given, problems := s.request.Inputs.given(nil, vault.Project{}.Decrypt)
	if err := problems.Err(); err != nil {
		return err
	}
	var actions []topology.Action
	for _, spec := range script.Nodes.Specs {
		if !ids[spec.ID] {
			continue
		}
		name, err := operationOf(spec, s.request.Operation)
		if err != nil {
			return err
		}
		inputs, err := spec.Operations[name].Override(given)
		if err != nil {
			return err
		}
		actions = append(actions, topology.Action{Node: spec.ID, Activities: []topology.Activity{{Entity: spec.ID, Operation: name, Inputs: inputs}}})
	}
	if _, err := script.Actions("run", actions, nil); err != nil {
		return err
	}
	return s.runOperation(script)
}

// implementing returns the workflow that an operation is mapped to, for each
// instance of an abstract node.
func (p programs) implementing(node, operation string) (mapped []*topology.Workflow) {
	for i, workflow := range p.Workflows {
		if (workflow.Abstract == node || world.Template(workflow.Abstract) == node) && matchingOperations(workflow.Implements, operation) != nil {
			mapped = append(mapped, &p.Workflows[i])
		}
	}
	return mapped
}

func (s *session) invokeMapped(script *plan.Script, mapped []*topology.Workflow) error {
	for _, workflow := range mapped {
		inputs, err := s.workflowInputs(workflow, s.request.Inputs)
		if err != nil {
			return err
		}
		if _, err := script.Workflow(workflow, inputs, nil); err != nil {
			return err
		}
	}
	return s.runOperation(script)
}

func (s *session) runOperation(script *plan.Script) error {
	s.begin()
	if err := s.execute(script.Tracks, nil); err != nil {
		return err
	}
	return s.done("Ran %s on %s in %s.", s.request.Operation, s.request.Node, s.took())
}

func matchingOperations(all []string, name string) (matches []string) {
	for _, full := range all {
		if strings.EqualFold(full, name) || strings.HasSuffix(full, "."+name) {
			matches = append(matches, full)
		}
	}
	return matches
}

// operationOf finds an operation by its full name, or by its own if only one
// interface has it.
func operationOf(spec *world.Spec, name string) (string, error) {
	all := sortedKeys(spec.Operations)
	matches := matchingOperations(all, name)
	if len(matches) != 1 {
		failure := unknownName("implemented operation", name, all)
		failure.Message += " on " + spec.Template
		return "", failure
	}
	return matches[0], nil
}
