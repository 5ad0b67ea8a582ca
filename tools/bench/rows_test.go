package bench

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"opera/executor/sshtest"
)

func rows() []row {
	all := []row{
		{name: "chain", title: "chain of 24 operations without modules, one worker", target: "6x", cached: true, work: chain(24, false, "", "")},
		{name: "modules", title: "chain of 12 operations of four modules, one worker", target: "4x", cached: true, work: chain(12, false, fourModules, "")},
		{name: "facts", title: "the same with facts", target: "4x", cached: true, work: chain(12, true, fourModules, "")},
		{name: "ssh", title: "the four modules over SSH", target: "3x", cached: true, work: chain(12, false, fourModules, "127.0.0.2")},
		{name: "waiting", title: "20 independent nodes that wait 2 s, on defaults", target: "8x", cached: true, work: waiting},
		{name: "validate", title: "`validate`, 10,000 nodes", target: "20x, under 150 MB", work: validate(large)},
		{name: "deploy", title: "`deploy`, 1,000 nodes without playbooks", target: "20x", work: deployLarge(1000)},
		{name: "deploy-10k", title: "`deploy`, 10,000 such nodes", target: "at most 12x the row above", alone: true, work: deployLarge(10000)},
		{name: "outputs", title: "`outputs`, 1,000 nodes", target: "40x", work: outputsOfLarge},
		{name: "plan", title: "empty `plan`, 10,000 nodes", target: "at most 3x their `validate`", alone: true, work: emptyPlan},
		{name: "validate-2.0", title: "`validate`, 10,000 nodes in TOSCA 2.0", target: "as 1.3", alone: true, work: validate(largeInTwo)},
		{name: "validate-profile", title: "`validate`, a profile of 1,000 files", target: "as 1.3", alone: true, work: largeProfile},
		{name: "three-tier", title: "`examples/three-tier`, deploy and undeploy, on defaults", target: "6x", cached: true, work: threeTier},
	}
	if *examples != "" {
		all = append(all, row{name: "examples", title: "six of xOpera's examples, deploy and undeploy, on defaults", target: "10x", cached: true, work: theirExamples})
	}
	return all
}

const header = "tosca_definitions_version: tosca_simple_yaml_1_3\n"

const stepType = `node_types:
  Step:
    derived_from: tosca.nodes.Root
    properties:
      before: { type: string }
      folder: { type: string }
    attributes:
      trail: { type: string }
    requirements:
      - host: { capability: tosca.capabilities.Compute, relationship: tosca.relationships.HostedOn, occurrences: [ 0, 1 ] }
    interfaces:
      Standard:
        operations:
          create:
            implementation: create.yaml
            inputs:
              name_of_step: { type: string, value: { get_property: [ SELF, before ] } }
              folder: { type: string, value: { get_property: [ SELF, folder ] } }
topology_template:
  node_templates:
`

const fourModules = `    - file: { path: "{{ folder }}/{{ name_of_step }}", state: directory }
    - copy: { dest: "{{ folder }}/{{ name_of_step }}/note", content: "{{ name_of_step }}" }
    - command: cat {{ folder }}/{{ name_of_step }}/note
      register: note
    - stat: { path: "{{ folder }}/{{ name_of_step }}/note" }
      register: found
      failed_when: not found.stat.exists or note.stdout != name_of_step
`

// steps writes a service of n nodes that each run the tasks. first goes before them.
func steps(t *trial, n int, facts bool, tasks, first string, requirements func(i int) []string) {
	t.write("create.yaml", fmt.Sprintf("- hosts: all\n  gather_facts: %t\n  tasks:\n%s    - set_stats: { data: { trail: \"did {{ name_of_step }}\" } }\n", facts, tasks))
	text := header + stepType + first
	for i := range n {
		text += fmt.Sprintf("    n%d:\n      type: Step\n      properties: { before: s%[1]d, folder: %q }\n      requirements: [ %s ]\n", i, t.dir, strings.Join(requirements(i), ", "))
	}
	text += "  outputs:\n"
	for i := range n {
		text += fmt.Sprintf("    n%d: { value: { get_attribute: [ n%[1]d, trail ] } }\n", i)
	}
	t.write("service.yaml", text)
}

func expectSteps(t *trial, n int) {
	printed := t.outputs()
	for i := range n {
		t.expect(printed, fmt.Sprintf("n%d", i), fmt.Sprintf("did s%d", i))
	}
}

func chain(n int, facts bool, tasks, address string) func(*trial) {
	return func(t *trial) {
		host := ""
		if address != "" {
			defer serve(t, address).Stop()
			host = "    vm: { type: tosca.nodes.Compute, attributes: { public_address: " + address + " } }\n"
		}
		steps(t, n, facts, tasks, host, func(i int) (requirements []string) {
			if i > 0 {
				requirements = append(requirements, fmt.Sprintf("dependency: n%d", i-1))
			}
			if host != "" {
				requirements = append(requirements, "host: vm")
			}
			return requirements
		})
		t.timed("deploy", "--workers", "1", "service.yaml")
		expectSteps(t, n)
	}
}

