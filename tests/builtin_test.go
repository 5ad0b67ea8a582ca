package tests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// builtinService starts a parallel test in a workspace whose service.yaml has
// these node templates, written without indentation.
func builtinService(t *testing.T, nodes string) *workspace {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ opera ]\ntopology_template:\n  node_templates:"+
		strings.ReplaceAll(nodes, "\n", "\n    "))
	return w
}

// wantDrift checks that exactly these nodes have drifted, and that all could be judged.
func (w *workspace) wantDrift(nodes ...string) {
	w.t.Helper()
	text := w.run("drift").text()
	var drifted []string
	for _, match := range regexp.MustCompile(`(?m)^\W*(\w+) +(drifted|cannot tell)`).FindAllStringSubmatch(text, -1) {
		drifted = append(drifted, match[1]+strings.TrimPrefix(match[2], "drifted"))
	}
	wantEqual(w.t, "drifted in\n"+text, drifted, nodes)
}

func TestHelloExample(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.copyIn("../examples/hello")
	w.run("deploy", "service.yaml")
	wantEqual(t, "greeting", w.output("greeting"), "Hello, world!")
	w.run("update", "--input", "name=Ada", "service.yaml")
	wantEqual(t, "greeting", w.output("greeting"), "Hello, Ada!")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), nil)
}

// With jinja2_native, Ansible reads the outcome of a template as Python if it can.
func TestBuiltinsTakeTextAsWritten(t *testing.T) {
	const text = `{{ 6 * 7 }} {% x ${#a} 'é'`
	w := builtinService(t, strings.ReplaceAll(`
folder: { type: opera.nodes.Directory, properties: { path: "~/{{ x }}", mode: "750" } }
braces: { type: opera.nodes.File, properties: { path: "~/{{ x }}/braces", content: TEXT, mode: "640" } }
data: { type: opera.nodes.File, properties: { path: ~/data, content: "[1,   2]" } }
command:
  type: opera.nodes.Command
  properties:
    command: &show 'printf "%s|" "$T" "$ON" "$LIST" "$N" "$NONE" "{{ y }}" > "$OUT"; echo 1_0'
    undo: echo '{{ z }}' > undone
    environment: { OUT: command, T: TEXT, "ON": true, LIST: [ a, false ], "N": 7, NONE: null }
printed: { type: opera.nodes.File, properties: { path: ~/printed, content: { get_attribute: [ command, output ] } } }
process:
  type: opera.nodes.Process
  properties:
    command: { concat: [ *show, "; exec sleep 100" ] }
    environment: { OUT: process, T: TEXT, "ON": true, LIST: [ a, false ], "N": 7, NONE: null }
    health: 'test "$ON{{ y }}" = "true{{ y }}"' `, "TEXT", `"`+text+`"`))
	w.write("ansible.cfg", "[defaults]\njinja2_native = true\n")

	w.run("deploy", "service.yaml")
	wantEqual(t, "modes", w.shell("stat -c %a ~/{{*}} ~/{{*}}/braces"), "750\n640")
	wantEqual(t, "files", w.read("~/{{ x }}/braces")+w.read("~/data")+w.read("~/printed"), text+"[1,   2]1_0")
	for _, program := range []string{"command", "process"} {
		wantEqual(t, program, w.read("~/"+program), text+`|true|["a",false]|7||{{ y }}|`)
	}
	w.run("run", "process", "Health.check")
	w.run("undeploy")
	wantEqual(t, "undo", w.read("~/undone"), "{{ z }}\n")
	wantEqual(t, "left", listTree(t, w.home), []string{"command", "process", "undone"})
}

func TestEachKeyOfTheStarterIsExplained(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("init", ".")
	// This also finds the keys of the node that is commented out.
	keys := regexp.MustCompile(`(?m)(?:^[ #]*|- |[{,] )(\w+):\s`).FindAllStringSubmatch(w.read("service.yaml"), -1)
	seen := map[string]bool{"machine": true}
	for _, key := range keys {
		if !seen[key[1]] {
			seen[key[1]] = true
			w.run("explain", key[1])
		}
	}
	wantEqual(t, "keys were found", seen["template_name"] && seen["default"] && seen["ssh_user"], true)
	wantContains(t, w.run("explain", "full_path").stdout, "an attribute", "~ spelt out")
}

func TestInit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("init", ".")
	wantEqual(t, "warnings", w.run("validate", "service.yaml").stderr, "")
	w.run("deploy", "--input", "port="+freePort(t, "127.0.0.1"), "service.yaml")
	wantContains(t, httpGet(t, fmt.Sprint(w.output("url"))), "Hello")
	w.run("update", "--input", "greeting=Welcome", "service.yaml")
	wantContains(t, httpGet(t, fmt.Sprint(w.output("url"))), "Welcome")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), nil)

	w.write("service.yaml", "mine")
	wantContains(t, w.exits(1, "init", ".").text(), "exists already")
	wantEqual(t, "service.yaml", w.read("service.yaml"), "mine")
}
