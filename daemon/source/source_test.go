package source

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"opera/daemon/api"
	"opera/daemon/internal/must"
	"opera/daemon/records"
)

func newStore(t *testing.T) *Store { return startStore(t, t.TempDir(), "") }

func startStore(t *testing.T, dir, ageKey string) *Store {
	store := Open(records.Open(dir, ageKey), 1<<20)
	if err := store.Start(); err != nil {
		t.Fatal(err)
	}
	return store
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `commit() { git add -A; git -c user.name=t -c user.email=t@example.org commit -qm x; }; `+script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func newRepo(t *testing.T) string {
	dir := t.TempDir()
	shell(t, dir, "git init -qb main; mkdir app; printf one > app/service.yaml; commit")
	return dir
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want %q and no secret", err, part)
	}
}

func TestGitFollowsItsRef(t *testing.T) {
	store, repo := newStore(t), newRepo(t)
	first := shell(t, repo, "git -c user.name=t -c user.email=t@example.org tag -am x v1; git rev-parse HEAD; printf two > app/service.yaml; commit")
	for ref, want := range map[string]string{"": "two", "main": "two", "v1": "one", first: "one", first[:7]: "one", strings.ToUpper(first[:5]): "one"} {
		fetched := must.Get(store.Fetch(t.Context(), api.Source{Git: "file://" + repo, Ref: ref, Path: "app/service.yaml"}))
		if got := string(must.Get(os.ReadFile(fetched.Path))); got != want || (fetched.Revision == first) != (want == "one") {
			t.Errorf("ref %q: got %q at %s", ref, got, fetched.Revision)
		}
	}
	if kept := must.Get(os.ReadDir(store.dir)); len(kept) != 2 {
		t.Errorf("want one folder a commit, got %v", kept)
	}
}

func TestACheckoutsModesDoNotDependOnTheUmask(t *testing.T) {
	repo := newRepo(t)
	shell(t, repo, "touch app/run.sh; chmod +x app/run.sh; commit")
	defer syscall.Umask(syscall.Umask(0o077))
	for _, ageKey := range []string{"", must.Get(age.GenerateX25519Identity()).String()} {
		fetched := must.Get(startStore(t, t.TempDir(), ageKey).Fetch(t.Context(), api.Source{Git: repo}))
		for name, want := range map[string]os.FileMode{"app": 0o755, "app/run.sh": 0o755, "app/service.yaml": 0o644} {
			if got := must.Get(os.Stat(filepath.Join(fetched.Path, name))).Mode().Perm(); got != want {
				t.Errorf("%s has the mode %o, want %o", name, got, want)
			}
		}
		fetched.Release()
	}
}

func TestGitFaultsAreNamed(t *testing.T) {
	store, repo := newStore(t), newRepo(t)
	shell(t, repo, "ln -s "+store.dir+" out; ln -s .. up; commit; git switch -qc big; head -c 2000000 /dev/zero > zeros; commit")
	for want, from := range map[string]api.Source{
		`no branch, tag or commit "gone"`: {Ref: "gone"},
		`has no "gone"`:                   {Ref: "main", Path: "gone"},
		`"out" does not lead`:             {Ref: "main", Path: "out"},
		`"up" does not lead`:              {Ref: "main", Path: "up"},
		"limit of 1 MiB":                  {Ref: "big"},
	} {
		from.Git = repo
		_, err := store.Fetch(t.Context(), from)
		wantError(t, err, want)
	}
}

func TestWhatCouldActAsAnOptionIsRefused(t *testing.T) {
	store := newStore(t)
	for _, from := range []api.Source{
		{}, {Git: "/r", URL: "http://h/x"}, {URL: "file:///x"}, {URL: "http://u:s3cret@h:x/"}, {URL: "http://h/x", Ref: "main"},
		{Upload: "../records.db"}, {Upload: strings.Repeat("a", 64)},
		{Git: "--upload-pack=true:x"}, {Git: "ext::true"}, {Git: "helper://h/r"}, {Git: "ssh://-oX=y/r"}, {Git: "u@-oX:r"}, {Git: "relative/r"},
		{Git: "ssh://u:s3cret@h/r"}, {Git: "u:s3cret@h/r"}, {Git: "https://h/r?token=s3cret"}, {Git: "https://u:s3cret%0Ahost=x@h/r"},
		{Git: "/r", Ref: "--all"}, {Git: "/r", Ref: "a:b"}, {Git: "/r", Path: "../x"}, {Git: "/r", Path: "/x"},
	} {
		wantError(t, store.Check(from), "")
	}
	for _, url := range []string{"git@host:team/r.git", "ssh://git@host:22/r", "https://token@host/r", "git://host/r", "/srv/my repo"} {
		if err := store.Check(api.Source{Git: url, Ref: "release/1.0"}); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestDownloads(t *testing.T) {
	store := newStore(t)
	elsewhere := serve(t, wantNoLogin(t, withLogin(nil)))
	base := "http://ann:s3cret@" + serve(t, withLogin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ok":
			_, _ = w.Write([]byte("content"))
		case "/big":
			_, _ = w.Write(make([]byte, 2<<20))
		case "/moved":
			http.Redirect(w, r, "http://"+r.Host+"/ok", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))).Listener.Addr().String()
	fetched := must.Get(store.Fetch(t.Context(), api.Source{URL: base + "/moved?sig=s3cret"}))
	if string(must.Get(os.ReadFile(fetched.Path))) != "content" || strings.Contains(fetched.Name, "s3cret") {
		t.Fatalf("got %+v", fetched)
	}
	for path, want := range map[string]string{"/big": "limit of 1 MiB", "/loop": "redirects", "/gone": "404", "/away": "401"} {
		_, err := store.Fetch(t.Context(), api.Source{URL: base + path + "?sig=s3cret"})
		wantError(t, err, want)
	}
}

func TestSweepKeepsWhatIsWantedOrFresh(t *testing.T) {
	store := newStore(t)
	wanted, other := must.Get(store.Add(strings.NewReader("a"))), must.Get(store.Add(strings.NewReader("b")))
	for _, step := range []struct {
		after time.Duration
		want  int
	}{{time.Hour, 2}, {25 * time.Hour, 1}} {
		if err := store.Sweep(time.Now().Add(step.after), map[string]bool{wanted.ID: true}); err != nil || len(must.Get(os.ReadDir(store.dir))) != step.want {
			t.Fatalf("after %s: %v", step.after, err)
		}
	}
	wantError(t, store.Check(api.Source{Upload: other.ID}), "upload the source again")
}

func TestASealedVersionIsPlainOnlyWhileItIsHeld(t *testing.T) {
	store, repo := startStore(t, t.TempDir(), must.Get(age.GenerateX25519Identity()).String()), newRepo(t)
	shell(t, repo, "printf 'echo ran' > app/run.sh; chmod +x app/run.sh; ln -s app/run.sh link; commit")
	first, second := must.Get(store.Fetch(t.Context(), api.Source{Git: repo})), must.Get(store.Fetch(t.Context(), api.Source{Git: repo}))
	copied := must.Get(filepath.EvalSymlinks(first.Path))
	first.Release()
	if got := shell(t, second.Path, "./link"); got != "ran" {
		t.Errorf("the script printed %q", got)
	}
	second.Release()
	if _, err := os.Stat(copied); err == nil || len(must.Get(os.ReadDir(store.dir))) != 1 {
		t.Errorf("%s or the link to it has stayed", copied)
	}
	_, err := startStore(t, store.folder.Dir(), "").Hold(first.Revision)
	wantError(t, err, "OPERA_AGE_KEY")
}
