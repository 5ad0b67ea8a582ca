package main

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// withLibraries serves lib as a git repository behind a login, and web as plain files.
func withLibraries(t *testing.T) (*sandbox, *httptest.Server) {
	s := newSandbox(t, "testdata/library")
	s.git("init", "--quiet", "--initial-branch=main")
	s.commit()
	program, err := exec.LookPath("git")
	s.check(err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Root: "/git", Env: []string{"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	routes := http.NewServeMux()
	routes.Handle("/web/", http.FileServer(http.Dir(s.dir)))
	routes.HandleFunc("/git/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			http.Error(w, "who?", http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.edit("service/service.yaml", "SERVER", server.URL)
	return s, server
}

func (s *sandbox) git(args ...string) {
	s.Helper()
	if said, err := s.command("git", append([]string{"-C", "lib", "-c", "user.name=Test", "-c", "user.email=test@example.org"}, args...)...).CombinedOutput(); err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, said)
	}
}

func (s *sandbox) commit() {
	s.git("add", ".")
	s.git("commit", "--quiet", "--message=Change")
}

func (s *sandbox) edit(name, old, replacement string) {
	s.check(os.WriteFile(s.path(name), []byte(strings.ReplaceAll(s.read(name), old, replacement)), 0o644))
}

func (s *sandbox) wantFiles(contents map[string]string) {
	s.Helper()
	for name, want := range contents {
		if got := strings.TrimSpace(s.read(name)); got != want {
			s.Errorf("%s holds %q, not %q", name, got, want)
		}
	}
}

func TestAPackageDeploysWithoutItsLibraries(t *testing.T) {
	t.Parallel()
	s, server := withLibraries(t)
	checkRefusal(s, []string{"package", "service", "-t", "service.yaml", "-o", "shop.zip"}, []string{"org.example.stamp"})
	s.must("package", "service", "-t", "service.yaml", "-o", "shop.zip", "--profile-path", "profiles")
	checkRefusal(s, []string{"validate", "service/service.yaml", "--offline"}, []string{"offline"})
	server.Close()
	for _, gone := range []string{"lib", "web", "profiles", "service"} {
		s.check(os.RemoveAll(s.path(gone)))
	}

	s.must("deploy", "shop.zip", "--offline")
	s.wantFiles(map[string]string{"greeting": "Hello library", "mark": "web", "stamp": "profile"})
	if strings.Contains(s.read("shop.zip"), "notes.yaml") {
		t.Error("the package holds a file of the profile folder that the service does not need")
	}

	s.must("unpackage", "shop.zip", "--destination", "unpacked")
	s.must("package", "unpacked", "-o", "again.zip", "--offline")
	s.must("validate", "again.zip", "--offline")

	// The state's own copy serves as well as the package did.
	s.check(os.Remove(s.path("shop.zip")))
	s.check(os.Remove(s.path("greeting")))
	s.must("undeploy")
	s.must("deploy")
	s.wantFiles(map[string]string{"greeting": "Hello library"})
}

func TestALockRefusesWhatHasChanged(t *testing.T) {
	t.Parallel()
	s, _ := withLibraries(t)
	on := func(args ...string) []string {
		return append(args, "service/service.yaml", "--profile-path", "profiles")
	}
	s.must(on("lock")...)
	locked := s.read("service/opera.lock")
	if strings.Count(locked, " commit:") != 1 || strings.Count(locked, " sha256:") != 2 || strings.Contains(locked, "s3cret") {
		t.Fatalf("the lock is\n%s", locked)
	}
	s.edit("service/opera.lock", "\n", "\r\n")
	s.must(on("deploy")...)

	s.edit("lib/playbooks/files/name", "library", "again")
	s.commit()
	for _, command := range []string{"update", "lock"} {
		checkRefusal(s, on(command), []string{"/git/lib#main", "opera lock --update"})
	}
	s.wantFiles(map[string]string{"greeting": "Hello library"})
	s.must(on("lock", "--update")...)
	s.must(on("update")...)
	s.wantFiles(map[string]string{"greeting": "Hello again"})

	s.edit("web/mark.sh", "echo web", "echo changed")
	checkRefusal(s, on("update"), []string{"mark.sh", "opera lock --update"})
	s.edit("web/mark.sh", "echo changed", "echo web")

	// Another name for the same files changes nothing, but must be pinned first.
	s.git("tag", "v1")
	s.edit("service/service.yaml", "#main", "#v1")
	checkRefusal(s, on("validate"), []string{"not in opera.lock"})
	s.must(on("lock")...)
	s.check(os.Remove(s.path("greeting")))
	s.must(on("update")...)
	s.wantFiles(map[string]string{"greeting": ""})

	s.edit("service/opera.lock", "# Written", "<<<<<<< HEAD\n# Written")
	checkRefusal(s, on("validate"), []string{"line 1 of", "damaged"})
	s.must(on("lock", "--update")...)
	s.must(on("validate")...)
}

func TestAnInterruptEndsTheFetchOfALibrary(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, "testdata/library")
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	s.edit("service/service.yaml", "SERVER", server.URL)
	var said strings.Builder
	deploy := s.command("opera", "deploy", "service/service.yaml")
	deploy.Stderr = &said
	s.check(deploy.Start())
	s.await("git's request", asked.Load)
	s.check(deploy.Process.Signal(os.Interrupt))
	if err := deploy.Wait(); err == nil || !strings.Contains(said.String(), "interrupted") {
		t.Errorf("the deploy ended with %v:\n%s", err, &said)
	}
}
