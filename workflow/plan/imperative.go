package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"opera/topology"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// maxTracks bounds what workflows that inline each other may unfold to.
const maxTracks = 2_000_000

// A Script compiles imperative workflows and triggers' actions to tracks.
type Script struct {
	World *world.World
	// Nodes are what the operations are taken from.
	Nodes     *world.Wanted
	Workflows []topology.Workflow
	// Purpose is Invoked, unless the workflow stands in for deploy or undeploy.
	// Then each operation is recorded, so that a resume does not repeat it.
	Purpose world.Purpose
	// Extra inputs go to every operation.
	Extra map[string]topology.Expr
	// PassOver is told of an action whose condition does not hold.
	PassOver func(node string, condition topology.Condition)

	Tracks []*schedule.Track
	// Touched holds the nodes that some activity acts on.
	Touched Set
	err     error
}

// A scope is one use of a workflow.
type scope struct {
	// path is the same in every run of the same workflow.
	path    string
	inputs  func() (map[string]any, error)
	handler bool
}

// Workflow adds a workflow's tracks after the given one, which may be nil, and
// returns a track that succeeds if all that ran did.
func (s *Script) Workflow(workflow *topology.Workflow, inputs map[string]any, after *schedule.Track) (*schedule.Track, error) {
	end := s.workflow(workflow, scope{path: "workflow " + workflow.Name, inputs: func() (map[string]any, error) { return inputs, nil }}, after)
	return end, s.err
}

// Actions adds the tracks of actions whose conditions have been found to hold.
func (s *Script) Actions(name string, actions []topology.Action, after *schedule.Track) (*schedule.Track, error) {
	in := scope{path: name, inputs: func() (map[string]any, error) { return nil, nil }}
	return s.actions(actions, in, s.add(in, "").After(after)), s.err
}

func (s *Script) add(in scope, node string) *schedule.Track {
	track := &schedule.Track{Node: node, Order: len(s.Tracks), Handler: in.handler}
	if s.Tracks = append(s.Tracks, track); len(s.Tracks) > maxTracks {
		s.err = fmt.Errorf("the workflow unfolds to more than %d steps", maxTracks)
	}
	return track
}

// gather returns a track that ends after its parts, and fails if one of them does.
func (s *Script) gather(in scope, entry *schedule.Track, parts []*schedule.Track) *schedule.Track {
	end := s.add(in, "").After(entry)
	for _, part := range parts {
		end.Needs = append(end.Needs, schedule.Need{Track: part, On: schedule.AsPart})
	}
	return end
}

func (s *Script) workflow(workflow *topology.Workflow, in scope, after *schedule.Track) *schedule.Track {
	entry := s.add(in, "").After(after)
	if workflow.Unsupported != "" {
		s.err = fmt.Errorf("workflow %q cannot be run: %s", workflow.Name, workflow.Unsupported)
	}
	if s.err != nil {
		return entry
	}
	if len(workflow.Preconditions) > 0 {
		entry.Steps = []schedule.Step{{Gate: func() (bool, error) {
			unmet, err := s.unmet(workflow.Preconditions, in)
			if err == nil && unmet != nil {
				err = fmt.Errorf("workflow %q cannot start, since this does not hold: %s", workflow.Name, unmet.Text)
			}
			return err == nil, err
		}}}
	}
	handlers := handlersOf(workflow)
	starts, ends := map[string]*schedule.Track{}, map[string]*schedule.Track{}
	parts := []*schedule.Track{entry}
	for _, step := range workflow.Steps {
		inStep := scope{path: in.path + "/" + step.Name, inputs: in.inputs, handler: in.handler || handlers[step.Name]}
		starts[step.Name] = s.add(inStep, "")
		ends[step.Name] = s.actions(step.Actions, inStep, starts[step.Name])
		parts = append(parts, ends[step.Name])
	}
	for _, step := range workflow.Steps {
		for _, next := range step.OnSuccess {
			starts[next].After(ends[step.Name])
		}
		for _, next := range step.OnFailure {
			starts[next].Needs = append(starts[next].Needs, schedule.Need{Track: ends[step.Name], On: schedule.OnFailure})
		}
	}
	for _, step := range workflow.Steps {
		if start := starts[step.Name]; start.Needs == nil {
			start.After(entry)
		}
	}
	return s.gather(in, entry, parts)
}

// handlersOf returns the steps that only a failure leads to.
func handlersOf(workflow *topology.Workflow) Set {
	handlers, next := Set{}, map[string][]string{}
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

// actions lays out one step. Its targets go side by side, and meet wherever a
// workflow is inlined, so that this runs once and not once for each of them.
func (s *Script) actions(actions []topology.Action, in scope, entry *schedule.Track) *schedule.Track {
	type progress struct {
		topology.Action
		gate *schedule.Track
		next int
	}
	var targets []*progress
	var gates []*schedule.Track
	for _, action := range actions {
		if s.isThere(action.Node) {
			targets = append(targets, &progress{Action: action, gate: s.gate(action, in).After(entry)})
			gates = append(gates, targets[len(targets)-1].gate)
		}
	}
	for last := s.gather(in, entry, gates); ; {
		parts := []*schedule.Track{last}
		var inline *topology.Activity
		for _, target := range targets {
			// It waits for what went before, but only an open gate makes it run.
			track := s.add(in, target.Node).After(target.gate)
			track.Needs = append(track.Needs, schedule.Need{Track: last, On: schedule.AsPart})
			for ; target.next < len(target.Activities) && target.Activities[target.next].Inline == ""; target.next++ {
				track.Steps = append(track.Steps, s.activity(target.Node, target.Activities[target.next], in, target.next)...)
			}
			if target.next < len(target.Activities) {
				inline = &target.Activities[target.next]
				target.next++
			}
			parts = append(parts, track)
		}
		if last = s.gather(in, entry, parts); inline == nil || s.err != nil {
			return last
		}
		start := s.add(in, "").After(gates...)
		start.Needs = append(start.Needs, schedule.Need{Track: last, On: schedule.AsPart})
		last = s.gather(in, entry, []*schedule.Track{last, s.inline(inline, in, targets[0].next, start)})
	}
}

// isThere reports whether there is a node to act on, if the action needs one.
func (s *Script) isThere(id string) bool {
	if id == "" {
		return true
	}
	if s.Purpose == world.TearingDown {
		record := s.World.Record(id)
		return record != nil && record.Exists
	}
	return s.Nodes.Spec(id) != nil
}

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
			return nil, fmt.Errorf("cannot tell whether %s: %w", condition.Text, err)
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
		s.err = fmt.Errorf("there is no workflow %q to inline", activity.Inline)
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
	return s.workflow(workflow, scope{path: fmt.Sprintf("%s/%d", outer.path, place), inputs: inputs, handler: outer.handler}, after)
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
		s.err = fmt.Errorf("a step of %s has no target to act on", in.path)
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
			s.err = fmt.Errorf("%s of %s cannot be run: %s", call.Name, world.Template(node), call.Unsupported)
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
