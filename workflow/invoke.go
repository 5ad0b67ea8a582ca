package workflow

import (
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
)

// invoke runs an imperative workflow, or one operation.
func (c *command) invoke(request *InvokeRequest) error {
	invocation, err := c.invocation(request)
	if err == nil {
		err = c.runInvocation(invocation)
	}
	if err != nil {
		return err
	}
	if request.Workflow == "" {
		return c.Done("Ran %s on %s in %s.", request.Operation, request.Node, c.Took())
	}
	view, program := c.Records.Current(), invocation.Programs[0]
	view.Inputs = program.Inputs
	c.Report.Outputs = report.Outputs(c.Records, view, program.Workflow.Outputs, true)
	return c.Done("Ran %s in %s: %s.", request.Workflow, c.Took(), report.Count(len(c.Report.Operations), "operation"))
}

func (c *command) planInvoke(request *InvokeRequest) (*plan.Plan, *Plan, error) {
	invocation, err := c.invocation(request)
	if err != nil {
		return nil, nil, err
	}
	return c.planInvocation(invocation)
}

func (c *command) planInvocation(invocation plan.Invocation) (*plan.Plan, *Plan, error) {
	consent, err := c.consent()
	if err != nil {
		return nil, nil, err
	}
	p, err := plan.Invoke(c.Records, c.Records.AsWanted(), c.Names, invocation, plan.Options{Consent: consent, Protected: c.Records.Deployment.Protected})
	if err != nil {
		return nil, nil, err
	}
	return p, c.show(p, c.invocationNotes(invocation)...), c.Records.Err()
}

func (c *command) runInvocation(invocation plan.Invocation) error {
	p, shown, err := c.planInvocation(invocation)
	if err != nil {
		return err
	}
	approved, err := c.isApproved(shown)
	if err == nil && !approved {
		err = c.askConsent(p, shown)
	}
	if err != nil {
		return err
	}
	// The user knows what was asked for, and is shown a plan only if that deletes something.
	if !slices.ContainsFunc(p.Changes, func(change *plan.Change) bool { return change.Destroys }) {
		shown = nil
	}
	_, err = c.execute(p, run.Options{Shown: shown})
	return err
}

// invocation finds what a request names.
func (c *command) invocation(request *InvokeRequest) (invocation plan.Invocation, err error) {
	if err := c.needDeployment(); err != nil {
		return invocation, err
	}
	programs, err := source.ProgramsOf(c.Records.LastRevision())
	if err != nil {
		return invocation, err
	}
	invocation.Workflows, invocation.NamesDelete = programs.Workflows, matchingOperations([]string{record.Delete}, request.Operation) != nil
	workflows, name := implementing(programs, request.Node, request.Operation), request.Workflow
	switch {
	case name == string(Deploy) || name == string(Undeploy):
		return invocation, diag.Errorf(diag.Refused, "the workflow %q changes what is deployed, so it has its own command", name)
	case name != "" && programs.Workflow(name) == nil:
		return invocation, diag.UnknownName("workflow", name, programs.WorkflowNames())
	case name != "":
		workflows = append(workflows, programs.Workflow(name))
	case workflows == nil:
		actions, err := c.actionsFor(request)
		invocation.Sequence = [][]topology.Action{actions}
		return invocation, err
	}
	for _, workflow := range workflows {
		view := c.Records.Current()
		if view.Inputs, err = request.Inputs.ForWorkflow(workflow, c.resolver, c.Records); err != nil {
			return invocation, err
		}
		if unmet, err := view.Unmet(workflow.Preconditions); err != nil {
			return invocation, diag.Errorf(diag.Refused, "%w", err)
		} else if unmet != nil {
			return invocation, diag.Errorf(diag.Refused, "the workflow %q was not run, since this does not hold: %s", workflow.Name, unmet.Text)
		}
		invocation.Programs = append(invocation.Programs, &plan.Program{Workflow: workflow, Inputs: view.Inputs})
	}
	return invocation, nil
}

// actionsFor returns an action for each instance on which one operation is to run.
func (c *command) actionsFor(request *InvokeRequest) (actions []topology.Action, err error) {
	nodes, err := c.Names.Resolve(request.Node)
	if err != nil {
		return nil, err
	}
	for _, recorded := range c.Records.Nodes() {
		if !nodes[recorded.Address.Node] {
			continue
		}
		call, err := operationOf(recorded.Applied(), request.Operation)
		if err != nil {
			return nil, err
		}
		inputs, err := request.Inputs.ForOperation(call.Operation, c.resolver, c.Records)
		if err == nil {
			err = c.checkCall(recorded, call, inputs)
		}
		if err != nil {
			return nil, err
		}
		actions = append(actions, topology.Action{Node: recorded.Address.Node, Activities: []topology.Activity{{Entity: recorded.Address, Operation: call.Name, Inputs: inputs}}})
	}
	if actions == nil {
		return nil, diag.Errorf(diag.Refused, "%s is not deployed", request.Node)
	}
	return actions, nil
}

// checkCall refuses an input that the operation would not get to use, and a call
// that would make the record untrue.
func (c *command) checkCall(recorded *record.Record, call *record.Call, inputs map[string]topology.Expr) error {
	name, title := c.Names.Name(recorded.Address.Node), c.Names.Title(call.Address(), recorded.Address.Node)
	if !recorded.Exists && call.Name != record.Create && (record.Builds(call.Name) || record.Undoes(call.Name)) {
		return diag.Errorf(diag.Refused, "%s has not been created, so %s was not run", name, title).With(UpdateWith(&UpdateRequest{}))
	}
	if host := recorded.Applied().Node.HostedOn; !recorded.Exists && !host.IsZero() && !slices.ContainsFunc(recorded.Links(), func(link *record.Record) bool { return link.Address.Target == host }) {
		return diag.Errorf(diag.Refused, "%s has not been put on its host yet, so %s was not run", name, title).With(UpdateWith(&UpdateRequest{}))
	}
	for _, input := range slices.Sorted(maps.Keys(inputs)) {
		if !call.Takes(input) {
			return diag.UnknownName("input of "+title+" called", input, slices.Sorted(maps.Keys(call.Inputs)))
		}
		if remover := recorded.Applied().Call(record.Delete); call.Name == record.Create && remover != nil && remover.Takes(input) {
			return diag.Errorf(diag.Refused, "the delete of %s would not get this %s, and so miss what create makes with it", name, input).
				Advise("Change the value in the template or its inputs.")
		}
		if call.Name == record.Delete && recorded.IsKnownBy(input) {
			return diag.Errorf(diag.Refused, "with another %s, %s would delete something other than %s", input, title, name).
				Advise("If the record is wrong, correct it with an import.")
		}
	}
	return nil
}

// implementing returns the workflow that an operation is mapped to, for each
// instance of an abstract node.
func implementing(programs source.Programs, node, operation string) (mapped []*topology.Workflow) {
	for i, workflow := range programs.Workflows {
		abstract := workflow.Abstract
		if !abstract.IsZero() && (string(abstract.Template) == node || abstract.String() == node) && matchingOperations(workflow.Implements, operation) != nil {
			mapped = append(mapped, &programs.Workflows[i])
		}
	}
	return mapped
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
func operationOf(spec *record.Spec, name string) (*record.Call, error) {
	all := slices.Sorted(maps.Keys(spec.Operations))
	matches := matchingOperations(all, name)
	if len(matches) != 1 {
		failure := diag.UnknownName("implemented operation", name, all)
		failure.Message += " on " + string(spec.ID.Node.Template)
		return nil, failure
	}
	return spec.Call(matches[0]), nil
}