// serve starts an sshd that both tools can reach.
func serve(t *trial, addresses ...string) *sshtest.Server {
	server := sshtest.Start(t, addresses...)
	t.env = append(t.env, server.Environ()...)
	if t.program != *operaPath {
		// xOpera has no setting for the port, and would write to the user's known hosts.
		t.env = append(t.env, "ANSIBLE_REMOTE_PORT="+strconv.Itoa(server.Port),
			"ANSIBLE_SSH_ARGS=-C -o ControlMaster=auto -o ControlPersist=60s -o UserKnownHostsFile="+filepath.Join(t.dir, "known_hosts"))
	}
	return server
}

func waiting(t *trial) {
	steps(t, 20, false, "    - command: sleep 2\n", "", func(int) []string { return nil })
	t.timed("deploy", "service.yaml")
	expectSteps(t, 20)
}

// large is a tree of n nodes, each with properties, a function and a requirement.
func large(n int) string {
	var text strings.Builder
	text.WriteString(header + `node_types:
  Item:
    derived_from: tosca.nodes.Root
    properties:
      label: { type: string }
      size: { type: integer }
      region: { type: string }
topology_template:
  inputs:
    region: { type: string, default: north }
  node_templates:
`)
	for i := range n {
		fmt.Fprintf(&text, "    n%d:\n      type: Item\n      properties:\n        label: item %[1]d\n        size: %[1]d\n        region: { get_input: region }\n", i)
		if i > 0 {
			fmt.Fprintf(&text, "      requirements:\n        - dependency: n%d\n", (i-1)/2)
		}
	}
	fmt.Fprintf(&text, "  outputs:\n    last: { value: { get_attribute: [ n%d, label ] } }\n", n-1)
	return text.String()
}

func largeInTwo(n int) string {
	return strings.NewReplacer(
		header, "tosca_definitions_version: tosca_2_0\nimports:\n  - profile: org.oasis-open.tosca.simple:2.0\n",
		"tosca.nodes.Root", "Root", "topology_template", "service_template", "get_", "$get_",
	).Replace(large(n))
}

func validate(service func(int) string) func(*trial) {
	return func(t *trial) {
		t.write("service.yaml", service(10000))
		if printed := t.timed("validate", "service.yaml"); !strings.HasSuffix(string(printed), "Done.\n") {
			t.Fatalf("validate printed %s", printed)
		}
	}
}

func largeProfile(t *trial) {
	const version = "tosca_definitions_version: tosca_2_0\n"
	profile, service := version+"profile: org.example.large:1.0\nimports:\n", version+"imports:\n  - profile: org.example.large:1.0\nservice_template:\n  node_templates:\n"
	for i := range 1000 {
		imports, parent := "", ""
		if i > 0 {
			imports, parent = fmt.Sprintf("imports: [ t%d.yaml ]\n", (i-1)/2), fmt.Sprintf("    derived_from: T%d\n", (i-1)/2)
		}
		t.write(fmt.Sprintf("t%d.yaml", i), fmt.Sprintf("%s%snode_types:\n  T%d:\n%s    properties:\n      p%[3]d: { type: integer, default: 1 }\n", version, imports, i, parent))
		profile += fmt.Sprintf("  - t%d.yaml\n", i)
		service += fmt.Sprintf("    n%d: { type: T%[1]d }\n", i)
	}
	t.write("profile.yaml", profile)
	t.write("service.yaml", service)
	t.timed("validate", "service.yaml")
}

func deployLarge(n int) func(*trial) {
	return func(t *trial) {
		t.write("service.yaml", large(n))
		t.timed("deploy", "service.yaml")
		t.expect(t.outputs(), "last", fmt.Sprintf("item %d", n-1))
	}
}

func outputsOfLarge(t *trial) {
	t.write("service.yaml", large(1000))
	t.run("deploy", "service.yaml")
	t.expect(t.timed("outputs", "--format", "json"), "last", "item 999")
}

func emptyPlan(t *trial) {
	t.write("service.yaml", large(10000))
	t.run("deploy", "service.yaml")
	t.timed("plan", "--detailed-exitcode") // fails unless it is empty
}

func threeTier(t *trial) {
	defer serve(t, "127.0.0.2", "127.0.0.3").Stop()
	t.copy(filepath.Join("..", "..", "examples", "three-tier"), t.dir)
	httpPort := freePort(t)
	t.write("inputs.yaml", fmt.Sprintf("{ folder: %q, db_port: %d, app_port: %d, http_port: %d }", filepath.Join(t.dir, "live"), freePort(t), freePort(t), httpPort))
	t.timed("deploy", "--inputs", "inputs.yaml", "service.yaml")
	defer t.timed("undeploy")
	answer, err := http.Get(fmt.Sprintf("http://127.0.0.3:%d/", httpPort))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if page, _ := io.ReadAll(answer.Body); !strings.Contains(string(page), "Hello") {
		t.Fatalf("the proxy answered %s", page)
	}
}

// theirExamples runs those of xOpera's examples that need nothing but this machine,
// less the three that xOpera 0.7.0 itself cannot deploy.
func theirExamples(t *trial) {
	root := t.dir
	for _, name := range strings.Fields("artifacts attribute_mapping hello intrinsic_functions outputs policy_triggers") {
		t.dir = filepath.Join(root, name)
		t.copy(filepath.Join(*examples, name), t.dir)
		t.timed("deploy", "service.yaml")
		if info := t.run("info", "--format", "json"); !strings.Contains(string(info), `"status": "deployed"`) {
			t.Fatalf("%s is not deployed: %s", name, info)
		}
		t.timed("undeploy")
	}
}

func (t *trial) copy(from, to string) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func freePort(t *trial) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
