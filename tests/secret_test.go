package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
)

func TestAPlantedSecretShowsOnlyInOutputs(t *testing.T) {
	t.Parallel()
	const planted = "planted-7f3a"
	for _, encrypted := range []bool{false, true} {
		w := newWorkspace(t)
		w.copyIn("testdata/secret")
		w.shell("mkdir ~/scratch && touch ~/broken")
		w.setenv("TMPDIR", w.path("~/scratch"))
		if encrypted {
			identity, err := age.GenerateX25519Identity()
			check(t, err)
			w.setenv("OPERA_AGE_KEY", identity.String())
		}
		inputs := filepath.Join(t.TempDir(), "inputs.yaml")
		give := func(secret string) { check(t, os.WriteFile(inputs, []byte("key_phrase: "+secret), 0o600)) }
		search := func(command string) {
			t.Helper()
			args := append(strings.Fields(strings.ReplaceAll(command, "INPUTS", inputs)), "--verbose")
			if shown := w.try(args...); shown.code == 2 || strings.Contains(shown.text(), planted) {
				t.Errorf("opera %s:\n%s", command, shown.text())
			}
		}
		give(planted + "-old")
		search("deploy service.yaml --inputs INPUTS --log-level debug")
		search("deploy --resume --json")
		w.shell("rm ~/broken")
		search("deploy --resume")
		wantEqual(t, "the output", w.output("url"), any("db://someone:"+planted+"-old@host"))
		wantContains(t, w.run("logs").stdout, "connecting to (sensitive)")
		give(planted + "-new")
		for command := range strings.SplitSeq("validate service.yaml --inputs INPUTS; plan --inputs INPUTS --out saved.json; "+
			"plan --inputs INPUTS --format json; diff --inputs INPUTS service.yaml; update --inputs INPUTS; update --plan saved.json; "+
			"info; status; status leaky; explain leaky; graph; history; history 1; logs; drift", ";") {
			search(command)
		}
		for _, root := range []string{w.dir, w.home} {
			check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				check(t, err)
				info, err := entry.Info()
				check(t, err)
				inState := strings.HasPrefix(path, w.path(".opera"))
				if inState && info.Mode().Perm()&0o077 != 0 {
					t.Errorf("others may read %s", path)
				}
				// Without a key, the records and saved plans have only their modes to guard them.
				mayHold := inState && !encrypted && !strings.Contains(path, "state.d/logs") && !strings.Contains(path, "state.d/events")
				if data, _ := os.ReadFile(path); !mayHold && strings.Contains(string(data), planted) {
					t.Errorf("%s holds the secret", path)
				}
				return nil
			}))
		}
	}
}

func TestASecretThatIsLearntLateLeavesTheStoredEvents(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("create.yaml", `
- hosts: all
  gather_facts: false
  tasks:
    - debug: { msg: "made planted-late" }
    - set_stats: { data: { api_key: planted-late } }
`)
	w.write("service.yaml", `
tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Issuer:
    derived_from: tosca.nodes.Root
    attributes: { api_key: { type: string } }
    interfaces: { Standard: { operations: { create: create.yaml } } }
topology_template:
  node_templates: { issuer: { type: Issuer } }
`)
	wantContains(t, w.run("deploy", "service.yaml", "-v").text(), "made (sensitive)")
	w.shell("cat .opera/state.d/events/* > events")
	wantContains(t, w.read("events"), "made (sensitive)", "node_finished")
	wantEqual(t, "the events hold the secret", strings.Contains(w.read("events"), "planted-late"), false)
}
