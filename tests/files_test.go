package tests

import (
	"os/exec"
	"strings"
	"testing"
)

// oneNode is a service whose node has the given lines.
func oneNode(lines ...string) string {
	return "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n" +
		"    app:\n      type: tosca.nodes.Root\n      " + strings.Join(lines, "\n      ") + "\n"
}

func playbookOf(tasks ...string) string {
	return "- hosts: all\n  gather_facts: false\n  tasks:\n  - " + strings.Join(tasks, "\n  - ") + "\n"
}

func TestModesAndEmptyFoldersArrive(t *testing.T) {
	t.Parallel()
	for form, deploy := range map[string]func(*workspace){
		"a folder":  func(w *workspace) { w.run("deploy", "source") },
		"a package": func(w *workspace) { w.run("package", "source", "--output", "p.zip"); w.run("deploy", "p.zip") },
		"a tar":     func(w *workspace) { w.shell("tar czf p.tgz source"); w.run("deploy", "p.tgz") },
		"a daemon":  func(w *workspace) { startServer(w.t).run("deploy", w.path("source"), "--name", "shop") },
	} {
		t.Run(form, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("source/service.yaml", oneNode(
				"artifacts: { site: { type: tosca.artifacts.File, file: site, deploy_path: "+w.path("delivered")+" } }",
				"interfaces: { Standard: { create: run.sh, configure: run.yaml } }"))
			w.write("source/run.sh", "cp -pR site "+w.path("script"))
			w.write("source/run.yaml", playbookOf("command: cp -pR site "+w.path("playbook")))
			w.shell("cd source; mkdir -p site/empty site/private; cd site; touch private/key run shared; chmod 700 private; chmod 600 private/key; chmod 751 run; chmod 666 shared")
			deploy(w)
			for _, copied := range []string{"delivered", "script", "playbook"} {
				wantEqual(t, copied, describeTree(t, w.path(copied)), describeTree(t, w.path("source/site")))
			}
		})
	}
}

func TestAFileDroppedFromAFolderLeavesTheHost(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", oneNode("artifacts: { site: { type: tosca.artifacts.File, file: site, deploy_path: www } }"))
	for _, name := range []string{"site/kept", "site/gone", "site/old/deep/page", "site/uploads/sample", "site/found/page", "site/swap/page"} {
		w.write(name, "text")
	}
	w.shell("mkdir -p ~/www/found")
	w.run("deploy", "service.yaml")
	w.write("~/www/uploads/photo", "a user's")
	w.shell("cd site; rm -r gone old uploads found swap; touch swap")
	w.run("update")
	wantEqual(t, "on the host", listTree(t, w.path("~/www")), []string{"found", "kept", "swap", "uploads", "uploads/photo"})

	w.shell("mv site/kept site/renamed")
	w.run("update", "--replace", "app")
	wantEqual(t, "after a replacement", listTree(t, w.path("~/www")), []string{"found", "renamed", "swap", "uploads", "uploads/photo"})

	w.write("site/uploads", "a file in place of the folder")
	wantContains(t, w.exits(1, "update").text(), "is a folder")
	wantEqual(t, "the user's folder", listTree(t, w.path("~/www/uploads")), []string{"photo"})
}

func TestAnArtifactThatMovesOrGoesLeavesTheHost(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, name := range []string{"site/page", "site/deep/seed", "lone", "other"} {
		w.write(name, "text")
	}
	deliver := func(command string, paths map[string]string) {
		var artifacts []string
		for file, to := range paths {
			artifacts = append(artifacts, file+": { type: tosca.artifacts.File, file: "+file+", deploy_path: "+to+" }")
		}
		w.write("service.yaml", oneNode("artifacts: { "+strings.Join(artifacts, ", ")+" }"))
		w.run(command, "service.yaml")
	}
	w.shell("mkdir -p ~/www/in")
	deliver("deploy", map[string]string{"site": "www/1", "lone": "www/as", "other": "www/in"})
	deliver("update", map[string]string{"site": "www/2", "lone": "www/in/"})
	wantEqual(t, "after the move", listTree(t, w.path("~/www")), []string{"2", "2/deep", "2/deep/seed", "2/page", "in", "in/lone"})
	w.write("~/www/2/deep/seed", "what users have entered")
	deliver("update", nil)
	wantEqual(t, "after the last has gone", listTree(t, w.path("~/www")), []string{"2", "2/deep", "2/deep/seed", "in"})
	wantContains(t, w.run("plan").text(), "1 unchanged")
}

