package state

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opera/internal/addr"
	"opera/internal/disk"
)

// formerCases holds states that the release of format 1 wrote; its script "write" says how.
const formerCases = "../tests/testdata/state-format-1-cases"

var (
	formerApp  = addr.Template("app").At(0).Entity()
	formerDB   = addr.Template("db--main_1").At(0).Entity()
	formerUses = addr.Entity{Node: formerApp.Node, Requirement: "uses--db#", Target: formerDB.Node, Repeat: 1}
)

func formerArchive(name string) io.Reader {
	return must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(formerCases, name+".tar.gz"))))))
}

func filesIn(r io.Reader) map[string]string {
	files := map[string]string{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return files
		}
		if ok(err); header.Typeflag == tar.TypeReg {
			files[header.Name] = string(must(io.ReadAll(archive)))
		}
	}
}

func openFormer(t *testing.T, name string) *Store {
	dir, options := newDir(t), Options{}
	for path, content := range filesIn(formerArchive(name)) {
		ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), disk.DirMode))
		ok(os.WriteFile(filepath.Join(dir, path), []byte(content), disk.FileMode))
	}
	if name == "encrypted" {
		options.AgeKey = string(must(os.ReadFile(filepath.Join(formerCases, "age-key"))))
	}
	return Open(dir, options)
}

func storedFormat(s *Store) (format int) {
	ok(s.View(func(r *Reader) error { format = r.tables.header.format; return nil }))
	return format
}

func backups(s *Store) []string { return must(filepath.Glob(s.path(backupsName, "*-format-1.tar*"))) }

func TestFormat1IsReadAsItWillBeMigrated(t *testing.T) {
	for _, path := range must(filepath.Glob(formerCases + "/*.tar.gz")) {
		name := strings.TrimSuffix(filepath.Base(path), ".tar.gz")
		if name == "finished-export" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := openFormer(t, name)
			before, shown := tree(s.dir), records(s)
			ok(s.View(Check))
			ok(s.Export(io.Discard))
			equal(t, "files after reading", tree(s.dir), before)

			for range 2 {
				ok(lock(t, s).Close())
			}
			equal(t, "format", storedFormat(s), Format)
			equal(t, "records", records(s), shown)
			ok(s.View(Check))
			equal(t, "backups", len(backups(s)), 1)
			equal(t, "backup", filesIn(must(s.key.Decrypt("the backup", must(os.Open(backups(s)[0]))))), before)
		})
	}
}

func TestFormat1StaysUntilItsBackupIsWritten(t *testing.T) {
	s := openFormer(t, "finished")
	ok(os.WriteFile(s.path(backupsName), nil, disk.FileMode))
	_, err := s.Lock(t.Context(), Holder{}, false)
	wantMessage(t, err, backupsName)
	equal(t, "format", storedFormat(s), 1)
}

func TestDamagedFormat1IsLeftAsItIs(t *testing.T) {
	s := openFormer(t, "finished")
	damaged := bytes.ReplaceAll(must(os.ReadFile(s.databasePath())), []byte(`"order":1`), []byte(`"order":7`))
	ok(os.WriteFile(s.databasePath(), damaged, disk.FileMode))
	wantError(t, s.View(Check), ErrDamaged)
	wantError(t, lock(t, s).Commit(Change{}), ErrDamaged)
	equal(t, "database", must(os.ReadFile(s.databasePath())), damaged)
}

func TestFormat1IsEncryptedWithItsBackup(t *testing.T) {
	plain := openFormer(t, "finished")
	want := records(plain).deployment
	s := Open(plain.dir, Options{AgeKey: newKey()})
	ok(lock(t, s).Close())
	equal(t, "deployment", records(s).deployment, want)
	ok(s.View(Check))
	for name, content := range tree(s.dir) {
		equal(t, name+" is plain", strings.Contains(content, "i-42"), false)
	}
}

func TestAnExportOfFormat1IsImported(t *testing.T) {
	s := Open(newDir(t), Options{})
	ok(lock(t, s).Import(formerArchive("finished-export")))
	equal(t, "records", records(s), records(openFormer(t, "finished")))
}

func entityIn(all snapshot, address addr.Entity) *Entity {
	return all.entities[slices.IndexFunc(all.entities, func(e *Entity) bool { return e.Address == address })]
}

