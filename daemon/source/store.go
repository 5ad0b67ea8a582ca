// Package source turns an upload, a CSAR URL or a git URL into files on this
// machine, within limits of size and time. Each version lies alone in a folder
// named after its content, is encrypted if there is an age key, and is swept away
// when unused. No error or name that this package returns holds a credential.
package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"opera/daemon/records"
)

// keepUnused is how long a version outlives its last use.
const keepUnused = 24 * time.Hour

// A Store holds the versions of all sources. It is safe for concurrent use.
type Store struct {
	folder   *records.File
	dir      string
	maxBytes int64
	// sweeping keeps Sweep from removing a version as it is taken into use.
	sweeping sync.RWMutex

	unsealing sync.Mutex
	unsealed  map[string]*unsealed // by revision
}

// Open returns the store of a data folder. It does no I/O.
func Open(folder *records.File, maxBytes int64) *Store {
	return &Store{folder: folder, dir: filepath.Join(folder.Dir(), "sources"), maxBytes: maxBytes, unsealed: map[string]*unsealed{}}
}

// Start makes the store's folder, without what an earlier process left half done.
func (s *Store) Start() error {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) || entry.Type() == fs.ModeSymlink {
			os.RemoveAll(s.path(entry.Name()))
		}
	}
	return os.MkdirAll(s.dir, 0o700)
}

// Sweep removes the versions that have long been unused, but for the wanted ones.
func (s *Store) Sweep(now time.Time, wanted map[string]bool) error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		isWanted := wanted[revisionOf(entry.Name())] || entry.Type() == fs.ModeSymlink
		if info, statErr := entry.Info(); statErr == nil && !isWanted && now.Sub(info.ModTime()) > keepUnused {
			err = errors.Join(err, s.remove(entry.Name()))
		}
	}
	return err
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

// revisionOf returns the revision that an entry of the store's folder belongs to.
func revisionOf(name string) string {
	revision, _, _ := strings.Cut(strings.TrimSuffix(name, sealedSuffix), partMark)
	return revision
}

func (s *Store) isPlain(revision string) bool {
	info, err := os.Lstat(s.path(revision))
	return err == nil && info.IsDir()
}

// remove renames first, so that a crash leaves no version with files missing.
func (s *Store) remove(name string) error {
	doomed := s.path(scratchPrefix + name)
	if err := os.Rename(s.path(name), doomed); err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}

// keep stores a filled folder, unless that version is there already.
func (s *Store) keep(dir, revision string) error {
	if s.touch(revision) == nil {
		return nil
	}
	if s.folder.Encrypts() {
		return s.seal(dir, revision)
	}
	if err := os.Rename(dir, s.path(revision)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// touch notes that a version is in use, and fails if there is none.
func (s *Store) touch(revision string) error {
	s.sweeping.RLock()
	defer s.sweeping.RUnlock()
	if !s.isPlain(revision) {
		revision += sealedSuffix
	}
	return os.Chtimes(s.path(revision), time.Time{}, time.Now())
}
