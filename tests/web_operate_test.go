package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

// made lists the nodes of testdata/operated that exist.
func (w *workspace) made() string {
	files, err := filepath.Glob(w.path("*.made"))
	check(w.t, err)
	return strings.NewReplacer(w.dir+"/", "", ".made", "").Replace(strings.Join(files, " "))
}

func TestWebPageOperatesADeployment(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.copyIn("testdata/operated")
	w.setenv("OPERA_INPUT_DIR", w.dir)
	const broken = "test $id = db_0 && echo"
	w.edit("create.sh", "echo", broken)
	b.open(w.startUI())
	w.edit("service.yaml", "  policies:", "    extra: { type: Store, requirements: [ dependency: cache ] }\n  policies:")
	b.sees(".node.idle", "extra")
	b.pressPrimary("Deploy")
	b.press("Show the plan")
	b.press("Deploy local")
	b.sees(".news", "The deploy failed")
	w.edit("create.sh", broken, "echo")
	b.press("Try again")
	b.press("Show the plan")
	b.press("Update local")
	b.awaitRun("Run 2: deploy")
	wantEqual(t, "nodes after the retry", w.made(), "cache_0 db_0 extra_0")

	w.edit("service.yaml", "    extra:", "#")
	b.press("Update")
	b.write("[data-input=size]", "large")
	b.keys(input.Enter)
	b.sees(".plan", "1 to replace", "1 to delete")
	b.press("Keep it as it is")
	b.sees(".plan", "1 to keep")
	b.press("Keep it as it is")
	b.sees(".plan", "2 to keep")
	b.press("Update local")
	b.awaitRun("Run 3: update")
	b.press("Nodes")
	b.sees("aside", "3 nodes")
	b.keys(input.Slash, input.KeyE, input.KeyX, input.Enter)
	b.sees("aside", "the template no longer has it")
	b.keys(input.Slash, input.KeyD, input.KeyB, input.Enter)
	b.find("aside tr", "^sizelargesmall$")

	w.edit("service.yaml", "# {", "    extra: {")
	b.press("History")
	b.press("Roll back to revision 2")
	b.press("Roll back local")
	b.awaitRun("Run 4: rollback")

	b.press("Scale")
	b.write("[name=count]", "3")
	b.keys(input.Enter)
	b.press("Scale cache")
	b.awaitRun("Run 5: scale")
	b.press("Scale")
	b.tick("cache_1")
	b.press("Show the plan")
	b.tick("I understand that this deletes 1 node, with any data there: cache_1")
	b.press("Scale cache")
	b.awaitRun("Run 6: scale")
	wantEqual(t, "nodes after scaling", w.made(), "cache_0 cache_2 db_0 extra_0")

	b.press("Workflows")
	b.write("[data-input=label]", "by workflow")
	b.keys(input.Enter)
	b.press("Run backup")
	b.sees("main", "Ran backup")
	wantEqual(t, "the backup", w.read("db_0.saved"), "by workflow\n")
	b.press("Workflows")
	b.choose("[name=node]", "cache_2")
	b.choose("[name=operation]", "Care.backup")
	b.write("form:has([name=operation]) textarea", "label=a=b")
	b.keys(input.Tab, input.Enter)
	b.press("Run Care.backup")
	b.sees("main", "Ran Care.backup on cache_2")
	wantEqual(t, "the operation's backup", w.read("cache_2.saved"), "a=b\n")
	b.press("Workflows")
	b.press("Fire it now")
	b.find("header:has(.badge.good) h2", "^Run 9: trigger")
	wantEqual(t, "the trigger's backup", w.read("db_0.saved"), "plain\n")

	check(t, os.Remove(w.path("extra_0.made")))
	b.press("Health and drift")
	b.press("Check health now")
	b.find("tr", "^extraunhealthy")
	b.find("tr", "^dbhealthy")
	b.press("extra")
	b.press("Forget it")
	b.tick("I understand")
	b.press("Forget extra")
	b.sees("aside", "3 nodes")
	b.press("Update")
	b.press("Show the plan")
	b.press("Options")
	b.press("Import a node")
	b.choose("[name=node]", "extra")
	b.write("textarea:not([data-input])", "serial=7")
	b.press("Import")
	b.find("aside tr", "^serial–7$")
	wantEqual(t, "nodes after the import", w.made(), "cache_0 cache_2 db_0")
	b.press("Replace it")
	b.tick("I understand")
	b.press("Update local")
	b.awaitRun("Run 13: update")
	wantEqual(t, "nodes after the replacement", w.made(), "cache_0 cache_2 db_0 extra_0")
}

const driftService = `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs:
    path: { type: string }
    text: { type: string, default: first }
  node_templates:
    site:
      type: tosca.nodes.Root
      interfaces:
        Standard:
          configure: { implementation: write.yaml, inputs: { path: { get_input: path }, text: { get_input: text } } }
`

func TestWebPageShowsADiffAndHealsDrift(t *testing.T) {
	t.Parallel()
	w, b := newWorkspace(t), newTab(t)
	w.write("service.yaml", driftService)
	w.write("write.yaml", `[{ hosts: all, gather_facts: false, tasks: [{ name: Write it, copy: { dest: "{{ path }}", content: "{{ text }}\n" } }] }]`)
	w.run("deploy", "service.yaml", "--input", "path="+w.path("site.txt"))
	w.write("site.txt", "meddled\n")
	b.open(w.startUI())
	b.press("Update")
	b.write("[data-input=text]", markupName)
	b.keys(input.Enter)
	b.press("Show the diff")
	b.sees(".diff .bad", "-meddled")
	b.sees(".diff .good", "+"+markupName)
	b.wantNoMarkup()
	b.press("Back")
	b.press("Cancel")

	b.press("Health and drift")
	b.press("Check for drift")
	b.find("tr", `^sitedrifted.*Write it`)
	check(t, b.find("a.button", "^Heal$").Focus())
	b.keys(input.Enter)
	b.press("Heal local")
	b.awaitRun("Run 3: redeploy")
	wantEqual(t, "the healed file", w.read("site.txt"), "first\n")
}

func TestWebPageAsksBeforeAModuleDestroys(t *testing.T) {
	w, b := terraformService(t, "    vm: { type: opera.nodes.Host, properties: { public_address: 127.0.0.9 } }\n"), newTab(t)
	w.run("deploy", "service.yaml")
	w.wantWorld("+a")
	b.open(w.startUI())
	b.press("vm")
	b.find("aside dl", `^Host127\.0\.0\.9`)
	b.press("Update")
	b.write("[data-input=names]", "[]")
	b.press("Show the plan")
	b.press("Its own plan")
	b.sees(".plan td", "destroys 1 resource", "will be destroyed", "on localhost")
	b.tick(`I understand that this deletes 1 resource, with any data there: terraform_data.vm["a"] of infra`)
	b.press("Update local")
	b.awaitRun("Run 2: update")
	w.wantWorld("-a")
}
