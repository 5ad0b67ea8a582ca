package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/diag"
	"opera/internal/value"
)

// A plan is what opera reads of the JSON form of one.
type plan struct {
	Format    string `json:"format_version"`
	Resources []struct {
		Address, Mode, Deposed string
		Change                 change
	} `json:"resource_changes"`
	Outputs map[string]change         `json:"output_changes"`
	Planned struct{ Outputs outputs } `json:"planned_values"`
	Prior   struct {
		Values struct{ Outputs outputs }
	} `json:"prior_state"`
	Configuration struct {
		Root struct{ Variables map[string]json.RawMessage } `json:"root_module"`
	}
}

type change struct {
	Actions       []string
	Before, After json.RawMessage
}

func (c change) does(action string) bool { return slices.Contains(c.Actions, action) }

// verb says what becomes of a thing, or is empty if nothing does.
func (c change) verb() string {
	switch {
	case c.does("delete") && c.does("create"):
		return "replace"
	case c.does("delete"):
		return "destroy"
	case c.does("no-op"), c.does("read"):
		return ""
	}
	return strings.Join(c.Actions, " and ")
}

// outputs lack the Value of one that is not known yet.
type outputs map[string]struct {
	Sensitive bool
	Value     json.RawMessage
}

func (o outputs) values() map[string]any {
	values := map[string]any{}
	for name, output := range o {
		if v, err := value.FromJSON(output.Value); err == nil {
			values[name] = v
		}
	}
	return values
}

func (o outputs) secrets() (secrets []any) {
	values := o.values()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if o[name].Sensitive && values[name] != nil {
			secrets = append(secrets, values[name])
		}
	}
	return secrets
}

func (p *plan) secrets() []any {
	return append(p.Prior.Values.Outputs.secrets(), p.Planned.Outputs.secrets()...)
}

// maxFormerSecrets bounds the values that are no output any more, but that other nodes may have been applied with.
const maxFormerSecrets = 100

func mergeSecrets(former any, present []any) []any {
	list, _ := former.([]any)
	all := []any{}
	for _, secret := range slices.Concat(list[max(0, len(list)-maxFormerSecrets):], present) {
		if !slices.ContainsFunc(all, func(other any) bool { return value.Equal(other, secret) }) {
			all = append(all, secret)
		}
	}
	return all
}

func planName(scratch string) string { return filepath.Join(scratch, "plan") }

// plan saves a plan, and puts what it says into the result.
func (s *session) plan() (*plan, error) {
	arguments := []string{"-no-color", "-out=" + planName(s.scratch), "-lock-timeout=1m"}
	if s.op.Mode != executor.Apply {
		arguments = append(arguments, "-lock=false")
	}
	if s.destroys() {
		arguments = append(arguments, "-destroy")
	}
	var p plan
	_, err := s.call("plan", s.withState(arguments...)...)
	if err == nil {
		err = s.callForJSON(&p, "show", "-json", planName(s.scratch))
	}
	if err == nil && p.Format == "" {
		err = fmt.Errorf("%s show printed no plan", filepath.Base(s.program))
	}
	if err == nil && !s.destroys() {
		err = s.checkVariables(&p)
	}
	if err != nil {
		return nil, err
	}
	if s.describe(&p); s.op.Mode == executor.Diff && s.result.Changed != nil {
		text, err := s.call("show", "-no-color", planName(s.scratch))
		lines, shown := strings.Split(withoutLegend(string(text)), "\n"), s.shownPlan()
		for i, line := range lines {
			lines[i] = shown(line)
		}
		s.result.Plan.Text = strings.Join(lines, "\n")
		return &p, err
	}
	return &p, nil
}

func (s *session) checkVariables(p *plan) error {
	declared := p.Configuration.Root.Variables
	given, _ := s.op.Inputs[VariablesInput].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if declared[name] != nil {
			continue
		}
		if closest := diag.Closest(name, maps.Keys(declared)); closest != "" {
			return fmt.Errorf("its module has no variable %q; did you mean %q?", name, closest)
		}
		return fmt.Errorf("its module has no variable %q; declare it there, or leave it out", name)
	}
	return nil
}

func (s *session) describe(p *plan) {
	result, counts := &s.result, map[string]int{}
	result.Plan = &executor.Plan{Outputs: executor.Values{"outputs": p.Planned.Outputs.values()}, Remakes: p.remakes(s.op.Machines)}
	for _, resource := range p.Resources {
		name, verb := strings.TrimSpace(resource.Address+" "+resource.Deposed), resource.Change.verb()
		if verb == "" || resource.Mode == "data" {
			continue
		}
		if counts[verb]++; verb == "create" {
			result.Plan.Makes = append(result.Plan.Makes, name)
		}
		if result.Changed = append(result.Changed, executor.Task{Name: verb + " " + name}); resource.Change.does("delete") {
			result.Plan.Destroys = append(result.Plan.Destroys, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Outputs)) {
		if verb := p.Outputs[name].verb(); verb != "" {
			result.Changed = append(result.Changed, executor.Task{Name: verb + " output " + name})
		}
	}
	var parts []string
	for _, verb := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d to %s", counts[verb], verb))
	}
	result.Plan.Summary = filepath.Base(s.program) + ": " + cmp.Or(strings.Join(parts, ", "), "no resource changes")
	value.Any(p.secrets(), func(part any) bool {
		if text, isScalar := value.Print(part); isScalar && part != true && part != false {
			result.Secrets = append(result.Secrets, text)
		}
		return false
	})
}

// withoutLegend drops the lines that explain a plan's signs.
func withoutLegend(text string) string {
	if _, actions, found := strings.Cut(text, " will perform the following actions:\n"); found {
		text = actions
	}
	return strings.Trim(text, "\n")
}
