package state

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"testing"

	bolt "go.etcd.io/bbolt"

	"opera/internal/disk"
)

func editDatabase(s *Store, edit func(*bolt.Tx) error) {
	db := must(bolt.Open(s.databasePath(), disk.FileMode, nil))
	ok(errors.Join(db.Update(edit), db.Close()))
}

func editBytes(edit func([]byte) []byte) func(*Store) {
	return func(s *Store) {
		ok(os.WriteFile(s.databasePath(), edit(must(os.ReadFile(s.databasePath()))), disk.FileMode))
	}
}

func TestDamagedOrNewerStateIsRefusedAndKept(t *testing.T) {
	page := os.Getpagesize()
	cases := map[string]struct {
		damage func(*Store)
		want   error
	}{
		"zero length":    {editBytes(func([]byte) []byte { return nil }), ErrDamaged},
		"truncated":      {editBytes(func(b []byte) []byte { return b[:3*page] }), ErrDamaged},
		"not a database": {editBytes(func([]byte) []byte { return bytes.Repeat([]byte("text"), page) }), ErrDamaged},
		"meta page":      {editBytes(func(b []byte) []byte { b[40]++; return b }), ErrDamaged},
		"zeroed pages":   {editBytes(func(b []byte) []byte { clear(b[2*page:]); return b }), ErrDamaged},
		"garbage pages": {editBytes(func(b []byte) []byte {
			must(rand.NewChaCha8([32]byte{}).Read(b[2*page:]))
			return b
		}), ErrDamaged},
		"changed record": {editBytes(func(b []byte) []byte {
			return bytes.ReplaceAll(b, []byte(`"order":1`), []byte(`"order":7`))
		}), ErrDamaged},
		"lost record": {func(s *Store) {
			editDatabase(s, func(tx *bolt.Tx) error { return tx.Bucket([]byte(entityTable)).Delete([]byte(app.text())) })
		}, ErrDamaged},
		"another program's": {func(s *Store) {
			editDatabase(s, func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte(metaBucket)) })
		}, ErrDamaged},
		"newer": {func(s *Store) {
			editDatabase(s, func(tx *bolt.Tx) error {
				return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte(strconv.Itoa(Format+1)))
			})
		}, ErrNewer},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := Open(newDir(t), Options{})
			deploy(t, s)
			var archive bytes.Buffer
			ok(s.Export(&archive))
			c.damage(s)
			before := tree(s.dir)

			wantError(t, s.View(func(r *Reader) error { _, err := r.Entity(app.Address); return err }), c.want)
			wantError(t, s.View(Check), c.want)
			w := lock(t, s)
			wantError(t, w.Commit(Change{Run: &Run{Number: 2}}), c.want)
			wantError(t, w.Prune(), c.want)
			wantError(t, w.Import(&archive), c.want)
			ok(w.Close())
			equal(t, "files", tree(s.dir), before)

			w = lock(t, s)
			delete(before, ".gitignore")
			delete(before, privateName+"/"+disk.LockName)
			equal(t, "raw backup", untar(must(os.ReadFile(must(w.Reset())))), before)
			equal(t, "after Reset", records(s), snapshot{})
			ok(w.Commit(Change{Deployment: &Deployment{}}))
		})
	}
}

func untar(data []byte) map[string]string {
	files := map[string]string{}
	archive := tar.NewReader(bytes.NewReader(data))
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return files
		}
		ok(err)
		files[header.Name] = string(must(io.ReadAll(archive)))
	}
}

// A changed byte either does no harm or is refused: it never changes an answer.
func TestNoChangedByteChangesAnAnswer(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		deploy(t, s)
		w := lock(t, s)
		ok(w.Commit(Change{Entities: manyNodes(12)}))
		ok(w.Close())
		want := must(s.snapshot())
		data := must(os.ReadFile(s.databasePath()))
		file := must(os.OpenFile(s.databasePath(), os.O_WRONLY, 0))
		defer file.Close()

		random, refused := rand.New(rand.NewPCG(1, 2)), 0
		for offset, original := range data {
			// Pages keep their structure in their first bytes; the rest is sampled.
			if offset%os.Getpagesize() > 128 && (original == 0 || random.IntN(16) > 0) {
				continue
			}
			must(file.WriteAt([]byte{original ^ 1<<random.IntN(8)}, int64(offset)))
			s.database.Recheck()
			got, err := s.snapshot()
			if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
				refused++
			} else if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("a change at %d gave other records, with error %v", offset, err)
			}
			must(file.WriteAt([]byte{original}, int64(offset)))
		}
		if refused == 0 {
			t.Fatal("no change was noticed")
		}
	})
}

