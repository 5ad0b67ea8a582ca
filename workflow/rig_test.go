package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/report"
)

// The tests of this package use a fake executor, for speed. The tests of
// cmd/opera and tests/ drive the same code with real Ansible.

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
}

// A call is an operation as the fake saw it.
type call struct {
	// name is such as "db create": the input "who" and the primary's stem.
	name, text string
	executor.Operation
}

func (c call) input(name string) string { return fmt.Sprint(c.Inputs[name]) }

// A rig is a source folder, a state folder and a fake executor.
type rig struct {
	t   tester
	dir string
	*Deployment

	mu     sync.Mutex
	calls  []call
	events []Event
	// answer, if set, gives the result of each call.
	answer func(call) executor.Result
	// onCommit is called after the invariants have been checked.
	onCommit func()
}

func newRig(t tester) *rig {
	dir, err := os.MkdirTemp("", "opera-rig")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	r := &rig{t: t, dir: dir}
	r.Deployment = Open(filepath.Join(dir, ".opera"), Options{Executor: fake{r}, noSync: true, committed: func(store *state.Store) {
		if err := store.View(state.Check); err != nil {
			t.Fatalf("after a commit: %v", err)
		}
		if r.onCommit != nil {
			r.onCommit()
		}
	}})
	r.write("types.yaml", rigTypes)
	for name, uses := range rigPlaybooks {
		r.write(name+".yaml", playbookUsing(uses))
	}
	return r
}

type fake struct{ *rig }

func (f fake) Run(_ context.Context, op executor.Operation, contents executor.Contents, watch func(executor.Line)) executor.Result {
	c := call{Operation: op}
	c.name = c.input("who") + " " + strings.TrimSuffix(op.Primary, ".yaml")
	for _, file := range op.Files {
		content, err := contents.Open(file.Digest)
		if err != nil {
			return executor.Refused(err)
		}
		if text, _ := io.ReadAll(content); file.Path == op.Primary {
			c.text = string(text)
		}
		content.Close()
	}
	watch(executor.Line{Kind: executor.OutputLine, Text: fmt.Sprint(op.Inputs)})
	f.mu.Lock()
	f.calls = append(f.calls, c)
	answer := f.answer
	f.mu.Unlock()
	var result executor.Result
	if answer != nil {
		result = answer(c)
	}
	result.Read = &executor.Reads{}
	for _, file := range op.Files {
		if !file.Folder && strings.Contains(c.text, filepath.Base(file.Path)) {
			result.Read.Paths = append(result.Read.Paths, file.Path)
		}
	}
	return result
}

func failure(message string) executor.Result {
	return executor.Result{Failure: &executor.Failure{Cause: executor.Failed, Message: message}}
}

// failing makes the named calls fail.
func (r *rig) failing(names ...string) {
	r.answer = func(c call) executor.Result {
		if slices.Contains(names, c.name) {
			return failure("it broke")
		}
		return executor.Result{}
	}
}

// rigPlaybooks holds the inputs that each playbook names.
var rigPlaybooks = map[string]string{
	"create": "size seed", "configure": "greeting peer", "start": "", "stop": "", "delete": "size seed",
	"pre_source": "", "pre_target": "", "post_source": "", "post_target": "",
	"add": "", "remove": "", "changed": "",
}

func playbookUsing(inputs string) string {
	text := "- hosts: all\n  tasks:\n    - name: The greeting and size of it\n      debug:\n        msg: of {{ who }}"
	for input := range strings.FieldsSeq(inputs) {
		text += " {{ " + input + " }}"
	}
	return text + "\n"
}