func TestAFileThatAnotherNodeTakesOverStays(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	service := `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    first: { type: tosca.nodes.Root, artifacts: { site: { type: tosca.artifacts.File, file: first, deploy_path: ~/www } } }
    second:
      type: tosca.nodes.Root
      artifacts: { site: { type: tosca.artifacts.File, file: second, deploy_path: www } }
      requirements: [ dependency: first ]
`
	w.write("service.yaml", service)
	w.shell("mkdir first second; touch first/a second/b second/moved second/written second/gone")
	w.run("deploy", "service.yaml")
	w.shell("mv second/moved first; rm second/written second/gone")
	w.write("service.yaml", strings.Replace(service, "dependency: first", "dependency: first, dependency: file", 1)+
		"    file: { type: opera.nodes.File, properties: { path: ~/www/written, content: text } }\n")
	w.run("update")
	wantEqual(t, "on the host", w.shell("ls ~/www"), "a\nb\nmoved\nwritten")
}

func TestFilesOfOneNameAreToldApart(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, name := range []string{"a/conf", "b/conf", "c/conf", "d/list", "e/list", "f/run.sh"} {
		w.write(name, name[:1])
	}
	w.write("run.sh", `cat "$a" "$b" "$c" d/list e/list "$f" >`+w.path("own"))
	w.write("link.sh", `cat "$source" "$target" >`+w.path("linked"))
	w.write("service.yaml", oneNode(
		"artifacts: { a: a/conf, b: b/conf, f: f/run.sh }",
		"requirements: [ dependency: { node: other, relationship: link } ]",
		"interfaces: { Standard: { create: { implementation: { primary: run.sh, dependencies: [ d/list, e/list ] }, inputs: {",
		"  c: { get_artifact: [ other, c ] }, a: { get_artifact: [ SELF, a ] }, b: { get_artifact: [ SELF, b ] }, f: { get_artifact: [ SELF, f ] } } } } }")+
		`    other: { type: tosca.nodes.Root, artifacts: { c: c/conf } }
  relationship_templates:
    link:
      type: tosca.relationships.DependsOn
      interfaces:
        Configure:
          add_target:
            implementation: link.sh
            inputs: { source: { get_artifact: [ SOURCE, a ] }, target: { get_artifact: [ TARGET, c ] } }
`)
	w.run("deploy", "service.yaml")
	wantEqual(t, "what was read", w.read("own")+" "+w.read("linked"), "abcdef ac")
}

func TestAFailureNamesAFileThatWasLeftBehind(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", oneNode("interfaces: { Standard: { create: app/run.yaml } }"))
	w.write("app/app.j2", "text")
	w.write("app/run.yaml", playbookOf("import_tasks: ../shared/write.yml"))
	w.write("shared/write.yml", "- template: { src: app.j2, dest: "+w.path("out")+" }")
	wantContains(t, w.exits(1, "deploy", "service.yaml").text(), "shared/write.yml:1", "app.j2 lies beside run.yaml", "Add app/app.j2 to")
}

func TestAllFilesCountWhereAccessTimesAreNotKept(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"relatime", "noatime", "nodiratime"} {
		w := newWorkspace(t)
		w.write("service.yaml", oneNode("artifacts: { spare: spare }", "interfaces: { Standard: { configure: run.yaml, start: run.sh } }"))
		w.write("run.yaml", playbookOf("debug: {}"))
		w.write("run.sh", "true")
		w.write("spare", "1")
		w.write("templates/spare", "1")
		w.setenv("TMPDIR", t.TempDir())
		inMount := func(command string) *exec.Cmd {
			cmd := exec.Command("unshare", "--mount", "--map-root-user", "sh", "-ec", `mount -t tmpfs -o `+options+` tmpfs "$TMPDIR"; `+command)
			cmd.Dir, cmd.Env = w.dir, w.env
			return cmd
		}
		if output, err := inMount("true").CombinedOutput(); err != nil {
			t.Skipf("this system allows no private mounts: %v: %s", err, output)
		}
		if output, err := inMount(binary + " deploy service.yaml").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		w.write("templates/spare", "2")
		wantEqual(t, "the playbook runs under "+options, strings.Contains(w.run("plan").stdout, "configure"), options != "relatime")
		w.write("templates/spare", "1")
		w.write("spare", "2")
		wantEqual(t, "the script runs under "+options, strings.Contains(w.run("plan").stdout, "start"), options != "relatime")
	}
}
