package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"opera/daemon/api"
)

func TestAPlannerRunsNoCodeAndLearnsNoSecretFromABranch(t *testing.T) {
	t.Parallel()
	const secret = "planted:s3cret"
	var strays atomic.Int32
	library := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/known.yaml" {
			strays.Add(1)
		}
		_, _ = w.Write([]byte("tosca_definitions_version: tosca_simple_yaml_1_3\n"))
	}))
	defer library.Close()
	s := startPlainServer(t)
	const header, note, value = "imports: [ opera, ", "    note: { type: string, default: a }\n", `"v1"`
	const pin = `    pin: { type: string, metadata: { sensitive: "true" } }` + "\n"
	s.edit("service/service.yaml", "imports: [ opera", header+library.URL+"/known.yaml")
	s.edit("service/service.yaml", note, note+pin)
	s.write("outside.yaml", "ansible_host: s3cret.invalid")
	s.write("mark.sh", "#!/bin/sh\ntouch "+s.path("marked")+"\necho '{}'\n")
	s.shell("chmod +x mark.sh")
	s.write("inputs.yaml", "note: !command "+s.path("mark.sh"))
	s.commit()
	s.run("deploy", "git+"+s.path("service")+"#main", "--name", "shop", "--inputs", "inputs.yaml", "--input", "pin="+secret)
	check(t, os.Remove(s.path("marked")))
	planner, deployed, runs := s.newToken(api.Planner), s.read("service/service.yaml"), s.run("history", "--name", "shop").stdout

	add := func(nodes string) []string {
		return []string{"  node_templates:\n", "  node_templates:\n    " + nodes + "\n"}
	}
	hosts := add("all: { type: opera.nodes.Hosts, properties: { pattern: web } }\n    there: { type: opera.nodes.Command, properties: { command: id }, requirements: [ host: all ] }")
	const config = `printf '[web]\nweb1\n' > hosts; printf '[defaults]\ninventory=%s\n%s\n' > ansible.cfg `
	plugin := func(folder string) string {
		return "; mkdir -p " + folder + "; echo 'open(\"" + s.path("marked") + "\", \"w\")' > " + folder + "/mark.py"
	}

	for name, c := range map[string]struct {
		// edits are pairs of texts in the template, and shell is run in the branch's folder.
		edits []string
		shell string
		code  int
		want  string
	}{
		"a plain change":           {edits: []string{value, "v2"}, want: `"v1" → "v2"`},
		"a secret, unmarked":       {edits: []string{pin, "    pin: { type: string }\n", value, `{ concat: [x, { get_input: pin }] }`}, want: "(sensitive)"},
		"a part of a secret":       {edits: []string{pin, "    pin: { type: string }\n", value, `{ token: [{ get_input: pin }, ":", 1] }`}, code: 1, want: "from a secret"},
		"a secret as a name":       {edits: []string{value, `{ get_property: [SELF, { get_input: pin }] }`}, code: 1, want: "from a secret"},
		"a secret as a role":       {edits: add("r: { type: opera.nodes.Role, properties: { role: { get_input: pin } } }"), code: 1, want: "error"},
		"a secret as a module":     {edits: add("m: { type: opera.nodes.Terraform, properties: { module: { get_input: pin } } }"), code: 1, want: "error"},
		"a secret as an inventory": {edits: add("h: { type: opera.nodes.Hosts, properties: { pattern: x, inventory: { get_input: pin } } }"), code: 1, want: "error"},
		"a test of a secret":       {edits: []string{pin, "    pin: { type: string, constraints: [ pattern: x.* ] }\n"}, want: "Plan:"},
		"a file outside":           {edits: []string{header, header + s.path("outside.yaml") + ", "}, code: 1, want: "outside.yaml"},
		"a link to one":            {edits: []string{header, header + "link.yaml, "}, shell: "ln -s " + s.path("outside.yaml") + " link.yaml", code: 1, want: "link.yaml"},
		"a new library":            {edits: []string{"known.yaml", "new.yaml"}, code: 1, want: "not deployed yet"},
		"a reference":              {edits: []string{value, "!env HOME"}, code: 1, want: "!env"},
		"an inventory":             {edits: hosts, shell: config + "hosts", want: "all[web1]"},
		"an inventory script":      {edits: hosts, shell: "cp ../mark.sh .; " + config + "mark.sh", code: 1, want: "runs no code"},
		"an inventory outside":     {edits: hosts, shell: config + s.path("outside.yaml"), code: 1, want: "runs no code"},
		"variables outside":        {edits: hosts, shell: config + "hosts; mkdir group_vars; ln -s " + s.path("outside.yaml") + " group_vars/web.yaml", want: "on web1"},
		"a host named as a path":   {edits: hosts, shell: config + "hosts; mkdir host_vars; touch host_vars/x; echo ../../../../../../../.." + s.path("outside") + " >> hosts", code: 1, want: "like a path"},
		"a role to install":        {edits: hosts, shell: config + "hosts; echo '- src: " + library.URL + "/role.tar.gz' > requirements.yml", code: 1, want: "runs no code"},
		"a plugin in ansible.cfg":  {edits: hosts, shell: config + "hosts vars_plugins=own" + plugin("own"), code: 1, want: "runs no code"},
		"a plugin beside it":       {edits: hosts, shell: config + "hosts" + plugin("vars_plugins"), code: 1, want: "runs no code"},
		"a vault script":           {edits: []string{value, "!vault \"$ANSIBLE_VAULT;1.1;AES256\\n3030\""}, shell: "cp ../mark.sh .; " + config + "hosts vault_password_file=mark.sh", want: "(sensitive)"},
		"a module": {
			edits: add("cloud: { type: opera.nodes.Terraform, properties: { module: cloud } }"), want: "cloud",
			shell: `mkdir cloud; echo 'data "external" "x" { program = ["` + s.path("mark.sh") + `"] }' > cloud/main.tf`,
		},
		"a submodule":        {shell: "git config -f .gitmodules submodule.x.url " + library.URL, code: 1, want: ".gitmodules"},
		"another LFS server": {shell: "git config -f .lfsconfig lfs.url " + library.URL, code: 1, want: ".lfsconfig"},
	} {
		s.shell("cd service; git checkout -qf -B branch main")
		s.write("service/service.yaml", strings.NewReplacer(c.edits...).Replace(deployed))
		s.shell("cd service; " + c.shell + "\n:")
		s.commit()
		s.setenv("OPERA_TOKEN", planner)
		planned := s.try("plan", "--name", "shop", "--ref", "branch")
		said := planned.text()
		if _, err := os.Stat(s.path("marked")); err == nil || planned.code != c.code || !strings.Contains(said, c.want) || strings.Contains(said, "s3cret") || strays.Load() > 0 {
			t.Errorf("%s: no code ran: %v, %d fetches, and the plan says:\n%s", name, err, strays.Load(), said)
		}
	}
	wantContains(t, s.as(planner, 0, "plan", "--name", "shop").stderr, "runs no code")
	wantContains(t, s.as(planner, 1, "plan", "--name", "shop", "--inputs", "inputs.yaml").stderr, "only someone who may bring templates")
	wantContains(t, s.as(planner, 1, "plan", "--name", "shop", "--diff").stderr, "check mode")
	wantContains(t, s.as(s.newToken(api.Operator), 1, "plan", "--name", "shop", "--ref", "branch", "--diff").stderr, "check mode")
	wantContains(t, s.as(planner, 1, "plan", "git+"+s.dir+"#main", "--name", "shop").stderr, "only an admin")
	_, err := os.Stat(s.path("marked"))
	wantEqual(t, "code that ran, and the history", []any{err == nil, s.run("history", "--name", "shop").stdout}, []any{false, runs})
}
