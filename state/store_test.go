package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"opera/internal/addr"
	"opera/internal/disk"
)

// secret is planted in every kind of thing that is stored.
const secret = "hunter2-planted"

var vm, app = node("vm-" + secret), node("app")

func node(template string) Key { return Key{Address: addr.Template(template).At(0).Entity()} }

func link(source, target Key) Key {
	return Key{Address: addr.Entity{Node: source.Address.Node, Requirement: "host", Target: target.Address.Node}}
}

// records returns all that is stored, with the entities by their Order.
func records(s *Store) snapshot {
	all := must(s.snapshot())
	slices.SortStableFunc(all.entities, func(a, b *Entity) int { return a.Order - b.Order })
	return all
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v", err, target)
	}
}

func wantMessage(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func newKey() string { return must(age.GenerateX25519Identity()).String() }

func newDir(t testing.TB) string { return filepath.Join(t.TempDir(), ".opera") }

// plainAndEncrypted runs a test on a new store of each kind.
func plainAndEncrypted(t *testing.T, test func(*testing.T, *Store)) {
	t.Run("plain", func(t *testing.T) { test(t, Open(newDir(t), Options{})) })
	t.Run("encrypted", func(t *testing.T) { test(t, Open(newDir(t), Options{AgeKey: newKey()})) })
}

func lock(t testing.TB, s *Store) *Writer {
	w := must(s.Lock(t.Context(), Holder{Command: "deploy", By: "tester"}, false))
	t.Cleanup(func() { w.Close() })
	return w
}

func put(w *Writer, text string) File {
	digest, size, err := w.PutFile(strings.NewReader(text))
	ok(err)
	return File{Location: "file.yaml", Digest: digest, Size: size}
}

func content(s *Store, digest string) (string, error) {
	var text bytes.Buffer
	err := s.copyContent(&text, digest)
	return text.String(), err
}

func writeLog(w *Writer, run int, node, text string) {
	log := must(w.CreateLog(run, node, "create"))
	must(io.WriteString(log, text))
	ok(log.Close())
}

func revision(number int, files ...File) *Revision {
	return &Revision{Number: number, Files: files, Reading: json.RawMessage(`{}`), Inputs: json.RawMessage(`{"password":"` + secret + `"}`)}
}

// deploy stores a small, finished deployment and releases the lock.
func deploy(t testing.TB, s *Store) snapshot {
	w := lock(t, s)
	defer w.Close()
	done := map[string]Operation{"create": {Outcome: Done, Run: 1}}
	seen := []Seen{{Attribute: addr.Attribute{Entity: vm.Address, Name: "a"}, Value: json.RawMessage(`"<&>"`)}}
	change := Change{
		Deployment: &Deployment{Status: Deployed, Attempted: 1, Applied: 1, LastRun: 1},
		Revision:   revision(1, put(w, "playbook "+secret)),
		Run:        &Run{Number: 1, Command: "deploy", Revision: 1, Outcome: Done, Started: time.Unix(1e9, 0).UTC()},
		Entities: []*Entity{
			{Key: vm, Order: 0, Revision: 1, Spec: []byte("vm " + secret), Operations: done},
			{Key: app, Order: 1, Revision: 1, Spec: []byte("app"), Seen: seen},
			{Key: link(app, vm), Order: 2, Revision: 1, Spec: []byte("host"), Exists: true},
		},
	}
	ok(w.Commit(change))
	writeLog(w, 1, "vm-"+secret, "log "+secret)
	ok(s.SavePlan("plan", []byte(secret)))
	return snapshot{change.Deployment, []*Revision{change.Revision}, []*Run{change.Run}, change.Entities}
}

// wantDeployed checks that s holds all that deploy stored, but for the plan.
func wantDeployed(t *testing.T, s *Store, want snapshot) {
	t.Helper()
	equal(t, "records", records(s), want)
	ok(s.View(Check))
	equal(t, "content", must(content(s, want.revisions[0].Files[0].Digest)), "playbook "+secret)
	logs := must(s.Logs(0))
	equal(t, "logs", logs, []LogEntry{{1, "vm-" + secret, "create", 1}})
	equal(t, "log", string(must(s.ReadLog(logs[0]))), "log "+secret)
}

// tree returns the content of every file below dir, but for the lock's holder.
func tree(dir string) map[string]string {
	files := map[string]string{}
	ok(disk.EachFile(dir, func(path string, info fs.FileInfo) error {
		if info.Name() != disk.HolderName {
			files[must(filepath.Rel(dir, path))] = string(must(os.ReadFile(path)))
		}
		return nil
	}))
	return files
}

func TestNoStateReadsAsEmptyAndCreatesNothing(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		equal(t, "records", records(s), snapshot{})
		ok(s.View(func(r *Reader) error {
			equal(t, "node", must(r.Entity(app.Address)), (*Entity)(nil))
			equal(t, "run", must(r.Run(1)), (*Run)(nil))
			return Check(r)
		}))
		equal(t, "holder", must(s.Holder()), (*Holder)(nil))
		equal(t, "logs", len(must(s.Logs(0))), 0)
		_, err := s.Plan("p")
		wantError(t, err, fs.ErrNotExist)
		equal(t, "folder exists", disk.Exists(s.dir), false)
	})
}

func TestRecordsComeBackAsStored(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		want := deploy(t, s)
		wantDeployed(t, s, want)
		ok(s.View(func(r *Reader) error {
			equal(t, "node", must(r.Entity(app.Address)), want.entities[1])
			equal(t, "relationship", must(r.Entity(link(app, vm).Address)), want.entities[2])
			equal(t, "absent node", must(r.Entity(node("db").Address)), (*Entity)(nil))
			equal(t, "revision", must(r.Revision(1)), want.revisions[0])
			equal(t, "run", must(r.Run(1)), want.runs[0])
			return nil
		}))
	})
}

