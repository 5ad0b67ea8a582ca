package tests

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"opera/executor/sshtest"
)

// A machine is a Debian with systemd, Docker and Podman, booted in a container
// without a network. It forgets everything when its test ends.
type machine struct{ key, port string }

func bootMachine(t *testing.T) machine {
	image := os.Getenv("OPERA_TEST_MACHINE")
	if image == "" {
		t.Skip("needs root, so only make test-full runs it")
	}
	shared := t.TempDir()
	check(t, os.CopyFS(shared, os.DirFS("testdata/machine")))
	m := machine{key: filepath.Join(shared, "key")}
	sshtest.NewKey(t, m.key)
	boot := exec.Command("sudo", "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1", "systemd-nspawn", "--quiet", "--directory", image,
		"--volatile=overlay", "--private-network", "--register=no", "--keep-unit", "--console=pipe",
		"--system-call-filter=@keyring bpf", "--bind", shared+":/shared", "/shared/boot")
	boot.Stderr = os.Stderr
	check(t, boot.Start())
	m.port = forward(t, filepath.Join(shared, "ssh"))
	t.Cleanup(func() {
		_ = m.command("sudo systemctl poweroff --force").Run() // it may hang up first
		check(t, boot.Wait())
	})
	eventually(t, "the machine has booted", func() bool { return m.command("systemctl is-system-running").Run() == nil })
	return m
}

// forward returns a loopback port that leads to a Unix socket.
func forward(t *testing.T, socket string) string {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // ssh reports a broken connection
		to.Close()
	}
	go func() {
		for outer, err := listener.Accept(); err == nil; outer, err = listener.Accept() {
			if inner, err := net.Dial("unix", socket); err != nil {
				outer.Close()
			} else {
				go pipe(inner, outer)
				go pipe(outer, inner)
			}
		}
	}()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (m machine) command(script string) *exec.Cmd {
	return exec.Command("ssh", "-q", "-F", "none", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
		"-i", m.key, "-p", m.port, "tester@127.0.0.2", "set -e; "+script)
}

