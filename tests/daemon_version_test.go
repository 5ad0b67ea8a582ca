package tests

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"opera/daemon/api"
)

// startPlainServer serves testdata/canary with one instance, an input that does nothing, and a workflow.
func startPlainServer(t *testing.T) *server {
	s := startCanaryServer(t)
	s.edit("service/service.yaml", "default_instances: 3", "default_instances: 1")
	s.edit("service/service.yaml", "canary: 1 }", "batch: 1 }\n  workflows:\n    look:\n      steps:\n        only: { target: app, activities: [ call_operation: Health.check ] }")
	s.edit("service/service.yaml", "    dir: { type: string }\n", "    dir: { type: string }\n    note: { type: string, default: a }\n")
	s.edit("service/service.yaml", "{ get_input: version }", `"v1"`)
	return s
}

func (s *server) wantRunning(version string, applied string) {
	s.t.Helper()
	d := s.describe()
	wantEqual(s.t, "what runs, and the applied version", []string{s.read("app_0.version"), d.LastApplied.Revision}, []string{version, applied})
	wantContains(s.t, strings.Join(strings.Fields(s.run("status", "--name", "shop").stdout), " "), "Source: "+d.LastApplied.Source+" ")
}

func TestARolledBackUploadStaysAwayUntilItIsBroughtAgain(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	s.run("deploy", "service", "--name", "shop")
	good := s.describe().Source.Upload
	s.shell("cp -r service next; sed -i s/v1/v2/ next/service.yaml")
	s.run("update", "next", "--name", "shop")
	bad := s.describe().Source.Upload
	s.run("rollback", "--name", "shop")
	s.wantRunning("v1", good)
	for _, command := range []string{"update --input note=b", "redeploy --mode reapply", "update"} {
		wantContains(t, s.run(append(strings.Fields(command), "--name", "shop")...).text(), "rolled back")
	}
	s.wantRunning("v1", good)
	d := s.describe()
	wantEqual(t, "the source, and what was left", []string{d.Source.Upload, d.Source.Name, d.RolledBack.Revision}, []string{good, "service", bad})
	wantContains(t, s.call(http.StatusOK, s.admin, "POST "+shop+"/preview", ""), `"value":"b"`, `"source":"service"`)
	wantContains(t, s.run("info", "--name", "shop").stdout, "service/service.yaml")

	s.call(http.StatusOK, s.admin, "PUT "+shop, `{"source": {"upload": "`+bad+`"}}`)
	s.run("update", "--name", "shop")
	s.wantRunning("v2", bad)
}

func TestOnlyAnUpdateBringsARolledBackCommitBack(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	good := s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main", "--name", "shop")
	secret := decoded[map[string]string](t, s.run("deployments", "hook", "shop", "--json").stdout)["secret"]
	s.edit("service/service.yaml", "v1", "v2")
	bad := s.commit()
	s.awaitRun(api.Run{ID: s.push(http.StatusAccepted, secret, "main").Run}, api.Done)
	s.wantRunning("v2", bad)
	s.run("rollback", "--name", "shop")

	s.run("update", "--name", "shop", "--input", "note=b")
	s.awaitRun(api.Run{ID: s.push(http.StatusAccepted, secret, "main").Run}, api.Done)
	s.run("schedule", "add", "--name", "shop", "--every", "1s")
	s.awaitSchedule(api.Done, "")
	s.run("schedule", "remove", "--name", "shop")
	s.wantRunning("v1", good)
	s.run("update", "--name", "shop", "--wait")
	s.wantRunning("v2", bad)

	s.edit("service/service.yaml", "type: App", "type: Ap")
	broken := s.commit()
	s.exits(1, "redeploy", "--name", "shop")
	s.run("run", "look", "--name", "shop")
	wantContains(t, s.run("status", "--name", "shop").stderr, "not applied", broken[:10])
	s.wantRunning("v2", bad)
}

func TestAFailedUpdateThatGoesBackNamesTheVersionThatRuns(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	good := s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main", "--name", "shop")
	s.write("service/start.sh", "exit 1\n")
	bad := s.commit()
	s.run("schedule", "add", "--name", "shop", "--every", "1s", "--rollback", "--input", "note=b", "--workers", "2")
	s.awaitSchedule(api.Done, "up to date")
	wantContains(t, s.run("schedule", "list").stdout, "--workers 2 --rollback with note")
	s.wantRunning("v1", good)
	wantContains(t, s.run("status", "--name", "shop").text(), "Rolled back:", "not applied", bad[:10])
}

