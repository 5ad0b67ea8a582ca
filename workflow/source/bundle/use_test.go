package bundle

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/value"
	"opera/state"
	"opera/topology"
)

func newSite(t testing.TB) *service {
	return newService(t, "p/run.yml", map[string]string{
		"p/run.yml": "- { hosts: all, roles: [ web ], tasks: [ include_vars: local.yml ] }", "p/templates/a.j2": "{{ a }}", "p/templates/b.j2": "{{ b }}",
		"p/files/site/index.html": "hi", "p/roles/web/tasks/main.yml": "[]", "p/roles/web/tasks/stop.yml": "[]", "p/roles/db/tasks/main.yml": "[]",
	})
}

func TestChanges(t *testing.T) {
	for want, edit := range map[string]func(*service){
		"p/run.yml":                  func(s *service) { s.write("p/run.yml", "b.j2") },
		"p/templates/a.j2":           func(s *service) { s.chmod("p/templates/a.j2", 0o640) },
		"-p/templates/a.j2":          func(s *service) { s.remove("p/templates/a.j2") },
		"+p/files/a.j2":              func(s *service) { s.write("p/files/a.j2", "") },
		"+p/files/site/uploads":      func(s *service) { s.write("p/files/site/uploads/", "") },
		"-p/files/site/index.html":   func(s *service) { s.remove("p/files/site/index.html") },
		"+p/roles/web/vars/main.yml": func(s *service) { s.write("p/roles/web/vars/main.yml", "") },
		"+p/vars/local.yml":          func(s *service) { s.write("p/vars/local.yml", "") },
		"+p/group_vars/opera.yml":    func(s *service) { s.write("p/group_vars/opera.yml", "") },
		"+p/lib": func(s *service) {
			s.write("p/lib", "")
			s.operation.Dependencies = []topology.File{{Location: "p/lib"}}
		},
		"": func(s *service) {
			for _, name := range strings.Fields("templates/b.j2 templates/c.j2 roles/web/tasks/stop.yml roles/web/tasks/.main.yml.swp roles/db/vars/main.yml group_vars/db.yml") {
				s.write("p/"+name, "new")
			}
		},
	} {
		s := newSite(t)
		var use state.Use
		stored, err := json.Marshal(s.stage().Observed(reads("templates/a.j2", "files/site", "roles/web/tasks/main.yml"), state.Use{}))
		s.check(err)
		s.check(json.Unmarshal(stored, &use))
		edit(s)
		wantChanges(t, s.stage(), use, want)
		wantChanges(t, s.stage(), s.stage().Observed(reads(), use), "")
	}
}

func TestALaterRunAddsToWhatWasSeen(t *testing.T) {
	s := newSite(t)
	use := s.stage().Observed(reads("templates/b.j2"), s.stage().Observed(reads("templates/a.j2"), state.Use{}))
	all := s.stage().Observed(nil, state.Use{})
	for _, name := range []string{"p/templates/a.j2", "p/templates/b.j2", "p/roles/db/tasks/main.yml", "p/vars/new.yml"} {
		s.write(name, "new")
	}
	wantChanges(t, s.stage(), use, "p/templates/a.j2 p/templates/b.j2")
	wantChanges(t, s.stage(), all, "p/roles/db/tasks/main.yml p/templates/a.j2 p/templates/b.j2")
	for name, text := range map[string]string{"p/templates/a.j2": "{{ a }}", "p/templates/b.j2": "{{ b }}", "p/roles/db/tasks/main.yml": "[]"} {
		s.write(name, text)
	}
	wantChanges(t, s.stage(), all, "+p/vars")
}

func TestWhatFormatOneDidNotStoreIsNoChange(t *testing.T) {
	s := newSite(t)
	s.write("p/files/uploads/deep/", "")
	s.write("p/tasks/x.yml", "- include_tasks: ../shared/x.yml")
	s.write("shared/x.yml", "")
	s.chmod("p/templates/a.j2", 0o600)
	s.chmod("p/templates/b.j2", 0o775)
	s.chmod("p/files", 0o700)
	s.artifact("p/files", "/srv")
	for _, operation := range []*topology.Operation{&s.operation, {Kind: delivery}} {
		old := s.firstFormat().Stage(operation, s.artifacts)
		wantChanges(t, s.bundle().Stage(operation, s.artifacts), old.Observed(nil, state.Use{}), "")
		wantChanges(t, old, s.bundle().Stage(operation, s.artifacts).Observed(reads("files", "files/uploads"), state.Use{}), "")
	}
	use := s.firstFormat().Stage(&s.operation, s.artifacts).Observed(nil, state.Use{})
	s.write("p/files/new/page", "")
	wantChanges(t, s.stage(), use, "+p/files/new")
	s.chmod("p/templates/a.j2", 0o700)
	wantChanges(t, s.stage(), use, "p/templates/a.j2")
}

func TestAnArtifactIsUsedByItsPathOnTheHost(t *testing.T) {
	s := newService(t, "run.sh", map[string]string{"run.sh": `tar xf /opt/code.tar; tar xf "$data"`, "app-1.tar": "1", "data.tar": "1", "other.tar": "1"})
	s.artifact("app-1.tar", "/opt/code.tar")
	s.artifact("data.tar", "/opt/")
	s.artifact("other.tar", "/opt/more.tar")
	s.operation.Inputs = map[string]topology.Expr{"data": {Value: "/opt/data.tar"}, "unnamed": {Value: "/opt/more.tar"}}
	use := s.stage().Observed(reads(), state.Use{})
	for _, artifact := range s.artifacts {
		s.write(artifact.Location, "2")
	}
	wantChanges(t, s.stage(), use, "app-1.tar data.tar")
}

