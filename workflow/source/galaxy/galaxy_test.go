package galaxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opera/parser/csar"
)

// A site is a project, and a server with a role in git, one as a tarball, and a collection.
type site struct {
	t      *testing.T
	dir    string
	server *httptest.Server
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir()}
	t.Setenv("HOME", filepath.Join(s.dir, "home"))
	t.Setenv("XDG_CACHE_HOME", filepath.Join(s.dir, "cache"))
	s.server = httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	t.Cleanup(s.server.Close)
	s.shell(`mkdir -p home project/roles web/meta web/tasks base/meta tools/plugins/filter
		echo 'dependencies: [ { src: "$URL/base.tar.gz", name: base } ]' | sed "s|\$URL|$URL|" > web/meta/main.yml
		echo 'galaxy_info: { author: x }' > base/meta/main.yml; tar czf base.tar.gz base; cp base.tar.gz project/own.tar.gz
		echo '{ namespace: acme, name: tools, version: 1.0.0, readme: README, authors: [ x ] }' > tools/galaxy.yml
		echo pass > tools/plugins/filter/f.py
		for name in web tools; do git init -qb main $name; done`)
	s.commit("tools", "true")
	s.commit("web", "echo one > tasks/main.yml")
	return s
}

func (s *site) shell(script string) {
	s.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = s.dir, append(os.Environ(), "URL="+s.server.URL)
	if printed, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, printed)
	}
}

func (s *site) commit(repository, edit string) {
	s.shell("cd " + repository + "; " + edit + "; git add .; git -c user.name=x -c user.email=x@example.org commit -qm edit; git update-server-info")
}

// provide returns the project with what it requires, and its problems.
func (s *site) provide(options csar.Options, order Order) (*csar.Source, string) {
	source, err := csar.OpenRoot(filepath.Join(s.dir, "project"), options)
	if err != nil {
		s.t.Fatal(err)
	}
	order.Source, order.Folders = source, FoldersOf(nil)
	mount := Provide(s.t.Context(), order)
	s.t.Cleanup(func() { mount.Close(); source.Close() })
	var problems []string
	for _, problem := range mount.Problems {
		problems = append(problems, problem.Summary+"; "+problem.Remedy)
	}
	return source, strings.Join(problems, "\n")
}

// want holds the tasks of the role web against a text, and the problems against a part.
func (s *site) want(options csar.Options, order Order, tasks, problem string) *csar.Source {
	s.t.Helper()
	source, problems := s.provide(options, order)
	var text []byte
	if content, err := source.Open(Folder + "/roles/web/tasks/main.yml"); err == nil {
		text, _ = io.ReadAll(content)
		content.Close()
	}
	if got := strings.TrimSpace(string(text)); got != tasks || !strings.Contains(problems, problem) || problem == "" && problems != "" {
		s.t.Fatalf("got %q with %q, want %q with %q", got, problems, tasks, problem)
	}
	return source
}

func TestEveryKindOfSourceIsInstalled(t *testing.T) {
	s := newSite(t)
	s.shell(`cd project; mkdir collections
		printf '\357\273\277roles:\r\n- include: more.yml\r\n' > requirements.yml; echo '- { src: own.tar.gz, name: own }' > more.yml
		echo "- { src: 'git+$URL/web/.git', name: web }" > roles/requirements.yml
		echo "collections: [ { name: '$URL/tools/.git', type: git, version: main } ]" > collections/requirements.yml`)
	files, err := s.want(csar.Options{}, Order{Fresh: true}, "one", "").List(".")
	for _, name := range []string{"roles/own/meta/main.yml", "roles/base/meta/main.yml", "collections/ansible_collections/acme/tools/plugins/filter/f.py"} {
		if !slices.ContainsFunc(files, func(file csar.Entry) bool { return file.Location == Folder+"/"+name }) {
			t.Errorf("%s is not among %v (%v)", name, files, err)
		}
	}
	s.shell(`test "$(find project home -type f | wc -l)" = 5`)
}

func TestWhatIsPinnedStays(t *testing.T) {
	s := newSite(t)
	fresh := Order{Fresh: true}
	s.shell(`echo "- { src: 'git+$URL/web/.git', name: web, version: main }" > project/requirements.yml`)
	s.want(csar.Options{Offline: true}, fresh, "", "cannot be fetched while offline")
	s.want(csar.Options{}, Order{Forbidden: os.ErrPermission}, "", "permission denied")
	deployed := s.want(csar.Options{Locking: csar.Extend}, fresh, "one", "")
	if _, count, err := deployed.WriteLock(); err != nil || count != 3 {
		t.Fatalf("%d pins, %v", count, err)
	}
	s.commit("web", "echo two > tasks/main.yml")
	s.want(csar.Options{}, fresh, "one", "")
	s.shell("rm -r cache; echo '# no change' >> project/requirements.yml")
	s.want(csar.Options{}, Order{Fresh: true, Deployed: deployed, Forbidden: os.ErrPermission}, "one", "")
	s.want(csar.Options{}, fresh, "", "roles/web has changed since opera.lock was written")
	if changes, _, err := s.want(csar.Options{Locking: csar.Renew}, fresh, "two", "").WriteLock(); err != nil || len(changes) != 1 {
		t.Fatalf("changes %v, %v", changes, err)
	}
	s.want(csar.Options{}, Order{Fresh: true, Deployed: deployed}, "two", "")

	s.server.Close()
	s.shell("mv project/opera.lock .")
	s.want(csar.Options{}, fresh, "two", "what it installed earlier")
	s.shell("sed -i.old 's|//|//me:hunter2@|' project/requirements.yml")
	if _, problems := s.provide(csar.Options{}, fresh); !strings.Contains(problems, "cannot install") || strings.Contains(problems, "hunter2") {
		t.Error(problems)
	}
	s.shell("mv opera.lock project")
	s.want(csar.Options{}, fresh, "", "not those in opera.lock")
}

func TestCopiesInTheProject(t *testing.T) {
	s := newSite(t)
	s.shell(`cd project; echo "- { src: 'git+$URL/web/.git', name: web, version: main }" > requirements.yml
		mkdir -p roles/web/meta; echo 'version: main' > roles/web/meta/.galaxy_install_info`)
	s.want(csar.Options{Offline: true}, Order{}, "", "")
	s.shell("echo 'version: v0' > project/roles/web/meta/.galaxy_install_info")
	if files, _ := s.want(csar.Options{}, Order{}, "one", "").List("roles"); len(files) != 0 {
		t.Errorf("the outdated copy would be found first: %v", files)
	}
}

func TestProblems(t *testing.T) {
	s := newSite(t)
	t.Setenv("PATH", "")
	for text, problem := range map[string]string{
		"":                        "",
		"dependencies: [ numpy ]": "",
		"role: [ a.b ]":           `did you mean "roles"`,
		"roles: a.b":              "must be a list",
		"- src: ../a.tar.gz":      "leads outside",
		"- a.b":                   "not on the PATH; install it with `apt install ansible-core`",
	} {
		if err := os.WriteFile(filepath.Join(s.dir, "project", "requirements.yml"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		s.want(csar.Options{}, Order{}, "", problem)
	}
}
