package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// TestTutorial types each command of the tutorial and saves each of its files.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	check(t, err)
	w := newWorkspace(t)
	w.setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
	text := strings.ReplaceAll(string(page), "8642", freePort(t, "127.0.0.1"))
	blocks := regexp.MustCompile("(?s)(?:as\\s`([^`]+)`:\n\n```yaml|```console)\n(.*?)```").FindAllStringSubmatch(text, -1)
	wantEqual(t, "blocks understood", len(blocks), strings.Count(text, "```")/2)
	for _, block := range blocks {
		if file := block[1]; file != "" {
			w.write(file, block[2])
			continue
		}
		var printed string
		for line := range strings.SplitSeq(strings.TrimSpace(block[2]), "\n") {
			command, isCommand := strings.CutPrefix(line, "$ ")
			if folder, moves := strings.CutPrefix(command, "cd "); moves {
				w.dir = w.path(folder)
			} else if isCommand {
				printed = w.shell(command)
			} else {
				wantContains(t, printed, line)
			}
		}
	}
	wantEqual(t, "what is left", listTree(t, w.home), nil)
}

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
