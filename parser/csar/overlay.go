package csar

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Lister is a Source, or a stored copy of one.
type Lister interface {
	Open(location string) (io.ReadCloser, error)
	ListAll(location string) ([]Entry, error)
}

// Hide makes the service's root read, list and pack as if it had nothing at a
// location. Like Mount, it must not be called while the source is being read.
func (s *Source) Hide(location string) { s.local = overlay{s.local, location, nil} }

// Mount puts a folder of other files at a location at the top of the service's root, in place of what is there.
func (s *Source) Mount(location string, files Lister, folder string) {
	s.local = overlay{s.local, location, &mounted{files, folder}}
}

// An overlay is a root with one location replaced, or taken out if there is no replacement.
type overlay struct {
	rootTree
	location    string
	replacement *mounted
}

type mounted struct {
	Lister
	folder string
}

// within returns what follows a folder in a name: nothing, or a path with its leading slash.
func within(folder, name string) (rest string, ok bool) {
	if folder == "." {
		return "/" + name, true
	}
	rest, ok = strings.CutPrefix(name, folder)
	return rest, ok && (rest == "" || rest[0] == '/')
}

func (o overlay) open(name string) (io.ReadCloser, error) {
	switch rest, replaced := within(o.location, name); {
	case !replaced:
		return o.rootTree.open(name)
	case o.replacement == nil:
		return nil, fs.ErrNotExist
	default:
		return o.replacement.Open(path.Join(o.replacement.folder, rest))
	}
}

func (o overlay) list(name string) ([]member, error) {
	if rest, replaced := within(o.location, name); replaced {
		return o.listReplacement(rest)
	}
	members, err := o.rootTree.list(name)
	members = slices.DeleteFunc(members, func(m member) bool {
		_, replaced := within(o.location, m.name)
		return replaced
	})
	if err != nil || name != "." || o.replacement == nil {
		return members, err
	}
	added, err := o.listReplacement("")
	members = append(members, added...)
	sortMembers(members)
	return members, err
}

func (o overlay) listReplacement(rest string) ([]member, error) {
	if o.replacement == nil {
		return nil, fs.ErrNotExist
	}
	entries, err := o.replacement.ListAll(path.Join(o.replacement.folder, rest))
	var members []member
	for _, entry := range entries {
		// Without its own entry, the top folder is listed alike whichever kind of files it comes from.
		if below, _ := within(o.replacement.folder, entry.Location); below != "" {
			members = append(members, member{o.location + below, entry.Size, entry.Mode})
		}
	}
	return members, err
}

// OpenRoot opens a folder that need not hold a template yet.
func OpenRoot(dir string, options Options) (*Source, error) { return open(dir, options) }
