package scaffold

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// repository writes files given as "name: content", over a repository whose one play applies the roles a and b.
func repository(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for _, file := range append([]string{
		"ansible.cfg: [defaults]\ninventory = hosts.ini\nroles_path = vendor",
		"site.yml: [ { hosts: web, roles: [ a, b ] } ]",
		"roles/a/tasks/main.yml: [ ping: ]",
		"vendor/b/tasks/main.yml: [ ping: ]",
	}, files...) {
		name, content, _ := strings.Cut(file, ": ")
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOnePlaybookNodeWhereRolesCouldDiffer(t *testing.T) {
	const a, b = "roles/a/tasks/main.yml: ", "vendor/b/tasks/main.yml: "
	play := func(more string) string { return "site.yml: [ { hosts: web, roles: [ a, b ], " + more + " } ]" }
	const twoPlays = "site.yml: [ { hosts: web, roles: [ a ] }, { hosts: all, gather_facts: false, roles: [ b ] } ]"
	for _, c := range [][]string{
		{"", play("name: Web, become: yes, gather_facts: no, tasks: [], vars: ")},
		{"has pre_tasks", play("pre_tasks: [ ping: ]")},
		{"has vars", play("vars: { port: 80 }")},
		{"has serial", play("serial: 1")},
		{"has tags", play("tags: web")},
		{"has become_user", play("become_user: app")},
		{"has become", play("become: '{{ x }}'")},
		{"imports another playbook", "site.yml: [ ansible.builtin.import_playbook: web.yml ]"},
		{`gives the role a "when"`, "site.yml: [ { hosts: web, roles: [ { role: a, when: x } ] } ]"},
		{`gives the role a "port"`, "site.yml: [ { hosts: web, roles: [ { role: a, port: 80 } ] } ]"},
		{"computes its hosts", "site.yml: [ { hosts: '{{ target }}', roles: [ a ] } ]"},
		{"runs on localhost", "site.yml: [ { hosts: localhost, roles: [ a ] } ]"},
		{"c is not in the repository", a + "[ include_role: { name: c } ]"},
		{"both run a", "site.yml: [ { hosts: web, roles: [ a, a ] } ]"},
		{"both run a", "vendor/b/meta/main.yml: dependencies: [ role: a ]"},
		{"uses run_once", a + "[ block: [ { ping: , run_once: true } ] ]"},
		{"", a + "[ { ping: , run_once: false } ]"},
		{"uses fetch", a + "[ ansible.builtin.fetch: { src: /token, dest: tokens } ]"},
		{"uses delegate_to: localhost", a + "[ { command: make-ca, delegate_to: localhost } ]"},
		{"", a + "[ { ping: , delegate_to: db1 } ]"},
		{"uses meta: end_play", a + "[ ansible.builtin.meta: end_play ]"},
		{"reads ansible_play_hosts", "roles/a/templates/x.j2: {% for h in ansible_play_hosts %}{% endfor %}"},
		{"b reads port, which a defines", "roles/a/defaults/main.yml: port: 80", b + "[ { ping: , when: port > 1 } ]"},
		{"b reads port, which a defines", "roles/a/defaults/main.yml: port: 80", "group_vars/all.yml: url: ':{{ port }}'", b + "[ debug: { var: url } ]"},
		{"b reads port, which a defines", "roles/a/vars/main.yml: port: 80", "vendor/b/defaults/main.yml: port: 1", b + "[ debug: { var: port } ]"},
		{"", "roles/a/defaults/main.yml: port: 80", "vendor/b/defaults/main.yml: port: 1", b + "[ debug: { var: port } ]"},
		{"", twoPlays, "roles/a/defaults/main.yml: port: 80", b + "[ debug: { var: port } ]"},
		{"b reads id, which a sets", twoPlays, a + "[ set_fact: id=1 ]", b + "[ debug: { var: id } ]"},
		{"", a + "[ { ping: , register: result } ]", b + "[ { ping: , register: result, until: result } ]"},
		{"an earlier play gathers", twoPlays, b + "[ debug: { var: ansible_hostname } ]"},
		{`notifies "reload"`, a + "[ { ping: , notify: reload } ]", "vendor/b/handlers/main.yml: [ { ping: , listen: [ reload ] } ]"},
		{"", a + "[ { ping: , notify: reload } ]", "roles/a/handlers/main.yml: [ { ping: , name: reload } ]"},
		{"touches nginx before", a + "[ { ping: , notify: r } ]", "roles/a/handlers/main.yml: [ { name: r, service: name=nginx state=reloaded } ]", b + "[ file: { path: /etc/nginx/x } ]"},
		{"touches {{ d }}/log before", a + "[ { ping: , notify: r } ]", "roles/a/handlers/main.yml: [ { name: r, shell: 'echo >>{{ d }}/log' } ]", b + "[ file: { path: '{{ d }}/log' } ]"},
		{"", a + "[ { ping: , notify: r } ]", "roles/a/handlers/main.yml: [ { name: r, copy: { dest: '{{ d }}/a' } } ]", b + "[ file: { path: '{{ d }}/b' } ]"},
		{"the plugins of a", "roles/a/library/thing.py: pass"},
	} {
		draft, err := Make(t.Context(), Order{Dir: repository(t, c[1:]...), Playbook: "site.yml"})
		if err != nil {
			t.Errorf("%q: %v", c[1:], err)
		} else if !strings.Contains(draft.Obstacle, c[0]) || (draft.Roles == "") != (c[0] != "") {
			t.Errorf("%q: the obstacle is %q, not %q", c[1:], draft.Obstacle, c[0])
		}
	}
}

func TestRolesKeepTheirOrder(t *testing.T) {
	dir := repository(t, "ansible.cfg: [defaults]\nroles_path = vendor", "inventories/test/hosts: web1", "group_vars/all.yml: $ANSIBLE_VAULT;1.1",
		"site.yml: \ufeff- hosts: [ web, '!web2' ]\r\n  become: true\r\n  roles: [ a, role: b ]\r\n- { hosts: 'on', roles: [ a ] }\r\n- { hosts: db, roles: [ b ] }")
	draft, err := Make(t.Context(), Order{Dir: dir, Playbook: filepath.Join(dir, "site.yml")})
	if err != nil {
		t.Fatal(err)
	}
	const want = `
    vault_password: { type: string, required: false }
  node_templates:
    web_web2_hosts: { type: opera.nodes.Hosts, properties: { pattern: "web,!web2", inventory: inventories/test } }
    on_hosts: { type: opera.nodes.Hosts, properties: { pattern: "on", inventory: inventories/test } }
    db_hosts: { type: opera.nodes.Hosts, properties: { pattern: db, inventory: inventories/test } }
    a:
      type: opera.nodes.Role
      properties: { role: a, become: true }
      requirements: [ host: web_web2_hosts ]
    b:
      type: opera.nodes.Role
      properties: { role: b, become: true }
      requirements: [ host: web_web2_hosts, dependency: a ]
    a_on_on:
      type: opera.nodes.Role
      properties: { role: a }
      requirements: [ host: on_hosts, dependency: [ b, ALL ] ]
    b_on_db:
      type: opera.nodes.Role
      properties: { role: b }
      requirements: [ host: db_hosts, dependency: [ a_on_on, ALL ], dependency: [ b, ALL ] ]
`
	if !strings.HasSuffix(draft.Roles, want) {
		t.Errorf("got\n%s", draft.Roles)
	}
}

func TestRefusals(t *testing.T) {
	dir := repository(t, "ansible.cfg: ", "production: web1", "staging: web2", "staging.yml: [ hosts: all ]")
	for playbook, want := range map[string]string{
		"site.yml":                               "is the inventory: production, staging",
		"missing.yml":                            "there is no missing.yml",
		"roles/a/tasks/main.yml":                 "this is no play",
		"production":                             "this is no playbook",
		filepath.Join(repository(t), "site.yml"): "lies outside",
	} {
		if _, err := Make(t.Context(), Order{Dir: dir, Playbook: playbook}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", playbook, err, want)
		}
	}
}
