package tests

import (
	"fmt"
	"testing"

	"opera/executor/sshtest"
)

func TestThreeTierExample(t *testing.T) {
	t.Parallel()
	const dbHost, webHost = "127.0.0.2", "127.0.0.3"
	server := sshtest.Start(t, dbHost, webHost)
	w := newWorkspace(t)
	w.copyIn("../examples/three-tier")
	folder := t.TempDir()
	dbPort, appPort, httpPort := freePort(t, dbHost), freePort(t, "127.0.0.1"), freePort(t, webHost)
	w.write("inputs.yaml", fmt.Sprintf(
		"{ssh_user: %q, ssh_key_file: %q, ssh_port: %d, folder: %q, db_port: %s, app_port: %s, http_port: %s}",
		server.User, server.KeyFile, server.Port, folder+"/shop", dbPort, appPort, httpPort))
	// Before the folder goes, since that holds the servers' pid files.
	t.Cleanup(func() { w.try("undeploy") })

	w.run("deploy", "--inputs", "inputs.yaml", "service.yaml")
	url := fmt.Sprint(w.output("url"))
	wantEqual(t, "answer", httpGet(t, url), "Hello, visitor 1\n")
	wantEqual(t, "went over SSH", server.Logins() >= 2, true)

	w.edit("playbooks/application/app.py", ", visitor ", ", guest ")
	w.run("update", "--input", "greeting=Welcome", "service.yaml")
	wantEqual(t, "answer after the update", httpGet(t, url), "Welcome, guest 2\n")
	w.run("plan", "--detailed-exitcode", "service.yaml")

	w.run("update", "--input", "db_password=an\"other one", "service.yaml")
	wantEqual(t, "answer with a new password", httpGet(t, url), "Welcome, guest 3\n")

	w.run("undeploy")
	wantEqual(t, "files left", listTree(t, folder), nil)
	wantEqual(t, "a server is left", listening(dbHost, dbPort) || listening("127.0.0.1", appPort) || listening(webHost, httpPort), false)
}
