package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"opera/executor/sshtest"
)

// A repository is testdata/repository.txtar in a workspace, with its hosts behind a real sshd.
// Each host writes what it is told to a folder of its own under world.
type repository struct {
	*workspace
	world string
}

func newRepository(w *workspace) *repository {
	t := w.t
	server := sshtest.Start(t, "127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.5")
	r := &repository{w, t.TempDir()}
	r.unsetenv("ANSIBLE_COLLECTIONS_PATH")
	r.setenv("ANSIBLE_SSH_USETTY", fmt.Sprint(sshtest.HasTerminals()))
	archive, err := txtar.ParseFile("testdata/repository.txtar")
	check(t, err)
	fill := strings.NewReplacer("@WORLD@", r.world, "@PORT@", fmt.Sprint(server.Port), "@USER@", server.User)
	for _, file := range archive.Files {
		r.write("repo/"+file.Name, fill.Replace(string(file.Data)))
	}
	key, err := os.ReadFile(server.KeyFile)
	check(t, err)
	r.write("repo/keys/deploy", string(key))
	r.shell("cd repo; chmod 600 keys/deploy; chmod +x dynamic/list.py")
	return r
}

func (w *workspace) unsetenv(name string) {
	var kept []string
	for _, pair := range w.env {
		if !strings.HasPrefix(pair, name+"=") {
			kept = append(kept, pair)
		}
	}
	w.env = kept
}

// hosts returns all that the hosts hold.
func (r *repository) hosts() string {
	return r.shell("cd " + r.world + "; grep -r . . | sort")
}

// ran returns what has run since it was last asked.
func (r *repository) ran() string {
	r.t.Helper()
	return r.shell("cd " + r.world + "; touch ../ran; sort ../ran | tr '\\n' ' '; rm ../ran")
}

// bare runs ansible-playbook, and returns what the hosts then hold. It leaves them empty.
func (r *repository) bare(arguments string) string {
	r.t.Helper()
	r.shell("cd repo; ANSIBLE_HOST_KEY_CHECKING=false ANSIBLE_SSH_ARGS='-o UserKnownHostsFile=/dev/null -o ControlMaster=auto -o ControlPersist=5' " +
		"PYTHONDONTWRITEBYTECODE=1 ANSIBLE_PIPELINING=true ansible-playbook " + arguments + " </dev/null")
	held := r.hosts()
	r.ran()
	entries, err := filepath.Glob(r.world + "/*")
	check(r.t, err)
	for _, entry := range entries {
		check(r.t, os.RemoveAll(entry))
	}
	return held
}

func TestRolesEndAsWithAnsiblePlaybook(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	want := r.bare("site.yml -e version=1")
	wantContains(t, want, "ladder=inventory-host both=beside-playbook fallback=default pinned=role version=1", "db=db1:5432 runs Linux at 127.0.0.2")
	if deployed := r.run("deploy", "-v", "repo").text(); strings.Contains(deployed, "plain Ansible") {
		t.Fatalf("the project's ansible.cfg forced the plain path:\n%s", deployed)
	}
	wantEqual(t, "the hosts", r.hosts(), want)
	r.ran()
	wantEqual(t, "what is kept of roles that write nothing here", r.shell("find .opera -path '*/.project/*'"), "")
	wantContains(t, r.run("update").text(), "Nothing to do")

	r.edit("repo/group_vars/app.yml", "Oslo", "Bergen")
	r.edit("repo/group_vars/all.yml", "unused: 1", "unused: 2")
	r.edit("repo/inventories/prod/host_vars/db1.yml", "5432", "5433")
	plan := r.run("plan").text()
	wantContains(t, plan, `town: "Oslo" → "Bergen"`, "db_port: 5432 → 5433", "db_port of db1: 5432 → 5433")
	if strings.Contains(plan, "unused") {
		t.Fatalf("a variable that nothing uses is in the plan:\n%s", plan)
	}
	r.shell("cd repo; sed -i s/Bergen/Oslo/ group_vars/app.yml; sed -i s/5433/5432/ inventories/prod/host_vars/db1.yml")

	r.edit("repo/shared/roles/app/templates/app.j2", "name=", "called=")
	r.edit("repo/inventories/prod/hosts.ini", "app2 ansible_host=127.0.0.4 ladder=inventory-host\n", "")
	wantContains(t, r.exits(1, "update").text(), "shared/roles/app/templates/app.j2 has changed", "needs your consent")
	r.run("update", "--allow-delete")
	wantEqual(t, "what ran", r.ran(), "app:app1")
	if held := r.hosts(); !strings.Contains(held, "called=app1") || strings.Contains(held, "./app2/") {
		t.Fatalf("want the new role on app1, and nothing on the host that was dropped:\n%s", held)
	}

	r.shell("rm -r repo/shared repo/inventories repo/ansible.cfg")
	r.run("rollback")
	wantEqual(t, "the hosts after a rollback", r.hosts(), want)
	r.shell("echo edited > " + r.world + "/app1/motd")
	wantContains(t, r.try("drift", "app").text(), "1 unchanged, 1 drifted")
	if key := strings.Split(r.read("repo/keys/deploy"), "\n")[2]; r.shell("grep -rlF '"+key+"' .opera || true") != "" {
		t.Fatal("the private key was stored")
	}
	r.shell("mv repo/keys/deploy key; rm -r repo")
	r.setenv("OPERA_SSH_IDENTITY_FILE", "key")
	r.run("undeploy", "--force")
	wantEqual(t, "what is left", r.shell("ls "+r.world), "db1")
}

