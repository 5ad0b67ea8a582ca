package topology_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/parser"
	"opera/parser/csar"
	"opera/playbooks"
	"opera/topology"
)

// TestCases builds each file of testdata/*.txtar that has lines starting with #:
//
//	#> input NAME TEXT    an option; also untrusted, blank, kept, count, own, gaps, chosen, unknown
//	#= FACT               a line that facts must give, where * is any text
//	#! FACT               one that it must not
//
// Every error and warning must be among the facts that the file expects.
func TestCases(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		folder := t.TempDir()
		if err := txtar.Write(archive, folder); err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if text := string(file.Data); strings.Contains(text, "\n#=") {
				t.Run(filepath.Base(name)+"/"+file.Name, func(t *testing.T) { runCase(t, filepath.Join(folder, file.Name), text) })
			}
		}
	}
}

func runCase(t *testing.T, path, text string) {
	definitions, parsing := parse(t, path)
	graph, problems := topology.Build(definitions, optionsIn(t, text))
	got := facts(graph, append(parsing, problems...))
	expected := func(fact string) bool {
		return slices.ContainsFunc(marked(text, "#= "), func(pattern string) bool { return matches(pattern, fact) })
	}
	for _, mark := range []string{"#= ", "#! "} {
		for _, pattern := range marked(text, mark) {
			if found := slices.ContainsFunc(got, func(fact string) bool { return matches(pattern, fact) }); found != (mark == "#= ") {
				t.Errorf("not so: %s%s", mark, pattern)
			}
		}
	}
	for _, fact := range got {
		if (strings.HasPrefix(fact, "error: ") || strings.HasPrefix(fact, "warning: ")) && !expected(fact) {
			t.Errorf("unexpected %s", fact)
		}
	}
	if t.Failed() && testing.Verbose() {
		t.Log("facts:\n" + strings.Join(got, "\n"))
	}
	checkStorable(t, graph)
}

func parse(t testing.TB, path string) (*parser.Definitions, diag.List) {
	source, err := csar.Open(path, csar.Options{Offline: true, Builtin: playbooks.FS})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	return parser.Parse(source, source.Entry, parser.Options{})
}

func parseText(t testing.TB, folder, text string) *parser.Definitions {
	path := filepath.Join(folder, "service.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	definitions, problems := parse(t, path)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return definitions
}

// checkStorable sends each node through JSON, as the state does.
func checkStorable(t *testing.T, graph *topology.Graph) {
	for _, n := range graph.Nodes {
		var back topology.Node
		stored := asJSON(n)
		if err := json.Unmarshal([]byte(stored), &back); err != nil || asJSON(back) != stored {
			t.Errorf("%s changed in storage (%v):\n%s\n%s", n.ID, err, stored, asJSON(back))
		}
	}
}

func marked(text, mark string) (lines []string) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			lines = append(lines, strings.TrimSpace(rest))
		}
	}
	return lines
}

func matches(pattern, fact string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	fact, ok := strings.CutPrefix(fact, head)
	for i := 0; ok && wild && i <= len(fact); i++ {
		if matches(rest, fact[i:]) {
			return true
		}
	}
	return ok && !wild && fact == ""
}

