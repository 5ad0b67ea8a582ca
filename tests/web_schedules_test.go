package tests

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"opera/daemon/api"
)

func TestWebPageAsksBeforeAScheduleDeletes(t *testing.T) {
	t.Parallel()
	s, b := newServer(t), newTab(t)
	s.copyIn("testdata/operated")
	s.run("deploy", "service.yaml")
	s.start()
	schedules := func() int {
		return len(decoded[api.Page[api.Schedule]](t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/schedules", "")).Items)
	}
	b.open(s.url + "/#/deployments/local/schedules")
	b.signIn(s.admin)
	b.choose("[name=when]", "At set times")
	b.write("[name=cron]", "0 9 29 2 *")
	b.write("[name=tz]", "Asia/Tokyo")
	b.choose("[name=what]", "Delete all")
	b.press("Add")
	b.element("input:invalid:focus")
	b.keys(input.Space)
	b.eval(`() => {
		const real = fetch;
		window.fetch = async (url, options) => {
			const response = await real(url, options);
			if (options.method !== "POST") return response;
			window.fetch = real;
			throw new TypeError("the answer was lost");
		};
	}`)
	b.press("Add")
	b.sees("[role=alert]", "does not answer")
	b.press("Add")
	b.element("[name=every]")
	wantEqual(t, "schedules after a repeated Add", schedules(), 1)
	wantEqual(t, "the next form's purpose", b.value("[name=what]"), "Apply what has changed")
	b.find("td", `9:00.AM GMT\+9`)
	b.press("Remove")
	b.sees("main", "No schedules")

	s.edit("service.yaml", "{ size: { get_input: size } }", "{ size: large }")
	b.write("[name=every]", "1s")
	b.tick("cache")
	b.press("Add")
	b.sees("table", "may delete cache", "would delete or replace db")
	b.press("Pause")
	b.sees("table", "paused")
	b.press("Nodes")
	b.press("Review the plan, and consent to deleting db")
	b.sees(".plan", "1 to replace")
	b.press("Cancel")
	b.press("Schedules")
	b.press("Review its plan")
	b.tick("I understand")
	b.press("Redeploy local")
	b.awaitRun("Run 2: redeploy")
	wantEqual(t, "the replaced node", s.read("db_0.made"), "large\n")
}

func TestWebPageTellsWhatOthersDidMeanwhile(t *testing.T) {
	t.Parallel()
	s, b := startServer(t), newTab(t)
	s.write("service/service.yaml", idleService)
	commit := s.commit()
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<!doctype html><title>Sign in</title>"))
	}))
	defer portal.Close()
	b.open(s.url)
	b.signIn(s.admin)
	b.press("New deployment")
	b.write("[name=name]", "shop")
	b.choose("[name=from]", "At a URL")
	b.write("[name=url]", portal.URL+"/shop.zip")
	b.press("Next")
	b.find("[role=alert]", "^"+portal.URL+"/shop.zip is a web page")
	b.choose("[name=from]", "In git")
	b.write("[name=git]", "git+file://"+s.path("service"))
	b.write("[name=ref]", commit[:7])
	b.reload()
	b.press("Next")
	b.press("Show the plan")
	b.sees(".plan", "1 to create")
	s.run("deploy", "--name", "shop", "service", "--wait")
	b.press("Deploy shop")
	b.sees("[role=alert]", "The name shop is taken")
	b.press("Back")
	b.press("Show the plan")
	b.sees("[role=alert]", "The name shop is taken")

	b.open(s.url + "/#/deployments/shop")
	b.find(".heading .badge", "^deployed")
	s.run("undeploy", "--name", "shop", "--wait")
	s.call(http.StatusNoContent, s.admin, "DELETE "+shop, "")
	b.sees("main", "shop has been removed")
	s.run("token", "revoke", "admin")
	b.sees("main", "You were signed out", "revoked")
}

func TestWebPageDeletesALeftOverAndSchedulesAWorkflow(t *testing.T) {
	t.Parallel()
	s, b := newServer(t), newTab(t)
	s.copyIn("testdata/operated")
	s.write("create.sh", `echo $size > $dir/$id.made; test $size = large -o $id != db_0`)
	s.write("delete.sh", `echo deleted $size > $dir/ran`)
	s.edit("service.yaml", "delete: delete.sh", "delete: { implementation: delete.sh, inputs: { size: { type: string, value: { get_property: [ SELF, size ] } } } }")
	s.exits(1, "deploy", "service.yaml")
	s.run("deploy", "--resume", "--input", "size=large")
	s.start()
	b.open(s.url + "/#/deployments/local")
	b.signIn(s.admin)
	b.press("Left over")
	b.press("Delete it")
	b.tick("I understand that this deletes 1 node, with any data there: db@1")
	b.press("Update local")
	b.awaitRun("Run 3: update")
	wantEqual(t, "what was deleted", s.read("ran"), "deleted small\n")

	b.press("Schedules")
	b.choose("[name=what]", "Run the workflow backup")
	b.write("[name=every]", "1s")
	b.write("[name=window]", "1m")
	b.write("[data-input=label]", "nightly")
	b.press("Options")
	b.tick("After a failure")
	b.press("Add")
	b.sees("table", "Ran backup", "sets label · goes on after a failure · is skipped if over 1m late")
	b.press("Pause")
	hasSaved := func() bool { return s.read("db_0.saved") == "nightly\n" }
	eventually(t, "the turn has saved its label", hasSaved)
	b.sees("table", "paused")
	s.run("run", "backup", "--input", "label=other", "--wait")
	b.press("Run now")
	b.press("Run backup on local")
	eventually(t, "a turn by hand has saved the schedule's label", hasSaved)
}
