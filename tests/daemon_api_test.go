package tests

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/internal/diag"
)

func TestAViewerNeverSeesASecret(t *testing.T) {
	t.Parallel()
	const secret = "planted-s3cret"
	s := startServer(t)
	s.run("deploy", "service", "--name", "shop", "--input", "password="+secret)
	s.write("fail", "")
	failed := s.startRun(s.admin, `{"command": "update", "inputs": {"values": {"password": "`+secret+`-2"}}}`)
	s.awaitRun(failed, api.Failed)
	s.run("schedule", "add", "--name", "shop", "--every", "1h", "--webhook", s.url+"/"+secret)
	s.call(http.StatusOK, s.admin, "PUT "+shop, `{"source": {"url": "http://ann:`+secret+`@`+s.url[len("http://"):]+`/x?key=`+secret+`"}}`)
	wantContains(t, s.exits(1, "redeploy", "--name", "shop").stderr, "401")

	viewer, seen := s.newToken(api.Viewer), ""
	fill := strings.NewReplacer("{name}", "shop", "{id}", failed.ID, "{number}", "2", "/logs", "/logs?run=-1", "/status", "/status?node=first", "/diagram", "/diagram?node=first", "/types", "/types?word=Step")
	for route, least := range s.routes() {
		if least == api.Viewer && !strings.HasSuffix(route, "{name}/events") && !strings.HasSuffix(route, "schedules/{id}") && !strings.HasSuffix(route, "approvals/{id}") {
			seen += s.call(http.StatusOK, viewer, fill.Replace(route), "") + "\n"
		}
	}

	s.call(http.StatusOK, s.admin, "PUT "+shop, "{"+s.uploadService()+"}")
	s.write("inputs.yaml", "pasword: "+secret)
	wantContains(t, s.exits(1, "update", "--name", "shop", "--inputs", "inputs.yaml").stderr, "pasword:")
	misspelt := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs", "")).Items[0]
	seen += s.call(http.StatusOK, viewer, "GET "+shop+"/runs/"+misspelt.ID, "")
	seen += s.call(http.StatusOK, viewer, "GET "+shop+"/runs/"+misspelt.ID+"/events", "")

	wantEqual(t, "a viewer sees the source line", strings.Contains(seen, "pasword:"), false)
	wantContains(t, seen, "logging in with")
	for line := range strings.Lines(seen + s.read("daemon.log")) {
		if strings.Contains(line, secret) {
			t.Errorf("the secret is in: %s", line)
		}
	}
	wantContains(t, s.call(http.StatusOK, s.newToken(api.Operator), "GET "+shop+"/outputs", ""), secret)
}

func TestAnOperatorRunsOnlyWhatIsThere(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("inputs.yaml", "greeting: sum {{ 1 + 1 }}")
	s.run("deploy", "service", "--name", "shop", "--inputs", "inputs.yaml")
	operator := s.newToken(api.Operator)
	s.awaitRun(s.startRun(operator, `{"command": "update", "inputs": {"values": {"greeting": "sum {{ 2 + 2 }}"}}}`), api.Done)
	s.awaitRun(s.startRun(s.admin, `{"command": "redeploy", "mode": "reapply"}`), api.Done)
	wantEqual(t, "runs", s.read("ran"), "first: sum 2\nsecond: version 1\nfirst: sum {{ 2 + 2 }}\nfirst: sum {{ 2 + 2 }}\nsecond: version 1\n")

	for _, route := range []string{"/runs", "/plan", "/diff"} {
		s.call(http.StatusForbidden, operator, "POST "+shop+route, `{"command": "update", "source": {"git": "`+s.dir+`"}}`)
		s.call(http.StatusUnprocessableEntity, operator, "POST "+shop+route, `{"command": "update", "untrusted": false}`)
		s.call(http.StatusUnprocessableEntity, s.admin, "POST "+shop+route, `{"command": "update", "source": {"path": "`+s.dir+`"}}`)
	}
	s.call(http.StatusForbidden, operator, "POST "+shop+"/runs", `{"command": "import", "node": "first", "source": {"git": "`+s.dir+`"}}`)
	s.call(http.StatusForbidden, operator, "POST "+shop+"/schedules", `{"every": "1h", "webhook": "`+s.url+`"}`)
}

func (s *server) upload(content string) (source string) {
	upload := decoded[api.Upload](s.t, s.call(http.StatusCreated, s.admin, "POST "+api.Prefix+"/uploads", content))
	return fmt.Sprintf(`"source": {"upload": %q}`, upload.ID)
}

func (s *server) uploadService() string {
	s.run("package", "service", "-o", "service.zip")
	return s.upload(s.read("service.zip"))
}

