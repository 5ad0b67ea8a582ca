package tests

import (
	"strings"
	"testing"
)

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
	wantEqual(t, "who may reach the original", w.shell("stat -c %a ~/old/.settings*"), "700")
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

func TestFoldersAreLeftAsTheyWereFound(t *testing.T) {
	w := builtinService(t, `
found: { type: opera.nodes.Directory, properties: { path: ~/found, mode: "0700" } }
first: { type: opera.nodes.File, properties: { path: ~/shared/deep/first, content: "" } }
second: { type: opera.nodes.File, properties: { path: ~/shared/second, content: "" }, requirements: [ dependency: found ] }
early: { type: opera.nodes.File, properties: { path: ~/kept/early, content: "" } }
kept: { type: opera.nodes.Directory, properties: { path: ~/kept } }`)
	w.shell("mkdir -m 751 ~/found")
	w.run("deploy", "--workers", "1", "service.yaml")

	// The nodes that could have made ~/shared and ~/kept go first.
	w.write("service.yaml", w.shell("sed '/first:/d; /early:/d; s/0700/0750/' service.yaml"))
	w.run("update", "--allow-delete", "service.yaml")
	wantEqual(t, "files", listTree(t, w.home), []string{"found", "kept", "shared", "shared/second"})
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), []string{"found"})
	wantEqual(t, "mode", w.shell("stat -c %a ~/found"), "751")
}

func TestReplacingAPurgedDirectoryBringsItsNodesBack(t *testing.T) {
	w := builtinService(t, `
top: { type: opera.nodes.Directory, properties: { path: ~/top, purge: true } }
inner: { type: opera.nodes.Directory, properties: { path: ~/top/inner } }
file: { type: opera.nodes.File, properties: { path: { concat: [ { get_attribute: [ inner, full_path ] }, /file ] }, content: x } }
command: { type: opera.nodes.Command, properties: { command: touch top/made }, requirements: [ dependency: top ] }`)
	w.run("deploy", "service.yaml")
	w.write("~/top/stray", "")
	w.run("update", "--replace", "top", "service.yaml")
	wantEqual(t, "files", listTree(t, w.home), []string{"top", "top/inner", "top/inner/file", "top/made"})
	wantContains(t, w.run("plan", "service.yaml").text(), "nothing to run")
	w.run("undeploy")
	wantEqual(t, "left", listTree(t, w.home), nil)
}
