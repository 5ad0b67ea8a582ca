package csar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// maxFiles bounds an archive and the listing of a folder.
const maxFiles = 250_000

var (
	errFolder   = errors.New("is a folder, not a file")
	errSpecial  = errors.New("is a pipe, socket or device; give an ordinary file")
	errTooMany  = fmt.Errorf("holds more than the limit of %d files", maxFiles)
	ignoredDirs = []string{".opera", ".git", ".terraform", "__MACOSX"}
)

// A tree is one place that files lie in: a folder, an archive, the built-in
// library or the web.
type tree interface {
	open(name string) (io.ReadCloser, error)
	// list returns the file at name, or that folder and all below it, sorted by name.
	list(name string) ([]member, error)
	close() error
}

// A member is a file or folder in a tree.
type member struct {
	name string
	size int64
	mode fs.FileMode
}

func sortMembers(members []member) {
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// isIgnored reports whether a path lies in a folder that is never part of a service.
func isIgnored(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(ignoredDirs, part) {
			return true
		}
	}
	return false
}

// library is the tree of built-in files.
type library struct{ files fs.FS }

func (l library) open(name string) (io.ReadCloser, error) { return l.files.Open(name) }

func (l library) close() error { return nil }

func (l library) list(name string) ([]member, error) {
	var members []member
	err := fs.WalkDir(l.files, name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			members = append(members, member{name, info.Size(), 0})
		}
		return err
	})
	sortMembers(members)
	return members, err
}

// newSpool returns a temporary file without a name, which not even SIGKILL leaves behind.
func newSpool() (*os.File, error) {
	file, err := os.CreateTemp("", "opera-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file (%v); set TMPDIR to a writable folder", err) //nolint:errorlint // It must not pass for a missing service file.
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
