package tests

import (
	"os"
	"strings"
	"testing"

	"opera/daemon/api"
)

const commitAll = "git init -qb main 2>/dev/null; git add -A; git -c user.name=t -c user.email=t@example.org commit -qm x"

func TestADaemonRunsARepositoryFromGit(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	r := newRepository(s.workspace)
	s.start()
	s.connect()
	r.edit("repo/inventories/prod/hosts.ini", "app2 ansible_host=127.0.0.4 ladder=inventory-host\n", "")
	r.shell("cd repo; " + commitAll)
	if deployed := r.run("deploy", "-v", "git+"+r.path("repo")+"#main", "--name", "shop").text(); strings.Contains(deployed, "plain Ansible") {
		t.Fatalf("the project's ansible.cfg forced the plain path:\n%s", deployed)
	}
	wantContains(t, r.hosts(), "ladder=group both=beside-playbook", "HELLO FROM OSLOHELLO FROM OSLO answer=42", "db=db1:5432 runs Linux")

	marker := "#!/bin/sh\ntouch " + r.path("marked") + "\necho '{}'\n"
	planner := s.newToken(api.Planner)
	for _, c := range []struct {
		edit string
		code int
		want string
	}{
		{"sed -i s/Oslo/Bergen/ group_vars/app.yml; echo vault_password_file=mark.sh >> ansible.cfg", 0, `town: "Oslo" → "Bergen"`},
		{"sed -i 's/^inventory = .*/inventory = mark.sh/' ansible.cfg", 1, "the inventory script mark.sh"},
		{"sed -i 1d mark.sh; sed -i 's/^inventory = .*/inventory = mark.sh/' ansible.cfg", 1, "the inventory cannot be read"},
		{"mkdir vars_plugins; echo 'import os; os.system(\"./mark.sh\")' > vars_plugins/own.py", 1, "the plugins in vars_plugins"},
	} {
		r.shell("cd repo; git checkout -qf -B branch main")
		r.write("repo/mark.sh", marker)
		r.shell("cd repo; chmod +x mark.sh; " + c.edit + "; " + commitAll)
		r.setenv("OPERA_TOKEN", planner)
		wantContains(t, r.exits(c.code, "plan", "--name", "shop", "--ref", "branch").text(), c.want)
		if _, err := os.Stat(r.path("marked")); err == nil {
			t.Fatalf("a planner's branch ran code: %s", c.edit)
		}
	}
	s.connect()
	r.shell("rm -rf repo")
	r.run("undeploy", "--force", "--name", "shop")
	wantEqual(t, "what is left", r.shell("ls "+r.world), "db1")
}

func (s *workerSite) runARepository(t *testing.T) {
	r := newRepository(s.workspace(t))
	r.edit("repo/inventories/prod/hosts.ini", "app2 ansible_host=127.0.0.4 ladder=inventory-host\n", "")
	r.edit("repo/shared/roles/app/templates/app.j2", " | acme.tools.twice", "") // a worker's environment may name other collections
	wantContains(t, r.run("deploy", "-v", "repo").text(), "running on the worker")
	wantContains(t, r.hosts(), "ladder=group both=beside-playbook", "HELLO FROM OSLO answer=42", "db=db1:5432 runs Linux")
}

func TestALibraryBringsARoleAndAScriptReachesTheHosts(t *testing.T) {
	t.Parallel()
	r := newRepository(newWorkspace(t))
	r.write("library/tosca/types.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3\n")
	r.write("library/roles/lent/tasks/main.yml", `- copy: { dest: "{{ home }}/lent", content: "{{ db_port }}\n" }`)
	r.write("library/roles/lent/meta/main.yml", "dependencies: [ base ]")
	r.shell("cd library; " + commitAll)
	r.write("repo/where.sh", "echo \"${SSH_CONNECTION}\" | cut -d' ' -f3 > "+r.world+"/db1/where\n")
	r.write("repo/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
repositories: { shared: "git+file://`+r.path("library")+`#main" }
imports: [ opera, { file: tosca/types.yaml, repository: shared } ]
topology_template:
  node_templates:
    hosts: { type: opera.nodes.Hosts, properties: { pattern: db } }
    lent: { type: opera.nodes.Role, properties: { role: lent, gather_facts: false }, requirements: [ host: hosts ] }
    note: { type: opera.nodes.File, properties: { path: `+r.world+`/db1/note, content: "noted\n" }, requirements: [ host: hosts, dependency: lent ] }
    script:
      type: tosca.nodes.SoftwareComponent
      interfaces: { Standard: { operations: { create: where.sh } } }
      requirements: [ host: hosts, dependency: lent ]
`)
	r.run("package", "repo", "-o", "repo.zip")
	r.shell("rm -rf library")
	r.run("validate", "--executors", "--offline", "repo.zip")
	r.run("deploy", "--offline", "repo.zip")
	wantEqual(t, "the hosts", r.hosts(), "./db1/lent:5432\n./db1/note:noted\n./db1/where:127.0.0.2")
}
