package tests

import (
	"net/http"
	"os"
	"testing"

	"opera/daemon/api"
)

// versions returns what the three instances of testdata/canary run.
func (w *workspace) versions() string {
	return w.read("app_0.version") + w.read("app_1.version") + w.read("app_2.version")
}

func startCanaryServer(t *testing.T) *server {
	s := startServer(t)
	check(t, os.RemoveAll(s.path("service")))
	check(t, os.CopyFS(s.path("service"), os.DirFS("testdata/canary")))
	return s
}

func TestAScheduleLeavesACanaryForAnOperatorToPromote(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	first := s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main:service.yaml", "--name", "shop")
	s.edit("service/service.yaml", `default: "1"`, `default: "2"`)
	second := s.commit()
	for _, turn := range []struct {
		mode   string
		status api.RunStatus
		says   string
	}{{"update", api.Done, "waits at its canaries"}, {"recreate", api.Skipped, "waits at its canary"}} {
		s.run("schedule", "add", "--name", "shop", "--every", "1s", "--mode", turn.mode)
		s.awaitSchedule(turn.status, turn.says)
		s.run("schedule", "remove", "--name", "shop")
		s.run("drift", "--name", "shop", "--wait")
		wantEqual(t, "versions after turns that "+turn.mode, s.versions(), "211")
	}
	d := s.describe()
	wantEqual(t, "the rollout and its revisions", []string{d.Rollout.State, d.LastAttempted.Revision, d.LastApplied.Revision}, []string{"waiting at its canary", second, first})
	wantContains(t, s.run("status", "--name", "shop").stdout, "`opera promote --name shop`")

	s.edit("service/service.yaml", `default: "2"`, `default: "3"`)
	s.commit()
	s.call(http.StatusForbidden, s.newToken(api.Viewer), "POST "+shop+"/runs", `{"command": "promote"}`)
	s.setenv("OPERA_TOKEN", s.newToken(api.Operator))
	s.run("promote", "--name", "shop")
	wantEqual(t, "versions once promoted", s.versions(), "222")
	wantEqual(t, "the applied revision", s.describe().LastApplied.Revision, second)
}

func TestImportHealthAndScalingReachTheDaemon(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	s.write("app_0.version", "0")
	s.run("import", "app_0", "service", "--name", "shop", "--attribute", "pid=4711")
	s.run("deploy", "--name", "shop")
	wantEqual(t, "versions", s.versions(), "011")
	wantContains(t, s.run("status", "app_0", "--check", "--name", "shop").stdout, "4711", "1 healthy")

	check(t, os.Remove(s.path("app_1.version")))
	wantContains(t, s.exits(1, "status", "--check", "--name", "shop").stdout, "app_1  unhealthy")
	s.run("scale", "app", "2", "--remove", "app_1", "--name", "shop")
	wantContains(t, s.run("status", "--check", "--name", "shop").stdout, "app_0  healthy", "app_2  healthy")
}
