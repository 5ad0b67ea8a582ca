package tests

import (
	"fmt"
	"strings"
	"testing"

	"opera/executor/sshtest"
)

// Each of the service's scripts leans on one of OpenTOSCA's conventions, and adds a line to ~/log.
func TestConvertedScriptsRunOnTheirMachine(t *testing.T) {
	t.Parallel()
	const address = "127.0.0.2"
	server, w := sshtest.Start(t, address), newWorkspace(t)
	w.copyIn("testdata/xml-machine")
	wantContains(t, w.run("convert", ".", "-o", "new").stdout, `ImplementationArtifact "broker" is not run`)
	w.run("validate", "--standard", "new")
	wantEqual(t, "warnings", w.run("validate", "new").stderr, "")

	w.setenv("OPERA_SSH_PORT", fmt.Sprint(server.Port))
	w.setenv("OPERA_SSH_IDENTITY_FILE", server.KeyFile)
	w.run("deploy", "new", "--input", "address="+address, "--input", "user="+server.User)
	wantEqual(t, "outputs", []any{w.output("Port"), w.output("Name")}, []any{"3306", "it's a shop"})
	wantContains(t, w.run("plan").stdout, "nothing to run")
	w.run("undeploy")
	wantEqual(t, "what ran", strings.Split(w.shell("cat "+server.Home+"/log"), "\n"), []string{
		"prepared", "installed", "loaded rows", `connected ["Name=it's a shop", 'Port=3306', 'Pool=5']`, "started", "admitted " + address, "stopped",
	})
	wantEqual(t, "what is left here", listTree(t, w.home), nil)
}
