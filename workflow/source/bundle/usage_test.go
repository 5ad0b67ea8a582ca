package bundle

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"opera/state"
	"opera/topology"
)

type texts map[string]string

func (t texts) Open(digest string) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(t[digest])), nil
}

func bundleOf(files map[string]string) *Bundle {
	var list []state.File
	contents := texts{}
	for _, location := range slices.Sorted(maps.Keys(files)) {
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(files[location])))
		contents[digest] = files[location]
		list = append(list, state.File{Location: location, Digest: digest, Size: int64(len(files[location]))})
	}
	return New(list, contents)
}

var neighbours = map[string]string{
	"p/templates/app.j2":            "{{ port }} {% include 'part.j2' %}",
	"p/templates/part.j2":           "{{ word }}",
	"p/files/site/index.html":       "hi",
	"p/files/my notes.txt":          "hi",
	"p/roles/web/tasks/main.yml":    "- template: { src: site.j2, dest: /x }",
	"p/roles/web/tasks/remove.yml":  "- debug: { var: word }",
	"p/roles/web/templates/site.j2": "{{ port }}",
	"p/roles/other/tasks/main.yml":  "- debug: { var: path }",
	"p/library/greet.py":            "print()",
	"art/code.tar":                  "tar",
	"art/delete.yml":                "- hosts: all",
}

const everything = "code.tar delete.yml files/my notes.txt files/site/index.html library/greet.py roles/other/tasks/main.yml " +
	"roles/web/tasks/main.yml roles/web/tasks/remove.yml roles/web/templates/site.j2 templates/app.j2 templates/part.j2"

func TestUsage(t *testing.T) {
	for _, c := range []struct{ tasks, files, inputs string }{
		{"{ name: Set the port of app.j2, file: { path: /word, state: directory } }", "", ""},
		{"{ debug: { msg: hi }, when: port > 1 }", "", "port"},
		{"{ template: { src: app.j2, dest: '{{ path }}' } }", "templates/app.j2 templates/part.j2", "path port word"},
		{"{ template: 'src=part.j2 dest=/x' }", "templates/part.j2", "word"},
		{"{ copy: { src: site/, dest: /x } }", "files/site/index.html", ""},
		{"{ copy: { src: my notes.txt, dest: /x } }", "files/my notes.txt", ""},
		{"{ copy: { src: 'site/{{ item }}.html', dest: /x } }", "files/site/index.html", ""},
		{"{ unarchive: { src: '{{ archive }}', dest: /x } }", "code.tar", "archive"},
		{"{ copy: { src: '{{ elsewhere }}', dest: /x, remote_src: true } }", "", ""},
		{`{ debug: { msg: "{{ lookup('template', 'part.j2') }}" } }`, "templates/part.j2", "word"},
		{"{ include_role: { name: web } }", "roles/web/tasks/main.yml roles/web/templates/site.j2", "port"},
		{"{ include_role: { name: web, tasks_from: remove } }", "roles/web/tasks/main.yml roles/web/tasks/remove.yml roles/web/templates/site.j2", "port word"},
		{"{ greet: {} }", "library/greet.py", ""},
		{"{ debug: { var: indirect } }", "", "indirect word"},
		{"{ debug: { msg: !unsafe x }, vars: { v: !vault x } }", "", ""},
		{"{ command: cp -r files/site /srv/templates }", "files/site/index.html", ""},
		{"{ shell: { cmd: tar xf *.tar } }", "code.tar", ""},
		{"{ pip: { name: '{{ playbook_dir }}/code.tar' } }", "code.tar", ""},
		// What cannot be told.
		{"{ copy: { src: '{{ item }}', dest: /x } }", everything, "path port word"},
		{"{ include_role: { name: from.galaxy } }", "code.tar", "archive indirect path port word"},
		{`{ debug: { msg: "{{ lookup('vars', item) }}" } }`, "code.tar", "archive indirect path port word"},
	} {
		files := maps.Clone(neighbours)
		files["p/create.yml"] = "- hosts: all\n  tasks: [ " + c.tasks + " ]"
		usage := usageOf(files, playbook, "p/create.yml")
		if got := strings.Join(slices.Sorted(maps.Keys(usage.Files))[1:], " "); got != c.files {
			t.Errorf("%s\nuses the files %q\nwant %q", c.tasks, got, c.files)
		}
		if got := strings.Join(usage.Inputs, " "); got != c.inputs {
			t.Errorf("%s\nuses the inputs %q\nwant %q", c.tasks, got, c.inputs)
		}
	}
}

