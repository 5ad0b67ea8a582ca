package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opera/executor"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
)

// A service is a source folder with one operation. A name that ends in a slash is a folder.
type service struct {
	t         testing.TB
	dir       string
	operation topology.Operation
	artifacts []topology.Artifact
}

func newService(t testing.TB, primary string, files map[string]string) *service {
	s := &service{t: t, dir: t.TempDir(), operation: topology.Operation{Kind: playbook, Primary: topology.File{Location: primary}}}
	if strings.HasSuffix(primary, ".sh") {
		s.operation.Kind = string(executor.Shell)
	}
	for name, text := range files {
		s.write(name, text)
	}
	return s
}

func (s *service) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *service) write(name, text string) {
	s.check(os.MkdirAll(filepath.Dir(s.dir+"/"+name), 0o755))
	if !strings.HasSuffix(name, "/") {
		s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
	}
}

func (s *service) remove(name string) { s.check(os.RemoveAll(filepath.Join(s.dir, name))) }

func (s *service) chmod(name string, mode fs.FileMode) {
	s.check(os.Chmod(filepath.Join(s.dir, name), mode))
}

func (s *service) artifact(location, deployPath string) {
	s.artifacts = append(s.artifacts, topology.Artifact{Name: location, File: topology.File{Location: location}, DeployPath: deployPath})
}

func (s *service) source() *csar.Source {
	source, err := csar.OpenFiles(s.dir)
	s.check(err)
	s.t.Cleanup(func() { source.Close() })
	return source
}

func (s *service) bundle() *Bundle {
	recorder := Record(s.source())
	node := &topology.Node{Entity: topology.Entity{Operations: map[string]*topology.Operation{"run": &s.operation}}, Artifacts: s.artifacts}
	problems := recorder.Find([]*topology.Node{node}, false)
	files, more := recorder.Capture()
	if problems = append(problems, more...); len(problems) > 0 {
		s.t.Fatal(problems)
	}
	return files
}

// firstFormat returns the bundle as format 1 stored it.
func (s *service) firstFormat() *Bundle {
	b := s.bundle()
	var files []state.File
	for _, file := range b.files {
		if !file.Folder && !strings.HasPrefix(file.Location, "shared/") {
			files = append(files, state.File{Location: file.Location, Digest: file.Digest, Size: file.Size, Executable: file.Mode&0o111 != 0})
		}
	}
	return New(files, b.contents)
}

func (s *service) stage() *Stage { return s.bundle().Stage(&s.operation, s.artifacts) }

func (s *service) delivery() *Stage {
	return s.bundle().Stage(&topology.Operation{Kind: delivery}, s.artifacts)
}

func reads(paths ...string) *executor.Reads { return &executor.Reads{Paths: paths} }

// wantChanges takes locations, each after + if it is new or - if it is gone.
func wantChanges(t *testing.T, stage *Stage, use state.Use, want string) {
	t.Helper()
	var got []string
	for _, change := range stage.Changes(use) {
		switch {
		case change.Old == "":
			got = append(got, "+"+change.Location)
		case change.New == "":
			got = append(got, "-"+change.Location)
		default:
			got = append(got, change.Location)
		}
	}
	wantWords(t, got, want)
}

