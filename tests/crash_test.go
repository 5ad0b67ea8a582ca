package tests

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"opera/state"
)

func newCrashSite(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.copyIn("testdata/crash")
	w.shell("mkdir ~/machines scratch && touch ~/journal")
	w.setenv("TMPDIR", w.path("scratch"))
	return w
}

// TestKilledAtRandom kills opera in deploy, update and undeploy in turn.
// OPERA_TEST_KILLS says how often.
func TestKilledAtRandom(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("OPERA_TEST_KILLS"), "6"))
	check(t, err)
	stages := []struct {
		args []string
		ids  any
	}{
		{[]string{"deploy", "service.yaml", "--resume"}, "db-1 cache-1 app-1"},
		{[]string{"update", "--input", "size=2", "--input", "greeting=hi", "--allow-delete"}, "db-1 cache-1 app-2"},
		{[]string{"undeploy"}, nil},
	}
	var lengths []time.Duration
	for w, i := newCrashSite(t), 0; i < len(stages); i++ {
		start := time.Now()
		w.run(stages[i].args...)
		lengths = append(lengths, time.Since(start))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for killed := 0; killed < kills; {
		w := newCrashSite(t)
		for i, stage := range stages {
			if w.killAfter(time.Duration(random.Float64()*float64(lengths[i])), stage.args) {
				killed++
			}
			finished := w.finishedOperations()
			w.write("~/journal", "")
			w.run(stage.args...)
			for line := range strings.Lines(w.read("~/journal")) {
				if slices.Contains(finished, strings.TrimSpace(line)) {
					t.Fatalf("%s ran %q again, which had finished", stage.args[0], line)
				}
			}
			wantEqual(t, "the outputs after "+stage.args[0], w.output("ids"), stage.ids)
		}
		wantEqual(t, "what is left", listTree(t, w.path("~/machines")), nil)
	}
}

// killAfter runs opera, kills it if it lasts that long, and waits until nothing
// is left of it. It keeps the events in a file.
func (w *workspace) killAfter(delay time.Duration, args []string) (killed bool) {
	events, err := os.Create(w.path("events"))
	check(w.t, err)
	defer events.Close()
	cmd := w.command(append(args, "--json")...)
	cmd.Stdout = events
	check(w.t, cmd.Start())
	timer := time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	timer.Stop()
	eventually(w.t, "its processes and temporary files are gone", func() bool {
		// grep finds the workspace in the environment of whatever opera started.
		holders, _ := exec.Command("sh", "-c", `grep -lsF "$0" /proc/[0-9]*/environ`, "HOME="+w.home).Output()
		return len(holders) == 0 && listTree(w.t, w.path("scratch")) == nil
	})
	check(w.t, state.Open(w.path(".opera"), state.Options{}).View(state.Check))
	return !cmd.ProcessState.Exited()
}

// finishedOperations lists those that the killed run had reported as finished.
func (w *workspace) finishedOperations() (finished []string) {
	for line := range strings.Lines(w.read("events")) {
		var event struct{ Kind, Name, Operation string }
		if json.Unmarshal([]byte(line), &event) == nil && event.Kind == "operation_finished" {
			finished = append(finished, event.Name+" "+event.Operation)
		}
	}
	return finished
}

func TestAResultIsStoredBeforeItsOperationEnds(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Machine:
    derived_from: tosca.nodes.Root
    attributes: { id: { type: string }, root_password: { type: string } }
    interfaces: { Standard: { operations: { create: create.yaml } } }
topology_template:
  node_templates: { machine: { type: Machine } }
  outputs: { id: { value: { get_attribute: [ machine, id ] } } }
`)
	w.write("create.yaml", `- hosts: all
  gather_facts: false
  tasks:
    - set_stats: { data: { id: i-42, root_password: made-up-here } }
    - debug: msg="log in with made-up-here"
    - shell: touch `+w.path("reached")+`; sleep 600
`)
	shown, err := os.Create(w.path("shown"))
	check(t, err)
	defer shown.Close()
	cmd := w.command("deploy", "service.yaml", "--verbose")
	cmd.Stdout = shown
	check(t, cmd.Start())
	eventually(t, "the last task runs", func() bool {
		_, err := os.Stat(w.path("reached"))
		return err == nil && strings.Contains(w.run("status", "machine").text(), "i-42")
	})
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	wantEqual(t, "the id", w.output("id"), "i-42")
	wantEqual(t, "the secret is shown", strings.Contains(w.read("shown"), "made-up-here"), false)
}