func (m machine) shell(t *testing.T, script string) string {
	t.Helper()
	output, err := m.command(script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// service is builtinService with every node on the machine.
func (m machine) service(t *testing.T, nodes string) *workspace {
	return builtinService(t, strings.ReplaceAll(nodes, "\n  type:", "\n  requirements: [ host: machine ]\n  type:")+fmt.Sprintf(`
machine:
  type: opera.nodes.Host
  properties: { public_address: 127.0.0.2, ssh_user: tester, ssh_port: %s, ssh_key_file: %q }`, m.port, m.key))
}

func TestOnAMachine(t *testing.T) {
	m := bootMachine(t)
	t.Run("root's files and programs", m.testBecome)
	t.Run("system service", func(t *testing.T) { m.testService(t, "system", "root") })
	t.Run("user's service", func(t *testing.T) { m.testService(t, "user", "tester") })
	t.Run("service on a taken port", m.testTakenPort)
	t.Run("docker", func(t *testing.T) {
		m.testContainer(t, "sudo docker", `become: true, ports: [ "127.0.0.1:8080:80" ]`, "80", "8080")
	})
	t.Run("podman", func(t *testing.T) { m.testContainer(t, "podman", "engine: podman, network: host", "8081", "8081") })
}

func (m machine) testBecome(t *testing.T) {
	w := m.service(t, `
folder:
  type: opera.nodes.Directory
  properties: { path: /opt/shop/data, owner: nobody, mode: "0700", become: true }
file:
  type: opera.nodes.File
  properties: { path: /etc/issue, content: Shop, become: true }
command:
  type: opera.nodes.Command
  properties: { command: touch made, unless: test -e made, undo: rm made, become: true }
process:
  type: opera.nodes.Process
  properties: { command: sleep 4321, become: true }`)
	const survey = "sudo ls /opt /root; cat /etc/issue; busybox ps | grep -c 'sleep 432[1]' || true"
	before := m.shell(t, survey)
	w.run("deploy", "service.yaml")
	wantEqual(t, "owners", m.shell(t, "sudo stat -c '%U %a' /opt/shop /opt/shop/data /root/made"), "root 755\nnobody 700\nroot 644")
	wantEqual(t, "file", m.shell(t, "cat /etc/issue"), "Shop")
	wantContains(t, m.shell(t, "busybox ps | grep 'sleep 432[1]'"), "root")
	w.wantDrift()
	w.run("undeploy")
	wantEqual(t, "what is left", m.shell(t, survey), before)
}

func (m machine) testService(t *testing.T, scope, user string) {
	w := m.service(t, fmt.Sprintf(`
own:
  type: opera.nodes.Service
  properties:
    name: shop
    command: /bin/sh -c 'echo no luck; exit 3'
    environment: { TEXT: "it's 100%% \"$HOME\" \\ ;\nmore" }
    become: %[1]t
found:
  type: opera.nodes.Service
  properties: { name: other, environment: { "ON": true }, health: test $ON = true, become: %[1]t }`, user == "root"))
	m.shell(t, `printf '[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=default.target\n' | sudo tee /lib/systemd/`+scope+"/other.service")
	systemctl := "sudo -Eu " + user + " systemctl --" + scope
	states := systemctl + " show --value -p LoadState,ActiveState,UnitFileState shop other | xargs"
	before := m.shell(t, states)

	wantContains(t, w.exits(1, "deploy", "--keep-going", "service.yaml").text(), "does not stay up", "exit code was 3")
	w.run("undeploy")
	wantEqual(t, "units after a failure", m.shell(t, states), before)

	w.edit("service.yaml", "echo no luck; exit 3", "printenv TEXT > text; exec sleep 1000")
	w.run("deploy", "service.yaml")
	wantEqual(t, "units", m.shell(t, states), "loaded active enabled loaded active enabled")
	text := "sudo cat ~" + user + "/text"
	wantEqual(t, "environment", m.shell(t, text), "it's 100% \"$HOME\" \\ ;\nmore")
	wantContains(t, m.shell(t, "sudo cat /proc/$("+systemctl+" show --value -p MainPID other)/environ"), "ON=true")
	w.run("run", "found", "Health.check")
	w.wantDrift()

	m.shell(t, systemctl+" stop shop; "+systemctl+" disable other")
	wantContains(t, w.exits(1, "run", "own", "Health.check").text(), "It is not running")
	w.wantDrift("own", "found")
	w.edit("service.yaml", "100%", "50%")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "healed units", m.shell(t, states), "loaded active enabled loaded active enabled")
	wantContains(t, m.shell(t, text), "50%")

	w.run("undeploy")
	wantEqual(t, "units left", m.shell(t, states), before)
}

func (m machine) testTakenPort(t *testing.T) {
	w := m.service(t, `
web:
  type: opera.nodes.Service
  properties: { name: web, command: python3 -m http.server 8090, user: nobody, health: 8090, become: true }`)
	m.shell(t, "sudo systemd-run --unit holder busybox httpd -f -p 8090")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "does not stay up")
	m.shell(t, "sudo systemctl stop holder")
	w.run("undeploy")
	w.run("deploy", "service.yaml")
	w.run("run", "web", "Health.check")
	w.run("undeploy")
}

func (m machine) testContainer(t *testing.T, engine, properties, innerPort, outerPort string) {
	w := m.service(t, `
web:
  type: opera.nodes.Container
  properties: {
    name: web, image: "box:1", volumes: [ "pages:/pages" ], environment: { TEXT: "it's $HOME" }, health: `+outerPort+`,
    arguments: [ sh, -c, 'echo no luck; exit 3' ], `+properties+` }`)
	m.shell(t, engine+" import --change 'VOLUME /pages' --change 'VOLUME /own' /srv/box.tar box:1; "+engine+" create --name web box:1 sh")
	names := engine + " ps --all --format '{{.Names}}'"
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "already in use")
	w.run("undeploy")
	wantEqual(t, "someone else's", m.shell(t, names), "web")
	m.shell(t, engine+" rm --volumes web")

	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "does not stay up", "no luck")
	w.edit("service.yaml", "echo no luck; exit 3", `echo "$TEXT" >> /pages/index.html; echo . >> /own/starts; trap exit TERM; busybox httpd -f -h /pages -p `+innerPort+" & wait")
	w.run("deploy", "--resume", "service.yaml")
	page := "busybox wget -qO- http://127.0.0.1:" + outerPort
	wantEqual(t, "page", m.shell(t, page), "it's $HOME")
	w.run("run", "web", "Health.check")
	w.wantDrift()

	m.shell(t, engine+" stop web")
	w.wantDrift("web")
	w.edit("service.yaml", "$HOME", "new")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "page, from the same volume", m.shell(t, page), "it's $HOME\nit's new")
	wantEqual(t, "the image's own volume", m.shell(t, engine+" exec web busybox cat /own/starts"), ".\n.")

	w.run("undeploy")
	wantEqual(t, "containers left", m.shell(t, names), "")
	wantEqual(t, "volumes left", m.shell(t, engine+" volume ls --quiet | wc -l"), "2")
}