func wantWords(t *testing.T, got []string, want string) {
	t.Helper()
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// layout lists the staged files, each with its location if that is not beside the primary.
func layout(stage *Stage) (files []string) {
	for _, file := range stage.Files {
		switch location := stage.Location(file.Path); {
		case file.Folder:
		case location == besideFile(stage.Location(stage.Primary), file.Path):
			files = append(files, file.Path)
		default:
			files = append(files, file.Path+"="+location)
		}
	}
	return files
}

func TestStagingIsFlatOverTheUsualFolders(t *testing.T) {
	s := newService(t, "p/create.yml", map[string]string{
		"p/create.yml": "", "lib/roles/db/tasks/main.yml": "", "p/roles/db/tasks/main.yml": "", "p/roles/web/tasks/main.yml": "",
		"p/vars/a.yml": "", "lib/vars": "", "p/other.j2": "", "p/files": "a file",
	})
	s.operation.Dependencies = []topology.File{{Location: "lib/roles"}, {Location: "lib/vars"}}
	wantWords(t, layout(s.stage()), "create.yml roles/db/tasks/main.yml=lib/roles/db/tasks/main.yml roles/web/tasks/main.yml vars=lib/vars")
}

func TestNamesakesAreAllStaged(t *testing.T) {
	s := newService(t, "run.sh", map[string]string{"run.sh": "", "a/x": "", "b/x": "", "x": "", "a/dir/1": "", "b/dir/2": ""})
	s.operation.Dependencies = []topology.File{{Location: "x"}, {Location: "a/x"}, {Location: "b/x"}}
	s.artifact("a/dir", "")
	s.artifact("b/dir", "")
	wantWords(t, layout(s.stage()), "a/dir/1 a/x "+topology.File{Location: "x"}.PathApart()+"=x b/dir/2 b/x dir/2=b/dir/2 run.sh x=b/x")
}

func TestWhatAPlaybookReachesIsStaged(t *testing.T) {
	for tasks, want := range map[string]string{
		"tasks: [ include_tasks: more.yml ]":                       "../shared/x.yml more.yml",
		"vars_files: [ [ absent.yml, ../shared/x.yml ] ]":          "../shared/x.yml",
		"tasks: [ include_tasks: '../shared/{{ os }}.yml' ]":       "../shared/x.yml",
		"roles: [ { role: ../lib/db, x: 1 } ]":                     "../lib/db/tasks/main.yml",
		"roles: [ app ]":                                           "",
		"roles: [ web ]":                                           "",
		"tasks: [ template: { src: a.j2 } ] # or more.yml":         "",
		"tasks: [ include_tasks: '../{{ x }}', include: ../../x ]": "",
	} {
		s := newService(t, "p/run.yml", map[string]string{
			"p/run.yml": "- hosts: all\n  " + tasks, "p/more.yml": "- import_tasks: ../shared/x.yml", "shared/x.yml": "- include: ../p/../shared/x.yml",
			"lib/db/tasks/main.yml": "", "p/a.j2": "", "p/app/tasks/queue.py": "", "p/web/vars/a.yml": "", "p/roles/web/tasks/main.yml": "",
		})
		got := slices.DeleteFunc(layout(s.stage()), func(name string) bool { return name == "run.yml" || strings.HasPrefix(name, "roles/") })
		if strings.Join(got, " ") != want {
			t.Errorf("%s stages %q, want %q", tasks, got, want)
		}
	}
}

func TestAMissedFileIsExplained(t *testing.T) {
	s := newService(t, "p/run.yml", map[string]string{"p/run.yml": "", "p/my app.j2": "", "p/conf/a": "", "p/templates/b.j2": "", "top.txt": ""})
	for message, want := range map[string]string{
		"Could not find or access 'my app.j2'\nSearched in:\n\ttemplates/my app.j2": "Add p/my app.j2 to",
		"could not locate file in lookup: conf/a":                                   "Add p/conf to",
		"cat: ../top.txt: No such file or directory":                                `name it "top.txt"`,
		"Could not find or access 'absent.j2' for run.yml in 'templates'":           "",
		"conf/a is wrong": "",
	} {
		if got := s.stage().Missed(message, s.source()); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}

func TestAProjectBringsWhatItsFilesMayMean(t *testing.T) {
	for task, want := range map[string]string{
		"command: cat VERSION": "VERSION",
		"debug: { msg: \"{{ lookup('pipe', 'cat VERSION') }}\" }":       "VERSION",
		"include_vars: '{{ stage }}.yml'":                               "prod.yml",
		"with_fileglob: [ '{{ playbook_dir }}/*.pub' ]":                 "ann.pub",
		"copy: { src: 'a{{ rest }}.pub' }":                              "ann.pub",
		"vars: { secrets_dir: credentials }":                            "credentials/db",
		"vars: { pw: \"{{ lookup('password', 'credentials' + x) }}\" }": "credentials/db",
		"user: { name: deploy }":                                        "",
		"file: { dest: '{{ name }}.pub' }":                              "",
		"copy: { src: a, dest: '/etc/{{ name }}.pub' }":                 "",
		"shell: ls credentials *":                                       "",
	} {
		s := newService(t, "site.yaml", map[string]string{
			"site.yaml": "- hosts: all\n  tasks:\n  - " + task, "VERSION": "", "prod.yml": "", "ann.pub": "", "deploy": "", "credentials/db": "",
		})
		s.operation.Play.Whole = true
		if got := slices.DeleteFunc(layout(s.stage()), func(name string) bool { return name == "site.yaml" }); strings.Join(got, " ") != want {
			t.Errorf("%s stages %q, want %q", task, got, want)
		}
	}
}
