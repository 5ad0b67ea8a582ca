package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"opera/state"
	"opera/topology"
	"opera/workflow/bundle"
	"opera/workflow/world"
)

// A goal is the revision that a change aims for.
type goal struct {
	*world.Wanted
	service  *service
	files    *bundle.Bundle
	revision *state.Revision
	// isNew says that the revision is not stored yet.
	isNew bool
	// source is as the user named it, and path where it lies.
	source, path string
	outputs      json.RawMessage
	warnings     []Problem
}

// programs are the parts of a revision that a user can set running.
type programs struct {
	Workflows []topology.Workflow `json:"workflows,omitempty"`
	Triggers  []topology.Trigger  `json:"triggers,omitempty"`
}

// loadGoal reads the request's source with its inputs.
func (s *session) loadGoal() error {
	base, err := s.baseRevision()
	if err != nil {
		return err
	}
	g := &goal{source: s.world.Deployment.Source, path: s.world.Deployment.Path}
	s.goal = g
	if err := s.openGoal(g, base); err != nil {
		return err
	}
	options, err := s.graphOptions(base)
	if err != nil {
		return err
	}
	g.service.assigned = s.assigned
	g.service.build(&s.request.Inputs, options)
	if g.files == nil {
		g.service.check(!g.service.problems.HasErrors())
	}
	if g.files == nil && !g.service.problems.HasErrors() {
		files, problems := g.service.files.Capture()
		g.files, g.service.problems = files, append(g.service.problems, problems...)
	}
	if g.warnings, err = g.service.verdict(&s.request.Inputs); err != nil {
		return err
	}
	if err := s.checkScale(g.service.graph); err != nil {
		return err
	}
	s.world.MarkSecretInputs(g.service.graph)
	s.number(g, options.Counts)
	if g.isNew && s.request.Command == Rollback {
		g.revision.Source = base.Source
	}
	g.Wanted = s.world.Want(g.service.graph, g.files, g.revision.Number)
	s.wanted = g.Wanted
	for _, spec := range g.Specs {
		s.known[spec.ID] = true
	}
	return s.world.Err()
}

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
		return nil, refuse(NotFound, "there is no revision %d", number).hint("`opera history` lists those that are kept.")
	}
	return revision, s.world.Err()
}

// rollbackTarget returns the revision asked for, or else the last good one
// before the present.
func (s *session) rollbackTarget() (int, error) {
	deployment := s.world.Deployment
	if s.request.Revision != 0 {
		return s.request.Revision, nil
	}
	if deployment.Applied != 0 && deployment.Applied != deployment.Attempted {
		return deployment.Applied, nil
	}
	var runs []*state.Run
	err := s.store.View(func(r *state.Reader) (err error) {
		runs, err = r.Runs()
		return err
	})
	for _, run := range slices.Backward(runs) {
		applies := slices.Contains([]Command{Deploy, Update, Redeploy, Rollback, Scale, takeOver}, Command(run.Command))
		if applies && run.Outcome == state.Done && run.Revision != deployment.Attempted {
			return run.Revision, nil
		}
	}
	if err != nil {
		return 0, err
	}
	return 0, refuse(NotFound, "there is no earlier revision to go back to")
}

// openGoal opens the source that was named, or the recorded one, or the stored copy.
func (s *session) openGoal(g *goal, base *state.Revision) (err error) {
	source, command := s.request.Source, s.request.Command
	var stored reading
	if base != nil {
		if err := json.Unmarshal(base.Reading, &stored); err != nil {
			return err
		}
	}
	useCopy := command == Rollback || command == Scale
	if source.Path == "" && !useCopy {
		if base == nil {
			return refuse(Refused, "no service was named, and none has been deployed here before").hint("Name a template, folder or CSAR, as in `opera deploy service.yaml`.")
		}
		source.Path, source.Name = g.path, g.source
		if _, err := os.Stat(g.path); errors.Is(err, fs.ErrNotExist) {
			if command == Redeploy || s.request.CleanState {
				return refuse(Refused, "the source %s is no longer there", g.path).hint("Name its new place with `opera update SERVICE`.")
			}
			useCopy = true
			s.emit(Event{Kind: Noted, Text: fmt.Sprintf("%s is no longer there, so the stored copy is used.", g.path)})
		}
	}
	if useCopy {
		g.files = s.world.Bundle(base.Number)
		g.service = &service{reading: stored, files: bundle.Record(g.files)}
		return nil
	}
	if source.ProfilePaths == nil && s.isLive() {
		source.ProfilePaths = stored.ProfilePaths
	}
	if g.service, err = openService(source, false, s.options); err != nil {
		return err
	}
	g.source = cmp.Or(source.Name, source.Path)
	absolute, err := source.absolute()
	g.path, g.service.ProfilePaths = absolute.Path, absolute.ProfilePaths
	return err
}

// absolute returns the source in a form that holds in any working folder.
func (s Source) absolute() (Source, error) {
	s.Name = cmp.Or(s.Name, s.Path)
	paths := append([]string{s.Path}, s.ProfilePaths...)
	for i, path := range paths {
		if path == "" {
			continue
		}
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return s, err
		}
	}
	if s.Path = paths[0]; len(paths) > 1 {
		s.ProfilePaths = paths[1:]
	}
	return s, nil
}

func (s *session) graphOptions(base *state.Revision) (topology.Options, error) {
	options := topology.Options{Kept: map[string]any{}, Counts: map[string]int{}}
	if s.isLive() {
		options.Chosen = s.world.Chosen()
		options.OwnCounts = maps.Clone(base.OwnCounts)
		maps.Copy(options.Counts, base.Counts)
	}
	if s.request.Command == Scale {
		options.Counts[s.request.Node] = s.request.Count
	}
	// As in xOpera, a new deployment with an inputs file starts from that alone.
	if base == nil || !s.isLive() && s.request.Inputs.File != nil {
		return options, nil
	}
	inputs, err := storedInputs(base)
	s.world.LearnInputs(inputs)
	for _, input := range inputs {
		if input.Given {
			options.Kept[input.Name] = constant(input.Value)
		}
	}
	return options, err
}

// isLive reports whether the request builds on something that is deployed.
func (s *session) isLive() bool {
	status := s.world.Deployment.Status
	return status != "" && status != state.Undeployed && !s.request.CleanState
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
	last := s.world.Revision(s.world.Deployment.Attempted)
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

// constant evaluates what needs no attribute.
func constant(expr topology.Expr) any {
	value, _ := expr.Eval(func(topology.Ref) (any, error) { return nil, nil })
	return value
}

// toJSON encodes values of this program's own types, which cannot fail.
func toJSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
