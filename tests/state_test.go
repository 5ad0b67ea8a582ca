package tests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"opera/state"
)

var writeFixture = flag.Bool("write-fixture", false, "write the state fixture of the current format")

// deployMachine deploys a node whose delete needs an input, a result and its
// playbook, and then removes the source.
func (w *workspace) deployMachine() {
	w.write("source/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Machine:
    derived_from: tosca.nodes.Root
    attributes:
      id: { type: string }
    interfaces:
      Standard:
        operations:
          create: create.yaml
          delete:
            implementation: delete.yaml
            inputs:
              label: { value: { concat: [ { get_input: zone }, /, { get_attribute: [ SELF, id ] } ] } }
topology_template:
  inputs:
    zone: { type: string }
  node_templates:
    machine: { type: Machine }
    user: { type: tosca.nodes.Root, requirements: [ dependency: machine ] }
  outputs:
    id: { value: { get_attribute: [ machine, id ] } }
`)
	const play = "- hosts: all\n  gather_facts: false\n  tasks:\n    - "
	w.write("source/create.yaml", play+"set_stats: { data: { id: i-42 } }\n")
	w.write("source/delete.yaml", play+"shell: echo {{ label }} > $HOME/deleted\n")
	w.run("deploy", "--input", "zone=north", "source/service.yaml")
	check(w.t, os.RemoveAll(w.path("source")))
}

// Users have states like these, so a fixture is never written again once its
// format has been released.
func TestEveryStateFormatUndeploys(t *testing.T) {
	t.Parallel()
	fixture := func(format int) string { return fmt.Sprintf("testdata/state-format-%d", format) }
	if *writeFixture {
		w := newWorkspace(t)
		w.deployMachine()
		w.shell("cd .opera; rm -r .gitignore state.d/holder state.d/lock")
		check(t, os.RemoveAll(fixture(state.Format)))
		check(t, os.CopyFS(fixture(state.Format), os.DirFS(w.path(".opera"))))
	}
	for format := 1; format <= state.Format; format++ {
		w := newWorkspace(t)
		check(t, os.CopyFS(w.path(".opera"), os.DirFS(fixture(format))))
		wantEqual(t, "id", w.output("id"), "i-42")
		w.run("plan", "--detailed-exitcode") // a new release must not see changes where there are none
		w.run("undeploy")
		wantEqual(t, "deleted", w.read("~/deleted"), "north/i-42\n")
	}
}

func TestDamagedStateIsRefusedUntilCleaned(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n    a: { type: tosca.nodes.Root }\n")
	w.run("deploy", "service.yaml")
	w.write(".opera/state.db", "")
	for _, args := range [][]string{{"outputs"}, {"status"}, {"undeploy"}, {"deploy", "service.yaml"}} {
		wantContains(t, w.exits(1, args...).stderr, "is damaged")
	}
	wantEqual(t, "database", w.read(".opera/state.db"), "")

	w.run("deploy", "--clean-state", "--force", "service.yaml")
	backups, err := filepath.Glob(w.path(".opera/state.d/backups/*-raw.tar"))
	check(t, err)
	wantEqual(t, "backups", len(backups), 1)
}
