package state

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"opera/internal/disk"
)

// Reset keeps a backup and then starts empty. The backup is an archive that
// Import takes or, of a damaged or newer state, a tar of its raw files. With no
// state there is no backup, and the path is empty.
func (w *Writer) Reset() (backupPath string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lock == nil {
		return "", errClosed
	}
	if disk.Exists(w.store.databasePath()) {
		if backupPath, err = w.backUp(); err != nil {
			return "", w.store.explainWrite(err)
		}
	}
	if err = w.removeAll(); err == nil {
		err = w.prepare()
	}
	w.refusal = w.store.explainWrite(err)
	return backupPath, w.refusal
}

func (s *Store) backupStem() string {
	return s.path(backupsName, time.Now().UTC().Format("2006-01-02T15-04-05.000000Z"))
}

func (w *Writer) backUp() (string, error) {
	stem := w.store.backupStem()
	if w.refusal == nil {
		all, err := w.store.snapshot()
		if err == nil && all.check(w.store.HasFile) == nil {
			path := stem + ".tar"
			err = w.writeEncrypted(path, func(out io.Writer) error { return w.store.writeArchive(out, all) })
			if !errors.Is(err, ErrDamaged) {
				return path, err
			}
		}
	}
	path := stem + "-raw.tar"
	return path, w.writeEncrypted(path, w.store.writeRawArchive)
}

// ownPaths lists what makes up the deployment, whatever its format: the
// database first, then all in the private folder but locks, backups and
// temporary files.
func (s *Store) ownPaths() ([]string, error) {
	entries, err := disk.ReadDir(s.path())
	paths := []string{s.databasePath()}
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case backupsName, disk.HolderName, disk.LockName, tempName:
		default:
			paths = append(paths, s.path(name))
		}
	}
	return paths, err
}

func (s *Store) writeRawArchive(w io.Writer) error {
	roots, err := s.ownPaths()
	if err != nil {
		return err
	}
	return disk.Archive(s.dir, roots...)(w)
}

// removeAll empties the state. The database's removal is made durable first,
// so that a crash never leaves records without their content.
func (w *Writer) removeAll() error {
	paths, err := w.store.ownPaths()
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := errors.Join(os.RemoveAll(path), w.store.staging.Sync(filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}
