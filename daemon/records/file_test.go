package records

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const numbers Table[int] = "numbers"

func put(t *testing.T, f *File, values map[string]int) {
	t.Helper()
	err := f.Update(func(tx *Tx) error {
		for key, value := range values {
			numbers.Put(tx, key, value)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func read(f *File, prefix, after string) (all map[string]int, err error) {
	err = f.View(func(tx *Tx) error {
		all = maps.Collect(numbers.After(tx, prefix, after))
		return nil
	})
	return all, err
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	all, err := read(Open(dir, ""), "", "")
	if _, statErr := os.Stat(dir); err != nil || len(all) != 0 || statErr == nil {
		t.Fatalf("got %v, %v; stat: %v", all, err, statErr)
	}
}

func TestScansKeepToTheirPrefix(t *testing.T) {
	f := Open(t.TempDir(), "")
	put(t, f, map[string]int{"a/1": 1, "a/2": 2, "a-b/1": 3, "ab/1": 4})
	for after, want := range map[string]map[string]int{"": {"a/1": 1, "a/2": 2}, "a/1": {"a/2": 2}, "b": {}} {
		if got, err := read(f, "a/", after); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("after %q: got %v, %v", after, got, err)
		}
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	f, refusal := Open(t.TempDir(), ""), errors.New("no")
	err := f.Update(func(tx *Tx) error {
		numbers.Put(tx, "a", 1)
		return refusal
	})
	if all, _ := read(f, "", ""); !errors.Is(err, refusal) || len(all) != 0 {
		t.Fatalf("got %v, %v", all, err)
	}
}

func TestTwoHandlesLoseNoUpdate(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 2 {
		f := Open(dir, "")
		writers.Go(func() {
			for range 10 {
				_ = f.Update(func(tx *Tx) error {
					n, _ := numbers.Get(tx, "n")
					numbers.Put(tx, "n", n+1)
					return nil
				})
			}
		})
	}
	writers.Wait()
	if all, err := read(Open(dir, ""), "", ""); all["n"] != 20 {
		t.Fatalf("got %v, %v", all, err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := Open(t.TempDir(), "")
	_ = f.Update(func(tx *Tx) error {
		meta.Put(tx, "format", Format+1)
		return nil
	})
	if _, err := read(f, "", ""); err == nil || !strings.Contains(err.Error(), "newer opera") {
		t.Fatalf("got %v", err)
	}
}

func TestADamagedFileIsRefusedAndKept(t *testing.T) {
	f := Open(t.TempDir(), "")
	put(t, f, map[string]int{"a": 1})
	data, _ := os.ReadFile(f.database.Path)
	for i := 2 * os.Getpagesize(); i < len(data); i++ {
		data[i] = 0xa5
	}
	if err := os.WriteFile(f.database.Path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	_, readErr := read(f, "", "")
	writeErr := f.Update(func(*Tx) error { return nil })
	if now, _ := os.ReadFile(f.database.Path); readErr == nil || writeErr == nil || !bytes.Equal(now, data) {
		t.Fatalf("read: %v; write: %v", readErr, writeErr)
	}
}

func TestNoUpdateIsLostToCompaction(t *testing.T) {
	dir := t.TempDir()
	put(t, Open(dir, ""), nil)
	const updates = 40
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := range updates {
			put(t, Open(dir, ""), map[string]int{strconv.Itoa(n): n})
		}
	})
	for range updates {
		if err := Open(dir, "").Compact(); err != nil {
			t.Error(err)
		}
	}
	writer.Wait()
	if all, err := read(Open(dir, ""), "", ""); len(all) != updates {
		t.Fatalf("%d of %d are left: %v", len(all), updates, err)
	}
}

func TestAnEmptiedFileIsRefused(t *testing.T) {
	f := Open(t.TempDir(), "")
	if err := os.WriteFile(f.database.Path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := f.Update(func(*Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "records.db is cut short") {
		t.Fatalf("got %v", err)
	}
}

func TestAMigrationThatFailedRunsAgainAndKeepsItsFirstBackup(t *testing.T) {
	f := Open(t.TempDir(), "")
	_ = f.Update(func(tx *Tx) error {
		meta.Put(tx, formatKey, Format-1)
		return os.WriteFile(f.path("notes"), []byte("as it was"), 0o600)
	})
	runs, crash := 0, errors.New("crash")
	steps := []Migration{
		{To: Format - 1, Run: func() error { return errors.New("this one is long done") }},
		{To: Format, Changes: []string{"notes"}, Run: func() error {
			runs++
			return errors.Join(os.WriteFile(f.path("notes"), []byte("changed"), 0o600), crash)
		}},
	}
	if err := f.Migrate(steps); !errors.Is(err, crash) {
		t.Fatalf("got %v", err)
	}
	crash = nil
	if err := errors.Join(f.Migrate(steps), f.Migrate(steps)); err != nil || runs != 2 {
		t.Fatalf("it ran %d times: %v", runs, err)
	}
	backup, err := os.ReadFile(filepath.Join(f.path(backupsName), "format-"+strconv.Itoa(Format-1)+".tar"))
	if !bytes.Contains(backup, []byte("as it was")) {
		t.Fatalf("the backup lacks the file as it was: %v", err)
	}
}
