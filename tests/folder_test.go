package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"

	"opera/executor/sshtest"
)

// Each operation adds a line to its folder's diary and to a terraform.tfstate, and reports both.
const (
	diaryScript = `echo "$step" >>"$opera_node_folder/diary"; echo "$step-state" >>terraform.tfstate
echo $(cat "$opera_node_folder/diary" terraform.tfstate) >"$dir/seen"
while [ -e "$dir/hold" ]; do sleep 0.05; done
[ ! -e "$dir/fail" ]
`
	diaryPlaybook = `- hosts: all
  gather_facts: false
  tasks:
    - shell: sh diary.sh
      environment: {step: "{{ step }}", dir: "{{ dir }}", opera_node_folder: "{{ opera_node_folder }}"}
`
)

func (w *workspace) writeDiary(implementation, host string) {
	w.write("diary.sh", diaryScript)
	w.write("diary.yaml", diaryPlaybook)
	requirements := ""
	if host != "" {
		requirements = ", requirements: [host: vm]}\n    vm: {type: opera.nodes.Host, properties: " + host
	}
	w.write("service.yaml", fmt.Sprintf(`tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
node_types:
  Diary:
    derived_from: opera.nodes.Root
    interfaces:
      Standard:
        inputs: {dir: {value: %q}}
        operations:
          create: {implementation: &files {primary: %s, dependencies: [diary.sh]}, inputs: {step: {value: made}}}
          configure: {implementation: *files, inputs: {step: {value: {get_input: step}}}}
          delete: {implementation: *files, inputs: {step: {value: gone}}}
topology_template:
  inputs: {step: {type: string, default: one}}
  node_templates:
    diary: {type: Diary%s}
`, w.dir, implementation, requirements))
}

func (w *workspace) wantSeen(steps ...string) {
	w.t.Helper()
	wantEqual(w.t, "the diary and the state", w.read("seen"), strings.Join(steps, " ")+" "+strings.Join(steps, "-state ")+"-state\n")
}

func (w *workspace) nodeFolders() []string {
	folders, _ := filepath.Glob(w.path(".opera/state.d/nodes/*"))
	return folders
}

// killInStep kills a process once an update has written its step, and lets later operations end.
func (w *workspace) killInStep(step string, kill func(update *background)) {
	w.write("hold", "")
	update := startInBackground(w, "update", "--input", "step="+step)
	eventually(w.t, "the step is written", func() bool { return strings.Contains(w.read("seen"), step+"-state") })
	kill(update)
	check(w.t, os.Remove(w.path("hold")))
}

func killOpera(update *background) {
	update.signal(syscall.SIGKILL)
	update.exits(-1)
}

func TestANodesFolderOutlastsEverything(t *testing.T) {
	t.Parallel()
	for _, implementation := range []string{"diary.sh", "diary.yaml"} {
		t.Run(implementation, func(t *testing.T) {
			w := newWorkspace(t)
			w.writeDiary(implementation, "")
			w.run("deploy", "service.yaml")
			w.wantSeen("made", "one")

			identity, err := age.GenerateX25519Identity()
			check(t, err)
			w.setenv("OPERA_AGE_KEY", identity.String())
			w.write("fail", "")
			w.exits(1, "update", "--input", "step=two")
			check(t, os.Remove(w.path("fail")))
			w.killInStep("three", killOpera)
			w.edit("service.yaml", "diary: {type: Diary", "journal: {metadata: {opera.moved_from: diary}, type: Diary")
			w.run("update", "--input", "step=four")
			w.wantSeen("made", "one", "two", "three", "four")
			wantEqual(t, "plain files", w.shell("grep -rl four .opera || true"), "")

			w.run("state", "export", "all.tar")
			wantContains(t, w.run("forget", "journal").text(), "The folder of journal is kept in")
			wantEqual(t, "folders", len(w.nodeFolders()), 0)
			w.run("state", "import", "all.tar")
			w.run("update", "--replace", "journal")
			w.wantSeen("made", "four")
			w.run("undeploy")
			w.wantSeen("made", "four", "gone")
			wantEqual(t, "folders", len(w.nodeFolders()), 0)
		})
	}
}

func TestANodesFolderGoesToAScriptsHost(t *testing.T) {
	t.Parallel()
	w, server := newWorkspace(t), sshtest.Start(t, "127.0.0.2")
	w.env = append(w.env, server.Environ()...)
	w.writeDiary("diary.sh", fmt.Sprintf("{public_address: 127.0.0.2, ssh_port: %d}", server.Port))
	w.write("fail", "")
	w.exits(1, "deploy", "service.yaml")
	check(t, os.Remove(w.path("fail")))
	w.run("deploy", "--resume", "--force")
	w.run("undeploy")
	w.wantSeen("made", "made", "one", "gone")
	wantEqual(t, "what is left on the host", listTree(t, server.TempDir), nil)
}

func TestCheckModeLeavesANodesFolderAlone(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.writeDiary("diary.yaml", "")
	w.write("diary.yaml", `- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: "{{ lookup('password', opera_node_folder + '/' + step) }}", dest: "{{ dir }}/{{ step }}"}
`)
	w.run("deploy", "service.yaml")
	wantContains(t, w.run("drift").text(), "1 unchanged")
	w.run("plan", "--diff", "--input", "step=two")
	wantEqual(t, "the folder", listTree(t, w.nodeFolders()[0]), []string{"made", "one"})
}

func TestALeftOverHasACopyOfTheFolder(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.writeDiary("diary.sh", "")
	w.edit("service.yaml", "value: made", "value: {get_input: step}")
	w.edit("service.yaml", "value: gone", "value: {get_input: step}")
	w.run("deploy", "service.yaml")
	w.run("update", "--input", "step=two", "--rerun", "diary")
	w.wantSeen("one", "one", "two", "two")
	w.run("update", "--allow-delete=diary@1")
	wantEqual(t, "what its delete saw", w.read("seen"), "one one one one-state\n")
	wantEqual(t, "folders", len(w.nodeFolders()), 1)
}

func (s *workerSite) keepAFolder(t *testing.T) {
	w := s.workspace(t)
	w.writeDiary("diary.sh", "")
	w.setenv("OPERA_TEMPORAL", s.server.Address)
	w.run("deploy", "service.yaml")
	w.killInStep("two", killOpera)
	w.run("update", "--input", "step=three")
	w.wantSeen("made", "one", "two", "three")
}
