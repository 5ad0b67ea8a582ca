package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"opera/internal/diag"
	"opera/topology"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

func (s *Script) gate(action topology.Action, in scope) *schedule.Track {
	track := s.add(in, "")
	if len(action.Conditions) > 0 {
		track.Steps = []schedule.Step{{Gate: func() (bool, error) {
			unmet, err := s.unmet(action.Conditions, in)
			if unmet != nil {
				s.PassOver(action.Node, *unmet)
			}
			return unmet == nil, err
		}}}
	}
	return track
}

func (s *Script) unmet(conditions []topology.Condition, in scope) (*topology.Condition, error) {
	view, err := s.view(in)
	if err != nil {
		return nil, err
	}
	return Unmet(view, conditions)
}

// Unmet returns the first condition that does not hold, or nil.
func Unmet(view *world.View, conditions []topology.Condition) (*topology.Condition, error) {
	for _, condition := range conditions {
		holds, err := view.Eval("", condition.Holds)
		if err != nil {
			return nil, diag.Errorf(diag.Refused, "cannot tell whether %s: %w", condition.Text, err)
		}
		if holds != true {
			return &condition, nil
		}
	}
	return nil, nil
}

func (s *Script) view(in scope) (view *world.View, err error) {
	view = s.World.Current()
	view.Inputs, err = in.inputs()
	return view, err
}

func (s *Script) inline(activity *topology.Activity, outer scope, place int, after *schedule.Track) *schedule.Track {
	i := slices.IndexFunc(s.Workflows, func(w topology.Workflow) bool { return w.Name == activity.Inline })
	if i < 0 {
		s.err = diag.Errorf(diag.Refused, "there is no workflow %q to inline", activity.Inline)
		return after
	}
	workflow := &s.Workflows[i]
	inputs := func() (map[string]any, error) {
		view, err := s.view(outer)
		values := map[string]any{}
		for _, input := range workflow.Inputs {
			expr, given := activity.Inputs[input.Name]
			if !given {
				expr = input.Value
			}
			value, evalErr := view.Eval(input.Name, expr)
			values[input.Name], err = value, errors.Join(err, evalErr)
		}
		return values, err
	}
	return s.workflow(workflow, scope{path: fmt.Sprintf("%s/%d/%s", outer.path, place, workflow.Name), inputs: inputs, handler: outer.handler}, after)
}

func (s *Script) activity(node string, activity topology.Activity, in scope, place int) (steps []schedule.Step) {
	if s.Touched == nil {
		s.Touched = Set{}
	}
	s.Touched[node] = true
	spec := s.Nodes.Spec(node)
	var calls []*world.Call
	switch {
	case spec == nil:
		s.err = diag.Errorf(diag.Refused, "a step of %s has no target to act on", in.path)
	case activity.State != "":
		return appendMark(nil, func() { s.World.SetState(node, activity.State) })
	case activity.Delegate == "deploy":
		calls = s.Nodes.Lifecycle(spec, s.Purpose)
	case activity.Delegate != "":
		calls = spec.Teardown()
	default:
		if spec.Part(activity.Entity) != nil {
			calls = append(calls, spec.Call(spec.Relationship(activity.Entity), activity.Operation, s.Purpose))
		}
	}
	for _, call := range calls {
		if call == nil {
			continue
		}
		call.Purpose, call.WorkflowInputs = s.Purpose, in.inputs
		call.Key = fmt.Sprintf("%s/%d %s", in.path, place, call.Key)
		call.Operation = s.override(*call.Operation, activity)
		if call.Unsupported != "" {
			s.err = diag.Errorf(diag.Refused, "%s of %s cannot be run: %s", call.Name, world.Template(node), call.Unsupported)
		}
		if !s.World.IsDone(call) {
			steps = appendCalls(steps, call)
		}
	}
	if activity.Delegate == "deploy" && s.Purpose == world.Deploying {
		steps = appendMark(steps, func() { s.World.SetState(node, world.Started) })
	}
	return steps
}

func (s *Script) override(operation topology.Operation, activity topology.Activity) *topology.Operation {
	inputs := map[string]topology.Expr{}
	maps.Copy(inputs, operation.Inputs)
	maps.Copy(inputs, activity.Inputs)
	maps.Copy(inputs, s.Extra)
	operation.Inputs = inputs
	if activity.Host != nil {
		operation.Host = *activity.Host
	}
	return &operation
}
