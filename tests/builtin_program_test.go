package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"opera/executor/sshtest"
)

func TestCommand(t *testing.T) {
	w := builtinService(t, `
needed:
  type: opera.nodes.Command
  properties:
    command: printf %s "$TEXT" > made
    unless: test -e made
    undo: rm made
    environment: { TEXT: "it's $(not run) $HOME" }
needless:
  type: opera.nodes.Command
  properties: { command: touch found, unless: test -e found, undo: rm found }
failing:
  type: opera.nodes.Command
  properties: { command: "echo no luck >&2; exit 3", unless: test -e mended, undo: rm found }
  requirements: [ dependency: needed, dependency: needless ]`)
	w.write("~/found", "")

	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "no luck (exit code 3)")
	wantEqual(t, "text", w.read("~/made"), "it's $(not run) $HOME")
	w.write("~/mended", "")
	w.run("deploy", "--resume", "--force", "service.yaml")

	check(t, os.Remove(w.path("~/made")))
	w.wantDrift("needed")
	w.run("redeploy", "--mode", "heal")
	w.read("~/made")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), []string{"found", "mended"})
}

func TestProcessAndWaitOnAHost(t *testing.T) {
	const address = "127.0.0.2"
	server, port := sshtest.Start(t, address), freePort(t, address)
	w := builtinService(t, fmt.Sprintf(`
machine:
  type: opera.nodes.Host
  properties: { public_address: %[1]s, ssh_user: %[3]q, ssh_port: %[4]d, ssh_key_file: %[5]q }
server:
  type: opera.nodes.Process
  properties:
    command: printf %%s "$WORD" > word; python3 -m http.server --bind %[1]s %[2]s
    environment: { WORD: first }
  requirements: [ host: machine ]
ready:
  type: opera.nodes.Wait
  properties: { address: %[1]s, port: %[2]s, url: "http://%[1]s:%[2]s/word" }
  requirements: [ host: machine, dependency: server ]`, address, port, server.User, server.Port, server.KeyFile))
	url := "http://" + address + ":" + port + "/word"

	w.run("deploy", "service.yaml")
	wantEqual(t, "answer", httpGet(t, url), "first")
	w.wantDrift()

	pidFiles, _ := filepath.Glob(filepath.Join(server.Home, ".opera-*", "pid"))
	var group int
	_, err := fmt.Sscan(w.shell("cat "+pidFiles[0]), &group)
	check(t, err)
	check(t, syscall.Kill(-group, syscall.SIGKILL))
	eventually(t, "the server has ended", func() bool { return !listening(address, port) })
	w.wantDrift("server", "ready")

	w.edit("service.yaml", "first", "second")
	w.run("redeploy", "--mode", "heal")
	wantEqual(t, "answer", httpGet(t, url), "second")

	w.run("undeploy")
	wantEqual(t, "still listening", listening(address, port), false)
	wantEqual(t, "left", listTree(t, server.Home), []string{"word"})
}

func TestProcessAndWaitFailPlainly(t *testing.T) {
	w := builtinService(t, fmt.Sprintf(`
brief:
  type: opera.nodes.Process
  properties: { command: "echo no such port; exit 4" }
silent:
  type: opera.nodes.Wait
  properties: { url: "http://127.0.0.1:%s/", timeout: 1 }`, freePort(t, "127.0.0.1")))
	wantContains(t, w.exits(1, "deploy", "--keep-going", "service.yaml").text(), "exit code 4", "no such port", "Connection refused")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), nil)
}

func TestCommandUndoesEachOfItsCommands(t *testing.T) {
	w := builtinService(t, `
command:
  type: opera.nodes.Command
  properties: { command: touch one $MORE, unless: test -e theirs, undo: rm eno $MORE, environment: { MORE: a } }`)
	w.run("deploy", "service.yaml")
	for _, edit := range [][2]string{{"eno", "one"}, {"MORE: a", "MORE: b"}, {"one", "two"}} {
		w.edit("service.yaml", edit[0], edit[1])
		w.run("update", "service.yaml")
	}
	wantEqual(t, "before", w.shell("ls ~ | xargs"), "a b one two")
	// This one never runs, so its undo must not.
	w.write("~/theirs", "")
	w.edit("service.yaml", "two", "theirs")
	w.run("update", "service.yaml")

	w.shell("mv ~/two ~/away")
	wantContains(t, w.exits(1, "undeploy").text(), "two", "exit code 1")
	w.shell("mv ~/away ~/two; touch ~/b")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), []string{"theirs"})
}

