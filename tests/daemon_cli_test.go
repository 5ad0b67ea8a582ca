package tests

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestCommandsBehaveTheSameThroughTheDaemon(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	check(t, os.Mkdir(s.path("here"), 0o700))
	varying := regexp.MustCompile(`[\d.]+m?s\b| --name shop| -p here`)
	same := func(code int, args ...string) {
		t.Helper()
		local, remote := s.exits(code, append(args, "-p", "here")...), s.exits(code, append(args, "--name", "shop")...)
		wantEqual(t, strings.Join(args, " "), varying.ReplaceAllString(remote.text(), ""), varying.ReplaceAllString(local.text(), ""))
	}
	same(0, "deploy", "service/service.yaml")
	same(0, "outputs")
	same(0, "status", "first")
	same(0, "deploy", "service")
	same(0, "plan", "--input", "greeting=hi")
	same(0, "diff", "service", "--input", "greeting=hi")
	s.write("fail", "")
	same(1, "update", "--input", "greeting=hi")
	check(t, os.Remove(s.path("fail")))
	same(0, "redeploy")
	same(0, "run", "again")
	same(1, "run", "absent")
	same(0, "rollback")

	wantContains(t, s.run("history", "--name", "shop").stdout, "admin")
	wantContains(t, s.run("logs", "first", "--name", "shop").stdout, "Note the run")
	wantContains(t, s.exits(1, "deployments", "remove", "shop").stderr, "undeploy it first")
	s.run("state", "export", "shop.state", "--name", "shop")
	s.run("state", "import", "shop.state", "--name", "copy")
	wantEqual(t, "the copy's outputs", s.run("outputs", "--name", "copy"), s.run("outputs", "--name", "shop"))
	wantContains(t, s.exits(1, "redeploy", "--name", "copy").stderr, "has no source on this daemon")
	same(0, "undeploy")
	s.run("deployments", "remove", "shop")
	wantContains(t, s.exits(1, "outputs", "--name", "shop").stderr, `no deployment named "shop"`)
}

func TestASourceIsKeptOnlyOnceItIsApplied(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.run("deploy", "service", "--name", "shop")
	s.edit("service/service.yaml", "version 1", "version 2")
	s.exits(1, "deploy", "service", "--name", "shop")
	s.run("plan", "service", "--name", "shop", "--out", "plan.json")
	s.run("redeploy", "--name", "shop")
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\n")

	s.run("update", "--plan", "plan.json", "--name", "shop")
	s.run("redeploy", "--name", "shop")
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\nsecond: version 2\n")
}

func TestLocksAndInterruptsReachTheDaemon(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.write("hold-first", "")
	deploy, wait := s.background("deploy", "service", "--name", "shop")
	s.awaitLine("first: hello")
	wantContains(t, s.exits(3, "redeploy", "--name", "shop").stderr, "deploy by admin")
	_, queued := s.background("redeploy", "--name", "shop", "--wait")
	eventually(t, "the second run is queued", func() bool {
		return strings.Contains(s.call(http.StatusOK, s.admin, "GET /metrics", ""), "opera_runs_queued 1")
	})

	check(t, deploy.Process.Signal(os.Interrupt))
	eventually(t, "the run is drained", func() bool { return strings.Contains(s.read("daemon.log"), "/cancel") })
	check(t, os.Remove(s.path("hold-first")))
	wantEqual(t, "the interrupted deploy's exit code", wait().code, 1)
	second := queued()
	wantEqual(t, "the queued run's exit code", second.code, 0)
	wantContains(t, second.text(), "Waiting for earlier runs")
	wantEqual(t, "runs", s.read("ran"), "first: hello\nsecond: version 1\n")
	wantContains(t, s.call(http.StatusOK, s.admin, "GET /metrics", ""), `opera_runs_total{status="cancelled"} 1`)
}

func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	wantContains(t, s.exits(1, "serve", "--listen", "0.0.0.0:0").stderr, "--behind-proxy")

	s.writeCertificate()
	s.start()
	wantContains(t, s.exits(3, "serve", "--listen", "127.0.0.1:0").stderr, "in use by the daemon at https://")

	s.setenv("OPERA_TOKEN", s.admin)
	s.setenv("OPERA_SERVER", strings.Replace(s.url, "http", "https", 1))
	wantContains(t, s.exits(1, "token", "list").stderr, "certificate")
	s.setenv("SSL_CERT_FILE", s.path("cert.pem"))
	wantContains(t, s.run("deploy", "service", "--name", "shop").text(), "second")
}
