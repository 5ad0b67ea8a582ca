package tests

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/executor/sshtest"
	"opera/workflow"
)

const diffService = `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
node_types:
  Maker:
    derived_from: tosca.nodes.Compute
    attributes: {id: {type: string, default: none}}
    interfaces: {Standard: {operations: {create: make.yaml}}}
topology_template:
  inputs:
    version: {type: string}
    db_password: {type: string}
  node_templates:
    vm: {type: tosca.nodes.Compute, attributes: {public_address: 127.0.0.2}}
    app:
      type: tosca.nodes.SoftwareComponent
      requirements: [host: vm]
      interfaces:
        Standard:
          operations:
            configure:
              implementation: configure.yaml
              inputs: {dir: DIR, version: {get_input: version}, db_password: {get_input: db_password}}
            start: start.sh
`

const diffNewNodes = `    note:
      type: opera.nodes.File
      properties: {path: DIR/note, content: "a new note\n"}
      requirements: [host: vm]
    maker: {type: Maker}
    guest:
      type: tosca.nodes.SoftwareComponent
      requirements: [host: maker]
      interfaces: {Standard: {operations: {create: read.yaml}}}
    reader:
      type: tosca.nodes.Root
      interfaces: {Standard: {operations: {create: {implementation: read.yaml, inputs: {machine: {get_attribute: [maker, id]}}}}}}
`

const diffPlaybook = `- hosts: all
  gather_facts: false
  vars_files: [locked.yaml]
  tasks:
  - {command: echo asked, register: answer, check_mode: false, changed_when: false}
  - name: Write the settings
    copy:
      dest: "{{ dir }}/settings"
      content: "version {{ version }}\n{{ answer.stdout }} {{ db_password }} {{ licence }}\napi_token = made-on-host-{{ version }}\n"
  - {name: Quiet, copy: {dest: "{{ dir }}/quiet", content: "unlogged {{ version }}"}, no_log: true}
  - {name: Shy, copy: {dest: "{{ dir }}/shy", content: "undiffed {{ version }}"}, diff: false}
  - {name: Binary, copy: {dest: "{{ dir }}/binary", src: "binary-{{ version }}"}}
  - {name: Large, copy: {dest: "{{ dir }}/large", content: "{{ (version ~ 'x') * 100000 }}"}}
  - {name: Lines, lineinfile: {path: "{{ dir }}/{{ item }}", line: "line {{ version }}", create: true}, loop: [a, b]}
  - {name: Mode, file: {path: "{{ dir }}/folder", state: directory, mode: "07{{ version }}0"}}
  - {name: Eager, shell: "echo {{ version }} >>{{ dir }}/eager", check_mode: false}
  - block: [copy: {dest: "{{ dir }}/sly", content: "{{ version }}"}]
    check_mode: false
  - {copy: {dest: "{{ dir }}/silent", content: "{{ version }}"}, check_mode: false, changed_when: false}
`

func TestPlanDiff(t *testing.T) {
	t.Parallel()
	w, site := newWorkspace(t), t.TempDir()
	w.env = append(w.env, sshtest.Start(t, "127.0.0.2").Environ()...)
	w.write("service.yaml", strings.ReplaceAll(diffService, "DIR", site))
	w.write("configure.yaml", diffPlaybook)
	w.write("start.sh", "echo started >>"+site+"/started")
	w.write("files/binary-1", "\x001")
	w.write("files/binary-5", "\x005")
	w.write("make.yaml", "- {hosts: all, gather_facts: false, tasks: [set_stats: {data: {id: vm-1, public_address: 127.0.0.2}}]}")
	w.write("read.yaml", `- {hosts: all, gather_facts: false, tasks: [debug: {msg: "{{ machine | default(0) }}"}]}`)
	w.write("locked.yaml", "licence: from-the-vault\n")
	w.write("vault-password", "open")
	w.shell("ansible-vault encrypt --vault-password-file vault-password locked.yaml </dev/null 2>&1 | cat")
	w.setenv("ANSIBLE_VAULT_PASSWORD_FILE", "vault-password")

	first := []string{"service.yaml", "--input", "version=1", "--input", "db_password=old-hunter2"}
	wantContains(t, w.run(append([]string{"plan", "--diff"}, first...)...).stdout, "~ "+site+"/settings", "+version 1")
	wantEqual(t, "what a first diff leaves", w.shell("ls -A "+site+"; find . -name .opera"), "")
	w.run(append([]string{"deploy"}, first...)...)

	w.write("service.yaml", strings.ReplaceAll(diffService+diffNewNodes, "DIR", site))
	everything := "find .opera " + site + " -printf '%p %m\n' -type f -exec cksum {} +"
	before := w.shell(everything)
	second := []string{"plan", "--diff", "--input", "version=5", "--input", "db_password=new-hunter2"}
	text := w.run(second...).text()
	wantContains(t, text, "app: configure on 127.0.0.2", `task "Write the settings" (configure.yaml:6)`, "-version 1", "+version 5",
		"+asked (sensitive) (sensitive)", "+api_token = (sensitive)", "the task has no_log", "the task has diff: false",
		site+"/binary", "it is binary", site+"/large", "it is too large", "~ "+site+"/b ", "+line 5", "+mode: 0750",
		`task "Eager" (configure.yaml:16) cannot run in check mode`, "not run: a script has no check mode", "+a new note",
		"not run: its host is not known until maker has run", `not run: its input "machine" is not known until maker has run`)

	encoded := w.run(append(second, "--format", "json", "--plain-ansible")...).stdout
	var plan workflow.Plan
	check(t, json.Unmarshal([]byte(encoded), &plan))
	wantEqual(t, "the first file", plan.Diff[0].Changes[0].Path, site+"/settings")
	for _, secret := range []string{"hunter2", "from-the-vault", "made-on-host", "unlogged", "undiffed"} {
		if strings.Contains(text+encoded, secret) {
			t.Errorf("the diff shows %q", secret)
		}
	}
	wantEqual(t, "the state and the host", w.shell(everything), before)
}

func TestPlanDiffThroughTheDaemon(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("note/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
topology_template:
  inputs: {text: {type: string, default: old}}
  node_templates:
    note: {type: opera.nodes.File, properties: {path: `+s.path("written")+`, content: {get_input: text}}}
`)
	s.run("deploy", "note/service.yaml", "--name", "note")
	wantContains(t, s.run("plan", "--diff", "--name", "note", "--input", "text=new").stdout, "-old", "+new")

	route, body := "POST "+api.Prefix+"/deployments/note/", `{"command": "update", "inputs": {"values": {"text": "{{ 6 * 7 }}"}}, "diff": true}`
	operator := s.newToken(api.Operator)
	wantContains(t, s.call(http.StatusOK, operator, route+"plan", body), "+{{ 6 * 7 }}")
	s.call(http.StatusForbidden, s.newToken(api.Viewer), route+"plan", body)
	s.call(http.StatusUnprocessableEntity, operator, route+"runs", body)
	wantEqual(t, "the file", s.read("written"), "old")
}