func optionsIn(t *testing.T, text string) topology.Options {
	options := topology.Options{
		Inputs: map[string]topology.Given{}, Kept: map[string]topology.Expr{}, Counts: map[string]int{}, Chosen: map[topology.Choice][]addr.Instance{},
		OwnCounts: map[string]int{}, Gaps: map[string][]int{},
	}
	for _, line := range marked(text, "#> ") {
		words := strings.SplitN(line, " ", 3)
		var err error
		switch words[0] {
		case "unknown":
			options.UnknownInputs = true
		case "input", "untrusted":
			options.Inputs[words[1]] = topology.Given{Raw: parser.RawText(words[2]), Untrusted: words[0] == "untrusted"}
		case "blank":
			options.Inputs[words[1]] = topology.Given{}
		case "kept":
			options.Kept[words[1]] = exprOf(t, words[2])
		case "count":
			options.Counts[words[1]], err = strconv.Atoi(words[2])
		case "own":
			options.OwnCounts[words[1]], err = strconv.Atoi(words[2])
		case "gaps":
			var gaps []int
			err = json.Unmarshal([]byte("["+strings.ReplaceAll(words[2], " ", ",")+"]"), &gaps)
			options.Gaps[words[1]] = gaps
		case "chosen":
			rest := strings.Fields(words[2])
			choice := topology.Choice{Node: instance(t, words[1]), Requirement: rest[0]}
			for _, target := range rest[1:] {
				options.Chosen[choice] = append(options.Chosen[choice], instance(t, target))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return options
}

func instance(t *testing.T, text string) (node addr.Instance) {
	if err := node.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return node
}

func asJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// A listing says what is in a graph, one fact a line.
type listing []string

func (l *listing) add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

func facts(graph *topology.Graph, problems diag.List) []string {
	var l listing
	var ids []string
	for _, problem := range problems {
		l.add("%s: %s | %s", problem.Severity, problem.Summary, problem.Remedy)
		for _, related := range problem.Related {
			l.add("note: %s", related.Note)
		}
	}
	for _, n := range graph.Nodes {
		ids = append(ids, n.ID.String())
		l.addNode(n)
	}
	l.add("nodes %s", strings.Join(ids, " "))
	for name, bounds := range graph.Bounds {
		l.add("bounds %s %s", name, bounds)
	}
	for _, input := range graph.Inputs {
		l.add("input %s = %s given=%t", input.Name, asJSON(input.Value), input.Given)
	}
	for _, output := range graph.Outputs {
		l.add("output %s = %s", output.Name, asJSON(output.Value))
	}
	for _, workflow := range graph.Workflows {
		l.addWorkflow(workflow)
	}
	for _, trigger := range graph.Triggers {
		l.add("trigger %s on %s of %s until %d", trigger.Name, trigger.Event, trigger.Policy, trigger.End.Year())
		l.addActions("trigger "+trigger.Name, trigger.Actions)
	}
	return l
}

func (l *listing) addNode(n *topology.Node) {
	l.addEntity(n.Entity)
	l.add("%s on %q in %q", n.ID, n.HostedOn, n.Host)
	if n.MovedFrom != "" {
		l.add("%s moved from %s", n.ID, n.MovedFrom)
	}
	if n.Reload {
		l.add("%s reloads", n.ID)
	}
	l.add("%s after %v", n.ID, n.After)
	var targets []string
	for _, r := range n.Relationships {
		targets = append(targets, r.ID.Requirement+":"+r.ID.Target.String())
		l.add("%s to %s automatic=%t", r.ID, r.Capability, r.Automatic)
		l.addEntity(r.Entity)
	}
	l.add("%s -> %v", n.ID, targets)
	for _, artifact := range n.Artifacts {
		l.add("%s artifact %s", n.ID, asJSON(artifact))
	}
}

func (l *listing) addEntity(e topology.Entity) {
	l.add("%s is %s", e.ID, e.Type)
	l.addValues(e.ID.String()+" property", e.Properties)
	l.addValues(e.ID.String()+" attribute", e.Attributes)
	for name, shape := range e.Shapes {
		l.add("%s shape %s = %s", e.ID, name, asJSON(shape))
	}
	for key, operation := range e.Operations {
		l.add("%s %s runs %s %s on %q%s", e.ID, key, operation.Kind, operation.Primary.Location, operation.Host, operation.Unsupported)
		l.add("%s %s with %s", e.ID, key, asJSON(operation.Dependencies))
		l.add("%s %s may be given the secrets %v", e.ID, key, operation.UnsetSecrets)
		l.addValues(e.ID.String()+" "+key, operation.Inputs)
		for _, m := range operation.Outputs {
			l.add("%s %s stores %s in %s %s optional=%t", e.ID, key, m.Name, m.To.Entity, m.To.Name, m.Optional)
		}
	}
}

func (l *listing) addValues(prefix string, values map[string]topology.Expr) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		l.add("%s %s = %s", prefix, name, asJSON(values[name]))
	}
}

func (l *listing) addWorkflow(w topology.Workflow) {
	for _, condition := range w.Preconditions {
		l.add("workflow %s needs %s", w.Name, condition.Text)
	}
	for _, output := range w.Outputs {
		l.add("workflow %s output %s = %s", w.Name, output.Name, asJSON(output.Value))
	}
	for _, step := range w.Steps {
		l.add("workflow %s %s then %v else %v", w.Name, step.Name, step.OnSuccess, step.OnFailure)
		l.addActions("workflow "+w.Name+" "+step.Name, step.Actions)
	}
}

func (l *listing) addActions(prefix string, actions []topology.Action) {
	for _, action := range actions {
		for _, condition := range action.Conditions {
			l.add("%s %s if %s = %s", prefix, action.Node, condition.Text, asJSON(condition.Holds))
		}
		for _, activity := range action.Activities {
			l.add("%s %s does %s", prefix, action.Node, asJSON(activity))
		}
	}
}
