package source

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"opera/daemon/api"
	"opera/daemon/internal/must"
	"opera/executor/sshtest"
	"opera/internal/disk"
)

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// serveTLS starts a server that git trusts, and returns its URL with a login.
func serveTLS(t *testing.T, handler http.Handler) string {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	t.Setenv("GIT_SSL_CAINFO", authority)
	return "https://ann:s3cret@" + server.Listener.Addr().String()
}

func withLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func wantNoLogin(t *testing.T, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "" {
			t.Errorf("another server got the login, with %s %s", r.Method, r.URL.Path)
		}
		next.ServeHTTP(w, r)
	})
}

// gitBackend serves the repositories below root.
func gitBackend(root string) http.Handler {
	return &cgi.Handler{Path: must.Get(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, store *Store, from api.Source, name, want string) Fetched {
	t.Helper()
	fetched, err := store.Fetch(t.Context(), from)
	if err != nil {
		t.Fatal(err)
	}
	defer fetched.Release()
	if got, err := os.ReadFile(filepath.Join(fetched.Path, name)); string(got) != want {
		t.Errorf("%s of %s: got %q, %v", name, fetched.Name, got, err)
	}
	return fetched
}

func wantRefusal(t *testing.T, store *Store, from api.Source, part string) {
	t.Helper()
	_, err := store.Fetch(t.Context(), from)
	wantError(t, err, part)
}

// addSubmodule is a script that commits the HEAD of the repository in dir as a submodule.
func addSubmodule(dir, path, url string) string {
	return fmt.Sprintf(`mkdir -p %[2]s; git update-index --add --cacheinfo 160000,$(git -C %[1]s rev-parse HEAD),%[2]s
		git config -f .gitmodules submodule.%[2]s.path %[2]s; git config -f .gitmodules submodule.%[2]s.url %[3]s; commit
		`, dir, path, url)
}

func TestANameThatMeansTwoCommitsIsRefused(t *testing.T) {
	store, repo := newStore(t), newRepo(t)
	first := shell(t, repo, `git rev-parse --short=8 HEAD; git tag release; printf two > app/service.yaml; commit
		git branch release; git branch same; git -c user.name=t -c user.email=t@example.org tag -am x same; git tag 2025; git tag old/main HEAD~`)
	for ref, want := range map[string]string{"refs/heads/release": "two", "heads/release": "two", "refs/tags/release": "one", "same": "two", "2025": "two", "main": "two"} {
		wantFile(t, store, api.Source{Git: repo, Ref: ref}, "app/service.yaml", want)
	}
	wantRefusal(t, store, api.Source{Git: repo, Ref: "release"}, "refs/heads/release or refs/tags/release")
	wantRefusal(t, store, api.Source{Git: repo, Ref: "0123abc"}, "no branch, tag or commit")
	shell(t, repo, "git tag "+first)
	wantRefusal(t, store, api.Source{Git: repo, Ref: first}, "ambiguous")
}

func TestAGitURLMayBeWrittenAsOnTheCommandLine(t *testing.T) {
	store, repo := newStore(t), newRepo(t)
	for _, from := range []api.Source{{Git: "git+file://" + repo, Ref: "main", Path: "app"}, {Git: "git+file://" + repo + "#main:app"}} {
		wantFile(t, store, from, "service.yaml", "one")
		if got := Describe(from); got != "git+file://"+repo+"#main:app" {
			t.Errorf("it is called %s", got)
		}
	}
}

func TestSubmodulesAreFetchedOrRefusedByName(t *testing.T) {
	inner, roles, repo := newRepo(t), newRepo(t), newRepo(t)
	shell(t, roles, addSubmodule(inner, "inner", inner))
	shell(t, repo, addSubmodule(roles, "app/roles", "../"+filepath.Base(roles))+addSubmodule(inner, "docs/theme", "../gone")+
		"git config -f .gitmodules submodule.app/roles.update none; mkdir other; printf other > other/a; commit")
	shell(t, roles, "printf later > app/service.yaml; commit")
	for _, key := range []string{"", must.Get(age.GenerateX25519Identity()).String()} {
		store := startStore(t, t.TempDir(), key)
		wantFile(t, store, api.Source{Git: repo, Path: "other"}, "a", "other")
		wantFile(t, store, api.Source{Git: repo, Path: "app/service.yaml"}, "../roles/app/service.yaml", "one")
		fetched := wantFile(t, store, api.Source{Git: repo, Path: "app"}, "roles/inner/app/service.yaml", "one")
		if err := store.Sweep(time.Now().Add(2*keepUnused), map[string]bool{fetched.Revision: true}); err != nil {
			t.Fatal(err)
		}
		release := must.Get(store.Hold(fetched.Revision))
		if got := shell(t, fetched.Path, "ls -A roles/inner"); got != "app" {
			t.Errorf("a saved plan finds %q", got)
		}
		release()
		wantRefusal(t, store, api.Source{Git: repo}, `submodule "docs/theme"`)
	}
	wantFile(t, newStore(t), api.Source{Git: roles, Path: "inner/app"}, "service.yaml", "one")
	shell(t, roles, "git rm -q .gitmodules; commit")
	wantRefusal(t, newStore(t), api.Source{Git: roles}, `submodule "inner"`)
}

func TestARemoteRepositoryCannotReadALocalOne(t *testing.T) {
	local, repo := newRepo(t), newRepo(t)
	shell(t, repo, addSubmodule(local, "local", local))
	wantRefusal(t, newStore(t), api.Source{Git: serve(t, gitBackend(repo)).URL + "/.git"}, "transport 'file' not allowed")
}

// lfsBackend serves one object through the batch API of Git LFS.
func lfsBackend(content string, rest http.Handler) http.Handler {
	oid := disk.Digest([]byte(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "batch":
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			_ = json.NewEncoder(w).Encode(map[string]any{"objects": []any{map[string]any{
				"oid": oid, "size": len(content), "actions": map[string]any{"download": map[string]any{"href": "https://" + r.Host + "/" + oid}},
			}}})
		case oid:
			fmt.Fprint(w, content)
		default:
			rest.ServeHTTP(w, r)
		}
	})
}

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", disk.Digest([]byte(content)), len(content))
}

