// Package records keeps the daemon's own records in one bbolt file: tables of
// JSON values, with a format version. The file is open only for the length of
// a transaction, so that a command can add a token or schedule while the daemon
// runs. It also writes, encrypts and migrates the files beside it. It knows
// nothing of what any of them mean.
package records

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"opera/internal/disk"
)

// The names in the data folder.
const (
	fileName    = "records.db"
	backupsName = "backups"
	stagingName = "unfinished"
	// creationLock is held to make the database, which cannot be locked before it exists.
	creationLock = "records.lock"
)

// A File is the records of one data folder. It is safe for concurrent use.
type File struct {
	dir      string
	key      disk.Key
	staging  disk.Staging
	database *disk.Database
}

// Open returns the records in dir, which the first Update creates. With an age
// key, Seal encrypts.
func Open(dir, ageKey string) *File {
	f := &File{dir: dir, key: disk.NewKey(ageKey), staging: disk.Staging{Dir: filepath.Join(dir, stagingName)}}
	f.database = &disk.Database{Path: f.path(fileName), Staging: f.staging, Turnstile: dir, Damaged: f.damaged}
	return f
}

// Dir returns the data folder.
func (f *File) Dir() string { return f.dir }

// View reads the records. Where there is no file yet, all tables are empty.
func (f *File) View(read func(*Tx) error) error {
	if err := f.database.View(f.checked(read)); !errors.Is(err, disk.ErrNoDatabase) {
		return err
	}
	return read(&Tx{})
}

// Update changes the records, durably and all at once, unless change fails.
func (f *File) Update(change func(*Tx) error) error {
	if !disk.Exists(f.database.Path) {
		if err := f.create(); err != nil {
			return err
		}
	}
	return f.database.Update(f.checked(change))
}

// Compact rewrites the records without the earlier values that bbolt leaves in
// free pages. An Update, from any process, comes wholly before it or after it.
func (f *File) Compact() error { return f.database.Compact() }

// CreateDir makes a missing data folder, closed to other users and ignored by git.
func (f *File) CreateDir() error {
	if disk.Exists(f.dir) {
		return nil
	}
	if err := f.staging.MakeDir(f.dir); err != nil {
		return err
	}
	return os.WriteFile(f.path(".gitignore"), []byte("*\n"), disk.FileMode)
}

// WriteFile puts a file in the data folder durably, and whole or not at all.
func (f *File) WriteFile(path string, fill disk.Fill) error { return f.staging.WriteFile(path, fill) }

// DropUnfinished removes the files that a killed daemon was writing.
func (f *File) DropUnfinished() error {
	return disk.Exclusively(f.path(creationLock), func() error { return os.RemoveAll(f.staging.Dir) })
}

func (f *File) path(name string) string { return filepath.Join(f.dir, name) }

func (f *File) damaged(format string, args ...any) error {
	return fmt.Errorf("the data folder %s is damaged: %s. It was left as it is; restore it from a backup", f.dir, fmt.Sprintf(format, args...))
}

func (f *File) create() error {
	if err := f.CreateDir(); err != nil {
		return err
	}
	return disk.Exclusively(f.path(creationLock), func() error {
		if disk.Exists(f.database.Path) {
			return nil
		}
		return f.database.Replace(f.checked(func(*Tx) error { return nil }))
	})
}

// checked refuses a newer format, and fails on the first error of any table.
func (f *File) checked(use func(*Tx) error) func(*bbolt.Tx) error {
	return func(bolt *bbolt.Tx) error {
		return f.database.Guard(func() error {
			tx := &Tx{bolt: bolt}
			if err := f.checkFormat(tx); err != nil {
				return err
			}
			if err := use(tx); tx.err == nil {
				return err
			}
			return fmt.Errorf("%s: %w", f.database.Path, tx.err)
		})
	}
}
