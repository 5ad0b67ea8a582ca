package csar

import (
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A package holds copies of what its service reads from elsewhere, so that it needs
// no network. They stand in for the originals, under the same locations:
//
//	opera.libraries/commit/ID/...   a git repository, whole
//	opera.libraries/sha256/ID       a URL
//	opera.libraries/profiles/N/...  what is needed of a profile folder
//
// The package's lock says which URL has which ID.
const (
	librariesFolder = "opera.libraries"
	profilesFolder  = librariesFolder + "/profiles"
)

func isPackedLibrary(name string) bool {
	return name == librariesFolder || strings.HasPrefix(name, librariesFolder+"/")
}

func (p pin) packedName() string { return path.Join(librariesFolder, p.kind, p.id) }

// packed returns the name of a pin's copy in the service, or "".
func (r *remote) packed(p pin) string {
	if p == (pin{}) {
		return ""
	}
	if _, err := r.local.list(p.packedName()); err != nil {
		return ""
	}
	return p.packedName()
}

// openPackedProfiles adds the packed profile folders after those that the user named.
func (s *Source) openPackedProfiles() {
	for n := 0; ; n++ {
		folder := path.Join(profilesFolder, strconv.Itoa(n))
		if _, err := s.local.list(folder); err != nil {
			return
		}
		s.profiles = append(s.profiles, subtree{s.local, folder})
	}
}

// ProfileFolders counts the locations that ProfileRoot names.
func (s *Source) ProfileFolders() int { return len(s.profiles) }

// A packedFile is a member of a package, with its content.
type packedFile struct {
	member
	open func() (io.ReadCloser, error)
}

func packedText(name string, text []byte) packedFile {
	return packedFile{member{name: name, mode: 0o644}, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}
}

// packedAs returns the file at location under another name.
func (s *Source) packedAs(name, location string, m member) packedFile {
	m.name = name
	return packedFile{m, func() (io.ReadCloser, error) { return s.Open(location) }}
}

// libraries lists the copies of all that has been fetched, the lock that names
// them, and those of the needed locations that lie in profile folders.
func (s *Source) libraries(needed []string) ([]packedFile, error) {
	pins, err := s.remote.pins()
	if err != nil {
		return nil, err
	}
	files := map[string]packedFile{}
	all := maps.Clone(pins)
	if maps.Copy(all, s.installed); len(all) > 0 {
		files[LockName] = packedText(LockName, all.text())
	}
	add := func(folder, location string) error {
		entries, err := s.ListAll(location)
		for _, entry := range entries {
			// A link that leads out of a library has no mode, and could not be read before either.
			if _, name := split(entry.Location); entry.Mode != 0 {
				files[path.Join(folder, name)] = s.packedAs(path.Join(folder, name), entry.Location, member{mode: entry.Mode})
			}
		}
		return err
	}
	for name, p := range pins {
		if p.kind == digestPin {
			files[p.packedName()] = s.packedAs(p.packedName(), name, member{mode: 0o644})
		} else if err := add(p.packedName(), name+":/."); err != nil {
			return nil, err
		}
	}
	count := 0
	for n := range s.profiles {
		within := slices.DeleteFunc(slices.Clone(needed), func(location string) bool { return RootOf(location) != ProfileRoot(n) })
		for _, location := range within {
			if err := add(path.Join(profilesFolder, strconv.Itoa(count)), location); err != nil {
				return nil, err
			}
		}
		count += min(len(within), 1)
	}
	return slices.SortedFunc(maps.Values(files), func(a, b packedFile) int { return strings.Compare(a.name, b.name) }), nil
}
