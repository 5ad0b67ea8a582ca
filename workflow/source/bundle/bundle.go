// Package bundle is a deployment's own copy of its source: every file that was
// read, named by its content. It says which of them an operation is given, and
// which of those the operation really uses, so that an edit elsewhere does not
// make it run again.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"opera/executor"
	"opera/parser/csar"
	"opera/state"
)

// A Bundle is a fixed set of files. It is a csar.Files, so it can be parsed in
// place of the source that it was taken from. Only reading contents is safe for
// concurrent use.
type Bundle struct {
	files    []state.File // in order of location
	contents executor.Contents
	stages   map[string]*Stage
}

// New returns the bundle of files, which are in order of location.
func New(files []state.File, contents executor.Contents) *Bundle {
	return &Bundle{files: files, contents: contents, stages: map[string]*Stage{}}
}

// Files lists the bundle in order of location.
func (b *Bundle) Files() []state.File { return b.files }

// Contents opens the bundle's files by digest.
func (b *Bundle) Contents() executor.Contents { return b.contents }

// Save copies into the store what it lacks, and reads from there from then on.
func (b *Bundle) Save(store *state.Store, writer *state.Writer) error {
	for _, file := range b.files {
		if store.HasFile(file.Digest) {
			continue
		}
		if err := b.save(file, writer); err != nil {
			return fmt.Errorf("cannot keep a copy of %s: %w", file.Location, err)
		}
	}
	b.contents = store
	return nil
}

func (b *Bundle) save(file state.File, writer *state.Writer) error {
	content, err := b.contents.Open(file.Digest)
	if err != nil {
		return err
	}
	defer content.Close()
	digest, _, err := writer.PutFile(content)
	if err == nil && digest != file.Digest {
		return fmt.Errorf("it changed while it was being read")
	}
	return err
}

// Over returns a bundle with these files, and those of base that it lacks.
func (b *Bundle) Over(base *Bundle) *Bundle {
	files := slices.Clone(b.files)
	contents := layered{}
	for _, file := range b.files {
		contents[file.Digest] = b.contents
	}
	for _, file := range base.files {
		if _, found := b.search(file.Location); !found {
			files = append(files, file)
		}
		contents[file.Digest] = base.contents
	}
	slices.SortFunc(files, func(a, b state.File) int { return strings.Compare(a.Location, b.Location) })
	return New(files, contents)
}

// layered knows where to open each digest.
type layered map[string]executor.Contents

func (l layered) Open(digest string) (io.ReadCloser, error) { return l[digest].Open(digest) }

// Open implements csar.Files.
func (b *Bundle) Open(location string) (io.ReadCloser, error) {
	if i, found := b.search(location); found {
		return b.contents.Open(b.files[i].Digest)
	}
	return nil, &fs.PathError{Op: "open", Path: location, Err: fs.ErrNotExist}
}

// List implements csar.Files.
func (b *Bundle) List(location string) ([]csar.Entry, error) {
	var entries []csar.Entry
	for _, file := range b.at(location) {
		entries = append(entries, csar.Entry{Location: file.Location, Size: file.Size, Executable: file.Executable})
	}
	if entries == nil {
		return nil, &fs.PathError{Op: "list", Path: location, Err: fs.ErrNotExist}
	}
	return entries, nil
}

// Authorize implements csar.Files. A bundle fetches nothing.
func (*Bundle) Authorize(string, csar.Credential) {}

// at returns the file at location, or those below it.
func (b *Bundle) at(location string) []state.File {
	if location == "." {
		return slices.DeleteFunc(slices.Clone(b.files), func(f state.File) bool { return !isLocal(f.Location) })
	}
	if i, found := b.search(location); found {
		return b.files[i : i+1]
	}
	folder := strings.TrimSuffix(location, "/")
	from, _ := b.search(folder + "/")
	to, _ := b.search(folder + "0") // "0" follows "/"
	return b.files[from:to]
}

func (b *Bundle) search(location string) (int, bool) {
	return slices.BinarySearchFunc(b.files, location, func(f state.File, location string) int {
		return strings.Compare(f.Location, location)
	})
}

func isLocal(location string) bool {
	return !csar.IsURL(location) && !strings.HasPrefix(location, csar.BuiltinRoot) && !strings.HasPrefix(location, "profiles:")
}

// digestOf names a list of files by their places and contents.
func digestOf(files []executor.File) string {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %s %t\n", file.Path, file.Digest, file.Executable)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
