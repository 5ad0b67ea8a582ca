package tests

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"opera/daemon/api"
)

func (s *server) commit() string {
	return s.shell("cd service; git init -qb main 2>/dev/null; git add -A; git -c user.name=t -c user.email=t@example.org commit -qm x; git rev-parse HEAD")
}

func TestAScheduleShipsWhatWasPushed(t *testing.T) {
	t.Parallel()
	alerts := make(chan string, 1000)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		alerts <- string(body)
	}))
	defer hook.Close()
	s := startServer(t)
	s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main:service.yaml", "--name", "shop")
	s.run("schedule", "add", "--name", "shop", "--every", "1s", "--webhook", hook.URL)

	s.write("hold-second", "")
	s.edit("service/service.yaml", "version 1", "version 2")
	good := s.commit()
	s.awaitLine("second: version 2")
	s.awaitSchedule(api.Skipped, "busy")
	check(t, os.Remove(s.path("hold-second")))
	s.awaitSchedule(api.Done, "")

	s.edit("service/service.yaml", "type: Step", "type: Stop")
	broken := s.commit()
	s.awaitSchedule(api.Failed, "")
	wantContains(t, <-alerts, "redeploy of shop failed", "Stop")
	d := decoded[api.Deployment](t, s.call(http.StatusOK, s.admin, "GET "+shop, ""))
	wantEqual(t, "status and revisions", []string{d.Status, d.LastAttempted.Revision, d.LastApplied.Revision}, []string{"deployed", broken, good})
	wantContains(t, s.run("status", "--name", "shop").text(), broken[:10], good[:10])

	s.edit("service/service.yaml", "type: Stop", "type: Step")
	s.commit()
	s.run("undeploy", "--name", "shop", "--wait")
	s.awaitSchedule(api.Skipped, "undeployed")
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\nsecond: version 2\n")
	s.run("schedule", "pause", "--name", "shop")
	wantContains(t, s.run("schedule", "list").stdout, "every 1s", "paused", "skipped")
	s.run("schedule", "remove", "--name", "shop")
	wantEqual(t, "schedules", s.run("schedule", "list", "--json").stdout, "[]\n")
}

func TestAScheduleForTheLocalFolderJustWorks(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	wantContains(t, s.exits(1, "schedule", "add", "--every", "1s").stderr, "nothing is deployed")
	s.run("deploy", "service")
	s.run("schedule", "add", "--every", "1s")
	s.edit("service/service.yaml", "version 1", "version 2")
	s.start()
	s.awaitLine("second: version 2")

	s.run("schedule", "remove")
	wantContains(t, s.exits(1, "schedule", "add", "--every", "1s", "--workflow", "agian").stderr, `["again"]`)
	s.run("schedule", "add", "--every", "1s", "--workflow", "again")
	s.awaitLine("second: version 2\nsecond: version 2")
	wantContains(t, s.call(http.StatusOK, s.newToken(api.Viewer), "GET "+api.Prefix+"/deployments", ""), `"name":"local"`)
	wantContains(t, s.run("history").stdout, "schedule ")
}

func TestAKilledDaemonGoesOn(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("hold-second", "")
	_, deploy := s.background("deploy", "service", "--name", "shop")
	s.awaitLine("second: version 1")
	queued := s.startRun(s.admin, `{"command": "redeploy"}`)
	s.run("schedule", "add", "--name", "shop", "--cron", "0 0 29 2 *")
	s.signal(syscall.SIGKILL)
	_ = s.process.Wait()
	check(t, os.Remove(s.path("hold-second")))

	s.start()
	s.awaitRun(queued, api.Done)
	cut := deploy()
	wantEqual(t, "the exit code of the run that was cut off", cut.code, 1)
	wantContains(t, cut.text(), "The daemon stopped in the middle of this run")
	runs := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs", "")).Items
	wantEqual(t, "the first run", runs[1].Status, api.Interrupted)
	// The second daemon was started with OPERA_TOKEN, which the playbook would have noted.
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\nsecond: version 1\n")
	wantContains(t, s.run("status", "--name", "shop").stdout, "deployed")
	wantContains(t, s.run("schedule", "list").stdout, "0 0 29 2 *")
}

