package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"opera/executor/sshtest"
)

// TestWorkers has one site live through each mishap in turn.
func TestWorkers(t *testing.T) {
	t.Parallel()
	s := startWorkerSite(t)
	s.startWorker()
	s.startWorker()
	t.Run("a killed worker interrupts its operation", s.killAWorker)
	t.Run("a killed coordinator attaches again", s.killTheCoordinator)
	t.Run("a killed server loses nothing", s.killTheServer)
	t.Run("a second interrupt stops the operation", s.interruptTwice)
	t.Run("a Compute names its queue", s.reachAZone)
	t.Run("a killed run or drift is waited for", s.killOtherCommands)
	t.Run("a deployment stays where it runs", s.stayInPlace)
	t.Run("a node has its folder", s.keepAFolder)
	t.Run("they apply a module", s.applyAModule)
	t.Run("they run an Ansible repository", s.runARepository)
	t.Run("a daemon uses them", s.serve)
	t.Run("TLS", s.connectWithTLS)
	t.Run("Temporal holds no secret", s.searchTemporal)
}

const (
	plantedSecret = "planted-hunter2"
	plantedQueue  = "planted-zone"
)

// gatedWorkspace holds a service whose one operation notes that it has begun,
// waits for the file "go", and returns what it was given.
func (s *workerSite) gatedWorkspace(t *testing.T) *workspace {
	w := s.workspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Machine:
    derived_from: tosca.nodes.Root
    attributes: {id: {type: string}}
    interfaces:
      Standard:
        inputs:
          dir: {type: string, default: "`+w.dir+`"}
          password: {type: string, default: `+plantedSecret+`}
        operations: {create: planted-create.yaml}
topology_template:
  node_templates: {planted-node: {type: Machine}}
  outputs: {id: {value: {get_attribute: [planted-node, id]}}}
`)
	w.write("planted-create.yaml", `- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: "live {{ password }}"}
  - shell: {cmd: 'echo "$WORKER_NAME" >>begun; until [ -e go -o ! -e begun ]; do sleep 0.1; done', chdir: "{{ dir }}"}
  - set_stats: {data: {id: "vm-{{ password }}"}}
