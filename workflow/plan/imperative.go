package plan

import (
	"opera/internal/diag"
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
		s.err = diag.Errorf(diag.Refused, "the workflow unfolds to more than %d steps", maxTracks)
	}
	return track
}

// gather returns a track that ends after its parts, and fails if one of them does.
func (s *Script) gather(in scope, entry *schedule.Track, parts []*schedule.Track) *schedule.Track {
	end := s.add(in, "").After(entry)
	for _, part := range parts {
		end.AfterPart(part)
	}
	return end
}

func (s *Script) workflow(workflow *topology.Workflow, in scope, after *schedule.Track) *schedule.Track {
	entry := s.add(in, "").After(after)
	if workflow.Unsupported != "" {
		s.err = diag.Errorf(diag.Refused, "workflow %q cannot be run: %s", workflow.Name, workflow.Unsupported)
	}
	if s.err != nil {
		return entry
	}
	if len(workflow.Preconditions) > 0 {
		entry.Steps = []schedule.Step{{Gate: func() (bool, error) {
			unmet, err := s.unmet(workflow.Preconditions, in)
			if err == nil && unmet != nil {
				err = diag.Errorf(diag.Refused, "workflow %q cannot start, since this does not hold: %s", workflow.Name, unmet.Text)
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

// A target is an action with how far it has been laid out.
type target struct {
	topology.Action
	gate *schedule.Track
	next int
}

// actions lays out one step. Its targets go side by side, and meet wherever a
// workflow is inlined, so that this runs once and not once for each of them.
func (s *Script) actions(actions []topology.Action, in scope, entry *schedule.Track) *schedule.Track {
	var targets []*target
	var gates []*schedule.Track
	for _, action := range actions {
		if s.isThere(action.Node) {
			gate := s.gate(action, in).After(entry)
			targets, gates = append(targets, &target{Action: action, gate: gate}), append(gates, gate)
		}
	}
	last := s.gather(in, entry, gates)
	for s.err == nil {
		parts := []*schedule.Track{last}
		for _, t := range targets {
			parts = append(parts, s.upToInline(t, in).AfterPart(last))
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

// upToInline returns the track of a target's activities before its next inline.
func (s *Script) upToInline(t *target, in scope) *schedule.Track {
	track := s.add(in, t.Node).After(t.gate)
	for ; t.next < len(t.Activities) && t.Activities[t.next].Inline == ""; t.next++ {
		track.Steps = append(track.Steps, s.activity(t.Node, t.Activities[t.next], in, t.next)...)
	}
	return track
}

// inlineNext lays out each workflow that a target inlines next, and returns their ends.
func (s *Script) inlineNext(targets []*target, in scope, last *schedule.Track) (ends []*schedule.Track) {
	starts := map[string]*schedule.Track{}
	for _, t := range targets {
		if t.next == len(t.Activities) {
			continue
		}
		activity := &t.Activities[t.next]
		if starts[activity.Inline] == nil {
			starts[activity.Inline] = s.add(in, "").AfterPart(last)
			ends = append(ends, s.inline(activity, in, t.next, starts[activity.Inline]))
		}
		starts[activity.Inline].After(t.gate)
		t.next++
	}
	return ends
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
	if s.Nodes.Spec(id) == nil {
		s.err = diag.Errorf(diag.Refused, "a step acts on %s, which is not deployed; an update would create it", world.Template(id))
	}
	return s.err == nil
}
