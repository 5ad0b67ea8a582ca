package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// openDatabase opens the database file and waits for its lock, of the kind
// that bbolt takes. bbolt itself would poll every 50 ms.
func (s *Store) openDatabase(writable bool) (*os.File, error) {
	flag, how := os.O_RDONLY, syscall.LOCK_SH
	if writable {
		flag, how = os.O_RDWR, syscall.LOCK_EX
	}
	file, err := os.OpenFile(s.databasePath(), flag, 0)
	if err != nil {
		return nil, err
	}
	// Waiting behind a turnstile keeps overlapping readers from starving a
	// commit. It is for fairness only, so a disk that refuses it does no harm.
	if turnstile, err := os.Open(s.path()); err == nil {
		defer unlockAndClose(turnstile)
		_ = flock(turnstile, syscall.LOCK_EX)
	}
	if err := flock(file, how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// transact runs one transaction on a file from openDatabase, and closes it.
func (s *Store) transact(file *os.File, writable bool, do func(*bolt.Tx) error) error {
	defer unlockAndClose(file)
	if err := s.checkPages(file, writable); err != nil {
		return err
	}
	var db *bolt.DB
	var tx *bolt.Tx
	err := s.guard(func() (err error) {
		open := func(string, int, os.FileMode) (*os.File, error) { return file, nil }
		if db, err = bolt.Open(file.Name(), fileMode, &bolt.Options{ReadOnly: !writable, OpenFile: open}); err != nil {
			return fmt.Errorf("cannot open %s: %w", file.Name(), err)
		}
		tx, err = db.Begin(writable)
		return err
	})
	if db != nil {
		defer db.Close()
	}
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(tx); err != nil || !writable {
		return err
	}
	return s.guard(tx.Commit)
}

// guard runs code that walks bbolt's pages, which panics or faults on garbage.
func (s *Store) guard(walk func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = s.damaged("%s has a page that cannot be read", databaseName)
		}
	}()
	return walk()
}

// update changes the records in one durable transaction.
func (w *Writer) update(edit func(*tables) error) error {
	file, err := w.store.openDatabase(true)
	if errors.Is(err, fs.ErrNotExist) && !w.stored {
		return w.replaceDatabase(edit)
	}
	if err != nil {
		return err
	}
	return w.store.transact(file, true, func(tx *bolt.Tx) error {
		t, err := w.store.openTables(tx, w.codec)
		if err != nil {
			return err
		}
		return t.edit(edit)
	})
}

// replaceDatabase builds a database aside and moves it into place, so that a
// crash never leaves a half-made one and no page of the old one remains.
func (w *Writer) replaceDatabase(fill func(*tables) error) error {
	temp := w.store.path(tempName, databaseName)
	defer os.Remove(temp)
	db, err := bolt.Open(temp, fileMode, &bolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		t, err := w.store.createTables(tx, w.codec)
		if err != nil {
			return err
		}
		return t.edit(fill)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := install(temp, w.store.databasePath()); err != nil {
		return err
	}
	w.stored = true
	return nil
}
