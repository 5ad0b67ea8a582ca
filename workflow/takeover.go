package workflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"opera/internal/value"
	"opera/state"
	"opera/state/xopera"
	"opera/topology"
	"opera/workflow/plan"
	"opera/workflow/world"
)

// takeOver adopts what xOpera deployed, for a command that holds no lock.
func (d *Deployment) takeOver(ctx context.Context) error {
	if !isFile(filepath.Join(d.dir, "root_file")) {
		return nil
	}
	adopted := false
	err := world.Peek(d.store, func(w *world.World) error {
		adopted = w.Deployment.Status != ""
		return nil
	})
	if adopted || err != nil {
		return err
	}
	s := d.newSession(ctx, flatRequest{Command: takeOver}, Controls{})
	defer s.close()
	return s.lock()
}

// takeOver is what the history calls the adoption of a deployment.
const takeOver Command = "take over"

// adoptFromXOpera stores what xOpera deployed as opera's own, running nothing.
func (s *session) adoptFromXOpera() error {
	theirs, err := xopera.Read(s.dir)
	if theirs == nil || err != nil {
		return err
	}
	inputs := Inputs{File: theirs.Inputs, FileName: filepath.Join(s.dir, "inputs")}
	adoption := s.newSession(s.ctx, flatRequest{Command: takeOver, By: s.request.By, Source: s.sourceOf(theirs), Inputs: inputs}, s.controls)
	adoption.writer = s.writer
	err = adoption.adopt(theirs)
	adoption.writer = nil
	adoption.close()
	// xOpera notes its template before reading it, so one that it refused is no obstacle.
	if err != nil && hasXOperaNodes(s.dir) {
		failure := AsError(err)
		failure.Message = fmt.Sprintf("xOpera deployed %s here, and opera cannot take that over: %s", theirs.RootFile, failure.Message)
		return failure.Advise("The template must be where it was deployed from, as it was then.")
	}
	return s.load()
}

// hasXOperaNodes reports whether xOpera may have left something running.
func hasXOperaNodes(dir string) bool {
	theirs, err := xopera.Read(dir)
	if theirs == nil {
		return err != nil
	}
	for _, instance := range theirs.Instances {
		if instance.State != world.Initial {
			return true
		}
	}
	return false
}

func (s *session) sourceOf(theirs *xopera.Deployment) Source {
	if theirs.CSAR != "" {
		return Source{Path: theirs.CSAR}
	}
	// The path is relative to where xOpera ran, which is mostly the folder above its state.
	if beside := filepath.Join(s.dir, "..", theirs.RootFile); !filepath.IsAbs(theirs.RootFile) {
		if _, err := os.Stat(theirs.RootFile); err != nil || filepath.Base(s.dir) == ".opera" && isFile(beside) {
			return Source{Path: beside, Name: theirs.RootFile}
		}
	}
	return Source{Path: theirs.RootFile}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (s *session) adopt(theirs *xopera.Deployment) error {
	if err := s.loadAsDeployed(theirs); err != nil {
		return err
	}
	for _, id := range sortedKeys(theirs.Instances) {
		if theirs.Instances[id].State != world.Initial && s.wanted.Spec(id) == nil {
			return fmt.Errorf("%s is deployed, but is no longer in the template", world.Template(id))
		}
	}
	if err := s.goal.files.Save(s.store, s.writer); err != nil {
		return err
	}
	s.aim()
	live := slices.DeleteFunc(plan.Ordered(s.wanted), func(spec *world.Spec) bool {
		instance, recorded := theirs.Instances[spec.ID]
		return !recorded || instance.State == world.Initial
	})
	for _, spec := range live {
		s.world.Begin(s.wanted, spec, nil, true)
		s.adoptAttributes(spec.ID, &spec.Entity, theirs.Instances[spec.ID])
		for _, relationship := range spec.Relationships {
			s.adoptAttributes(spec.ID, &relationship.Entity, theirs.Instances[relationship.Source+"--"+relationship.Target])
		}
	}
	started := 0
	for _, spec := range live {
		if reached := theirs.Instances[spec.ID].State; reached == world.Started {
			s.acceptAsDeployed(spec)
			started++
		} else {
			s.adoptUnfinished(spec, reached)
		}
	}
	switch deployment := &s.world.Deployment; {
	case started == len(s.wanted.Specs):
		deployment.Status, deployment.Applied, deployment.Unfinished = state.Deployed, deployment.Attempted, ""
	case len(live) == 0:
		s.markUndeployed()
	default:
		deployment.Status = state.Errored
	}
	s.report.Summary = "Took over " + count(len(live), "node") + " from xOpera."
	s.note("%s Its files are left as they are.", s.report.Summary)
	return s.end(nil)
}

// adoptUnfinished records a node that xOpera left part-way. Its error state does
// not say how far that came, so there every operation is still to run.
func (s *session) adoptUnfinished(spec *world.Spec, reached string) {
	done := map[string][]string{
		"created": {world.Create}, "configuring": {world.Create}, "configured": {world.Create, world.Configure},
		"starting": {world.Create, world.Configure}, "stopping": {world.Create, world.Configure}, "deleting": {world.Create},
	}
	for _, name := range done[reached] {
		if call := spec.Call(nil, name, world.Deploying); call != nil {
			s.world.Accept(call, s.wanted)
		}
	}
	s.world.Presume(spec.ID, true, reached == "starting" || reached == "stopping")
	s.world.SetState(spec.ID, reached)
}

// adoptAttributes keeps the values that are not simply the template's.
func (s *session) adoptAttributes(node string, entity *topology.Entity, instance xopera.Instance) {
	for name, v := range instance.Attributes {
		ref := topology.Ref{Entity: entity.ID, Name: name}
		converted, _ := entity.Shapes[name].Convert(v)
		fromTemplate, _ := s.world.Toward(s.wanted).Lookup(ref)
		if !holdsFunction(v) && !reflect.DeepEqual(converted, value.Plain(fromTemplate)) && !isSpelling(fromTemplate, v) {
			s.world.SetResult(node, ref, converted)
		}
	}
}

// isSpelling reports whether xOpera read a text as a number, as 1.1 for version 1.10.
func isSpelling(text, number any) bool {
	parsed, err := strconv.ParseFloat(fmt.Sprint(text), 64)
	return err == nil && number == any(parsed)
}

// holdsFunction reports whether xOpera stored a function here, unevaluated.
func holdsFunction(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, holdsFunction)
	case map[string]any:
		functions := []string{"get_input", "get_property", "get_attribute", "get_artifact", "concat", "join", "token"}
		for key, item := range v {
			if len(v) == 1 && slices.Contains(functions, key) || holdsFunction(item) {
				return true
			}
		}
	}
	return false
}
