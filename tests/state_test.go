package tests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// openFormat1 unpacks a state that the release of format 1 wrote, as the script beside it says.
func openFormat1(t *testing.T, name string) *workspace {
	cases, err := filepath.Abs("testdata/state-format-1-cases")
	check(t, err)
	w := newWorkspace(t)
	w.setenv("CASES", cases)
	if name == "encrypted" {
		w.setenv("OPERA_AGE_KEY_FILE", cases+"/age-key")
	}
	w.shell(`mkdir .opera; tar -C .opera -xzf "$CASES/` + name + `.tar.gz"; : >~/log`)
	return w
}

// calls returns the operations that have run since it was last called, with their values.
func (w *workspace) calls() string {
	defer w.write("~/log", "")
	return w.read("~/log")
}

func TestFormat1GoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	// The app has two relationships to the database.
	link := func(names ...string) (calls string) {
		for _, name := range names {
			value := "db create/i-42"
			if strings.HasSuffix(name, "source") {
				value = "link pre_configure_target/i-42"
			}
			calls += "link " + name + ": " + value + "\n"
		}
		return calls + calls
	}
	var (
		stopApp   = link("remove_target", "remove_source") + "app stop:\n"
		deleteApp = "app delete: app create/i-42 db create/i-42\n"
		deleteDB  = "db delete: north db create/i-42\n"
		dropDB    = func(size string) string { return "db stop: " + size + "\n" + deleteDB }
		startApp  = func(greeting string) string {
			return "app configure: " + greeting + "\n" + link("post_configure_source") + "app start:\n" + link("add_target", "add_source")
		}
		update, resume = []string{"update"}, []string{"deploy", "--resume"}
	)
	for name, c := range map[string]struct {
		goOn           []string
		runs, undeploy string
	}{
		"finished":        {update, "", stopApp + deleteApp + dropDB("medium")},
		"encrypted":       {update, "", stopApp + deleteApp + dropDB("small")},
		"failed-create":   {resume, "app create: db create/i-42\n" + link("pre_configure_source") + startApp("hello"), deleteApp + dropDB("small")},
		"killed":          {resume, startApp("hello"), deleteApp + dropDB("small")},
		"failed-update":   {update, "db start:\n", stopApp + deleteApp + dropDB("large")},
		"killed-update":   {update, "db start:\n" + link("target_changed"), stopApp + deleteApp + dropDB("large")},
		"failed-rollback": {[]string{"rollback"}, startApp("hello"), deleteApp + dropDB("small")},
		"behind":          {update, stopApp + startApp("welcome"), stopApp + deleteApp + dropDB("small")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := openFormat1(t, name)
			before := listTree(t, w.dir)
			wantEqual(t, "id", w.output("id"), "db create/i-42")
			wantEqual(t, "grant", w.output("grant"), "link pre_configure_target/i-42")
			w.run("status")
			wantEqual(t, "the plan is empty", w.try("plan", "--detailed-exitcode").code == 0, c.runs == "")
			wantEqual(t, "reading changes nothing", slices.Equal(listTree(t, w.dir), before), true)
			w.run("undeploy", "--force")
			wantEqual(t, "undeploy", w.calls(), c.undeploy)

			w = openFormat1(t, name)
			w.run(c.goOn...)
			wantEqual(t, c.goOn[0], w.calls(), c.runs)
			w.run("plan", "--detailed-exitcode")
		})
	}
}

func TestFormat1InOtherPlights(t *testing.T) {
	t.Parallel()
	const deleteDB = "db delete: north db create/i-42\n"
	for name, test := range map[string]func(*testing.T, *workspace){
		"stopped-recreate": func(t *testing.T, w *workspace) {
			w.run("update")
			wantEqual(t, "the database was deleted", strings.Contains(w.calls(), "db delete"), false)
		},
		"behind-in-files": func(t *testing.T, w *workspace) {
			wantContains(t, w.try("plan").text(), "step.sh has changed")
		},
		"half-deployed-by-workflow": func(t *testing.T, w *workspace) {
			w.run("deploy", "--resume")
			wantEqual(t, "the first call", strings.SplitAfter(w.calls(), "\n")[0], "app configure: hello\n")
			w.run("plan", "--detailed-exitcode")
			w.run("undeploy", "--force")
			wantContains(t, w.calls(), "app delete: app create/i-42 db create/i-42\ndb stop: small\n"+deleteDB)
		},
		"half-undeployed-by-workflow": func(t *testing.T, w *workspace) {
			w.run("undeploy", "--force")
			wantEqual(t, "undeploy", w.calls(), deleteDB)
		},
		"built-in": func(t *testing.T, w *workspace) {
			w.shell(`cp "$CASES/built-in.yaml" service.yaml`) // the stored copy has the built-in types as they were
			w.run("plan", "--detailed-exitcode", "service.yaml")
			w.run("update", "service.yaml")
			w.run("undeploy", "--force")
			wantEqual(t, "calls", w.calls(), "undid\n")
		},
		"finished": func(t *testing.T, w *workspace) {
			w.run("update") // stores the same service anew, which is no step to roll back
			w.run("rollback")
			wantContains(t, w.calls(), "db stop: medium\ndb configure: small\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, openFormat1(t, name))
		})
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