func TestCommit(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		want := deploy(t, s)
		w := lock(t, s)

		bad := &Entity{Key: node("zz"), Results: map[string]Result{"": {Value: json.RawMessage("{")}}}
		wantMessage(t, w.Commit(Change{Removed: []Key{app}, Entities: []*Entity{bad}}), "cannot store")
		equal(t, "after a failed commit", records(s), want)

		ok(w.Commit(Change{Entities: []*Entity{{Key: app, Order: 1, State: "error"}}}))
		equal(t, "a nil spec is kept", records(s).entities[1], &Entity{Key: app, Order: 1, State: "error", Spec: []byte("app")})

		again := &Entity{Key: app, Spec: []byte("new")}
		ok(w.Commit(Change{Removed: []Key{app, vm, link(app, vm), node("absent")}, Entities: []*Entity{again}}))
		equal(t, "removal comes first", records(s).entities, []*Entity{again})

		ok(w.Close())
		wantError(t, w.Commit(Change{}), errClosed)
	})
}

func TestARetiredGenerationIsARecordOfItsOwn(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		want := deploy(t, s)
		w := lock(t, s)
		retired := &Entity{Key: Key{app.Address, addr.Generation{Node: app.Address.Node, Number: 1}}, Order: 3, Revision: 1, Spec: []byte("old")}
		ok(w.Commit(Change{Entities: []*Entity{retired}}))
		equal(t, "beside the live one", records(s).entities, append(want.entities, retired))
		ok(w.Commit(Change{Removed: []Key{retired.Key}}))
		equal(t, "after its removal", records(s), want)
	})
}

func TestCommitRefusesAStateThatVanished(t *testing.T) {
	s := Open(newDir(t), Options{})
	deploy(t, s)
	w := lock(t, s)
	ok(os.Remove(s.databasePath()))
	wantError(t, w.Commit(Change{Run: &Run{Number: 2}}), fs.ErrNotExist)
}

func TestFolderIsPrivateAndIgnored(t *testing.T) {
	s := Open(newDir(t), Options{})
	deploy(t, s)
	equal(t, "mode", must(os.Stat(s.dir)).Mode().Perm(), fs.FileMode(disk.DirMode))
	equal(t, ".gitignore", tree(s.dir)[".gitignore"], "*\n")
}

func TestOtherFilesInTheFolderAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	others := []string{"root_file", "inputs", "instances/a_0", "csars/csar/a.yaml", "files/mine", "logs/1/mine", "tmp/mine"}
	for _, name := range others {
		ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		ok(os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	deploy(t, Open(dir, Options{}))
	s := Open(dir, Options{AgeKey: newKey()})
	w := lock(t, s)
	ok(w.Import(must(os.Open(must(w.Reset())))))
	ok(w.Prune())

	files := tree(dir)
	for _, name := range others {
		equal(t, name, files[name], name)
	}
	equal(t, ".gitignore", files[".gitignore"], "/.gitignore\n/state.db\n/state.d/\n")
	for _, root := range []string{s.databasePath(), s.path()} {
		ok(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			equal(t, "others' access to "+path, info.Mode().Perm()&0o077, fs.FileMode(0))
			return err
		}))
	}
}

func manyNodes(n int) []*Entity {
	nodes := make([]*Entity, n)
	for i := range nodes {
		nodes[i] = &Entity{
			Key: node(fmt.Sprintf("node%d", i*7919%n)), Order: i, Revision: 1, State: "started", Spec: bytes.Repeat([]byte("s"), 500),
			Operations: map[string]Operation{"create": {Outcome: Done, Run: 1}},
		}
	}
	return nodes
}

func BenchmarkNodes(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		nodes := manyNodes(n)
		s := Open(newDir(b), Options{})
		w := lock(b, s)
		ok(w.Commit(Change{Entities: nodes}))
		measure := func(name string, do func()) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for b.Loop() {
					do()
				}
			})
		}
		measure("commit-one", func() {
			nodes[0].Order--
			ok(w.Commit(Change{Entities: nodes[:1]}))
		})
		measure("read-all", func() { must(s.snapshot()) })
		measure("lock", func() {
			ok(w.Close())
			w = lock(b, s)
		})
		var ids []Key
		for _, node := range nodes {
			ids = append(ids, node.Key)
		}
		measure("remove-and-add-all", func() {
			ok(w.Commit(Change{Removed: ids}))
			ok(w.Commit(Change{Entities: nodes}))
		})
	}
}

func BenchmarkThousandSmallFiles(b *testing.B) {
	for b.Loop() {
		w := lock(b, Open(newDir(b), Options{}))
		for i := range 1000 {
			put(w, fmt.Sprint(i))
		}
		ok(w.Commit(Change{}))
	}
}

func TestWithoutSyncAllIsStoredButTheReserve(t *testing.T) {
	s := Open(newDir(t), Options{NoSync: true})
	wantDeployed(t, s, deploy(t, s))
	lock(t, s)
	equal(t, "temporary files", len(tree(s.path(tempName))), 0)
}

func BenchmarkWithoutSync(b *testing.B) {
	s := Open(newDir(b), Options{NoSync: true})
	node := deploy(b, s).entities[1]
	b.Run("lock", func(b *testing.B) {
		for b.Loop() {
			ok(must(s.Lock(b.Context(), Holder{}, false)).Close())
		}
	})
	b.Run("view", func(b *testing.B) {
		for b.Loop() {
			must(s.snapshot())
		}
	})
	w := lock(b, s)
	b.Run("commit", func(b *testing.B) {
		for b.Loop() {
			node.Order++
			ok(w.Commit(Change{Entities: []*Entity{node}}))
		}
	})
}