`)
	return w
}

// deployUpToGate returns once the operation is waiting, with the worker that has it.
func (s *workerSite) deployUpToGate(w *workspace) (deploy, worker *background) {
	deploy = startInBackground(w, "deploy", "service.yaml", "-v", "--temporal", s.server.Address)
	eventually(w.t, "the operation has begun", func() bool {
		begun, _ := os.ReadFile(w.path("begun"))
		worker = s.workers[strings.TrimSpace(string(begun))]
		return worker != nil
	})
	deploy.awaitText("live ")
	return deploy, worker
}

func wantMachine(w *workspace, attempts int) {
	w.t.Helper()
	wantEqual(w.t, "attempts", strings.Count(w.read("begun"), "\n"), attempts)
	wantEqual[any](w.t, "the id", w.output("id"), "vm-"+plantedSecret)
}

func (s *workerSite) killAWorker(t *testing.T) {
	w := s.gatedWorkspace(t)
	w.setenv("OPERA_TEMPORAL_GRACE", "12s")
	deploy, worker := s.deployUpToGate(w)
	worker.awaitText("running planted-node: create on localhost")
	worker.signal(syscall.SIGKILL)
	wantContains(t, deploy.exits(1), fmt.Sprintf("(pid %d) stopped answering", worker.cmd.Process.Pid), "--resume --temporal="+s.server.Address)
	wantContains(t, w.run("status").text(), "interrupted")
	wantEqual(t, "attempts", strings.Count(w.read("begun"), "\n"), 1)

	w.write("go", "")
	w.run("deploy", "--resume", "--force")
	wantMachine(w, 2)
}

func (s *workerSite) killTheCoordinator(t *testing.T) {
	w := s.gatedWorkspace(t)
	deploy, _ := s.deployUpToGate(w)
	deploy.signal(syscall.SIGKILL)
	deploy.exits(-1)

	w.setenv("OPERA_WORKER_KEY", strings.Repeat("07", 32))
	wantContains(t, w.exits(1, "deploy", "--resume", "--force").text(), "left to a worker", "OPERA_WORKER_KEY")
	w.setenv("OPERA_WORKER_KEY", s.key)
	resume := startInBackground(w, "deploy", "--resume", "--force", "-v")
	resume.awaitText("attached")
	w.write("go", "")
	resume.exits(0)
	wantMachine(w, 1)
}

func (s *workerSite) killTheServer(t *testing.T) {
	w := s.gatedWorkspace(t)
	deploy, worker := s.deployUpToGate(w)
	finished := strings.Count(worker.text(), "finished")
	s.server.Kill()
	w.write("go", "")
	eventually(t, "the operation has ended", func() bool { return strings.Count(worker.text(), "finished") > finished })
	deploy.awaitText("does not answer")
	wantContains(t, s.gatedWorkspace(t).exits(1, "deploy", "service.yaml").text(), "cannot reach Temporal")

	check(t, s.server.Restart())
	deploy.exits(0)
	wantMachine(w, 1)
}

func (s *workerSite) interruptTwice(t *testing.T) {
	w := s.gatedWorkspace(t)
	deploy, worker := s.deployUpToGate(w)
	deploy.signal(syscall.SIGTERM)
	deploy.awaitText("Interrupt again")
	eventually(t, "the second is heard", func() bool {
		deploy.signal(syscall.SIGTERM)
		return strings.Contains(deploy.text(), "Stopping the running")
	})
	wantContains(t, deploy.exits(1), "stopped before it finished")
	worker.awaitText("interrupted")
}

// reachAZone also shows that the host key which one worker learnt is checked by the next.
func (s *workerSite) reachAZone(t *testing.T) {
	host := sshtest.Start(t, "127.0.0.2")
	w := s.workspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    vm:
      type: tosca.nodes.Compute
      metadata: {opera.worker_queue: `+plantedQueue+`}
      attributes: {public_address: 127.0.0.2}
    app:
      type: tosca.nodes.SoftwareComponent
      requirements: [host: vm]
      interfaces: {Standard: {operations: {create: run.sh, delete: run.sh}}}
`)
	w.write("run.sh", "true")
	startZoneWorker := func() *background {
		zone := s.workspace(t)
		zone.env = append(zone.env, host.Environ()...)
		return startInBackground(zone, "worker", "--queue", plantedQueue)
	}

	deployWithoutWorker := func() *background {
		deploy := startInBackground(w, "deploy", "service.yaml", "--resume", "--force")
		deploy.awaitText(`no worker free on the queue "` + plantedQueue + `"`)
		return deploy
	}
	deploy := deployWithoutWorker()
	deploy.signal(syscall.SIGTERM)
	wantContains(t, deploy.exits(1), "stopped before it began")

	deploy = deployWithoutWorker()
	first := startZoneWorker()
	deploy.exits(0)
	first.signal(syscall.SIGTERM)
	first.exits(0)

	host.ChangeHostKey()
	startZoneWorker()
	wantContains(t, w.exits(1, "undeploy").text(), "has changed")
}

