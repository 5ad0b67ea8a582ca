// Package records keeps the daemon's own records in one bbolt file: tables of
// JSON values, with a format version. The file is open only for the length of
// a transaction, so that a command can add a token or schedule while the daemon
// runs. It also writes and encrypts the files beside it. It knows nothing of what
// any of them mean.
package records

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"opera/state"
)

const (
	fileName      = "records.db"
	formatVersion = 1
	lockPatience  = 10 * time.Second
)

const meta Table[int] = "meta"

// A File is the records of one data folder. It is safe for concurrent use.
type File struct {
	dir      string
	encrypts bool
	// sealer only encrypts: it stores nothing in dir.
	sealer *state.Store
	// turns spares goroutines bbolt's own wait for the file lock, which polls.
	turns sync.RWMutex
}

// Open returns the records in dir, which the first Update creates. With an age
// key, Seal encrypts.
func Open(dir, ageKey string) *File {
	return &File{dir: dir, encrypts: strings.TrimSpace(ageKey) != "", sealer: state.Open(dir, state.Options{AgeKey: ageKey})}
}

// Dir returns the data folder.
func (f *File) Dir() string { return f.dir }

// View reads the records. Where there is no file yet, all tables are empty.
func (f *File) View(read func(*Tx) error) error {
	f.turns.RLock()
	defer f.turns.RUnlock()
	if info, err := os.Stat(f.path()); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return read(&Tx{})
	}
	return f.transact(false, read)
}

// Update changes the records, durably and all at once, unless change fails.
func (f *File) Update(change func(*Tx) error) error {
	f.turns.Lock()
	defer f.turns.Unlock()
	if err := f.CreateDir(); err != nil {
		return err
	}
	return f.transact(true, change)
}

// CreateDir makes a missing data folder, closed to other users and ignored by git.
func (f *File) CreateDir() error {
	if _, err := os.Stat(f.dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(f.dir, ".gitignore"), []byte("*\n"), 0o600)
}

func (f *File) path() string { return filepath.Join(f.dir, fileName) }

func (f *File) transact(writable bool, use func(*Tx) error) (err error) {
	// bbolt meets a damaged page with a panic or a memory fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s is damaged (%v); restore it from a backup", f.path(), cause)
		}
	}()
	db, err := bbolt.Open(f.path(), 0o600, &bbolt.Options{ReadOnly: !writable, Timeout: lockPatience})
	if err != nil {
		return fmt.Errorf("opening %s: %w", f.path(), err)
	}
	defer db.Close()
	transaction := db.View
	if writable {
		transaction = db.Update
	}
	return transaction(func(bolt *bbolt.Tx) error {
		tx := &Tx{bolt: bolt}
		if err := f.checkFormat(tx); err != nil {
			return err
		}
		if err := use(tx); tx.err == nil {
			return err
		}
		return fmt.Errorf("%s: %w", f.path(), tx.err)
	})
}

func (f *File) checkFormat(tx *Tx) error {
	version, found := meta.Get(tx, "format")
	if found && version != formatVersion {
		return fmt.Errorf("%s has format %d, and this opera reads format %d; use a newer opera", f.path(), version, formatVersion)
	}
	if !found && tx.bolt.Writable() {
		meta.Put(tx, "format", formatVersion)
	}
	return nil
}