// These faults leave every record's checksum right.
func TestRearrangedPagesAreRefused(t *testing.T) {
	order := binary.NativeEndian
	cases := map[string]struct {
		page string
		// edit changes that page's elements.
		edit func(elements []byte, branch uint64)
	}{
		"a live page listed as free": {"freelist", func(e []byte, branch uint64) { order.PutUint64(e, branch) }},
		"a page below itself":        {"branch", func(e []byte, branch uint64) { order.PutUint64(e[8:], branch) }},
		"a later page below itself":  {"branch", func(e []byte, branch uint64) { order.PutUint64(e[24:], branch) }},
		"one record in the place of another": {"leaf", func(e []byte, _ uint64) {
			copy(e[16:32], e)
			order.PutUint32(e[20:], order.Uint32(e[4:])-16)
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := Open(newDir(t), Options{})
			deploy(t, s)
			w := lock(t, s)
			ok(w.Commit(Change{Entities: manyNodes(200)}))
			ok(w.Close())
			pages := fullestPages(s)
			editBytes(func(b []byte) []byte {
				c.edit(b[pages[c.page].id*os.Getpagesize()+16:], uint64(pages["branch"].id))
				return b
			})(s)

			wantError(t, Open(s.dir, Options{}).View(Check), ErrDamaged)
			wantError(t, lock(t, s).Commit(Change{}), ErrDamaged)
		})
	}
}

type pageInfo struct{ id, count int }

// fullestPages returns the page of each type that has the most elements.
func fullestPages(s *Store) map[string]pageInfo {
	pages := map[string]pageInfo{}
	db := must(bolt.Open(s.databasePath(), disk.FileMode, &bolt.Options{ReadOnly: true, PreLoadFreelist: true}))
	ok(errors.Join(db.View(func(tx *bolt.Tx) error {
		for id := range int(tx.Size()) / os.Getpagesize() {
			if page := must(tx.Page(id)); page.Count > pages[page.Type].count {
				pages[page.Type] = pageInfo{id, page.Count}
			}
		}
		return nil
	}), db.Close()))
	return pages
}

func TestEachInvariantIsChecked(t *testing.T) {
	running := map[string]Operation{"create": {Outcome: Running, Run: 1}}
	back := &Entity{Key: link(vm, app), Revision: 1, Spec: []byte("back"), Exists: true}
	cases := map[string]func(*snapshot){
		`invariant 2: app_0 names revision 8`:          func(s *snapshot) { s.entities[1].Pinned = map[string]int{"create": 8} },
		`invariant 6: the deployment names revision 8`: func(s *snapshot) { s.deployment.Previous = 8 },
		`invariant 2: app_0 has no spec`:               func(s *snapshot) { s.entities[1].Spec = nil },
		`invariant 2: app_0 names revision 9`:          func(s *snapshot) { s.entities[1].Revision = 9 },
		`invariant 3:`:                                 func(s *snapshot) { s.entities = s.entities[1:] },
		`invariant 4: relationships lead from`:         func(s *snapshot) { s.entities = append(s.entities, back) },
		`invariant 5:`:                                 func(s *snapshot) { s.revisions[0].Files[0].Digest = disk.Digest(nil) },
		`invariant 6:`:                                 func(s *snapshot) { s.deployment.Applied = 9 },
		`invariant 7:`:                                 func(s *snapshot) { s.runs[0].Number = 2 },
		`invariant 8: runs [0 1] are all running`:      func(s *snapshot) { s.runs = []*Run{{Outcome: Running}, {Number: 1, Outcome: Running}} },
		`invariant 8: create of app_0 is running`:      func(s *snapshot) { s.entities[1].Operations = running },
		`invariant 9:`:                                 func(s *snapshot) { s.deployment.Unfinished = "update" },
		`invariant 10:`:                                func(s *snapshot) { s.deployment.Status = Undeployed },
		`invariant 11:`:                                func(s *snapshot) { s.deployment = nil },
	}
	for want, edit := range cases {
		t.Run(want, func(t *testing.T) {
			s := Open(newDir(t), Options{})
			all := deploy(t, s)
			edit(&all)
			w := lock(t, s)
			ok(w.replaceDatabase(all.writeTo))
			ok(w.Close())
			wantMessage(t, s.View(Check), want)
		})
	}
}
