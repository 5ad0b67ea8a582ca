package state

import (
	"archive/tar"
	"bytes"
	"os"
	"strconv"
	"testing"

	"opera/internal/disk"
)

func export(s *Store) []byte {
	var archive bytes.Buffer
	ok(s.Export(&archive))
	return archive.Bytes()
}

func TestExportCarriesAWholeDeployment(t *testing.T) {
	key := newKey()
	for _, keys := range [][2]string{{"", ""}, {"", key}, {key, key}} {
		from, to := Open(newDir(t), Options{AgeKey: keys[0]}), Open(newDir(t), Options{AgeKey: keys[1]})
		want := deploy(t, from)
		archive := export(from)
		equal(t, "the archive is plain", bytes.Contains(archive, []byte(secret)), keys[0] == "")

		w := lock(t, to)
		ok(w.Commit(Change{Deployment: &Deployment{Status: Undeployed}, Revision: revision(7, put(w, "old"))}))
		writeLog(w, 1, "old", "old")
		ok(w.Import(bytes.NewReader(archive)))
		wantDeployed(t, to, want)
		equal(t, "old content", to.HasFile(disk.Digest([]byte("old"))), false)
		wantMessage(t, w.Import(bytes.NewReader(archive)), "holds a deployment that has nodes")
	}
}

func TestARunningExportIsImportedAsInterrupted(t *testing.T) {
	from, to := Open(newDir(t), Options{}), Open(newDir(t), Options{})
	ok(lock(t, from).Commit(Change{Deployment: &Deployment{LastRun: 1}, Run: &Run{Number: 1, Outcome: Running}}))
	ok(lock(t, to).Import(bytes.NewReader(export(from))))
	equal(t, "outcome", records(to).runs[0].Outcome, Interrupted)
}

func TestResetKeepsABackup(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		w := lock(t, s)
		equal(t, "backup of nothing", must(w.Reset()), "")
		ok(w.Close())

		want := deploy(t, s)
		w = lock(t, s)
		backup := must(w.Reset())
		equal(t, "records", records(s), snapshot{})
		equal(t, "logs", len(must(s.Logs(0))), 0)
		ok(w.Import(must(os.Open(backup))))
		wantDeployed(t, s, want)
	})
}

func TestResetWithDamagedContentKeepsTheRawFiles(t *testing.T) {
	s := Open(newDir(t), Options{})
	ok(os.WriteFile(s.path(filesName, deploy(t, s).revisions[0].Files[0].Digest), []byte("changed"), disk.FileMode))
	database := tree(s.dir)[databaseName]
	wantError(t, s.Export(&bytes.Buffer{}), ErrDamaged)
	equal(t, "database", untar(must(os.ReadFile(must(lock(t, s).Reset()))))[databaseName], database)
}

// archiveOf makes a tar archive of names and contents.
func archiveOf(entries ...string) []byte {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for i := 0; i < len(entries); i += 2 {
		ok(addEntry(archive, tar.Header{Name: entries[i]}, []byte(entries[i+1])))
	}
	ok(archive.Close())
	return data.Bytes()
}

func archiveOfRecords(records string) []byte {
	return archiveOf(formatEntry, strconv.Itoa(Format), recordsPrefix+disk.Digest([]byte(records)), records)
}

func TestBadArchivesChangeNothing(t *testing.T) {
	from := Open(newDir(t), Options{})
	deploy(t, from)
	good := export(from)
	s := Open(newDir(t), Options{})
	w := lock(t, s)
	ok(w.Commit(Change{Deployment: &Deployment{Status: Undeployed}}))
	before := tree(s.dir)

	refuse := func(archive []byte, message string) {
		t.Helper()
		wantMessage(t, w.Import(bytes.NewReader(archive)), message)
		equal(t, "files", tree(s.dir), before)
	}
	refuse([]byte("hello"), "not an exported state")
	refuse(archiveOf(formatEntry, strconv.Itoa(Format+1)), "upgrade opera")
	refuse(archiveOf(formatEntry, "1", "../escape", ""), "unknown entry")
	refuse(archiveOf(formatEntry, "1", filesPrefix+"../../escape", ""), "is damaged")
	refuse(bytes.Replace(good, []byte("playbook"), []byte("Playbook"), 1), "is damaged")
	refuse(bytes.Replace(good, []byte(`"deployed"`), []byte(`"Deployed"`), 1), "damaged")
	refuse(archiveOfRecords(`{"deployment":{},"runs":[null]}`), "damaged")
	refuse(archiveOfRecords(`{"deployment":{"applied":4}}`), "invariant 6")
	for size := 0; size < len(bytes.TrimRight(good, "\x00")); size += 256 {
		refuse(good[:size], "nothing was changed")
	}
}

func FuzzImportRecords(f *testing.F) {
	f.Add(`{"deployment":{"last_run":1},"revisions":[{"number":1}],"runs":[{"number":1,"outcome":"running"}],` +
		`"entities":[{"address":"a_0","revision":1,"spec":"eA=="},{"address":["a_0","r","b_0",0],"revision":1,"spec":"eA=="}]}`)
	f.Fuzz(func(t *testing.T, records string) {
		s := Open(newDir(t), Options{})
		if lock(t, s).Import(bytes.NewReader(archiveOfRecords(records))) != nil {
			equal(t, "database exists", disk.Exists(s.databasePath()), false)
		}
		ok(s.View(Check))
	})
}