const rigTypes = `tosca_definitions_version: tosca_simple_yaml_1_3
relationship_types:
  Uses:
    derived_from: tosca.relationships.DependsOn
    interfaces:
      Configure:
        inputs:
          who: { value: { concat: [ { get_attribute: [ SOURCE, tosca_id ] }, ">", { get_attribute: [ TARGET, tosca_id ] } ] } }
        operations:
          pre_configure_source: pre_source.yaml
          pre_configure_target: pre_target.yaml
          post_configure_source: post_source.yaml
          post_configure_target: post_target.yaml
          add_target: add.yaml
          remove_target: remove.yaml
          target_changed: changed.yaml
node_types:
  Part:
    derived_from: tosca.nodes.Root
    properties:
      size: { type: integer, default: 1 }
      seed: { type: string, required: false }
      greeting: { type: string, default: hello }
      peer: { type: string, required: false }
      password: { type: string, required: false }
    attributes:
      id: { type: string }
      url: { type: string }
      port: { type: integer }
    capabilities:
      room: tosca.capabilities.Container
      scalable: tosca.capabilities.Scalable
    requirements:
      - host: { capability: tosca.capabilities.Container, relationship: tosca.relationships.HostedOn, occurrences: [ 0, 1 ] }
      - uses: { capability: tosca.capabilities.Node, relationship: Uses, occurrences: [ 0, UNBOUNDED ] }
    interfaces:
      Standard:
        inputs:
          who: { value: { get_attribute: [ SELF, tosca_id ] } }
          size: { value: { get_property: [ SELF, size ] } }
          seed: { value: { get_property: [ SELF, seed ] } }
          greeting: { value: { get_property: [ SELF, greeting ] } }
          peer: { value: { get_property: [ SELF, peer ] } }
          password: { value: { get_property: [ SELF, password ] } }
          id: { value: { get_attribute: [ SELF, id ] } }
        operations: { create: create.yaml, configure: configure.yaml, start: start.yaml, stop: stop.yaml, delete: delete.yaml }
`

func (r *rig) write(name, text string) {
	path := filepath.Join(r.dir, "source", name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		r.t.Fatalf("%v", err)
	}
}

// service writes the template: a line for each node, and then more sections.
func (r *rig) service(nodes []string, sections ...string) {
	text := "tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ types.yaml ]\ntopology_template:\n  node_templates:\n"
	for _, node := range nodes {
		text += "    " + node + "\n"
	}
	for _, section := range sections {
		text += "  " + strings.ReplaceAll(section, "\n", "\n  ") + "\n"
	}
	r.write("service.yaml", text)
}

func (r *rig) source() Source { return Source{Path: filepath.Join(r.dir, "source", "service.yaml")} }

// byDefault, as Request.Workers, asks the rig for opera's own default.
const byDefault = -1

// try runs a request, one operation at a time unless it says otherwise.
func (r *rig) try(request asking) (*Report, *Error) {
	r.calls, r.events = nil, nil
	if request.Command == Deploy || request.Command == Update || request.Command == Adopt {
		request.Source = r.source()
	}
	switch request.Workers {
	case 0:
		request.Workers = 1
	case byDefault:
		request.Workers = 0
	}
	report, err := r.Run(context.Background(), typed(request), Controls{Events: func(e Event) { r.events = append(r.events, e) }})
	var refusal *Error
	errors.As(err, &refusal)
	return report, refusal
}