func TestDropped(t *testing.T) {
	s := newService(t, "run.sh", map[string]string{"run.sh": "", "site/a": "", "site/made/b": "", "site/found/c": "", "lone": "", "moved/d": ""})
	s.artifact("site", "/srv/")
	s.artifact("lone", "/srv/lone")
	s.artifact("moved", "/opt/1")
	use := s.delivery().Observed(&executor.Reads{Made: []string{"site/site/made"}}, state.Use{})
	use = s.delivery().Observed(&executor.Reads{}, use)
	wantChanges(t, s.delivery(), use, "")

	s.remove("site/made")
	s.remove("site/found")
	s.artifacts = []topology.Artifact{s.artifacts[0], {Name: "moved", File: s.artifacts[2].File, DeployPath: "/opt/2"}}
	wantDropped := func(use state.Use, want, wantUnedited string) {
		t.Helper()
		paths, unedited := s.delivery().Dropped(use)
		wantWords(t, paths, want)
		wantWords(t, slices.Sorted(maps.Keys(unedited)), wantUnedited)
	}
	const unedited = "/opt/1/d /srv/lone /srv/lone/lone"
	const dropped = "/srv/made/b /srv/made/ /srv/lone/lone /srv/lone /srv/found/c /opt/1/d"
	wantDropped(use, dropped, unedited)
	unfinished := s.delivery().Observed(nil, use)
	wantDropped(unfinished, dropped, unedited)
	wantDropped(s.delivery().Observed(&executor.Reads{}, unfinished), "", "")
	s.write("site/found/c", "")
	wantDropped(unfinished, "/srv/made/b /srv/made/ /srv/lone/lone /srv/lone /opt/1/d", unedited)
}

func TestInputs(t *testing.T) {
	values := map[string]any{"a": 1, "b": 2, "path": "/x", "indirect": []any{value.Jinja("{{ b }}")}, "ansible_user": "me"}
	const all = "a ansible_user b indirect path"
	for tasks, want := range map[string]string{
		"- name: Make a path\n    # or b\n    file: { path: /x }":           "ansible_user",
		"- { debug: {}, when: a > 1 }":                                      "a ansible_user",
		"- debug: { var: indirect }":                                        "ansible_user b indirect",
		"- debug: { msg: \"{{ hostvars[h].a }} {{ vars['b'] }}\" }":         "a ansible_user b",
		"- { include_vars: vars/x.yml, vars: { roles: [ admin ] } }":        "ansible_user",
		"- include_role: { name: web }":                                     "ansible_user",
		"- copy: { src: /etc/hosts }":                                       "ansible_user",
		"- include_role: { name: from.galaxy }":                             all,
		"- include_tasks: /etc/more.yml":                                    all,
		"- include_tasks: '{{ home }}/more.yml'":                            all,
		"- template: { src: '{{ path }}' }":                                 all,
		"- debug: { msg: \"{{ lookup('template', '/etc/x') }}\" }":          all,
		"- debug: { msg: \"{{ lookup('ansible.builtin.vars', item) }}\" }":  all,
		"- debug: { msg: \"{{ q('varnames', '^x') }}\" }":                   all,
		"- debug: { msg: \"{{ vars | to_json }}\" }":                        all,
		"- debug: { msg: \"{{ vars.get(item) }}\" }":                        all,
		"- debug: { msg: \"{{ hostvars[h] }}\" }":                           all,
		"- debug: { msg: \"{{ hostvars[ h ][ item ] }}\" }":                 all,
		"- debug: { msg: \"{% for name in vars %}{{ name }}{% endfor %}\"}": all,
		"- debug:\n      var: hostvars[inventory_hostname]":                 all,
	} {
		s := newSite(t)
		s.write("p/run.yml", "- hosts: all\n  tasks:\n  "+tasks+"\n")
		if got := strings.Join(s.stage().Inputs(s.stage().Observed(reads(), state.Use{}), values), " "); got != want {
			t.Errorf("%s\nuses %q, want %q", tasks, got, want)
		}
	}
	s := newSite(t)
	wantWords(t, s.stage().Inputs(state.Use{}, values), "a ansible_user b")
	wantWords(t, s.stage().Inputs(s.stage().Observed(reads("templates/b.j2"), state.Use{}), values), "ansible_user b")
	s.write("p/files/site/index.html", "a path, or vars[b]")
	wantWords(t, s.stage().Inputs(s.stage().Observed(reads("files/site/index.html"), state.Use{}), values), "ansible_user")
	s.write("p/templates/a.j2", "$ANSIBLE_VAULT;1.1;AES256\n3132")
	wantWords(t, s.stage().Inputs(state.Use{}, values), all)
}

func TestAScriptUsesTheInputsThatItNames(t *testing.T) {
	stage := newService(t, "run.sh", map[string]string{"run.sh": "echo $db_host ${port}"}).stage()
	wantWords(t, stage.Inputs(state.Use{}, map[string]any{"db-host": "other", "port": 1, "other": 2, "ansible_user": 3}), "db-host port")
}

func BenchmarkJudgingAnOperation(b *testing.B) {
	stage := newSite(b).stage()
	use := stage.Observed(reads("templates/a.j2", "files/site", "roles/web/tasks/main.yml"), state.Use{})
	values := map[string]any{"a": "some text", "b": int64(2), "c": []any{"x", "y"}}
	for b.Loop() {
		stage.Changes(use)
		stage.Inputs(use, values)
	}
}