func TestUsageOfAScript(t *testing.T) {
	for script, want := range map[string]string{
		"#!/usr/bin/env bash\nset -e\necho $port": "port",
		"print(os.environ['word'])":               "word",
		"envsubst < in > out":                     "archive indirect path port word",
		"json.dump(dict(os.environ), out)":        "archive indirect path port word",
	} {
		if got := strings.Join(usageOf(map[string]string{"run.sh": script}, "shell", "run.sh").Inputs, " "); got != want {
			t.Errorf("%q uses %q, want %q", script, got, want)
		}
	}
}

func TestAFolderThatACommandTakesIsUsed(t *testing.T) {
	for _, c := range []struct {
		kind, text string
		used       bool
	}{
		{"shell", "cp -r app /srv", true},
		{"shell", `cp -r "$code" /srv`, true},
		{"shell", `cp -r "$(dirname "$0")/app" /srv`, true},
		{"shell", "mkdir /srv/app", false},
		{playbook, "- tasks: [ { command: 'cp -r {{ code }} /srv' } ]", true},
		{playbook, "- tasks: [ { user: { name: '{{ code }}' } } ]", false},
	} {
		operation := &topology.Operation{Kind: c.kind, Primary: topology.File{Location: "run"}}
		stage := bundleOf(map[string]string{"run": c.text, "app/main.py": "print()"}).Stage(operation, []topology.Artifact{{File: topology.File{Location: "app"}}})
		if _, used := stage.Usage(map[string]topology.Expr{"code": {Value: "app"}}).Files["app/main.py"]; used != c.used {
			t.Errorf("%s uses the folder: %t", c.text, used)
		}
	}
}

func usageOf(files map[string]string, kind, primary string) *Usage {
	artifacts := []topology.Artifact{{File: topology.File{Location: "art/code.tar"}}, {File: topology.File{Location: "art/delete.yml"}}}
	return bundleOf(files).Stage(&topology.Operation{Kind: kind, Primary: topology.File{Location: primary}}, artifacts).Usage(map[string]topology.Expr{
		"port": {Value: int64(1)}, "word": {Value: "w"}, "path": {Value: "/p"}, "archive": {Value: "code.tar"}, "indirect": {Value: "{{ word }}"},
	})
}

func TestStagingIsFlatOverTheNeighbours(t *testing.T) {
	b := bundleOf(map[string]string{
		"p/create.yml": "primary", "q/create.yml": "artifact", "lib/roles/db/tasks/main.yml": "listed",
		"p/roles/db/tasks/main.yml": "beside", "p/roles/web/tasks/main.yml": "beside", "p/vars/a.yml": "beside", "lib/vars": "a file",
	})
	operation := &topology.Operation{Kind: playbook, Primary: topology.File{Location: "p/create.yml"}, Dependencies: []topology.File{{Location: "lib/roles"}, {Location: "lib/vars"}}}
	stage := b.Stage(operation, []topology.Artifact{{File: topology.File{Location: "q/create.yml"}}})
	var got []string
	for _, file := range stage.Files {
		got = append(got, file.Path+"="+stage.Location(file.Path))
	}
	want := "create.yml=p/create.yml roles/db/tasks/main.yml=lib/roles/db/tasks/main.yml roles/web/tasks/main.yml=p/roles/web/tasks/main.yml vars=lib/vars"
	if strings.Join(got, " ") != want {
		t.Errorf("staged %v", got)
	}
}

func TestAnArtifactIsUsedByItsPathOnTheHost(t *testing.T) {
	files := bundleOf(map[string]string{"run": "tar xf /opt/code.tar", "app-1.2.tar": "tar", "other.tar": "tar"})
	stage := files.Stage(&topology.Operation{Kind: "shell", Primary: topology.File{Location: "run"}}, []topology.Artifact{
		{File: topology.File{Location: "app-1.2.tar"}, DeployPath: "/opt/code.tar"}, {File: topology.File{Location: "other.tar"}, DeployPath: "/opt/more.tar"},
	})
	if got := slices.Sorted(maps.Keys(stage.Usage(nil).Files)); !slices.Equal(got, []string{"", "app-1.2.tar"}) {
		t.Errorf("uses %q", got)
	}
}
