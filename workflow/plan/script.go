package plan

import (
	"fmt"
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/topology"
	"opera/workflow/record"
)

// maxTasks bounds what workflows that inline each other may unfold to.
const maxTasks = 2_000_000

// A script lays out imperative workflows and triggers' actions as tasks.
type script struct {
	*planner
	// nodes are what the operations are taken from.
	nodes     *record.Wanted
	workflows []topology.Workflow
	// purpose is Invoked, unless the workflow stands in for deploy or undeploy.
	purpose record.Purpose
	// extra inputs go to every operation.
	extra map[string]topology.Expr
	// called holds the operations that some activity calls, and touched their nodes.
	called  map[addr.Operation]bool
	touched Set
}

func (p *planner) newScript(nodes *record.Wanted, workflows []topology.Workflow, purpose record.Purpose) *script {
	return &script{planner: p, nodes: nodes, workflows: workflows, purpose: purpose, called: map[addr.Operation]bool{}, touched: Set{}}
}

// A place is where in a script something stands.
type place struct {
	// path is the same in every run of the same workflow.
	path    string
	scope   int
	handler bool
}

// program adds a workflow's tasks after the given one, and returns a task that
// succeeds if all that ran did.
func (s *script) program(program *Program, after int) int {
	inputs := map[string]topology.Expr{}
	for name, v := range program.Inputs {
		inputs[name] = topology.Expr{Value: v}
	}
	s.Scopes = append(s.Scopes, Scope{Inputs: inputs})
	return s.workflow(program.Workflow, place{path: "workflow " + program.Workflow.Name, scope: len(s.Scopes) - 1}, after)
}

func (s *script) task(in place, node addr.Instance, after ...int) int {
	if len(s.Tasks) > maxTasks {
		s.refuse(diag.Errorf(diag.Refused, "the workflow unfolds to more than %d steps", maxTasks))
	}
	return s.need(s.add(Task{Node: node, Order: len(s.Tasks), Handler: in.handler}), OnSuccess, after...)
}

// gather returns a task that ends after its parts, and fails if one of them does.
func (s *script) gather(in place, entry int, parts []int) int {
	return s.need(s.task(in, addr.Instance{}, entry), AsPart, parts...)
}

// gate returns a task behind which the others wait for conditions to hold.
func (s *script) gate(in place, node addr.Instance, conditions []topology.Condition, workflow string, after int) int {
	task := s.task(in, addr.Instance{}, after)
	if len(conditions) > 0 {
		step := mark(Gate, node.Entity())
		step.Activity = &Activity{Scope: in.scope, Conditions: conditions, Workflow: workflow}
		s.Tasks[task].Steps = []Step{step}
	}
	return task
}

func (s *script) workflow(workflow *topology.Workflow, in place, after int) int {
	entry := s.gate(in, addr.Instance{}, workflow.Preconditions, workflow.Name, after)
	if workflow.Unsupported != "" {
		s.refuse(diag.Errorf(diag.Refused, "workflow %q cannot be run: %s", workflow.Name, workflow.Unsupported))
	}
	if s.err != nil {
		return entry
	}
	handlers := handlersOf(workflow)
	starts, ends := map[string]int{}, map[string]int{}
	parts := []int{entry}
	for _, step := range workflow.Steps {
		inStep := place{path: in.path + "/" + step.Name, scope: in.scope, handler: in.handler || handlers[step.Name]}
		starts[step.Name] = s.task(inStep, addr.Instance{})
		ends[step.Name] = s.actions(step.Actions, inStep, starts[step.Name])
		parts = append(parts, ends[step.Name])
	}
	for _, step := range workflow.Steps {
		for _, next := range step.OnSuccess {
			s.need(starts[next], OnSuccess, ends[step.Name])
		}
		for _, next := range step.OnFailure {
			s.need(starts[next], OnFailure, ends[step.Name])
		}
	}
	for _, step := range workflow.Steps {
		if start := starts[step.Name]; s.Tasks[start].Needs == nil {
			s.need(start, OnSuccess, entry)
		}
	}
	return s.gather(in, entry, parts)
}

