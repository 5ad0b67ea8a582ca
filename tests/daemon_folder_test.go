package tests

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"

	"opera/daemon/api"
	"opera/internal/disk"
	"opera/workflow"
)

const dataFolder = ".opera/daemon"

// planted matches the start of every planted secret, also at each offset within base64.
var planted = regexp.MustCompile(`planted|cGxhbnRl|BsYW50ZW|wbGFudGVk`)

func (s *server) useNewAgeKey() {
	identity, err := age.GenerateX25519Identity()
	check(s.t, err)
	s.setenv("OPERA_AGE_KEY", identity.String())
}

func (s *server) wantNothingPlain() {
	s.t.Helper()
	folder := os.DirFS(s.path(dataFolder))
	check(s.t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		if planted.Match(content) || strings.HasPrefix(string(content), "PK\x03\x04") {
			s.t.Errorf("%s holds a secret or a zip in plain", path)
		}
		return err
	}))
}

// testdata/daemon-format-1 was written by the first release, and is never written
// again. That daemon was stopped with an update in its queue.
func TestADataFolderOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	for name, encrypts := range map[string]bool{"as it is": false, "with a new age key": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			check(t, os.CopyFS(s.path(dataFolder), os.DirFS("testdata/daemon-format-1")))
			if encrypts {
				s.useNewAgeKey()
			}
			s.start()
			s.connect()
			s.wantTheFixture()
			if encrypts {
				s.wantNothingPlain()
			}
			wantContains(t, s.run("plan", "--name", "shop").stdout, "nothing to run. 1 unchanged")
			s.run("undeploy", "--name", "shop")
		})
	}
}

// testdata/daemon-format-1-encrypted is the same folder, after the first release served it with a key.
func TestAnEncryptedDataFolderOfFormat1IsMigratedAfterABackup(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	fixture := os.DirFS("testdata/daemon-format-1-encrypted")
	check(t, os.CopyFS(s.path(dataFolder), fixture))
	s.useNewAgeKey()
	wantContains(t, s.exits(1, "serve", "--listen", "127.0.0.1:0").stderr, "another age key")
	key := s.read(dataFolder + "/age-key")
	s.setenv("OPERA_AGE_KEY", key)
	s.start()
	s.connect()
	s.wantTheFixture()
	s.wantNothingPlain()
	s.run("undeploy", "--name", "shop")

	backup, err := disk.NewKey(key).Unseal("the backup", []byte(s.read(dataFolder+"/backups/format-1.tar")))
	check(t, err)
	for _, name := range []string{"records.db", "events/shop/do0l8k8reyc3.jsonl"} {
		if old, err := fs.ReadFile(fixture, name); err != nil || !bytes.Contains(backup, old) {
			t.Errorf("the backup lacks %s as it was: %v", name, err)
		}
	}
}

// The first release was killed during a deploy in testdata/daemon-format-1-killed. A drift had
// been cancelled, and a redeploy and an undeploy with a target were waiting.
func TestAHalfDoneRunOfFormat1IsInTheHistoryOnce(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	check(t, os.CopyFS(s.path(dataFolder), os.DirFS("testdata/daemon-format-1-killed")))
	s.start()
	s.connect()
	list := func() []api.Run {
		return decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs", "")).Items
	}
	s.awaitRun(list()[0], api.Failed)
	runs := list()
	var got []string
	for _, run := range runs {
		got = append(got, fmt.Sprint(run.Command, " ", run.Number, " ", run.Status))
	}
	wantEqual(t, "runs", got, []string{"undeploy 0 failed", "redeploy 2 done", "drift 0 cancelled", "deploy 1 interrupted"})
	wantContains(t, runs[0].Summary, `takes no "target"`)
	wantContains(t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+runs[3].ID+"/events", ""), "operation_started", "stopped in the middle")
	wantContains(t, s.run("status", "--name", "shop").stdout, "deployed", "started")
}

func (s *server) wantTheFixture() {
	runs := decoded[api.Page[api.Run]](s.t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs", "")).Items
	wantEqual(s.t, "runs", len(runs), 4)
	s.awaitRun(runs[0], api.Done)
	wantEqual(s.t, "runs in the history", len(decoded[workflow.History](s.t, s.run("history", "--name", "shop", "--json").stdout).Runs), 4)
	wantContains(s.t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+runs[2].ID, ""), `no input \"pasword\"`)
	wantContains(s.t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+runs[3].ID+"/events", ""), "planted-line", "Deployed 1 node")
	wantContains(s.t, s.call(http.StatusOK, strings.TrimSpace(s.read(dataFolder+"/ci-token")), "GET "+shop+"/outputs", ""), "planted-queued planted-default")
	wantContains(s.t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/deployments/linked", ""), "/shop.csar")
	wantContains(s.t, s.run("schedule", "list").stdout, "30 2 * * *", "Europe/Berlin", "paused")
}

func TestWithAnAgeKeyTheDataFolderHoldsNoSecretInPlain(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	check(t, os.Mkdir(s.path("tmp"), 0o700))
	s.setenv("TMPDIR", s.path("tmp"))
	s.useNewAgeKey()
	s.start()
	s.connect()
	s.edit("service/service.yaml", "none-given", "planted-default")
	s.commit()
	s.run("deploy", "git+service", "--name", "shop", "--input", "greeting=planted-input")
	s.run("redeploy", "--name", "shop")
	wantEqual(t, "runs in the history", strings.Count(s.run("history", "--name", "shop").stdout, "admin"), 2)
	s.edit("service/service.yaml", "version 1", "planted-version")
	s.run("plan", "service", "--name", "shop", "--out", "plan.json")
	s.write("hold-second", "")
	s.background("update", "--plan", "plan.json", "--name", "shop")
	s.awaitLine("second: planted-version")
	s.startRun(s.admin, `{"command": "update", "inputs": {"values": {"password": "planted-queued"}}}`)

	s.signal(syscall.SIGKILL)
	s.wantNothingPlain()
	eventually(t, "the temporary copy of the source is gone", func() bool {
		copies, err := filepath.Glob(s.path("tmp/opera-source-*"))
		return err == nil && len(copies) == 0
	})
	check(t, os.Remove(s.path("hold-second")))
	s.start()
	s.run("redeploy", "--name", "shop", "--wait")
	wantContains(t, s.run("outputs", "--name", "shop").stdout, "ann:planted-queued")
	s.signal(syscall.SIGTERM)
	check(t, s.process.Wait())
	s.wantNothingPlain()

	s.useNewAgeKey()
	wantContains(t, s.exits(1, "serve", "--listen", "127.0.0.1:0").stderr, "another age key")
	s.setenv("OPERA_AGE_KEY", "")
	wantContains(t, s.exits(1, "serve", "--listen", "127.0.0.1:0").stderr, "give its age key")
}