func TestAPlaybookRunsOnceOverTheInventory(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	r.write("repo/service.yaml", `tosca_definitions_version: tosca_2_0
imports: [ opera ]
service_template:
  node_templates:
    all:
      type: opera.nodes.Playbook
      properties: { playbook: playbooks/rolling.yml, limit: "!db1", skip_tags: [ slow ], variables: { version: 7 } }
`)
	want := r.bare("playbooks/rolling.yml --limit '!db1' --skip-tags slow -e version=7")
	if said := r.run("deploy", "-v", "repo").text(); strings.Contains(said, "hunter22") || !strings.Contains(said, "the password is (sensitive)") {
		t.Fatalf("want the inventory's password masked:\n%s", said)
	}
	wantEqual(t, "the hosts", r.hosts(), want)
	wantEqual(t, "what ran", r.ran(), "once:app2,app1")
	wantContains(t, r.run("update").text(), "Nothing to do")

	r.edit("repo/inventories/prod/hosts.ini", "[app]\n", "[app]\napp3 ansible_host=127.0.0.5\n")
	r.edit("repo/service.yaml", "[ slow ]", "[ none ]")
	wantContains(t, r.run("plan").text(), `groups.app: ["app2", "app1"] → ["app3", "app2", "app1"]`, `skip_tags: ["slow"] → ["none"]`)
	r.edit("repo/service.yaml", "skip_tags:", "tags:")
	wantContains(t, r.run("update").text(), `no task that ran has the tag "none"`)
}

func TestMistakesInARepositoryAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("hosts", "[app]\napp1 ansible_connection=docker\n")
	w.write("roles/app/tasks/main.yml", "[]")
	w.write("site.yml", "[]")
	w.write("run.sh", "true")
	w.write("service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    hosts: { type: opera.nodes.Hosts, properties: { inventory: hosts } }
    pattern: { type: opera.nodes.Hosts, properties: { inventory: hosts, pattern: apps } }
    file: { type: opera.nodes.Hosts, properties: { inventory: host } }
    number: { type: opera.nodes.Hosts, properties: { inventory: 1 } }
    role: { type: opera.nodes.Role, properties: { role: apq, variables: { a-b: 1 } } }
    tasks: { type: opera.nodes.Role, properties: { role: app, delete_from: remove } }
    limit: { type: opera.nodes.Playbook, properties: { playbook: site.yml, inventory: hosts, limit: [] } }
    script: { type: tosca.nodes.SoftwareComponent, requirements: [ host: hosts ], interfaces: { Standard: { operations: { create: run.sh } } } }
`)
	wantContains(t, w.exits(1, "validate", ".").text(), `no host of the inventory matches "apps"`, "host does not exist", "must be a file or a folder",
		`the role "apq" is not in roles`, "a variable called a-b", "has no tasks/remove.yml", "an empty list as its limit", "Ansible reaches it by docker")
}

func TestADynamicInventoryIsAskedForEachPlan(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	r.write("repo/shared/roles/db/tasks/remove.yml", `- file: { path: "{{ home }}/db", state: absent }`)
	r.write("repo/where.yml", `- { hosts: db, gather_facts: false, tasks: [ copy: { dest: "{{ home }}/where", content: "{{ groups.db | length > 0 }}\n" } ] }`)
	r.write("repo/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    hosts: { type: opera.nodes.Hosts, properties: { pattern: db, inventory: dynamic } }
    db: { type: opera.nodes.Role, properties: { role: db, delete_from: remove, gather_facts: false }, requirements: [ host: hosts ] }
    own:
      type: tosca.nodes.SoftwareComponent
      interfaces: { Standard: { operations: { create: where.yml } } }
      requirements: [ host: hosts, dependency: db ]
`)
	r.run("deploy", "repo")
	wantContains(t, r.hosts(), "./cloud2/db:port=1 groups=['db']", "./cloud3/db:port=1", "./cloud3/where:True")
	wantContains(t, r.run("update").text(), "Nothing to do")

	r.shell("rm repo/names")
	wantContains(t, r.exits(1, "update", "--allow-delete").text(), "the inventory cannot be read", "names")
	r.write("repo/names", "")
	wantContains(t, r.exits(1, "update").text(), "needs your consent")
	wantContains(t, r.hosts(), "./cloud2/db", "./cloud3/db")

	r.shell("rm -r " + r.world + "/cloud2")
	r.run("update", "--allow-delete")
	// The role's dependency would have made the folder again.
	wantEqual(t, "what is left", r.shell("cd "+r.world+"; find . -mindepth 1 | sort | tr '\\n' ' '"), "./cloud3 ./cloud3/where")
}

