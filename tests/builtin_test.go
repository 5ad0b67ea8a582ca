package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"opera/executor/sshtest"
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

func TestDirectoryAndFile(t *testing.T) {
	w := builtinService(t, `
made:
  type: opera.nodes.Directory
  properties: { path: "~/new/it's here", mode: "0750" }
found:
  type: opera.nodes.Directory
  properties: { path: ~/old, purge: true }
filled:
  type: opera.nodes.Directory
  properties: { path: ~/filled }
purged:
  type: opera.nodes.Directory
  properties: { path: ~/purged, purge: true }
text:
  type: opera.nodes.File
  properties: { path: ~/old/settings.json, content: '{"a":  1}' }
page:
  type: opera.nodes.File
  properties:
    path: "~/new/it's here/page"
    template: { get_artifact: [ SELF, page ] }
    variables: { title: Shop }
    mode: "0640"
  artifacts:
    page: { type: tosca.artifacts.File, file: page.j2 }
  requirements: [ dependency: made ]`)
	w.write("page.j2", "<h1>{{ variables.title }}</h1>\n")
	w.write("~/old/settings.json", "original")

	w.run("deploy", "service.yaml")
	wantEqual(t, "content", w.read("~/old/settings.json"), `{"a":  1}`)
	wantEqual(t, "template", w.read("~/new/it's here/page"), "<h1>Shop</h1>\n")
	wantContains(t, w.shell("ls -lR ~/new"), "drwxr-x---", "-rw-r-----")
	wantEqual(t, "the parent's mode", w.shell("stat -c %a ~/new"), w.shell("mkdir plain; stat -c %a plain"))

	w.write("~/old/settings.json", "tampered")
	w.wantDrift("text")
	wantEqual(t, "after drift", w.read("~/old/settings.json"), "tampered")

	// Running create again must not change the record of who made what.
	w.write("page.j2", "<h2>{{ variables.title }}</h2>\n")
	w.run("redeploy", "--mode", "reapply")
	wantEqual(t, "repaired", w.read("~/old/settings.json"), `{"a":  1}`)
	wantEqual(t, "new template", w.read("~/new/it's here/page"), "<h2>Shop</h2>\n")

	w.write("~/filled/mine", "")
	w.write("~/purged/mine", "")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), []string{"filled", "filled/mine", "old", "old/settings.json"})
	wantEqual(t, "put back", w.read("~/old/settings.json"), "original")
}

func TestFileFromTheService(t *testing.T) {
	w := builtinService(t, `
filled: { type: opera.nodes.File, properties: { path: ~/filled, template: conf/t.j2 } }
copied: { type: opera.nodes.File, properties: { path: ~/copied, source: t.j2 } }
late:
  type: opera.nodes.File
  properties: { path: ~/late, content: x, source: { get_attribute: [ copied, full_path ] } }`)
	w.write("conf/t.j2", "{{ 1 + 1 }}")
	w.write("t.j2", "{{ raw }}")
	// What only a run can tell is said without the playbook's own expression.
	wantContains(t, w.exits(1, "deploy", "--keep-going", "service.yaml").text(), "exactly one of content, source and template.\n")
	wantEqual(t, "files", w.read("~/filled")+w.read("~/copied"), "2{{ raw }}")

	w.write("service.yaml", strings.Replace(w.read("service.yaml"), "content: x, ", "", 1))
	w.write("conf/t.j2", "{{ 1 + 2 }}")
	w.run("update", "service.yaml")
	wantEqual(t, "the edited template", w.read("~/filled"), "3")
}

func TestCheckout(t *testing.T) {
	w := builtinService(t, `
code:
  type: opera.nodes.Checkout
  properties: { path: ~/code, repository: ORIGIN, ref: v1 }`)
	w.edit("service.yaml", "ORIGIN", w.path("origin"))
	w.shell(`git init -q origin; cd origin
		for v in v1 v2; do echo $v > version; git add .; git -c user.name=t -c user.email=t@example.org commit -qm $v; git tag $v; done`)

	w.write("~/code/mine", "")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "is not empty")
	w.run("undeploy")
	check(t, os.Remove(w.path("~/code/mine")))

	w.run("deploy", "service.yaml")
	wantEqual(t, "version", w.read("~/code/version"), "v1\n")
	w.wantDrift()
	w.edit("service.yaml", "ref: v1", "ref: v2")
	w.run("update", "service.yaml")
	wantEqual(t, "version", w.read("~/code/version"), "v2\n")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), []string{"code"})
}

func TestCheckoutHidesItsLogin(t *testing.T) {
	t.Run("password", func(t *testing.T) { checkOutWithLogin(t, "ada:open%40sesame", "ada:open@sesame") })
	t.Run("token", func(t *testing.T) { checkOutWithLogin(t, "open_0123456789_sesame", "open_0123456789_sesame:") })
}

func checkOutWithLogin(t *testing.T, inURL, sent string) {
	w := builtinService(t, `
code:
  type: opera.nodes.Checkout
  properties: { path: ~/code, repository: "http://`+inURL+`@ADDRESS/.git" }`)
	w.shell(`git init -q origin; cd origin; touch file; git add .
		git -c user.name=t -c user.email=t@example.org commit -qm first; git update-server-info
		git config --global credential.helper store`)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if shown, _ := exec.Command("pgrep", "-af", "open.*sesam[e]").Output(); len(shown) > 0 {
			t.Errorf("the password shows in %s", shown)
		}
		if user, password, _ := request.BasicAuth(); user+":"+password != sent {
			response.Header().Set("WWW-Authenticate", "Basic")
			response.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(w.path("origin"))).ServeHTTP(response, request)
	}))
	defer server.Close()
	w.edit("service.yaml", "ADDRESS", server.Listener.Addr().String())

	w.run("deploy", "service.yaml")
	w.read("~/code/file")
	w.wantDrift()
	wantEqual(t, "files with the password", w.shell("grep -rl sesame ~ || true"), "")
}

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
