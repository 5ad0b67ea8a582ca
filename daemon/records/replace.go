package records

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
)

// WriteFile puts a file in the data folder durably, and whole or not at all.
func (f *File) WriteFile(path string, fill func(io.Writer) error) error {
	return f.replace(path, func(file *os.File) error { return fill(file) })
}

// Compact writes the records into a new file, without the free pages in which
// bbolt leaves earlier values.
func (f *File) Compact() error {
	f.turns.Lock()
	defer f.turns.Unlock()
	return f.transact(false, func(tx *Tx) error {
		return f.replace(f.path(), func(file *os.File) error {
			compacted, err := bbolt.Open(file.Name(), 0o600, nil)
			if err != nil {
				return err
			}
			return errors.Join(bbolt.Compact(compacted, tx.bolt.DB(), 0), compacted.Close())
		})
	})
}

// DropUnfinished removes the files that a killed daemon was writing.
func (f *File) DropUnfinished() error { return os.RemoveAll(f.unfinishedDir()) }

func (f *File) unfinishedDir() string { return filepath.Join(f.dir, "unfinished") }

func (f *File) replace(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(f.unfinishedDir(), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(f.unfinishedDir(), "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(fill(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
