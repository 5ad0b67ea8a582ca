package local_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"opera/executor/contracttest"
	"opera/executor/local"
	"opera/executor/sshtest"
)

func TestEveryPatchOfAnsibleIsListed(t *testing.T) {
	t.Parallel()
	const folder = "../ansible/python/opera_ansible/"
	list, err := os.ReadFile(folder + "patches.py")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(folder + "*.py")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".py")
		source, _ := os.ReadFile(file)
		if regexp.MustCompile(`(?m)^from \.patching import`).Match(source) && !strings.Contains(string(list), `"`+name+`": `) {
			t.Errorf("patches.py does not list %s", name)
		}
	}
}

// A patch of a function that Ansible no longer calls would fail in silence.
func TestAnsibleStillReachesEveryPatch(t *testing.T) {
	// These need a vault, which the parity suite has, and a network device.
	rare := []string{"deferring.make_cipher", "vaults.tell", "settings.start"}
	eachAnsible(t, func(t *testing.T, path string) {
		server, audit := sshtest.Start(t, "127.0.0.2"), filepath.Join(t.TempDir(), "audit")
		sample := contracttest.Tasks(
			`- setup: {gather_subset: min}`,
			`- copy: {content: "{{ missing | default('a' | upper) }}", dest: "`+server.TempDir+`/file"}`,
			`- {raw: "true", delegate_to: localhost}`,
			`- meta: reset_connection`,
			`- set_stats: {data: {done: true}}`)
		sample.Host = server.Host("127.0.0.2")
		sample.Run(t, start(t, local.Options{}, path, "OPERA_PATCH_AUDIT="+audit)).Succeeded()
		text, err := os.ReadFile(audit)
		if err != nil {
			t.Fatal(err)
		}
		events := strings.Split(string(text), "\n")
		for _, event := range events {
			if patch, isMade := strings.CutPrefix(event, "made "); isMade && !slices.Contains(events, "reached "+patch) && !slices.Contains(rare, patch) {
				t.Errorf("Ansible never reached %s", patch)
			}
		}
	})
}
