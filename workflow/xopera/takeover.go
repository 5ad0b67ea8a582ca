// Package xopera is what opera does for those who come from xOpera: it takes over
// that program's deployments, and answers diff and info in its shapes.
package xopera

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/internal/value"
	"opera/state"
	stored "opera/state/xopera"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/source"
)

// Command is what the history calls the adoption of a deployment.
const Command report.Command = "take over"

// IsIn reports whether xOpera has used a folder.
func IsIn(dir string) bool { return isFile(filepath.Join(dir, "root_file")) }

// HasNodes reports whether xOpera may have left something running.
func HasNodes(dir string) bool {
	theirs, err := stored.Read(dir)
	if theirs == nil {
		return err != nil
	}
	for _, instance := range theirs.Instances {
		if instance.State != record.Initial {
			return true
		}
	}
	return false
}

// An adoption is one deployment of xOpera's on its way into opera's records.
type adoption struct {
	*run.Run
	theirs *stored.Deployment
	goal   *source.Goal
}

// TakeOver stores what xOpera deployed from dir as opera's own, running nothing.
// The state must be empty, and the setting's Writer hold its lock.
func TakeOver(dir string, setting run.Setting, options source.Options) error {
	theirs, err := stored.Read(dir)
	if theirs == nil || err != nil {
		return err
	}
	setting.Command, setting.Booking = Command, report.Booking{}
	a := &adoption{Run: run.New(setting), theirs: theirs}
	order := source.Order{Source: sourceOf(dir, theirs), Inputs: source.Inputs{File: theirs.Inputs, FileName: filepath.Join(dir, "inputs")}}
	if err = a.loadAsDeployed(order, options); err == nil {
		err = a.adopt()
	}
	a.goal.Close()
	// xOpera notes its template before reading it, so one that it refused is no obstacle.
	if err = a.End(err); err == nil || !HasNodes(dir) {
		return nil
	}
	failure := report.AsError(err)
	failure.Message = fmt.Sprintf("xOpera deployed %s here, and opera cannot take that over: %s", theirs.RootFile, failure.Message)
	return failure.Advise("The template must be where it was deployed from, as it was then.")
}

func sourceOf(dir string, theirs *stored.Deployment) source.Source {
	if theirs.CSAR != "" {
		return source.Source{Path: theirs.CSAR}
	}
	// The path is relative to where xOpera ran, which is mostly the folder above its state.
	if beside := filepath.Join(dir, "..", theirs.RootFile); !filepath.IsAbs(theirs.RootFile) {
		if _, err := os.Stat(theirs.RootFile); err != nil || filepath.Base(dir) == ".opera" && isFile(beside) {
			return source.Source{Path: beside, Name: theirs.RootFile}
		}
	}
	return source.Source{Path: theirs.RootFile}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// liveNodes returns the nodes that xOpera has begun, each after those that it needs.
func (a *adoption) liveNodes() ([]*record.Spec, error) {
	for _, id := range slices.Sorted(maps.Keys(a.theirs.Instances)) {
		var node addr.Instance
		if a.theirs.Instances[id].State != record.Initial && (node.UnmarshalText([]byte(id)) != nil || a.goal.Wanted.Node(node) == nil) {
			return nil, report.Refuse(diag.Refused, "%s is deployed, but is no longer in the template", node.Template)
		}
	}
	ordered, _ := plan.Ordered(a.goal.Wanted)
	return slices.DeleteFunc(ordered, func(spec *record.Spec) bool {
		instance, recorded := a.theirs.Instances[spec.ID.String()]
		return !recorded || instance.State == record.Initial
	}), nil
}

func (a *adoption) adopt() error {
	live, err := a.liveNodes()
	if err == nil {
		err = a.Aim(a.goal, "deploy")
	}
	if err != nil {
		return err
	}
	wanted, started := a.goal.Wanted, 0
	for _, spec := range live {
		a.Records.Adopt(spec, wanted, nil)
		a.adoptAttributes(spec, a.theirs.Instances[spec.ID.String()])
		for _, link := range spec.Links {
			a.adoptAttributes(link, a.theirs.Instances[link.ID.Node.String()+"--"+link.ID.Target.String()])
		}
	}
	for _, spec := range live {
		a.Records.Adopt(spec, wanted, nil) // again, to see the others' attributes
		if reached := a.theirs.Instances[spec.ID.String()].State; reached == record.Started {
			a.Records.Assume(spec, wanted)
			started++
		} else {
			a.adoptUnfinished(spec, reached)
		}
	}
	switch {
	case started == len(wanted.Nodes):
		a.Arrive(a.goal)
	case len(live) == 0:
		a.Vacate()
	default:
		a.Records.Deployment.Status = state.Errored
	}
	a.Report.Summary = "Took over " + report.Count(len(live), "node") + " from xOpera."
	a.Note("%s Its files are left as they are.", a.Report.Summary)
	return nil
}

// adoptUnfinished records a node that xOpera left part-way. Its error state does
// not say how far that came, so there every operation is still to run.
func (a *adoption) adoptUnfinished(spec *record.Spec, reached string) {
	done, up := record.Reached(reached)
	for _, name := range done {
		if call := spec.Call(name); call != nil {
			a.Records.Accept(call.Address())
		}
	}
	a.Records.Get(spec.ID).Presume(reached, up)
}

// adoptAttributes keeps the values that are not simply the template's.
func (a *adoption) adoptAttributes(spec *record.Spec, instance stored.Instance) {
	for name, v := range instance.Attributes {
		converted, _ := spec.Shapes[name].Convert(v)
		fromTemplate, _ := a.Records.Toward(a.goal.Wanted).Lookup(addr.Attribute{Entity: spec.ID, Name: name})
		if !holdsFunction(v) && !reflect.DeepEqual(converted, value.Plain(fromTemplate)) && !isSpelling(fromTemplate, v) {
			a.Records.Get(spec.ID).SetResult(name, converted)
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
