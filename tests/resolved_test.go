package tests

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/workflow"
)

// resolvedService puts a service into a folder, and the secret that its inputs name into ~/word.
func (w *workspace) resolvedService(folder, more string) {
	check(w.t, os.CopyFS(w.path(folder), os.DirFS("testdata/resolved")))
	w.write(filepath.Join(folder, "inputs.yaml"), "log: "+w.path("~/log")+"\nword: !command cat ~/word\n"+more)
	w.rotate("1")
}

func (w *workspace) rotate(version string) {
	w.write("~/word", "planted-"+version+":planted-{{ 6*7 }}-"+version+"\n")
	w.write("~/log", "")
}

// wantNoSecretIn searches the bytes of each file below a folder.
func wantNoSecretIn(t *testing.T, root string) {
	t.Helper()
	check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		for _, text := range []string{"planted", base64.StdEncoding.EncodeToString([]byte("planted-1"))[:8]} {
			if at := strings.Index(string(data), text); at >= 0 {
				t.Fatalf("%s holds a secret: %q", path, data[max(0, at-80):min(len(data), at+40)])
			}
		}
		return nil
	}))
}

func TestTheGuideToSecrets(t *testing.T) {
	t.Parallel()
	newWorkspace(t).follow("secrets.md")
}

func TestAResolvedSecretIsAlwaysTodaysAndNeverStored(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.resolvedService(".", "region: !env REGION\n")
	quiet := func(code int, command string) string {
		t.Helper()
		text := w.exits(code, strings.Fields(command)...).text()
		if wantNoSecretIn(t, w.dir); strings.Contains(text, "planted") {
			t.Errorf("opera %s shows a secret:\n%s", command, text)
		}
		return text
	}
	quiet(0, "validate service.yaml -i inputs.yaml")
	wantContains(t, quiet(1, "deploy service.yaml -i inputs.yaml"), `input "region" cannot be resolved`, "REGION is not set")
	w.setenv("REGION", "east")
	quiet(0, "deploy service.yaml -i inputs.yaml -v")
	const first = "planted-1:planted-{{ 6*7 }}-1"
	wantEqual(t, "what ran", w.read("~/log"), "client east dsn/"+first+" db://shop:"+first+" planted-{{ 6*7 }}-1\n")
	wantEqual(t, "an output", w.output("header"), any("Basic "+base64.StdEncoding.EncodeToString([]byte(first))))
	quiet(0, "plan --detailed-exitcode")

	w.rotate("2")
	w.setenv("REGION", "west")
	wantContains(t, quiet(0, "plan --out saved.json"), `"east" → "west"`)
	quiet(0, "update --plan saved.json -v")
	wantContains(t, w.read("~/log"), "client west dsn/planted-2", "db://shop:planted-2")
	quiet(0, "plan --detailed-exitcode")
	for command := range strings.SplitSeq("status; status db; status client --format json; info; diff service.yaml; history; logs; drift; state export export.tar", ";") {
		quiet(0, command)
	}

	w.rotate("3")
	quiet(0, "rollback")
	wantContains(t, w.read("~/log"), "client east dsn/planted-3")

	w.write("~/word", "short\n")
	wantContains(t, quiet(1, "update"), `input "word"`)
	w.write("~/log", "")
	w.shell("rm ~/word")
	for _, command := range []string{"update", "undeploy", "run client configure", "drift"} {
		wantContains(t, quiet(1, command), `input "word" cannot be resolved`, "No such file")
	}
	wantEqual(t, "what ran", w.read("~/log"), "")
	wantContains(t, quiet(0, "status"), "deployed")

	w.rotate("4")
	w.shell("rm *.yaml note.sh")
	quiet(0, "undeploy")
	wantContains(t, w.read("~/log"), "delete db-1 planted-4")
}

