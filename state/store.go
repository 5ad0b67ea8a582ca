// Package state keeps what exists, and the record of runs, in one folder.
//
// Records live in a bbolt database that is held only for the length of one
// View or Commit, so that a reader answers during a run. The source's content,
// logs and saved plans are files beside it. Only a Writer changes a
// deployment, and a kernel lock that names its holder admits one at a time.
//
// A state that is damaged or of a newer format is refused, never replaced and
// never read as empty. With an age key everything is encrypted at rest. The
// format and the order of writes are in docs/state.md; the invariants are in
// check.go. Only the upgrade of format 1, in format1*.go, knows of TOSCA.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"opera/internal/diag"
	"opera/internal/disk"
)

// Format is the version of the stored format that this package writes.
const Format = 2

// The state takes two names in its folder, which may also hold xOpera's files
// or the user's own.
const (
	databaseName = "state.db"
	privateName  = "state.d"
)

// The names inside the private folder.
const (
	backupsName = "backups"
	eventsName  = "events"
	filesName   = "files"
	keyName     = "key.age"
	logsName    = "logs"
	plansName   = "plans"
	runsName    = "runs"
	tempName    = "tmp"
)

// The reasons why a state is refused, for errors.Is.
var (
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("written by a newer opera")
)

// Options configure a Store.
type Options struct {
	// AgeKey is an age identity (AGE-SECRET-KEY-...) or a key file's content.
	AgeKey string
	// NoSync is for tests. It skips all flushes and the reserve, so the state
	// survives a kill but not a power cut or a full disk.
	NoSync bool
}

// A Store is the state of one deployment. It is safe for concurrent use.
type Store struct {
	dir      string
	key      disk.Key
	dataKey  *disk.DataKey
	staging  disk.Staging
	database *disk.Database
	// lastUpgrade spares a reader of format 1 the same work in each View.
	lastUpgrade atomic.Pointer[cachedUpgrade]
}

// Open returns the Store in dir, which need not exist. It does no I/O.
func Open(dir string, options Options) *Store {
	s := &Store{dir: filepath.Clean(dir), key: disk.NewKey(options.AgeKey)}
	s.dataKey = &disk.DataKey{Path: s.path(keyName), Key: s.key, Of: "the state in " + s.dir, Damaged: s.damaged}
	s.staging = disk.Staging{Dir: s.path(tempName), NoSync: options.NoSync}
	s.database = &disk.Database{Path: s.databasePath(), Staging: s.staging, Turnstile: s.path(), Damaged: s.damaged}
	return s
}

// IsIn reports whether a folder holds a state.
func IsIn(dir string) bool { return disk.Exists(filepath.Join(dir, databaseName)) }

func (s *Store) stagingIn(folder string) disk.Staging {
	return disk.Staging{Dir: s.path(folder), NoSync: s.staging.NoSync}
}

func (s *Store) databasePath() string { return filepath.Join(s.dir, databaseName) }

// path names something inside the private folder.
func (s *Store) path(names ...string) string {
	return filepath.Join(s.dir, privateName, filepath.Join(names...))
}

func (s *Store) damaged(format string, args ...any) error {
	return diag.Errorf(diag.Internal, "the state in %s is %w: %s. It was left as it is", s.dir, ErrDamaged, fmt.Sprintf(format, args...)).
		Advise("Restore the folder from a copy if you can.").With(diag.CleanState)
}

func newer(what string, format int) error {
	return fmt.Errorf("%s was %w (format %d; this one reads format %d): upgrade opera", what, ErrNewer, format, Format)
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainWrite adds the remedy to an error that the disk caused.
func (s *Store) explainWrite(err error) error {
	switch {
	case isDiskFull(err):
		return fmt.Errorf("cannot write the state in %s: the disk is full; free some space and try again (%w)", s.dir, err)
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return diag.Errorf(diag.Internal, "cannot write the state in %s: make it writable (%w)", s.dir, err).With(diag.OtherState)
	}
	return err
}

// createFolder makes the state's folder, and keeps it out of git.
func (s *Store) createFolder() error {
	entries, err := disk.ReadDir(s.dir)
	if err != nil {
		return err
	}
	if err := s.staging.MakeDir(s.path()); err != nil {
		return err
	}
	ignored := "*\n"
	if len(entries) > 0 && filepath.Base(s.dir) != ".opera" {
		// The folder is the user's, so git must go on seeing the rest of it.
		ignored = "/.gitignore\n/" + databaseName + "\n/" + privateName + "/\n"
	}
	path := filepath.Join(s.dir, ".gitignore")
	if info, err := os.Lstat(path); err == nil && info.Size() > 0 {
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(ignored), disk.FileMode)
}
