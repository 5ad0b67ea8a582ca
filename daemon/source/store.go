// Package source turns an upload, a CSAR URL or a git URL into files on this
// machine, within limits of size and time. Each version lies alone in a folder
// named after its content, which never changes and is swept away when unused.
// No error or name that this package returns holds a credential.
package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"opera/daemon/api"
	"opera/workflow"
)

const (
	// fileName is that of an upload or download, whose form is told from its content.
	fileName = "service"
	// scratchPrefix starts the folders that are still being filled.
	scratchPrefix = "incoming-"
	fetchTimeout  = 10 * time.Minute
	// keepUnused is how long a version outlives its last use.
	keepUnused = 24 * time.Hour
)

// A Store holds the versions of all sources. It is safe for concurrent use.
type Store struct {
	dir      string
	maxBytes int64
	// sweeping keeps Sweep from removing a version as it is taken into use.
	sweeping sync.RWMutex
}

// A Fetched is one version of a source.
type Fetched struct {
	workflow.Source
	// Revision is a git commit or a file's SHA-256.
	Revision string
}

// Open returns the store in dir. It does no I/O.
func Open(dir string, maxBytes int64) *Store { return &Store{dir: dir, maxBytes: maxBytes} }

// Start makes the store's folder, without what an earlier process left half done.
func (s *Store) Start() error {
	entries, _ := fs.Glob(os.DirFS(s.dir), scratchPrefix+"*")
	for _, entry := range entries {
		os.RemoveAll(filepath.Join(s.dir, entry))
	}
	return os.MkdirAll(s.dir, 0o700)
}

// Check refuses a source that could never be fetched.
func (s *Store) Check(from api.Source) error {
	if err := checkForm(from); err != nil || from.Upload == "" {
		return err
	}
	s.sweeping.RLock()
	defer s.sweeping.RUnlock()
	if digest, err := hex.DecodeString(from.Upload); err != nil || len(digest) != sha256.Size || s.touch(from.Upload) != nil {
		return api.Errorf(workflow.Invalid, "there is no upload %.70q; upload the source again", from.Upload)
	}
	return nil
}

// Fetch returns the current version of a source.
func (s *Store) Fetch(ctx context.Context, from api.Source) (fetched Fetched, err error) {
	if err := s.Check(from); err != nil {
		return fetched, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errors.New("it took longer than the limit of "+fetchTimeout.String()))
	defer cancel()
	switch {
	case from.Git != "":
		fetched, err = s.checkOut(ctx, from)
	case from.URL != "":
		fetched, err = s.download(ctx, from)
	default:
		fetched = s.file(from.Upload, from)
	}
	if err != nil {
		return Fetched{}, api.Errorf(workflow.Refused, "cannot fetch %s: %v", Describe(from), cmp.Or(context.Cause(ctx), err))
	}
	fetched.Offline = from.Offline
	return fetched, nil
}

// Add keeps an uploaded file.
func (s *Store) Add(content io.Reader) (upload api.Upload, err error) {
	scratch, err := os.MkdirTemp(s.dir, scratchPrefix)
	if err != nil {
		return upload, err
	}
	defer os.RemoveAll(scratch)
	file, err := os.OpenFile(filepath.Join(scratch, fileName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return upload, err
	}
	digest := sha256.New()
	upload.Size, err = io.Copy(io.MultiWriter(file, digest), s.Limit(content))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return upload, err
	}
	if upload.Size == 0 {
		return upload, api.Errorf(workflow.Invalid, "the source is empty; send a CSAR or a template as the body")
	}
	upload.ID = hex.EncodeToString(digest.Sum(nil))
	return upload, s.keep(scratch, upload.ID)
}

// CheckSize refuses a size over the limit.
func (s *Store) CheckSize(size int64) error {
	if size > s.maxBytes {
		return api.Errorf(api.TooLarge, "the source is larger than the limit of %d MiB; make it smaller, or raise --max-source of `opera serve`", s.maxBytes>>20)
	}
	return nil
}

// Limit returns a reader that fails once content has passed the limit.
func (s *Store) Limit(content io.Reader) io.Reader { return &limited{content: content, store: s} }

type limited struct {
	content io.Reader
	store   *Store
	size    int64
}

func (l *limited) Read(buffer []byte) (int, error) {
	n, err := l.content.Read(buffer)
	l.size += int64(n)
	return n, cmp.Or(l.store.CheckSize(l.size), err)
}

// Sweep removes the versions that have long been unused, but for the wanted uploads.
func (s *Store) Sweep(now time.Time, wanted map[string]bool) error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && !wanted[entry.Name()] && now.Sub(info.ModTime()) > keepUnused {
			err = errors.Join(err, s.remove(entry.Name()))
		}
	}
	return err
}

// remove renames first, so that a crash leaves no version with files missing.
func (s *Store) remove(revision string) error {
	doomed := filepath.Join(s.dir, scratchPrefix+revision)
	if err := os.Rename(filepath.Join(s.dir, revision), doomed); err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}

func (s *Store) file(digest string, from api.Source) Fetched {
	return Fetched{Source: workflow.Source{Path: filepath.Join(s.dir, digest, fileName), Name: Describe(from)}, Revision: digest}
}

// keep moves a filled folder to its place, unless that version is there already.
func (s *Store) keep(scratch, revision string) error {
	s.sweeping.RLock()
	defer s.sweeping.RUnlock()
	if err := os.Rename(scratch, filepath.Join(s.dir, revision)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.touch(revision)
}

func (s *Store) touch(revision string) error {
	return os.Chtimes(filepath.Join(s.dir, revision), time.Time{}, time.Now())
}
