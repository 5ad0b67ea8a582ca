package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"

	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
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
			return refuse(diag.Refused, "no service was named, and none has been deployed here before").With(diag.Deploy)
		}
		source.Path, source.Name = g.path, g.source
		if _, err := os.Stat(g.path); errors.Is(err, fs.ErrNotExist) {
			if command == Redeploy || s.request.CleanState {
				return refuse(diag.Refused, "the source %s is no longer there", g.path).With(diag.NameSource)
			}
			useCopy = true
			s.note("%s is no longer there, so the stored copy is used.", g.path)
		}
	}
	if useCopy {
		g.files = s.world.Bundle(base.Number)
		g.service = &service{reading: stored, files: bundle.Record(g.files), complete: s.options.CompleteBuiltin}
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

func (s *session) graphOptions(base *state.Revision) (topology.Options, error) {
	options := topology.Options{Counts: map[string]int{}}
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
	options.Kept = topology.KeptInputs(inputs)
	return options, err
}

// isLive reports whether the request builds on something that is deployed.
func (s *session) isLive() bool {
	status := s.world.Deployment.Status
	return status != "" && status != state.Undeployed && !s.request.CleanState
}

// constant evaluates what needs no attribute.
func constant(expr topology.Expr) any {
	value, _ := expr.Eval(func(topology.Ref) (any, error) { return nil, nil })
	return value
}

// aim records the goal as what the deployment is on its way to.
func (s *session) aim() {
	g, deployment := s.goal, &s.world.Deployment
	if g.isNew {
		s.pending.Revision = g.revision
	}
	deployment.Source, deployment.Path, deployment.Outputs = g.source, g.path, g.outputs
	deployment.Status, deployment.Attempted, deployment.Unfinished = state.Deploying, g.revision.Number, unfinishedUpdate
	if deployment.Applied == 0 {
		deployment.Unfinished = unfinishedDeploy
	} else if s.request.Command == Scale {
		deployment.Unfinished = unfinishedScale
	}
	s.begin()
	s.record.Revision, s.report.Revision, s.pending.Run = g.revision.Number, g.revision.Number, s.record
}
