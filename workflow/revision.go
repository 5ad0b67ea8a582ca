package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"opera/internal/diag"
	"opera/parser"
	"opera/state"
	"opera/topology"
)

// baseRevision returns the revision whose inputs and counts carry over, or nil.
func (s *session) baseRevision() (*state.Revision, error) {
	number := s.world.Deployment.Attempted
	if s.request.Command == Rollback {
		var err error
		if number, err = s.rollbackTarget(); err != nil {
			return nil, err
		}
	}
	revision := s.world.Revision(number)
	if revision == nil && s.request.Command == Rollback && s.world.Err() == nil {
		return nil, refuse(diag.NotFound, "there is no revision %d", number).With(diag.SeeHistory)
	}
	return revision, s.world.Err()
}

// rollbackTarget returns the revision asked for, or the one that an unfinished
// rollback was on its way to, or else the last good one before the present.
func (s *session) rollbackTarget() (int, error) {
	if s.request.Revision != 0 {
		return s.request.Revision, nil
	}
	var runs []*state.Run
	err := s.store.View(func(r *state.Reader) (err error) {
		runs, err = r.Runs()
		return err
	})
	if err != nil {
		return 0, err
	}
	runs = slices.DeleteFunc(runs, func(run *state.Run) bool {
		return !slices.Contains([]Command{Deploy, Update, Redeploy, Rollback, Scale, takeOver}, Command(run.Command))
	})
	deployment := s.world.Deployment
	if deployment.Unfinished != "" && len(runs) > 0 && Command(runs[len(runs)-1].Command) == Rollback {
		return deployment.Attempted, nil
	}
	if deployment.Applied != 0 && deployment.Applied != deployment.Attempted {
		return deployment.Applied, nil
	}
	for _, run := range slices.Backward(runs) {
		if run.Outcome == state.Done && run.Revision != deployment.Attempted {
			return run.Revision, nil
		}
	}
	return 0, refuse(diag.NotFound, "there is no earlier revision to go back to")
}

// number makes the goal's revision, which is the last one if that says the same.
func (s *session) number(g *goal, counts map[string]int) {
	graph := g.service.graph
	maps.DeleteFunc(counts, func(template string, _ int) bool {
		_, overridden := graph.OwnCounts[template]
		return !overridden
	})
	revision := &state.Revision{
		Files: g.files.Files(), Counts: counts, OwnCounts: graph.OwnCounts, Inputs: toJSON(graph.Inputs),
		Workflows: toJSON(programs{Workflows: graph.Workflows, Triggers: graph.Triggers}),
	}
	digest := sha256.Sum256(toJSON([]any{revision, g.service.Entry}))
	revision.Digest = hex.EncodeToString(digest[:])
	g.outputs = toJSON(graph.Outputs)
	last := s.world.LastRevision()
	if last != nil && last.Digest == revision.Digest && !s.request.CleanState {
		g.revision = last
		return
	}
	revision.Number, revision.Time, revision.Source, revision.Reading = 1, time.Now(), g.source, toJSON(g.service.reading)
	if last != nil && !s.request.CleanState {
		revision.Number = last.Number + 1
	}
	g.revision, g.isNew = revision, true
}

func storedInputs(revision *state.Revision) (inputs []topology.Input, err error) {
	if revision != nil {
		err = json.Unmarshal(revision.Inputs, &inputs)
	}
	return inputs, err
}

// programs are the parts of a revision that a user can set running.
type programs struct {
	Workflows []topology.Workflow `json:"workflows,omitempty"`
	Triggers  []topology.Trigger  `json:"triggers,omitempty"`
}

func storedPrograms(revision *state.Revision) (p programs, err error) {
	if revision != nil {
		err = json.Unmarshal(revision.Workflows, &p)
	}
	return p, err
}

func (p programs) workflow(name string) *topology.Workflow {
	if i := slices.IndexFunc(p.Workflows, func(w topology.Workflow) bool { return w.Name == name }); i >= 0 {
		return &p.Workflows[i]
	}
	return nil
}

func (p programs) workflowNames() (names []string) {
	for _, workflow := range p.Workflows {
		// A substitution's own lifecycle goes by a name such as "outer/(deploy)".
		if !strings.Contains(workflow.Name, "(") {
			names = append(names, workflow.Name)
		}
	}
	return names
}

func (p programs) triggerNames() (names []string) {
	for _, trigger := range p.Triggers {
		names = append(names, trigger.Name, trigger.Event)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Definitions reads the stored copy of the newest revision. They are empty if there is none.
func (d *Deployment) Definitions(ctx context.Context) (*parser.Definitions, error) {
	s, err := d.lookAtSecrets(ctx)
	if err != nil {
		return nil, asError(err)
	}
	defer s.close()
	revision := s.world.LastRevision()
	if revision == nil {
		return &parser.Definitions{}, asError(s.world.Err())
	}
	s.request = flatRequest{Command: Rollback}
	var stored goal
	if err := s.openGoal(&stored, revision); err != nil {
		return nil, asError(err)
	}
	return stored.service.parse(false), nil
}
