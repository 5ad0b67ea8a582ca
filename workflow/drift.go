package workflow

import (
	"fmt"

	"opera/executor"
	"opera/workflow/plan"
	"opera/workflow/schedule"
	"opera/workflow/world"
)

// NodeDrift is what check mode found out about one node.
type NodeDrift struct {
	Node    string  `json:"node"`
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Reasons names the tasks that would change, or that could not be judged.
	Reasons []string `json:"reasons,omitempty"`
}

// A Verdict says whether a node has drifted.
type Verdict string

// The verdicts.
const (
	Unchanged  Verdict = "unchanged"
	Drifted    Verdict = "drifted"
	CannotTell Verdict = "cannot tell"
)

func (s *session) drift() error {
	if !s.isLive() {
		return nothingDeployed()
	}
	only, err := s.resolve(s.request.Target...)
	if err != nil {
		return err
	}
	if len(only) == 0 {
		only = nil
	}
	if err := s.findDrift(only); err != nil {
		return err
	}
	verdicts := map[Verdict]int{}
	for _, drift := range s.report.Drift {
		verdicts[drift.Verdict]++
	}
	return s.done("Checked %s in %s: %d unchanged, %d drifted, %d cannot tell.",
		count(len(s.report.Drift), "node"), s.took(), verdicts[Unchanged], verdicts[Drifted], verdicts[CannotTell])
}

// findDrift runs the deployed playbooks of some nodes, or all, in check mode.
func (s *session) findDrift(only plan.Set) error {
	deployed := s.world.AsWanted()
	var tracks []*schedule.Track
	s.drifts = map[string]int{}
	for _, spec := range deployed.Specs {
		if only != nil && !only[spec.ID] {
			continue
		}
		s.drifts[spec.ID] = len(s.report.Drift)
		s.report.Drift = append(s.report.Drift, NodeDrift{Node: spec.ID, Name: s.name(spec.ID), Verdict: Unchanged})
		if !s.world.Record(spec.ID).Finished {
			s.noteDrift(spec.ID, CannotTell, "it is not fully deployed")
			continue
		}
		track := &schedule.Track{Node: spec.ID, Order: spec.Order()}
		for _, call := range deployed.Lifecycle(spec, world.Checking) {
			if call.Kind == string(executor.Playbook) {
				track.Steps = append(track.Steps, schedule.Step{Call: call})
			} else {
				s.noteDrift(spec.ID, CannotTell, call.Title(s.name)+" is not a playbook, so it was not run")
			}
		}
		tracks = append(tracks, track)
	}
	s.begin()
	e := s.newExecution(tracks)
	e.finishedAs = "checked"
	return e.run(nil)
}

// judge adds what an operation found in check mode to its node's verdict.
func (e *execution) judge(l *launch) {
	about := func(task executor.Task) string {
		if where := l.where(task); where != "" {
			return fmt.Sprintf("%s: task %q (%s)", l.about.Operation, task.Name, where)
		}
		return fmt.Sprintf("%s: task %q", l.about.Operation, task.Name)
	}
	for _, task := range l.result.Changed {
		e.noteDrift(l.call.Node, Drifted, about(task)+" would change something")
	}
	for _, task := range l.result.Unchecked {
		e.noteDrift(l.call.Node, CannotTell, about(task)+" cannot run in check mode")
	}
	if failure := l.result.Failure; failure != nil {
		e.noteDrift(l.call.Node, CannotTell, l.about.Operation+" failed in check mode: "+failure.Message)
	}
}

func (s *session) noteDrift(id string, verdict Verdict, reason string) {
	drift := &s.report.Drift[s.drifts[id]]
	if drift.Verdict != Drifted {
		drift.Verdict = verdict
	}
	drift.Reasons = append(drift.Reasons, s.world.Secrets.Text(reason))
}
