// Package disk holds the ways in which opera keeps things on a disk, each once:
//
//	Staging   files that appear whole or not at all
//	Lock      a kernel lock that names its holder
//	Key       the user's age key, for whole files and for data keys
//	Codec     records and growing files, checked or encrypted under a data key
//	Content   files by their SHA-256
//	Database  a bbolt file that is held for one transaction at a time
//
// It knows nothing of what is stored, or under which names.
package disk

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Only the owner can read what is stored.
const (
	FileMode = 0o600
	DirMode  = 0o700
)

// A Fill writes a file's content.
type Fill = func(io.Writer) error

// From returns a Fill that copies r.
func From(r io.Reader) Fill {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Bytes returns a Fill that writes data.
func Bytes(data []byte) Fill {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// A Staging is a folder in which files are written, to be moved into place on
// the same file system.
type Staging struct {
	Dir string
	// NoSync skips all flushes, so that a power cut may lose or damage anything.
	NoSync bool
}

// WriteFile durably gives path its whole new content, or leaves it as it was.
func (s Staging) WriteFile(path string, fill Fill) error {
	file, err := s.create(fill)
	if err != nil {
		return err
	}
	if err = file.Close(); err == nil {
		err = s.Install(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// create fills a new file, and returns it open. A failure leaves none.
func (s Staging) create(fill Fill) (*os.File, error) {
	if err := s.MakeDir(s.Dir); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.Dir, ".opera-new-")
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriter(file)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		file.Close()
		os.Remove(file.Name())
		return nil, err
	}
	return file, nil
}

// Install durably moves a finished file to path.
func (s Staging) Install(temp, path string) error {
	if err := errors.Join(s.Sync(temp), s.MakeDir(filepath.Dir(path))); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return s.Sync(filepath.Dir(path))
}

// MakeDir creates a folder and its parents so that they survive a power cut.
func (s Staging) MakeDir(path string) error {
	if Exists(path) {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := s.MakeDir(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.Sync(parent)
}

// Sync makes a file's content, or a folder's entries, durable.
func (s Staging) Sync(path string) error {
	if s.NoSync {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ReadDir lists a folder by name. A missing one is empty.
func ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// EachFile visits the regular files at or below root, which may be missing.
func EachFile(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		return visit(path, info)
	})
}