func TestUploadsAreConfinedAndLimited(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--max-source", "1")
	s.write(".opera/daemon/own.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\n")
	for _, path := range []string{"../../own.yaml", s.path(".opera/daemon/own.yaml"), "file://" + s.path(".opera/daemon/own.yaml")} {
		source := s.upload("tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [" + path + "]\n")
		s.call(http.StatusUnprocessableEntity, s.admin, "POST "+api.Prefix+"/validate", "{"+source+"}")
	}
	wantContains(t, s.call(http.StatusOK, s.admin, "POST "+api.Prefix+"/describe", "{"+s.uploadService()+"}"), `"name":"greeting"`)

	s.shell("head -c 3000000 /dev/urandom > service/big")
	wantContains(t, s.exits(1, "deploy", "service", "--name", "shop").stderr, "limit of 1 MiB")
	wantContains(t, s.call(http.StatusRequestEntityTooLarge, s.admin, "POST "+shop+"/runs", strings.Repeat(" ", 8<<20+1)), "limit of 8 MiB")
	s.call(http.StatusUnprocessableEntity, s.admin, "PUT "+api.Prefix+"/deployments/..%2Fx", "{"+s.upload("x")+"}")
}

func TestRunsAreIdempotentPagedAndResumable(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.run("deploy", "service", "--name", "shop")
	start := func() api.Run {
		return decoded[api.Run](t, s.call(http.StatusAccepted, s.admin, "POST "+shop+"/runs", `{"command": "run", "workflow": "again"}`, "Idempotency-Key", "k"))
	}
	run := start()
	wantEqual(t, "the repeat's run", start().ID, run.ID)

	events := "GET " + shop + "/runs/" + run.ID + "/events"
	whole, rest := s.call(http.StatusOK, s.admin, events, ""), s.call(http.StatusOK, s.admin, events, "", "Last-Event-ID", run.ID+":2")
	wantEqual(t, "the resumed stream", strings.TrimPrefix(rest, ":\n\n"), whole[strings.Index(whole, "event: progress\nid: "+run.ID+":3\n"):])

	first := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs?limit=1", ""))
	last := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs?limit=1&after="+first.Next, ""))
	wantEqual(t, "pages", []any{first.Items[0].ID, last.Items[0].Number, last.Next}, []any{run.ID, 1, ""})
}

func TestADeploymentsStreamShowsRunsWhoeverStartsThem(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.start()
	response := s.open(s.admin, "GET "+api.Prefix+"/deployments/local/events", "")
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	await := func(text string) {
		t.Helper()
		for line, beats := "", 0; !strings.Contains(line, text); {
			var err error
			if line, err = lines.ReadString('\n'); line == ":\n" {
				beats++
			}
			if err == io.EOF || beats > 4 {
				t.Fatalf("the stream never showed %s", text)
			}
		}
	}
	s.write("hold-second", "")
	_, deploy := s.background("deploy", "service")
	await(`"outside":true`)
	await(`"kind":"node_finished"`)
	outside := decoded[api.Page[api.Run]](t, s.call(http.StatusOK, s.admin, "GET "+api.Prefix+"/deployments/local/runs", "")).Items[0]
	s.call(http.StatusConflict, s.admin, "POST "+api.Prefix+"/deployments/local/runs/"+outside.ID+"/cancel", "")
	check(t, os.Remove(s.path("hold-second")))
	wantEqual(t, "exit code", deploy().code, 0)
	await("event: end")
	await(`"status":"deployed"`)

	s.call(http.StatusAccepted, s.admin, "POST "+api.Prefix+"/deployments/local/runs", `{"command": "run", "workflow": "again"}`)
	for _, text := range []string{"event: run", `"kind":"operation_finished"`, "event: end"} {
		await(text)
	}
}

func TestOneDamagedDeploymentLeavesTheRestAlone(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.run("deploy", "service", "--name", "bad")
	s.write(".opera/daemon/deployments/bad/state.db", "garbage")
	wantContains(t, s.exits(1, "redeploy", "--name", "bad").stderr, "damaged")
	s.call(http.StatusInternalServerError, s.admin, "GET "+api.Prefix+"/deployments/bad/status", "")
	s.run("deploy", "service", "--name", "shop")
	wantContains(t, s.run("deployments", "list").stdout, "damaged", "deployed")
}

func TestOnlyTheCommandLineGetsHintsThatNameFlags(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("idle/service.yaml", idleService)
	s.run("deploy", "idle", "--name", "shop")
	s.edit("idle/service.yaml", "idle:", "other:")
	wantContains(t, s.exits(1, "update", "idle", "--name", "shop").stderr, "--allow-delete=idle")
	run := s.startRun(s.admin, `{"command": "update", `+s.upload(s.read("idle/service.yaml"))+"}")
	s.awaitRun(run, api.Failed)
	failure := decoded[api.Run](t, s.call(http.StatusOK, s.admin, "GET "+shop+"/runs/"+run.ID, "", "User-Agent", "opera")).Error
	wantContains(t, failure.Hint, `"approved"`)
	wantEqual(t, "remedies", failure.Remedies, []diag.Remedy{diag.AllowDelete.Of("idle")})
	s.exits(1, "update", "idle", "--name", "shop", "--allow-delete=other")
	s.run("update", "idle", "--name", "shop", "--allow-delete=other,idle")
}