// An asking is any request, in one shape that is short to write.
type asking struct {
	Command     Command     `json:"command"`
	Source      Source      `json:"-"`
	Inputs      Inputs      `json:"inputs,omitzero"`
	Workers     int         `json:"workers,omitempty"`
	Retries     int         `json:"retries,omitempty"`
	KeepGoing   bool        `json:"keep_going,omitempty"`
	Rollback    bool        `json:"rollback,omitempty"`
	Resume      bool        `json:"resume,omitempty"`
	CleanState  bool        `json:"clean_state,omitempty"`
	Force       bool        `json:"force,omitempty"`
	AllowDelete AllowDelete `json:"allow_delete,omitzero"`
	Target      []string    `json:"target,omitempty"`
	Replace     []string    `json:"replace,omitempty"`
	Rerun       []string    `json:"rerun,omitempty"`
	Keep        []string    `json:"keep,omitempty"`
	Approved    string      `json:"approved,omitempty"`
	SavePlan    bool        `json:"-"`
	SavedPlan   string      `json:"saved_plan,omitempty"`
	Mode        Mode        `json:"mode,omitempty"`
	Revision    int         `json:"revision,omitempty"`
	Node        string      `json:"node,omitempty"`
	Count       int         `json:"count,omitempty"`
	Remove      []string    `json:"remove,omitempty"`
	Workflow    string      `json:"workflow,omitempty"`
	Operation   string      `json:"operation,omitempty"`
	Trigger     string      `json:"trigger,omitempty"`

	Notification *string           `json:"notification,omitempty"`
	Attributes   map[string]string `json:"attributes,omitempty"`
	Health       bool              `json:"health,omitempty"`
}

var toJSON = report.JSON

func typed(a asking) Request {
	if a.Command == Forget || a.Command == Adopt {
		a.Workers = 0
	}
	request, err := DecodeRequest(toJSON(a), nil)
	if err != nil {
		panic(err)
	}
	setPart(request, a.Source)
	setPart(request, a.Inputs)
	return request
}

func (r *rig) must(request asking) *Report {
	r.t.Helper()
	report, err := r.try(request)
	if err != nil {
		r.t.Fatalf("%s: %s", request.Command, toJSON(err))
	}
	return report
}

func (r *rig) mustFail(request asking, kind diag.Kind) Error {
	r.t.Helper()
	_, err := r.try(request)
	if err == nil || err.Kind != kind {
		r.t.Fatalf("%s ended with %s, want an error of kind %s", request.Command, toJSON(err), kind)
	}
	return *err
}

func (r *rig) names() (names []string) {
	for _, c := range r.calls {
		names = append(names, strings.ReplaceAll(c.name, "_0", ""))
	}
	return names
}

// ran asserts the calls of the last request, in order.
func (r *rig) ran(want string) {
	r.t.Helper()
	if got := strings.Join(r.names(), ", "); got != want {
		r.t.Fatalf("ran:  %s\nwant: %s", got, want)
	}
}

func (r *rig) call(name string) call {
	r.t.Helper()
	i := slices.Index(r.names(), name)
	if i < 0 {
		r.t.Fatalf("%s did not run, only %v", name, r.names())
	}
	return r.calls[i]
}

func (r *rig) plan(request asking) *Plan {
	r.t.Helper()
	request.Command, request.Source = Update, r.source()
	plan, err := r.Plan(context.Background(), typed(request), PlanOptions{Save: request.SavePlan})
	if err != nil {
		r.t.Fatalf("plan: %s", toJSON(err))
	}
	return plan
}

func (r *rig) settled() {
	r.t.Helper()
	if plan := r.plan(asking{}); !plan.Empty() {
		r.t.Fatalf("the plan is not empty: %s", toJSON(plan))
	}
}

func (r *rig) outputs() map[string]any {
	r.t.Helper()
	outputs, err := r.Outputs(context.Background())
	if err != nil {
		r.t.Fatalf("outputs: %v", err)
	}
	values := map[string]any{}
	for _, output := range outputs {
		values[output.Name] = output.Value
	}
	return values
}

func (r *rig) contains(what string, v any, parts ...string) {
	r.t.Helper()
	text := strings.NewReplacer(`\"`, `"`, `\u003e`, ">").Replace(string(toJSON(v)))
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Fatalf("%s lacks %q: %s", what, part, text)
		}
	}
}

var (
	deploy   = asking{Command: Deploy}
	resume   = asking{Command: Deploy, Resume: true}
	update   = asking{Command: Update}
	destroy  = asking{Command: Update, AllowDelete: AllowDelete{All: true}}
	undeploy = asking{Command: Undeploy}
)
