package tests

import (
	"os"
	"syscall"
	"testing"
)

// A service's account has no home folder, which is where Ansible keeps temporary files.
func TestAnAccountWithoutAHomeCanDeploy(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    page: { type: opera.nodes.File, properties: { path: ~/index.html, content: hello } }
`)
	deploy := w.command("deploy", "service.yaml")
	if os.Getuid() == 0 {
		const nobody = 65534
		w.shell("cp " + binary + " opera && chmod 777 . .. " + w.home)
		deploy.Path = w.path("opera")
		deploy.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := deploy.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantEqual(t, "the page", w.shell("cat ~/index.html"), "hello")
	wantContains(t, w.run("status", "page").stdout, "Not set: ")
}