func TestASecretMovesBetweenAValueAndAReferenceWithNothingRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.resolvedService(".", "")
	plain := "--input=word=" + strings.TrimSpace(w.read("~/word"))
	w.run("deploy", "service.yaml", "-i", "inputs.yaml", plain)
	w.write("~/log", "")
	wantContains(t, w.run("update", "-i", "inputs.yaml").text(), "nothing had to be run")
	wantContains(t, w.run("update", plain).text(), "nothing had to be run")
	w.run("update", "-i", "inputs.yaml")

	// The node that goes still needs the secret of an input that goes with it.
	w.rotate("2")
	w.write("service.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template: {node_templates: {}}\n")
	w.shell("mv ~/word ~/away")
	wantContains(t, w.exits(1, "update", "--allow-delete").text(), `input "word" cannot be resolved`)
	w.shell("mv ~/away ~/word")
	w.run("update", "--allow-delete")
	wantContains(t, w.read("~/log"), "delete db-1 planted-2")
}

func TestReferencesAreTypedAndMayLieWithinAValue(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.resolvedService("platform", "")
	w.shell("cd platform && " + binary + " deploy service.yaml -i inputs.yaml")
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs:
    port: { type: integer }
    hosts: { type: list, entry_schema: string }
    text: {}
    db: { type: map }
    login: { type: tosca.datatypes.Credential }
    url: { type: string }
  node_templates: {}
  outputs:
    all: { value: [ get_input: port, get_input: hosts, get_input: text, get_input: db, get_input: [ login, token ], get_input: url ] }
`)
	w.write("env/text.json", "\ufeff{\"a\": \"{{ b }}\"}\r\n")
	w.write("env/inputs.yaml", `
port: !command echo 80
hosts: !command "echo '[a, b]'"
text: !file text.json
db: { id: !output ../platform/id, password: !env WORD, user: shop }
login: !command |
  echo "{user: u-$WORD, token: t-$WORD}"
url: !output ../platform/.opera/dsn
`)
	w.setenv("WORD", "planted-word")
	w.run("deploy", "service.yaml", "-i", "env/inputs.yaml")
	w.run("plan", "--detailed-exitcode")
	all, _ := json.Marshal(w.output("all"))
	wantEqual(t, "the inputs", string(all),
		`[80,["a","b"],"{\"a\": \"{{ b }}\"}",{"id":"db-1","password":"planted-word","user":"shop"},"t-planted-word","dsn/planted-1:planted-{{ 6*7 }}-1"]`)
	wantNoSecretIn(t, w.dir)
	for given, refusal := range map[string]string{
		"port: !command echo eighty":          "must be an integer",
		"db: {password: !command 'true'}":     "empty text",
		"url: !output platform/nope":          `has no output "nope"`,
		"url: !output platform":               "does not name a deployment and its output",
		"url: !output ./all":                  "would be made from itself",
		"url: !file env":                      "not a regular file",
		"url: !command printf '\\377'":        "not UTF-8",
		"url: !command yes":                   "larger than the limit",
		"url: !command echo $WORD >&2; false": "exit status 1",
	} {
		w.write("bad.yaml", given)
		wantContains(t, w.exits(1, "update", "-i", "bad.yaml").text(), refusal)
	}
	w.edit("service.yaml", "text: {}", "text: { default: !env WORD }")
	wantContains(t, w.exits(1, "validate", "service.yaml").text(), "!env can only stand in an inputs file")
}

func TestADaemonResolvesInputsAndGuardsWhatOthersRead(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.resolvedService("platform", "region: !file region.txt\n")
	s.write("platform/region.txt", "east\n")
	s.run("deploy", "platform", "--name", "platform", "-i", "platform/inputs.yaml")
	s.resolvedService("shop", "region: !output platform/region\n")
	s.run("deploy", "shop", "--name", "shop", "-i", "shop/inputs.yaml")
	wantContains(t, s.read("~/log"), "client east dsn/planted-1")

	status := s.call(http.StatusOK, s.newToken(api.Viewer), "GET "+shop+"/status", "")
	inputs := decoded[workflow.Service](t, status).Inputs
	wantEqual(t, "the references", [][]string{inputs[0].References, inputs[1].References, inputs[2].References}, [][]string{nil, {"!command"}, {"!output platform/region"}})
	isPending := func() bool {
		return decoded[api.Deployment](t, s.call(http.StatusOK, s.admin, "GET "+shop, "")).PendingChange
	}
	wantEqual(t, "pending", isPending(), false)

	for _, command := range [][]string{{"undeploy"}, {"redeploy", "--mode", "recreate", "--allow-delete"}} {
		wantContains(t, s.exits(1, append(command, "--name", "platform")...).text(), "are read by shop")
	}
	s.run("update", "--name", "platform", "--input", "region=west")
	wantEqual(t, "pending", isPending(), true)
	wantContains(t, s.run("status", "--name", "shop").text(), "a change is pending", "platform/region")

	s.shell("mv ~/word ~/away") // A planner's plan would fail if it ran the command.
	wantContains(t, s.exits(1, "outputs", "--name", "shop").stderr, `input "word" cannot be resolved`)
	scoped := strings.TrimSpace(s.run("token", "create", "scoped", "--role", "admin", "--deployment", "shop").stdout)
	s.setenv("OPERA_TOKEN", s.newToken(api.Planner))
	wantContains(t, s.run("plan", "--name", "shop").text(), "resolving the input word is left out", `"east" → "west"`)
	s.setenv("OPERA_TOKEN", scoped)
	wantContains(t, s.exits(1, "update", "--name", "shop", "-i", "shop/inputs.yaml").text(), "outside the deployments that your token is for")

	s.connect()
	s.setenv("OPERA_TOKEN", s.newToken(api.Operator))
	s.write("mine.yaml", "region: !command touch ~/ran\n")
	wantContains(t, s.exits(1, "update", "--name", "shop", "-i", "mine.yaml").text(), "only someone who may bring templates")
	s.rotate("2")
	s.run("schedule", "add", "--name", "shop", "--every", "1s")
	eventually(t, "a turn applies the output", func() bool { return !isPending() })
	wantContains(t, s.read("~/log"), "client west dsn/planted-2")

	s.connect()
	s.rotate("3")
	s.run("undeploy", "--name", "shop", "--wait")
	s.run("undeploy", "--name", "platform")
	wantContains(t, s.read("~/log"), "delete db-1 planted-3")
	s.shell("test ! -e ~/ran") // the operator's command
	wantNoSecretIn(t, s.dir)
}

func TestUnderApprovalASecretComesFromTheApprovedCommit(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.shell("rm -r service")
	s.resolvedService("service", "")
	s.edit("service/inputs.yaml", "cat ~/word", "sh word.sh")
	s.write("service/word.sh", "cat ~/word\n")
	s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main", "--name", "shop", "-i", "service/inputs.yaml")
	s.run("deployments", "set", "shop", "--require-approval")
	s.write("service/word.sh", "touch ~/ran; cat ~/word\n")
	s.commit()

	wantContains(t, s.run("outputs", "--name", "shop").stdout, "dsn/planted-1")
	s.exits(1, "undeploy", "--name", "shop", "--force")
	s.as(s.newToken(api.Operator), 0, "approve", s.describe().Approvals[0])
	wantContains(t, s.read("~/log"), "delete db-1 planted-1")
	s.shell("test ! -e ~/ran")
}

func TestASecretsFileIsNotCopiedAndADiffHidesItsEarlierValue(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.resolvedService(".", "")
	w.write("create.yaml", `[{hosts: all, gather_facts: false, tasks: [copy: {dest: "{{ log }}.conf", content: "login {{ password }}\n"}]}]`)
	w.write("files/word", "planted-1:beside-the-playbook")
	w.edit("inputs.yaml", "!command cat ~/word", "!file files/word")
	w.run("deploy", "service.yaml", "-i", "inputs.yaml")
	wantNoSecretIn(t, w.path(".opera"))
	w.write("files/word", "planted-2:beside-the-playbook")
	shown := w.run("plan", "--diff").text()
	wantContains(t, shown, "-(sensitive)", "+login (sensitive)")
	wantEqual(t, "the diff shows a secret", strings.Contains(shown, "planted"), false)
}