func TestProcessIsFoundWhereverItGoes(t *testing.T) {
	w := builtinService(t, `
closing:
  type: opera.nodes.Process
  properties:
    command: echo $$ > closing; exec python3 -c 'import os, time; os.closerange(0, 99); time.sleep(100)'
leaving:
  type: opera.nodes.Process
  properties: { command: setsid sh -c 'echo $$ > leaving; exec sleep 100' }
daemon:
  type: opera.nodes.Process
  properties: { command: setsid sleep 100 & echo $! > daemon }`)
	running := func() string {
		return w.shell(`cd; for name in *; do if grep -qs '^State:.[^Z]' /proc/$(cat $name)/status; then echo $name; fi; done | xargs`)
	}
	w.exits(1, "deploy", "--keep-going", "service.yaml")
	wantEqual(t, "running", running(), "closing leaving")
	w.run("run", "closing", "Health.check")
	w.run("undeploy")
	wantEqual(t, "running", running(), "")
}

func TestProcessOnATakenPortIsNotStarted(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(other.Close)
	_, port, _ := strings.Cut(other.Listener.Addr().String(), ":")
	w := builtinService(t, strings.ReplaceAll(`
sleepy:
  type: opera.nodes.Process
  properties: { command: sleep 2; python3 -m http.server --bind 127.0.0.1 PORT }
busy:
  type: opera.nodes.Process
  properties: { command: "timeout 2 sh -c 'while :; do :; done'; python3 -m http.server --bind 127.0.0.1 $(cat port)" }
deaf:
  type: opera.nodes.Process
  properties: { command: sleep 100, health: PORT }`, "PORT", port))
	w.write("~/port", port)
	text := w.exits(1, "deploy", "--keep-going", "service.yaml").text()
	wantContains(t, text, "sleepy: start failed", "busy: start failed", "Address already in use")
	wantContains(t, w.exits(1, "run", "deaf", "Health.check").text(), "is taken by another program")
}

func TestHealthOfAProcess(t *testing.T) {
	port := freePort(t, "127.0.0.2")
	w := builtinService(t, `
server:
  type: opera.nodes.Process
  properties: { command: echo $$ > pid; exec python3 -m http.server --bind 127.0.0.2 `+port+`, health: `+port+` }
page:
  type: opera.nodes.Process
  properties: { command: sleep 100, directory: ~/site, environment: { PAGE: index }, health: cat $PAGE }`)
	w.write("~/site/index", "")
	w.run("deploy", "service.yaml")
	eventually(t, "the server listens", func() bool { return listening("127.0.0.2", port) })
	w.run("run", "server", "Health.check")
	pid := w.read("~/pid")
	w.edit("service.yaml", "health: "+port, "health: http://127.0.0.2:"+port+"/site/index")
	w.run("update", "service.yaml")
	wantEqual(t, "the process after a new health", w.read("~/pid"), pid)
	w.run("run", "server", "Health.check")

	check(t, os.Remove(w.path("~/site/index")))
	wantContains(t, w.exits(1, "run", "server", "Health.check").text(), "/site/index answers with status 404")
	wantContains(t, w.exits(1, "run", "page", "Health.check").text(), "failed with exit code 1", "No such file")
	w.shell("kill -9 " + pid)
	wantContains(t, w.exits(1, "run", "server", "Health.check").text(), "It is not running", "GET /site/index")
}

func TestWaitRunsAgainWhenWhatItNeedsHasChanged(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	t.Cleanup(server.Close)
	w := builtinService(t, `
settings: { type: opera.nodes.File, properties: { path: ~/settings, content: first } }
program: { type: opera.nodes.Process, properties: { command: sleep 100, watch: [ { get_attribute: [ settings, checksum ] } ] } }
ready: { type: opera.nodes.Wait, properties: { url: "`+server.URL+`" }, requirements: [ dependency: program ] }`)
	w.run("deploy", "service.yaml")
	w.run("update", "service.yaml")
	wantEqual(t, "requests", asked.Load(), 1)
	w.edit("service.yaml", "first", "second")
	w.run("update", "service.yaml")
	wantEqual(t, "requests after a restart", asked.Load(), 2)
}