func (s *workerSite) killOtherCommands(t *testing.T) {
	w := s.workspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [opera]
node_types:
  App:
    derived_from: tosca.nodes.Root
    interfaces: {Health: {type: opera.interfaces.Health, operations: {check: gate.sh}}}
topology_template:
  node_templates:
    app: {type: App, interfaces: {Standard: {operations: {configure: gate.sh}}}}
`)
	w.write("gate.sh", "cd "+w.dir+"; touch begun; until [ -e go -o ! -e begun ]; do sleep 0.1; done; sleep 0.3; touch ended")
	w.write("go", "")
	w.run("deploy", "service.yaml")
	for _, command := range [][]string{{"run", "app", "Standard.configure"}, {"drift"}} {
		w.shell("rm go begun ended")
		killed := startInBackground(w, command...)
		eventually(t, "it has begun", func() bool { _, err := os.Stat(w.path("begun")); return err == nil })
		killed.signal(syscall.SIGKILL)
		killed.exits(-1)
		next := startInBackground(w, "update", "-v")
		eventually(t, "the next waits", func() bool {
			return strings.Contains(next.text(), "attached") || strings.Contains(next.text(), "Waiting for the checks")
		})
		w.write("go", "")
		next.exits(0)
		w.read("ended")
	}
}

func (s *workerSite) stayInPlace(t *testing.T) {
	w := s.workspace(t)
	w.setenv("OPERA_WORKER_KEY", strings.Repeat("09", 32)) // the site's workers stay out of it
	startOn := func(machine string) *background {
		w.setenv("MACHINE", machine)
		defer w.setenv("MACHINE", "here")
		worker := startInBackground(w, "worker", "--machine", machine)
		worker.awaitText("taking operations")
		return worker
	}
	workers := map[string]*background{"one": startOn("one"), "two": startOn("two")}
	service := "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n"
	for _, name := range []string{"a", "b", "c", "d"} {
		service += "    " + name + ": {type: tosca.nodes.Root, interfaces: {Standard: {operations: {create: note.sh, configure: note.sh}}}}\n"
	}
	w.write("service.yaml", service+"    e: {type: tosca.nodes.Root, interfaces: {Standard: {operations: {configure: show.yaml}}}}")
	w.write("note.sh", "echo $MACHINE >>"+w.path("machines"))
	w.write("show.yaml", "- {hosts: all, gather_facts: false, tasks: [copy: {dest: "+w.path("shown")+`, content: "by {{ lookup('env', 'MACHINE') }}"}]}`)
	wantContains(t, w.run("plan", "--diff", "service.yaml").stdout, "+by ")
	w.run("deploy", "service.yaml")
	first := strings.Fields(w.read("machines"))[0]
	wantEqual(t, "the machines", w.read("machines"), strings.Repeat(first+"\n", 8))

	workers[first].signal(syscall.SIGTERM)
	workers[first].exits(0)
	again := []string{"run", "a", "Standard.configure"}
	waiting := startInBackground(w, again...)
	waiting.awaitText(`no worker free on the machine "` + first + `"`)
	waiting.signal(syscall.SIGTERM)
	waiting.exits(1)
	w.run(append(again, "--relocate")...)
	wantEqual(t, "those on the first machine", strings.Count(w.read("machines"), first), 8)

	w.setenv("OPERA_TEMPORAL", "")
	for _, command := range [][]string{again, {"undeploy"}, {"plan", "--diff"}} {
		wantContains(t, w.exits(1, command...).text(), "runs on workers", "--temporal "+s.server.Address, "--relocate")
	}
	w.run("update", "--relocate")
	w.run(again...)
	wantEqual(t, "those that ran here", strings.Count(w.read("machines"), "here"), 1)
}

func (s *workerSite) serve(t *testing.T) {
	w, address := s.gatedWorkspace(t), "127.0.0.1:"+freePort(t, "127.0.0.1")
	w.write("go", "")
	data := t.TempDir()
	startInBackground(w, "serve", "--listen", address, "--data", data).awaitText(`"serving"`)
	token, err := os.ReadFile(filepath.Join(data, "admin-token"))
	check(t, err)
	w.setenv("OPERA_TOKEN", strings.TrimSpace(string(token)))
	deploy := w.run("deploy", "service.yaml", "-v", "--server", "http://"+address, "--name", "planted")
	wantContains(t, deploy.text(), "running on the worker")
}

func (s *workerSite) connectWithTLS(t *testing.T) {
	w := s.gatedWorkspace(t)
	w.write("go", "")
	w.setenv("OPERA_TEMPORAL", startTLSFront(w, s.server.Address))
	client := []string{"--temporal-cert", "cert.pem", "--temporal-key", "key.pem"}
	deploy := []string{"deploy", "service.yaml"}
	wantContains(t, w.exits(1, append(deploy, client...)...).text(), "certificate")
	wantContains(t, w.exits(1, append(deploy, "--temporal-ca", "cert.pem")...).text(), "cannot reach Temporal")
	w.setenv("OPERA_TEMPORAL_CA", "cert.pem")
	w.run(append(deploy, client...)...)
	wantMachine(w, 1)
}

func (s *workerSite) searchTemporal(t *testing.T) {
	stored := s.everythingStored(t)
	wantContains(t, stored, "opera-operation")
	for _, text := range []string{"planted", s.key} {
		if strings.Contains(stored, text) {
			t.Errorf("Temporal has stored %q", text)
		}
	}
}

func TestWrongSettingsForWorkersAreExplained(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	wantContains(t, w.exits(2, "worker").text(), "--temporal")
	address := "127.0.0.1:" + freePort(t, "127.0.0.1")
	wantContains(t, w.exits(2, "worker", "--temporal", "http://"+address).text(), "host:port")
	wantContains(t, w.exits(1, "worker", "--temporal", address).text(), "OPERA_WORKER_KEY is not set")
	w.setenv("OPERA_WORKER_KEY", strings.Repeat("5e", 32))
	wantContains(t, w.exits(2, "worker", "--temporal", address, "--temporal-cert", "cert.pem").text(), "give both")
	wantContains(t, w.exits(2, "deploy", "--temporal", address, "--temporal-grace", "1s").text(), "from 10s")
	w.setenv("OPERA_WORKER_KEY", "too-short")
	refusal := w.exits(1, "worker", "--temporal", address).text()
	if wantContains(t, refusal, "OPERA_WORKER_KEY", "64 hex digits"); strings.Contains(refusal, "too-short") {
		t.Errorf("the key is shown in:\n%s", refusal)
	}
}