// handlersOf returns the steps that a failure leads to.
func handlersOf(workflow *topology.Workflow) map[string]bool {
	handlers, next := map[string]bool{}, map[string][]string{}
	var queue []string
	for _, step := range workflow.Steps {
		next[step.Name] = step.OnSuccess
		queue = append(queue, step.OnFailure...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if !handlers[queue[0]] {
			handlers[queue[0]] = true
			queue = append(queue, next[queue[0]]...)
		}
	}
	return handlers
}

// A target is an action with how far it has been laid out.
type target struct {
	topology.Action
	gate, next int
}

// actions lays out one step. Its targets go side by side, and meet wherever a
// workflow is inlined, so that this runs once and not once for each of them.
func (s *script) actions(actions []topology.Action, in place, entry int) int {
	var targets []*target
	var gates []int
	for _, action := range actions {
		if s.isThere(action.Node) {
			gate := s.gate(in, action.Node, action.Conditions, "", entry)
			targets, gates = append(targets, &target{Action: action, gate: gate}), append(gates, gate)
		}
	}
	last := s.gather(in, entry, gates)
	for s.err == nil {
		parts := []int{last}
		for _, t := range targets {
			parts = append(parts, s.need(s.upToInline(t, in), AsPart, last))
		}
		last = s.gather(in, entry, parts)
		inlined := s.inlineNext(targets, in, last)
		if inlined == nil {
			break
		}
		last = s.gather(in, entry, append(inlined, last))
	}
	return last
}

// upToInline returns the task of a target's activities before its next inline.
func (s *script) upToInline(t *target, in place) int {
	var steps []Step
	for ; t.next < len(t.Activities) && t.Activities[t.next].Inline == ""; t.next++ {
		steps = append(steps, s.activity(t.Node, t.Activities[t.next], in, t.next)...)
	}
	if s.purpose == record.Deploying && steps != nil {
		steps = append(s.prepare(s.byID[t.Node]), steps...)
	}
	task := s.task(in, t.Node, t.gate)
	s.Tasks[task].Steps = steps
	return task
}

// inlineNext lays out each workflow that a target inlines next, and returns their ends.
func (s *script) inlineNext(targets []*target, in place, last int) (ends []int) {
	starts := map[string]int{}
	for _, t := range targets {
		if t.next == len(t.Activities) {
			continue
		}
		activity := &t.Activities[t.next]
		if _, begun := starts[activity.Inline]; !begun {
			starts[activity.Inline] = s.need(s.task(in, addr.Instance{}), AsPart, last)
			ends = append(ends, s.inline(activity, in, t.next, starts[activity.Inline]))
		}
		s.need(starts[activity.Inline], OnSuccess, t.gate)
		t.next++
	}
	return ends
}

func (s *script) inline(activity *topology.Activity, outer place, position, after int) int {
	i := slices.IndexFunc(s.workflows, func(w topology.Workflow) bool { return w.Name == activity.Inline })
	if i < 0 {
		s.refuse(diag.Errorf(diag.Refused, "there is no workflow %q to inline", activity.Inline))
		return after
	}
	workflow, inputs := &s.workflows[i], map[string]topology.Expr{}
	for _, input := range workflow.Inputs {
		inputs[input.Name] = input.Value
	}
	maps.Copy(inputs, activity.Inputs)
	s.Scopes = append(s.Scopes, Scope{Outer: outer.scope, Inputs: inputs})
	return s.workflow(workflow, place{fmt.Sprintf("%s/%d/%s", outer.path, position, workflow.Name), len(s.Scopes) - 1, outer.handler}, after)
}

// isThere reports whether there is a node to act on, if the action needs one.
func (s *script) isThere(node addr.Instance) bool {
	if node.IsZero() {
		return true
	}
	if s.purpose == record.TearingDown {
		recorded := s.records.Node(node)
		return recorded != nil && (recorded.Exists || recorded.IsDeleted())
	}
	if s.nodes.Node(node) == nil {
		s.refuse(diag.Errorf(diag.Refused, "a step acts on %s, which is not deployed", node.Template).Advise("An update would create it."))
	}
	return s.err == nil
}

func (s *script) activity(node addr.Instance, activity topology.Activity, in place, position int) (steps []Step) {
	spec := s.nodes.Node(node)
	details := &Activity{Purpose: s.purpose, Scope: in.scope, Host: activity.Host, State: activity.State, Inputs: map[string]topology.Expr{}}
	maps.Copy(details.Inputs, activity.Inputs)
	maps.Copy(details.Inputs, s.extra)
	var calls []*record.Call
	switch {
	case spec == nil:
		s.refuse(diag.Errorf(diag.Refused, "a step of %s has no target to act on", in.path))
		return nil
	case activity.State != "":
		step := mark(SetState, spec.ID)
		step.Activity = details
		return []Step{step}
	case activity.Delegate == "deploy":
		calls = s.nodes.Lifecycle(spec)
	case activity.Delegate != "":
		calls = spec.Teardown()
	case s.nodes.Get(activity.Entity) != nil:
		calls = append(calls, s.nodes.Get(activity.Entity).Call(activity.Operation))
	}
	s.touched[node] = true
	if s.purpose != record.Invoked {
		details.Name = fmt.Sprintf("%s/%d", in.path, position)
	}
	for _, call := range calls {
		if call == nil {
			continue
		}
		if call.Unsupported != "" {
			s.refuse(diag.Errorf(diag.Refused, "%s of %s cannot be run: %s", call.Name, node.Template, call.Unsupported))
		}
		step := run(Call, call)
		if activity.Delegate != "" && record.Undoes(call.Name) {
			if step.Do = Undo; s.purpose == record.TearingDown && !s.records.Get(call.Spec.ID).IsOwed(call.Name) {
				s.called[call.Address()] = true
				continue
			}
		} else if activity.Delegate != "" && s.purpose == record.Deploying {
			step = s.build(call)
		}
		step.Activity, s.called[call.Address()] = details, true
		steps = append(steps, step)
	}
	if activity.Delegate == "deploy" {
		steps = append(steps, mark(Finish, spec.ID))
	} else if activity.Delegate != "" && s.purpose == record.TearingDown {
		steps = append(steps, mark(Lower, spec.ID))
	}
	return steps
}