func TestSIGTERMLetsRunsEndAndKeepsTheQueue(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("hold-first", "")
	_, deploy := s.background("deploy", "service", "--name", "shop")
	s.awaitLine("first: hello")
	queued := s.startRun(s.admin, `{"command": "run", "workflow": "again"}`)
	s.signal(syscall.SIGTERM)
	eventually(t, "the daemon drains", func() bool { return strings.Contains(s.read("daemon.log"), "draining") })
	s.call(http.StatusServiceUnavailable, s.admin, "POST "+shop+"/runs", `{"command": "redeploy"}`)
	check(t, os.Remove(s.path("hold-first")))
	check(t, s.process.Wait())
	wantEqual(t, "the deploy's exit code", deploy().code, 0)
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\n")
	for line := range strings.Lines(s.read("daemon.log")) {
		decoded[map[string]any](t, line)
	}

	s.start()
	s.awaitRun(queued, api.Done)
}

func TestASecondSignalStopsTheDaemonsOperations(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("hold-first", "")
	_, deploy := s.background("deploy", "service", "--name", "shop")
	s.awaitLine("first: hello")
	eventually(t, "the daemon stops", func() bool {
		s.signal(syscall.SIGTERM)
		return strings.Contains(s.read("daemon.log"), `"status":"interrupted"`)
	})
	wantEqual(t, "the deploy's exit code", deploy().code, 1)
	wantContains(t, s.run("status", "-p", ".opera/daemon/deployments/shop").stdout, "interrupted")
}

func TestARevokedTokensSchedulePausesUntilAnotherTakesItOver(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	s.run("deploy", "service", "--name", "shop")
	ann := s.token("ann", "--role", "operator", "--expires", "1h")
	wantContains(t, s.as(ann, 0, "schedule", "add", "--name", "shop", "--every", "1s").stdout, "pauses when your token expires")
	s.run("token", "revoke", "ann")
	s.token("ann", "--role", "viewer")
	wantContains(t, s.run("schedule", "list").stdout, "paused: the token ann has ended")
	wantContains(t, s.run("status", "--name", "shop").stderr, "is paused", "resume it")
	s.run("schedule", "resume", "--name", "shop")
	s.awaitSchedule(api.Done, "up to date")
	wantContains(t, s.run("schedule", "list", "--json").stdout, `"by": "admin"`)
}

func TestATurnByHandTrustsItsInputsAsTheScheduleDoes(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	s.run("deploy", "service", "--name", "shop")
	operator := s.newToken(api.Operator)
	s.write("inputs.yaml", "version: !command echo resolved\n")
	turnOf := func(token, command string) string {
		added := s.as(token, 0, "schedule", "add", "shop", "--every", "1h", "-i", "inputs.yaml", "--json")
		return `{"command": ` + command + `, "inputs_of": "` + decoded[api.Schedule](t, added.stdout).ID + `"}`
	}
	const plan = "POST " + shop + "/plan"
	wantContains(t, s.call(http.StatusOK, operator, plan, turnOf(s.admin, `"redeploy"`)), "resolved")
	wantContains(t, s.call(http.StatusUnprocessableEntity, s.admin, plan, turnOf(operator, `"redeploy"`)), "only someone who may bring templates")
	s.call(http.StatusForbidden, s.newToken(api.Planner), plan, turnOf(s.admin, `"redeploy"`))
	for _, more := range []string{`"deploy", "clean_state": true`, `"undeploy"`, `"redeploy", "source": {"ref": "x"}`, `"redeploy", "inputs": {"file": "e30="}`} {
		wantContains(t, s.call(http.StatusUnprocessableEntity, operator, plan, turnOf(s.admin, more)), "the schedule's own command")
	}
}
