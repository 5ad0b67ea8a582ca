package state

import (
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"opera/internal/disk"
)

func TestContent(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		w := lock(t, s)
		for _, text := range []string{"", "small", strings.Repeat("large", 64<<10)} {
			file := put(w, text)
			equal(t, "file", file, File{Location: "file.yaml", Digest: disk.Digest([]byte(text)), Size: int64(len(text))})
			equal(t, "before the commit", must(content(s, file.Digest)), text)
			ok(w.Commit(Change{}))
			equal(t, "after the commit", must(content(s, file.Digest)), text)
		}
		uncommitted := put(w, "uncommitted")
		ok(w.Close())
		for _, digest := range []string{uncommitted.Digest, "../" + disk.LockName, ""} {
			equal(t, "has "+digest, s.HasFile(digest), false)
			_, err := s.Open(digest)
			wantError(t, err, fs.ErrNotExist)
		}
	})
}

func TestDamagedContentIsDetectedAndMended(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		w := lock(t, s)
		text := strings.Repeat("large", 64<<10)
		file := put(w, text)
		ok(w.Commit(Change{}))
		path := s.content(w.codec, filesName).Path(file.Digest)
		whole := must(os.ReadFile(path))
		changed := append([]byte{}, whole...)
		changed[100]++
		for _, damaged := range [][]byte{nil, whole[:len(whole)/2], changed} {
			ok(os.WriteFile(path, damaged, disk.FileMode))
			_, err := content(s, file.Digest)
			wantError(t, err, ErrDamaged)
			put(w, text)
			ok(w.Commit(Change{}))
			equal(t, "mended", must(content(s, file.Digest)), text)
		}
	})
}

func TestLogs(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		w := lock(t, s)
		var want []LogEntry
		for i, node := range []string{"z", "../../escape", "a\nb", strings.Repeat("é", 300), "z"} {
			writeLog(w, 9, node, strconv.Itoa(i))
			want = append(want, LogEntry{9, node, "create", i + 1})
		}
		log := must(w.CreateLog(10, "db", "start"))
		live := LogEntry{10, "db", "start", 1}
		equal(t, "run 9", must(s.Logs(9)), want)
		equal(t, "all runs", must(s.Logs(0)), append(want, live))
		equal(t, "second attempt", string(must(s.ReadLog(want[4]))), "4")

		must(io.WriteString(log, "got "+secret+"\n"))
		equal(t, "while open", string(must(s.ReadLog(live))), "got "+secret+"\n")
		ok(log.Rewrite(strings.NewReplacer(secret, "***").Replace))
		must(io.WriteString(log, "done\n"))
		ok(log.Close())
		ok(log.Rewrite(strings.ToUpper))
		equal(t, "rewritten", string(must(s.ReadLog(live))), "GOT ***\nDONE\n")
	})
}

func TestPlansAreBounded(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		ok(s.SavePlan("../old", []byte("old")))
		equal(t, "plan", string(must(s.Plan("../old"))), "old")
		ok(os.Chtimes(s.planPath("../old"), time.Time{}, time.Now().Add(-time.Hour)))
		for i := range keptPlans {
			ok(s.SavePlan(strconv.Itoa(i), []byte("new")))
		}
		_, err := s.Plan("../old")
		wantError(t, err, fs.ErrNotExist)
		equal(t, "plans", len(tree(s.path(plansName))), keptPlans)
	})
}

func TestPrune(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, s *Store) {
		w := lock(t, s)
		const last = keptRuns + 5
		all := snapshot{
			deployment: &Deployment{Attempted: 2, Applied: 3, LastRun: last},
			entities:   []*Entity{{Key: node("old"), Revision: 1, Spec: []byte("spec")}},
		}
		for n := 1; n <= last; n++ {
			all.runs = append(all.runs, &Run{Number: n})
		}
		for n := 1; n <= keptRevisions+5; n++ {
			all.revisions = append(all.revisions, revision(n, put(w, strconv.Itoa(n))))
			writeLog(w, n, "old", "text")
		}
		ok(w.update(all.writeTo))
		ok(w.Commit(Change{Revision: all.revisions[0]}))
		// Content put for a revision that is yet to be committed must stay.
		put(w, "5")

		ok(w.Prune())
		ok(s.View(Check))
		pruned := records(s)
		equal(t, "runs", pruned.runs, all.runs[5:])
		equal(t, "revisions", pruned.revisions, append(all.revisions[:3:3], all.revisions[5:]...))
		equal(t, "unlisted content", s.HasFile(disk.Digest([]byte("4"))), false)
		equal(t, "wanted content", s.HasFile(disk.Digest([]byte("5"))), true)
		equal(t, "logged runs", len(must(s.loggedRuns())), keptLoggedRuns)
	})
}

func TestPruneBoundsLogBytesButKeepsTheNewest(t *testing.T) {
	s := Open(newDir(t), Options{})
	w := lock(t, s)
	ok(w.Commit(Change{Deployment: &Deployment{Status: Undeployed}}))
	writeLog(w, 1, "a", "old")
	writeLog(w, 2, "a", "new")
	ok(os.Truncate(s.path(logsName, "2", logName(1)), keptLogBytes+1))
	ok(w.Prune())
	equal(t, "logged runs", must(s.loggedRuns()), []int{2})
}