func TestLFSFilesAreFetchedOrRefusedByName(t *testing.T) {
	store, module, repo := newStore(t), newRepo(t), newRepo(t)
	write(t, filepath.Join(module, "b.bin"), pointerTo("large"))
	write(t, filepath.Join(repo, "app/a.bin"), pointerTo("large"))
	write(t, filepath.Join(repo, "huge.bin"), pointerTo(strings.Repeat("x", 2<<20)))
	shell(t, module, "echo '*.bin filter=lfs -text' > .gitattributes; commit")
	shell(t, repo, "chmod +x app/a.bin; git config -f .lfsconfig lfs.fetchexclude '*'; echo '*.bin filter=lfs -text' > .gitattributes\n"+
		addSubmodule(module, "app/module", "../"+filepath.Base(module)))
	remote := serveTLS(t, withLogin(lfsBackend("large", gitBackend(filepath.Dir(repo))))) + "/" + filepath.Base(repo)

	fetched := wantFile(t, store, api.Source{Git: remote, Path: "app"}, "module/b.bin", "large")
	if got := shell(t, fetched.Path, "test -x a.bin; cat a.bin"); got != "large" {
		t.Errorf("got %q", got)
	}
	wantRefusal(t, store, api.Source{Git: remote}, `"huge.bin" is in Git LFS, and cannot be fetched: the source is larger`)
	wantRefusal(t, store, api.Source{Git: module}, `"b.bin" is in Git LFS`)

	bin := t.TempDir()
	shell(t, bin, "ln -s $(command -v git) .")
	t.Setenv("PATH", bin)
	wantRefusal(t, store, api.Source{Git: module}, "git-lfs is not installed")
}

