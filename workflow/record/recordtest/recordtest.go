// Package recordtest builds records from a few lines of a template, in memory and
// with no executor, for the tests of packages record and plan.
package recordtest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/source"
)

// types has Part, whose create and delete use its size and whose configure uses its
// greeting. No playbook names its note.
const types = `tosca_definitions_version: tosca_simple_yaml_1_3
relationship_types:
  Uses:
    derived_from: tosca.relationships.DependsOn
    interfaces:
      Configure:
        operations: { add_target: link.yaml, remove_target: link.yaml }
  Joins:
    derived_from: Uses
    interfaces:
      Configure:
        operations:
          pre_configure_source: link.yaml
          pre_configure_target: link.yaml
          post_configure_source: link.yaml
          post_configure_target: link.yaml
          add_source: link.yaml
          remove_source: link.yaml
node_types:
  Part:
    derived_from: tosca.nodes.Root
    properties:
      size: { type: integer, default: 1 }
      greeting: { type: string, default: hello }
      note: { type: string, default: none }
      password: { type: string, default: first-secret }
    attributes:
      id: { type: string }
    capabilities: { room: tosca.capabilities.Container, scalable: tosca.capabilities.Scalable }
    requirements:
      - host: { capability: tosca.capabilities.Container, relationship: tosca.relationships.HostedOn, occurrences: [ 0, 1 ] }
      - uses: { capability: tosca.capabilities.Node, relationship: Uses, occurrences: [ 0, UNBOUNDED ] }
      - joins: { capability: tosca.capabilities.Node, relationship: Joins, occurrences: [ 0, 1 ] }
    interfaces:
      Standard:
        inputs:
          size: { value: { get_property: [ SELF, size ] } }
          greeting: { value: { get_property: [ SELF, greeting ] } }
          note: { value: { get_property: [ SELF, note ] } }
          password: { value: { get_property: [ SELF, password ] } }
          id: { value: { get_attribute: [ SELF, id ] } }
        operations: { create: create.yaml, configure: configure.yaml, start: start.yaml, stop: stop.yaml, delete: delete.yaml }
  Other: { derived_from: Part }
  Repeatable: { derived_from: Part, metadata: { opera.repeatable: "true" } }
  Unrepeatable: { derived_from: Part, metadata: { opera.repeatable: "false" } }
  Reloading: { derived_from: Part, metadata: { opera.reload: "true" } }
`

// A Deployment is records, and what was last wanted of them.
type Deployment struct {
	*record.Records
	Wanted *record.Wanted
	Names  *record.Names

	t     *testing.T
	files map[string]string
}

// New returns a Deployment of nothing.
func New(t *testing.T) *Deployment {
	d := &Deployment{Records: record.New(emptyStore{}), t: t, files: map[string]string{"types.yaml": types}}
	for name, uses := range map[string]string{
		"create": "{{ size }} {{ password }}", "configure": "{{ greeting }} {{ id }}", "start": "", "stop": "", "delete": "{{ size }} {{ id }} {{ password }}", "link": "",
	} {
		d.files[name+".yaml"] = "- hosts: all\n  tasks:\n    - debug:\n        msg: of " + uses + "\n"
	}
	return d
}

// Deployed returns a Deployment in which all the operations of some nodes have succeeded.
func Deployed(t *testing.T, nodes ...string) *Deployment {
	t.Helper()
	d := New(t)
	d.Want(nodes...)
	ordered, _ := plan.Ordered(d.Wanted)
	for _, spec := range ordered {
		d.Adopt(spec, d.Wanted, nil)
		for _, call := range d.Wanted.Lifecycle(spec) {
			d.run(record.Intent{Call: call, Purpose: record.Deploying}, nil, nil)
		}
		d.Finish(spec, d.Wanted)
	}
	return d
}

// Edit adds a comment to a file, for the next Want.
func (d *Deployment) Edit(file string) { d.files[file] += "# edited\n" }

// Want makes a new revision of some node templates, a line for each.
func (d *Deployment) Want(nodes ...string) {
	d.t.Helper()
	d.files["service.yaml"] = "tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ types.yaml ]\n" +
		"topology_template:\n  node_templates:\n    " + strings.Join(nodes, "\n    ") + "\n"
	dir := d.t.TempDir()
	for name, text := range d.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			d.t.Fatal(err)
		}
	}
	goal, err := source.Load(d.Records, source.Order{Source: source.Source{Path: filepath.Join(dir, "service.yaml")}}, source.Options{})
	if d.t.Cleanup(goal.Close); err != nil {
		d.t.Fatalf("%v: %+v", err, diag.AsError(err).Problems)
	}
	d.Aim(goal.Revision)
	d.Wanted, d.Names = goal.Wanted, d.Records.Names()
	d.Names.AddWanted(d.Wanted)
}

// First is the first instance of a template.
func First(template string) addr.Instance { return addr.Template(template).At(0) }

// Record is that of a template's first instance, or nil.
func (d *Deployment) Record(template string) *record.Record { return d.Node(First(template)) }

// Spec is what is wanted of a template's first instance.
func (d *Deployment) Spec(template string) *record.Spec { return d.Wanted.Node(First(template)) }

// Run records an operation of a template's first instance as having ended, with a
// failure and results that may be nil.
func (d *Deployment) Run(template, operation string, failure *executor.Failure, results map[string]any) {
	if record.Undoes(operation) {
		d.run(record.Intent{Call: d.Record(template).Applied().Call(operation), Purpose: record.TearingDown}, failure, results)
	} else {
		d.run(record.Intent{Call: d.Spec(template).Call(operation), Purpose: record.Deploying}, failure, results)
	}
}

func (d *Deployment) run(intent record.Intent, failure *executor.Failure, results map[string]any) {
	intent.Record, intent.Wanted = d.Get(intent.Call.Spec.ID), d.Wanted
	attempt := d.Attempt(intent)
	attempt.Store(results)
	attempt.End(failure, intent.Call.Stage(), &executor.Reads{})
}

// Recreate records that a template's create has run again, as it is now wanted and with no delete before it.
func (d *Deployment) Recreate(template string) {
	spec := d.Spec(template)
	d.Adopt(spec, d.Wanted, map[addr.Operation]bool{spec.Call(record.Create).Address(): true})
	for _, operation := range []string{record.Create, record.Configure, record.Start} {
		d.Run(template, operation, nil, nil)
	}
	d.Finish(spec, d.Wanted)
}

// Short is an operation's name without that of its interface.
func Short(operation string) string { return operation[strings.Index(operation, ".")+1:] }

// emptyStore suffices, since the records hold on to each revision that they have aimed for.
type emptyStore struct{}

func (emptyStore) Open(string) (io.ReadCloser, error)   { return nil, fs.ErrNotExist }
func (emptyStore) View(func(*state.Reader) error) error { return nil }
