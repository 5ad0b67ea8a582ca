// Package csar finds and reads the files of a service: a CSAR (zip or tar), a
// folder or a bare template, and the URLs, git repositories, profile folders and
// built-in files that these name. It works out which file is the entry, keeps every read
// inside the service's root, holds remote files to the lock, and packs and unpacks CSARs. It reads no TOSCA.
package csar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Options say where else a service's files may come from.
type Options struct {
	// ProfilePaths are the folders behind the locations profiles:0, profiles:1 and so on.
	ProfilePaths []string
	// Builtin holds the files behind builtin:/ locations.
	Builtin fs.FS
	// Offline refuses every URL and git repository of which the service holds no copy.
	Offline bool
	// Only, unless nil, does the same for those whose LibraryOf it lacks.
	Only    map[string]bool
	Locking Locking
	// Standard judges by the OASIS text alone: TOSCA.meta must be complete, and
	// a bare template, which has no root there, may read files above its folder.
	Standard bool
}

// Kind is the form in which a service was given.
type Kind string

// The kinds of source.
const (
	Template Kind = "template"
	Folder   Kind = "folder"
	Archive  Kind = "archive"
)

// A Source is an opened service. It is safe for concurrent use.
type Source struct {
	Kind Kind
	// Root is the folder or archive that local locations lie in, spelt as the user would.
	Root string
	// Entry is the location of the file to read first.
	Entry string
	// Meta is nil without a TOSCA.meta.
	Meta *Meta

	options  Options
	local    rootTree
	profiles []tree
	remote   *remote
	// installed pins what ansible-galaxy has installed for the service.
	installed lock
}

// Open opens a CSAR, a folder or a bare template, and finds its entry file.
func Open(name string, options Options) (*Source, error) {
	source, err := open(name, options)
	if err != nil {
		return nil, err
	}
	if err := source.findEntry(); err != nil {
		source.Close()
		return nil, err
	}
	return source, nil
}

// OpenFiles opens a source for its files alone, whatever they hold. Entry is
// set only for a bare file.
func OpenFiles(name string) (*Source, error) {
	return open(name, Options{Offline: true})
}

func open(name string, options Options) (*Source, error) {
	source := &Source{Root: name, options: options, remote: newRemote(options)}
	err := source.openLocal(name)
	if err == nil {
		source.remote.local, source.remote.lock = source.local, sync.OnceValues(source.readLock)
		err = source.openProfiles()
	}
	if err != nil {
		source.Close()
		return nil, err
	}
	return source, nil
}

func (s *Source) openLocal(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return fileError(name, err)
	}
	if info.IsDir() {
		s.Kind = Folder
		return s.openRoot(false)
	}
	if !info.Mode().IsRegular() {
		return fileError(name, errSpecial)
	}
	archive, err := openArchive(name)
	if errors.Is(err, errNoArchive) {
		s.Kind = Template
		s.Root, s.Entry = templateRoot(name)
		return s.openRoot(s.options.Standard)
	}
	if err != nil {
		return fileError(name, err)
	}
	s.Kind, s.local = Archive, archive
	return nil
}

func (s *Source) openRoot(unconfined bool) error {
	folder, err := openFolder(s.Root)
	if err != nil {
		return fileError(s.Root, err)
	}
	folder.unconfined = unconfined
	s.local = folder
	return nil
}

func (s *Source) openProfiles() error {
	for _, dir := range s.options.ProfilePaths {
		folder, err := openFolder(dir)
		if err != nil {
			return fmt.Errorf("--profile-path %w", fileError(dir, err))
		}
		s.profiles = append(s.profiles, folder)
	}
	s.openPackedProfiles()
	return nil
}

// StopFetching makes all downloads and checkouts fail that are not complete.
func (s *Source) StopFetching() { s.remote.cancel() }

// Close releases the source's files and connections.
func (s *Source) Close() error {
	var err error
	if s.local != nil {
		err = s.local.close()
	}
	for _, profile := range s.profiles {
		err = errors.Join(err, profile.close())
	}
	return errors.Join(err, s.remote.close())
}

// Open implements Files.
func (s *Source) Open(location string) (io.ReadCloser, error) {
	tree, _, name, err := s.locate(location)
	if err != nil {
		return nil, err
	}
	file, err := tree.open(name)
	if err != nil {
		return nil, fileError(s.Display(location), err)
	}
	return file, nil
}

// List implements Files. What cannot be read, such as a link that leaves the
// root, is listed as an empty file, so that only opening it fails.
func (s *Source) List(location string) ([]Entry, error) {
	entries, err := s.ListAll(location)
	return WithoutFolders(entries), err
}

// ListAll is List with the folders: those below location, and that one itself
// unless it is the root. An archive need not name a folder that holds something.
func (s *Source) ListAll(location string) ([]Entry, error) {
	tree, prefix, name, err := s.locate(location)
	if err != nil {
		return nil, err
	}
	members, err := tree.list(name)
	if err != nil {
		return nil, fileError(s.Display(location), err)
	}
	if prefix == "" && name == "." {
		members = slices.DeleteFunc(members, func(m member) bool { return isPackedLibrary(m.name) })
	}
	entries := make([]Entry, len(members))
	for i, m := range members {
		entries[i] = Entry{Location: prefix + m.name, Size: m.size, Mode: m.mode & (fs.ModeDir | fs.ModePerm)}
	}
	return entries, nil
}

// WithoutFolders deletes the folders from entries.
func WithoutFolders(entries []Entry) []Entry {
	return slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Mode.IsDir() })
}

// Authorize implements Files.
func (s *Source) Authorize(base string, credential Credential) {
	s.remote.authorize(base, credential)
}

// Display spells a location for a message: as a path that the user can open,
// as archive/path, or as a URL without its query, which may hold a token.
func (s *Source) Display(location string) string {
	if IsURL(location) {
		return withoutQuery(location)
	}
	prefix, name := split(location)
	if prefix == "" {
		return filepath.Join(s.Root, name)
	}
	if i, ok := s.profileIndex(prefix); ok && i < len(s.options.ProfilePaths) {
		return filepath.Join(s.options.ProfilePaths[i], name)
	} else if ok {
		return filepath.Join(s.Root, profilesFolder, strconv.Itoa(i-len(s.options.ProfilePaths)), name)
	}
	return location
}

// locate finds the tree that a location lies in, and its name there.
func (s *Source) locate(location string) (t tree, prefix, name string, err error) {
	if IsURL(location) {
		return s.remote, "", location, nil
	}
	prefix, name = split(location)
	name = path.Clean(name)
	if prefix == "" {
		return s.local, prefix, name, nil
	}
	if origin, _, inGit := splitGit(location); inGit {
		checkout, err := s.remote.checkout(origin)
		if err != nil {
			return nil, "", "", fileError(strings.TrimSuffix(origin.String(), "#"), err)
		}
		return checkout, prefix, name, nil
	}
	if prefix == BuiltinRoot && s.options.Builtin != nil {
		return library{s.options.Builtin}, prefix, name, nil
	}
	if i, ok := s.profileIndex(prefix); ok {
		return s.profiles[i], prefix, name, nil
	}
	return nil, "", "", fileError(location, fs.ErrNotExist)
}

func (s *Source) profileIndex(prefix string) (int, bool) {
	i, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(prefix, profilesScheme), "/"))
	return i, err == nil && i >= 0 && i < len(s.profiles)
}

// fileError names the file as the user knows it, in place of the system call.
func fileError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist
	} else if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