func TestAGitLoginIsSentButIsInNoArgumentNameOrStore(t *testing.T) {
	repo, bin := newRepo(t), t.TempDir()
	first := shell(t, repo, "git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true; git rev-parse --short HEAD; printf two > app/service.yaml; commit")
	remote := serveTLS(t, withLogin(gitBackend(repo))) + "/.git"
	shell(t, bin, `printf '#!/bin/sh\necho "$@" >> `+bin+`/seen\nexec %s "$@"\n' $(command -v git) > git; chmod +x git
		git config -f config credential.helper "store --file=$PWD/seen"`)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(bin, "config"))

	fetched := wantFile(t, newStore(t), api.Source{Git: remote, Ref: first}, "app/service.yaml", "one")
	if shown := fetched.Name + string(must.Get(os.ReadFile(filepath.Join(bin, "seen")))); strings.Contains(shown, "s3cret") {
		t.Fatalf("the password is in:\n%s", shown)
	}
	wantRefusal(t, newStore(t), api.Source{Git: strings.Replace(remote, "s3cret", "s3cret-old", 1)}, "Authentication failed")

	neverAsks := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			http.NotFound(w, r)
		} else {
			gitBackend(repo).ServeHTTP(w, r)
		}
	}))
	wantFile(t, newStore(t), api.Source{Git: strings.Replace(neverAsks, "ann:", "", 1) + "/.git/"}, "app/service.yaml", "two")
}

func TestAGitLoginFollowsARedirectOnlyOnItsOwnServer(t *testing.T) {
	store, repo := newStore(t), newRepo(t)
	backend := gitBackend(repo)
	other := func(handler http.Handler) string {
		return strings.Replace(serveTLS(t, wantNoLogin(t, handler)), "ann:s3cret@", "", 1)
	}
	asksLate := http.NewServeMux()
	asksLate.Handle("GET /", backend)
	asksLate.Handle("POST /", withLogin(backend))
	targets := map[string]string{
		"moved": "", "public": other(backend), "private": other(withLogin(backend)), "late": other(asksLate),
		"plain": serve(t, wantNoLogin(t, backend)).URL,
	}
	redirect := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, targets[r.PathValue("to")]+"/.git/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})
	own := http.NewServeMux()
	own.Handle("/", withLogin(backend))
	own.Handle("/at-once/{to}/info/refs", redirect)
	own.Handle("/after-login/{to}/info/refs", withLogin(redirect))
	own.Handle("/loop/", http.RedirectHandler("/loop/info/refs", http.StatusFound))
	own.Handle("/closed/", http.RedirectHandler("/sign-in", http.StatusFound))
	base := serveTLS(t, own)
	wantRefusal(t, store, api.Source{Git: base + "/loop"}, "limit of 10")
	wantRefusal(t, store, api.Source{Git: base + "/closed"}, "signing in")
	wantRefusal(t, store, api.Source{Git: strings.Replace(base, "ann:s3cret@", "", 1) + "/at-once/plain"}, "http")
	for _, when := range []string{"/at-once/", "/after-login/"} {
		for _, to := range []string{"moved", "public"} {
			wantFile(t, store, api.Source{Git: base + when + to}, "app/service.yaml", "one")
		}
		for _, to := range []string{"private", "late"} {
			wantRefusal(t, store, api.Source{Git: base + when + to}, "could not read Username")
		}
		wantRefusal(t, store, api.Source{Git: base + when + "plain"}, "unencrypted")
	}
	shell(t, repo, addSubmodule(".", "module", targets["private"]+"/.git"))
	wantRefusal(t, store, api.Source{Git: base + "/.git"}, `submodule "module"`)
}

func TestGitOverSSH(t *testing.T) {
	store, module, repo, server, dir := newStore(t), newRepo(t), newRepo(t), sshtest.Start(t, "127.0.0.1"), t.TempDir()
	shell(t, repo, addSubmodule(module, "module", "../"+filepath.Base(module)))
	use := func(key, checking string) {
		t.Setenv("GIT_SSH_COMMAND", fmt.Sprintf("ssh -F none -p %d -i %s -o IdentitiesOnly=yes -o UserKnownHostsFile=%s/hosts -o StrictHostKeyChecking=%s", server.Port, key, dir, checking))
	}
	from := api.Source{Git: fmt.Sprintf("ssh://%s@127.0.0.1:%d%s", server.User, server.Port, repo), Ref: "main"}
	use(server.KeyFile, "ask")
	wantRefusal(t, store, from, "Host key verification failed")
	use(server.KeyFile, "accept-new")
	wantFile(t, store, from, "module/app/service.yaml", "one")
	wantFile(t, store, api.Source{Git: server.User + "@127.0.0.1:" + repo, Path: "app"}, "service.yaml", "one")
	sshtest.NewKey(t, filepath.Join(dir, "key"))
	use(filepath.Join(dir, "key"), "yes")
	wantRefusal(t, store, from, "Permission denied")
}