func TestABranchsSavedPlanDoesNotRepointTheDeployment(t *testing.T) {
	t.Parallel()
	s := startPlainServer(t)
	s.commit()
	repository := "git+" + s.path("service")
	s.run("deploy", repository+"#main", "--name", "shop")
	s.shell("git -C service checkout -qb next")
	s.edit("service/service.yaml", "v1", "v2")
	second := s.commit()
	wantContains(t, s.run("plan", repository+"#next", "--name", "shop", "--out", "plan.json").stderr, "goes on following")
	s.run("update", "--plan", "plan.json", "--name", "shop")
	s.wantRunning("v2", second)

	s.edit("service/service.yaml", "v2", "v3")
	third := s.commit()
	operator := s.newToken(api.Operator)
	s.as(s.newToken(api.Planner), 0, "plan", repository+"#next", "--name", "shop", "--out", "plan.json")
	wantContains(t, s.as(operator, 1, "update", "--plan", "plan.json", "--name", "shop").stderr, "have an admin apply it")
	wantContains(t, s.as(operator, 1, "update", repository+"#next", "--name", "shop").stderr, "only an admin")
	s.run("update", "--plan", "plan.json", "--name", "shop")
	s.wantRunning("v3", third)
	wantEqual(t, "the ref that it follows", s.describe().Source.Ref, "main")
}

func TestAChangeOfAnInputShipsNoKindOfSourceThatWasRolledBack(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"folder", "upload", "git", "url"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := startPlainServer(t)
			files := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
			t.Cleanup(files.Close)
			from := map[string]string{"folder": "service", "upload": "service", "git": "git+" + s.path("service"), "url": files.URL + "/shop.zip"}[kind]
			if kind == "folder" {
				s.setenv("OPERA_SERVER", "")
			}
			at := func(args ...string) []string {
				if kind == "folder" {
					return args
				}
				return append(args, "--name", "shop")
			}
			ship := func(command string) {
				s.commit()
				s.shell("rm -f shop.zip")
				s.run("package", "service", "-o", "shop.zip")
				s.run(at(command, from)...)
			}
			ship("deploy")
			s.edit("service/service.yaml", "v1", "v2")
			ship("update")
			s.run(at("rollback")...)
			wantContains(t, s.run(at("update", "--input", "note=b")...).text(), "rolled back")
			wantEqual(t, "after a change of an input", s.read("app_0.version"), "v1")
			s.run(at("update", from)...)
			wantEqual(t, "once it is named", s.read("app_0.version"), "v2")
		})
	}
}

func TestAScheduleDoesNotSetAnInputThatWasRolledBack(t *testing.T) {
	t.Parallel()
	s := startCanaryServer(t)
	s.edit("service/service.yaml", "canary: 1", "batch: 3")
	s.run("deploy", "service", "--name", "shop")
	s.run("update", "--name", "shop", "--input", "version=2")
	s.run("rollback", "--name", "shop")
	s.run("schedule", "add", "--name", "shop", "--every", "1s", "--input", "version=2")
	s.awaitSchedule(api.Done, "up to date")
	wantEqual(t, "what runs", s.versions(), "111")
}

func TestWhatAReferenceReadsInTheSourceIsRolledBackWithIt(t *testing.T) {
	t.Parallel()
	for kind, reference := range map[string]string{"upload": "!command cat release", "git": "!file release"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := startPlainServer(t)
			s.edit("service/service.yaml", `"v1"`, "{ get_input: version }")
			s.write("inputs.yaml", "version: "+reference+"\n")
			from := map[string]string{"upload": "service", "git": "git+" + s.path("service")}[kind]
			ship := func(command, release string, more ...string) {
				s.write("service/release", release+"\n")
				s.commit()
				s.run(append(append(strings.Fields(command), "--name", "shop"), more...)...)
			}
			ship("deploy", "v1", from, "-i", "inputs.yaml")
			good := s.describe().LastApplied.Revision
			ship("update", "v2", from)
			s.run("rollback", "--name", "shop")
			for _, command := range []string{"update --input note=b", "redeploy --mode reapply", "status"} {
				wantContains(t, strings.ToLower(s.run(append(strings.Fields(command), "--name", "shop")...).text()), "rolled back")
			}
			s.wantRunning("v1", good)
			if kind == "git" {
				ship("redeploy --mode reapply", "v3")
				wantEqual(t, "after a newer commit", s.read("app_0.version"), "v3")
				s.shell("mv service out-of-reach")
				s.run("rollback", "--name", "shop")
				s.wantRunning("v1", good)
			}
		})
	}
}