func TestPlainFilesBesideADynamicInventoryKeepTheirTypesAndSecrets(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	r.write("repo/dynamic/a.yml", "all: { vars: { ports: { 80: http }, db_port: 2 }, children: { db: { hosts: { cloud3: } } } }")
	r.write("repo/dynamic/more", "[both:children]\ndb\n[both:vars]\nanimal=Okapi-Stripes\n")
	r.write("password", "sesame")
	r.setenv("ANSIBLE_VAULT_PASSWORD_FILE", r.shell("realpath password"))
	r.shell("ansible-vault encrypt repo/dynamic/more </dev/null 2>&1 | cat")
	r.write("repo/show.yml", `
- hosts: both
  gather_facts: false
  tasks:
    - file: { path: "{{ home }}", state: directory }
    - copy: { dest: "{{ home }}/seen", content: "{{ ports[80] }} {{ db_port }} {{ animal }} {{ groups.db }} in dynamic/list.py\n" }
    - debug: { var: animal }`)
	r.write("repo/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    all: { type: opera.nodes.Playbook, properties: { playbook: show.yml, inventory: dynamic } }
`)
	wantContains(t, r.run("deploy", "-v", "repo").text(), "animal: (sensitive)")
	wantContains(t, r.hosts(), "./cloud2/seen:http 1 Okapi-Stripes ['cloud3', 'cloud2']")
	wantEqual(t, "the files that hold the secret", r.shell("grep -rl Okapi .opera || true"), "")

	r.write("repo/dynamic/group_vars/both.yml", "animal: Okapi-Ears")
	r.shell("ansible-vault encrypt repo/dynamic/group_vars/both.yml </dev/null 2>&1 | cat; mv repo/dynamic outside")
	r.edit("repo/service.yaml", ", inventory: dynamic", "")
	r.write("other.cfg", strings.Replace(r.read("repo/ansible.cfg"), "inventories/prod/hosts.ini", "outside", 1))
	r.setenv("ANSIBLE_CONFIG", r.path("other.cfg"))
	wantContains(t, r.run("update", "-v").text(), "ok on cloud2: (sensitive)")
	wantContains(t, r.hosts(), "./cloud2/seen:http 1 Okapi-Ears ['cloud3', 'cloud2']")
	wantEqual(t, "the files that hold a secret from outside", r.shell("grep -rl Okapi .opera || true"), "")
}

func TestWhatRolesWriteIntoTheProjectLasts(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	r.write("repo/roles/account/tasks/main.yml", `
- file: { path: "{{ home }}", state: directory }
- { shell: "echo $$ > serial", args: { creates: serial }, delegate_to: localhost }
- copy: { dest: "{{ home }}/{{ item.key }}", content: "{{ item.value }}\n" }
  with_dict:
    shared: "{{ lookup('password', 'made/db') }} {{ lookup('ansible.builtin.password', inventory_dir + '/hash encrypt=sha512_crypt') }}"
    own: "{{ lookup('password', 'made/' + inventory_hostname) }} {{ lookup('file', 'serial') }}"
    fleeting: "{{ lookup('password', '/dev/null') }}"`)
	r.write("repo/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    hosts: { type: opera.nodes.Hosts, properties: { pattern: app } }
    account: { type: opera.nodes.Role, properties: { role: account, gather_facts: false }, requirements: [ host: hosts ] }
`)
	distinct := func(name string) string {
		return r.shell("cut -d' ' -f1 " + r.world + "/*/" + name + " | sort -u | wc -l")
	}
	lasting := func() string { return r.shell("cd " + r.world + "; cat app[12]/shared app[12]/own") }
	wantContains(t, r.run("deploy", "repo").text(), "is kept in state.d/nodes/")
	wantEqual(t, "how many of each there are", distinct("shared")+distinct("own")+distinct("fleeting"), "122")
	wantEqual(t, "the other host's hash", r.shell("cat "+r.world+"/app2/shared"), r.shell("cat "+r.world+"/app1/shared"))
	first := lasting()
	r.edit("repo/roles/account/tasks/main.yml", "'made/' +", "'./made/' +")
	r.edit("repo/inventories/prod/hosts.ini", "[app]\n", "[app]\napp3 ansible_host=127.0.0.5\n")
	r.run("update")
	wantEqual(t, "after an update", lasting(), first)
	wantEqual(t, "what a later host gets", r.shell("cat "+r.world+"/app3/shared"), r.shell("cat "+r.world+"/app1/shared"))

	r.write("repo/made/db", "chosen\n")
	r.run("update")
	wantContains(t, r.hosts(), "./app1/shared:chosen $6$", "./app2/shared:chosen $6$")
}
