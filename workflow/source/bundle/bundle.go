// Package bundle is a deployment's own copy of its source: every file that was
// read, named by its content. It says which of them an operation is given (a
// Stage), and turns what the operation was seen to read into a state.Use, so that
// an edit elsewhere does not make it run again.
package bundle

import (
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
	// scanned holds the mentions of each content that has been asked for.
	scanned map[scan]*mentions
	// project and inventories are read when they are first asked for.
	project     *Project
	inventories map[string]*Inventory
}

// New returns the bundle of files, which are in order of location.
func New(files []state.File, contents executor.Contents) *Bundle {
	return &Bundle{files: files, contents: contents, stages: map[string]*Stage{}, scanned: map[scan]*mentions{}, inventories: map[string]*Inventory{}}
}

// Files lists the bundle in order of location.
func (b *Bundle) Files() []state.File { return b.files }

// Contents opens the bundle's files by digest.
func (b *Bundle) Contents() executor.Contents { return withFolders{b.contents} }

// noContent is the digest of a folder's content, which is empty.
const noContent = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// withFolders opens noContent too.
type withFolders struct{ executor.Contents }

func (c withFolders) Open(digest string) (io.ReadCloser, error) {
	if digest == noContent {
		return io.NopCloser(strings.NewReader("")), nil
	}
	return c.Contents.Open(digest)
}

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
	content, err := b.Contents().Open(file.Digest)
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
	if i, found := b.search(location); found && !b.files[i].Folder {
		return b.Contents().Open(b.files[i].Digest)
	}
	return nil, &fs.PathError{Op: "open", Path: location, Err: fs.ErrNotExist}
}

// List implements csar.Files.
func (b *Bundle) List(location string) ([]csar.Entry, error) {
	entries, err := b.ListAll(location)
	return csar.WithoutFolders(entries), err
}

// ListAll implements Source.
func (b *Bundle) ListAll(location string) ([]csar.Entry, error) {
	var entries []csar.Entry
	for _, file := range b.at(location) {
		entry := csar.Entry{Location: file.Location, Size: file.Size, Mode: file.Permissions()}
		if file.Folder {
			entry.Mode |= fs.ModeDir
		}
		entries = append(entries, entry)
	}
	if entries == nil {
		return nil, &fs.PathError{Op: "list", Path: location, Err: fs.ErrNotExist}
	}
	return entries, nil
}

// Authorize implements csar.Files. A bundle fetches nothing.
func (*Bundle) Authorize(string, csar.Credential) {}

// at returns the file at location, or that folder and all below it.
func (b *Bundle) at(location string) []state.File {
	if location == "." {
		return slices.DeleteFunc(slices.Clone(b.files), func(f state.File) bool { return !isLocal(f.Location) })
	}
	folder := strings.TrimSuffix(strings.TrimSuffix(location, "/."), "/") // "/." ends the root of a library
	from, _ := b.search(folder + "/")
	to, _ := b.search(folder + "0") // "0" follows "/"
	if i, found := b.search(location); found && b.files[i].Folder {
		return slices.Concat(b.files[i:i+1], b.files[from:to])
	} else if found {
		return b.files[i : i+1]
	}
	return b.files[from:to]
}

func (b *Bundle) search(location string) (int, bool) {
	return slices.BinarySearchFunc(b.files, location, func(f state.File, location string) int {
		return strings.Compare(f.Location, location)
	})
}

func isLocal(location string) bool {
	return !csar.IsLibrary(location) && !strings.HasPrefix(location, csar.BuiltinRoot)
}