func TestWhatFormat1Becomes(t *testing.T) {
	all := records(openFormer(t, "finished"))
	link := entityIn(all, formerUses)
	equal(t, "revisions", [2]int{all.deployment.Previous, all.deployment.Applied}, [2]int{1, 2})
	equal(t, "link", []any{link.Exists, link.Up, link.Order, len(link.Operations)}, []any{true, true, 2, 6})
	equal(t, "its result", link.Results["grant"].By, addr.Operation{Entity: formerUses, Name: "Configure.pre_configure_target"})
	equal(t, "the target's own operations", len(entityIn(all, formerDB).Operations), 3)
	machine := addr.Template("machine").At(0).Entity()
	equal(t, "seen", entityIn(all, formerApp).Seen, []Seen{
		{addr.Attribute{Entity: formerDB, Name: "id"}, json.RawMessage(`"db create/i-42"`), false},
		{addr.Attribute{Entity: machine, Name: "private_address"}, json.RawMessage(`null`), false},
		{addr.Attribute{Entity: machine, Name: "public_address"}, json.RawMessage(`"localhost"`), true},
	})

	told := entityIn(records(openFormer(t, "killed-update")), formerUses).Operations[targetChangedName]
	equal(t, "a notice", told.Outcome, Due)

	app := entityIn(records(openFormer(t, "failed-create")), formerApp)
	equal(t, "half-made", []any{app.Exists, app.Whole, app.Generation}, []any{true, false, 1})

	killed := entityIn(records(openFormer(t, "killed")), formerApp).Operations["Standard.configure"]
	equal(t, "killed", []any{killed.Outcome, killed.Attempt != ""}, []any{Interrupted, true})

	db := entityIn(records(openFormer(t, "half-deployed-by-workflow")), formerDB)
	equal(t, "steps", db.Steps, []string{"workflow deploy/make db/0 Standard.create", "workflow deploy/make db/1 Standard.stop", "workflow deploy/make db/2 Standard.start"})

	for name, want := range map[string]string{"failed-update": "update", "failed-rollback": "rollback", "stopped-recreate": "update"} {
		equal(t, name, records(openFormer(t, name)).deployment.Unfinished, want)
	}
}

func TestFormerIDsAreToldApartByWhatIsStored(t *testing.T) {
	const id = "a_0--r--b_0--r--c_0"
	for _, want := range []addr.Entity{
		addr.Template("a_0--r--b_0--r--c").At(0).Entity(),
		{Node: addr.Template("a").At(0), Requirement: "r", Target: addr.Template("b_0--r--c").At(0)},
		{Node: addr.Template("a").At(0), Requirement: "r--b_0--r", Target: addr.Template("c").At(0)},
		{Node: addr.Template("a_0--r--b").At(0), Requirement: "r", Target: addr.Template("c").At(0)},
	} {
		source := &formerNode{ID: want.Node.String(), Spec: []byte(`{}`)}
		if want.IsRelationship() {
			source.Spec = []byte(`{"relationships":[{"id":"` + id + `","target":"` + want.Target.String() + `"}]}`)
		}
		all := must(upgradeRecords(snapshot{deployment: &Deployment{Outputs: json.RawMessage(`[{"value":{"$ref":["` + id + `","x"]}}]`)}}, []*formerNode{source}))
		equal(t, "output", string(all.deployment.Outputs), `[{"value":{"$ref":[`+string(must(json.Marshal(want)))+`,"x"]}}]`)
	}
}

func FuzzImportFormat1(f *testing.F) {
	f.Add(`{"id":"a_0","revision":1,"links":{"a_0--r--a_1":{"target":"a_1"}},"operations":{"Standard.create":{"outcome":"done","run":1}},"results":{"b_0":{"x":{"value":1}}}}`,
		`{"relationships":[{"id":"a_0--s--a_1","target":"a_1"}],"operations":{"Standard.create":{"inputs":{"x":{"$ref":["a_1","x"]}}}}}`)
	f.Fuzz(func(t *testing.T, node, spec string) {
		records := `{"deployment":{"behind":true},"revisions":[{"number":1}],"nodes":[{"id":"a_1","revision":1,"spec":"e30="},` +
			strings.TrimSuffix(node, "}") + `,"spec":` + string(must(json.Marshal([]byte(spec)))) + `}]}`
		s := Open(newDir(t), Options{NoSync: true})
		if lock(t, s).Import(bytes.NewReader(archiveOf(formatEntry, "1", recordsPrefix+disk.Digest([]byte(records)), records))) != nil {
			equal(t, "database exists", disk.Exists(s.databasePath()), false)
		}
		ok(s.View(Check))
	})
}
