package csar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// An archive may always unpack to maxExpansion times its own size. Past that,
// there is room for one large artifact that packs well, such as an empty disk
// image, and for maxOtherBytes in all the other files.
const (
	maxExpansion    = 50
	maxLargestBytes = 3 << 30
	maxOtherBytes   = 512 << 20
	maxNameBytes    = 1024
	maxLinkDepth    = 8
)

// archive is the tree in a zip or tar file. Links in it become copies of their targets.
type archive struct {
	// file holds the contents: the archive itself, or the spool of a tar.gz.
	file    *os.File
	entries map[string]archiveEntry
	names   []string          // of entries, sorted
	links   map[string]string // from a link's name to its target's

	packed, unpacked, largest int64
	count                     int
}

type archiveEntry struct {
	size int64
	mode fs.FileMode
	open func() (io.ReadCloser, error)
}

func (a *archive) close() error { return a.file.Close() }

func (a *archive) open(name string) (io.ReadCloser, error) {
	name = norm.NFC.String(name)
	entry, found := a.entries[name]
	switch {
	case leavesRoot(name):
		return nil, ErrOutside
	case found && !entry.mode.IsDir():
		return entry.open()
	case found || len(a.below(name)) > 0:
		return nil, errFolder
	}
	return nil, fs.ErrNotExist
}

func (a *archive) list(name string) ([]member, error) {
	key := norm.NFC.String(name)
	entry, found := a.entries[key]
	var members []member
	if found {
		members = []member{{name, entry.size, entry.mode}}
	}
	for _, below := range a.below(key) {
		entry := a.entries[below]
		if key != name {
			below = name + strings.TrimPrefix(below, key)
		}
		members = append(members, member{below, entry.size, entry.mode})
	}
	if members == nil {
		return nil, fs.ErrNotExist
	}
	return members, nil
}

func (a *archive) children() ([]string, error) {
	return slices.DeleteFunc(slices.Clone(a.names), func(name string) bool { return strings.Contains(name, "/") }), nil
}

// below returns the names of all entries under a folder.
func (a *archive) below(dir string) []string {
	if dir == "." {
		return a.names
	}
	first, _ := slices.BinarySearch(a.names, dir+"/")
	end, _ := slices.BinarySearch(a.names, dir+"0") // '0' follows '/'
	return a.names[first:end]
}

// admit checks an entry's name and size before any of it is read, and returns
// its clean name, which is empty if the entry is to be left out.
func (a *archive) admit(rawName string, size int64) (string, error) {
	if len(rawName) > maxNameBytes {
		return "", fmt.Errorf("holds a name longer than the limit of %d bytes", maxNameBytes)
	}
	name := cleanName(rawName)
	if leavesRoot(name) {
		return "", fmt.Errorf("the entry %q leads outside the archive; pack it again from inside the service's folder", rawName)
	}
	if err := a.account(size); err != nil || name == "." || isIgnored(name) {
		return "", err
	}
	return name, nil
}

// cleanName spells a name the same way whichever system packed it.
func cleanName(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name)
	}
	return path.Clean(norm.NFC.String(strings.ReplaceAll(name, `\`, "/")))
}

func (a *archive) account(size int64) error {
	if a.count++; a.count > maxFiles {
		return errTooMany
	}
	a.unpacked += size
	a.largest = max(a.largest, size)
	plausible := a.unpacked <= a.packed*maxExpansion || a.largest <= maxLargestBytes && a.unpacked-a.largest <= maxOtherBytes
	if size < 0 || a.unpacked < 0 || !plausible {
		return fmt.Errorf("unpacks to more than the limit of %d times its size (or %d GiB for one file and %d MiB for the rest); "+
			"if it is no archive bomb, unpack it yourself and give the folder", maxExpansion, maxLargestBytes>>30, maxOtherBytes>>20)
	}
	return nil
}

func (a *archive) add(name string, entry archiveEntry) error {
	if !entry.mode.IsDir() || !a.entries[name].mode.IsDir() {
		if err := a.refuseDuplicate(name); err != nil {
			return err
		}
	}
	a.entries[name] = entry
	return nil
}

func (a *archive) refuseDuplicate(name string) error {
	if _, found := a.entries[name]; found || a.links[name] != "" {
		return fmt.Errorf("holds %q twice; pack it again into a new file", name)
	}
	return nil
}

// addLink records a link whose target is relative to the folder dir.
func (a *archive) addLink(name, dir, target string) error {
	if err := a.refuseDuplicate(name); err != nil {
		return err
	}
	target = cleanName(target)
	a.links[name] = path.Join(dir, target)
	if path.IsAbs(target) || leavesRoot(a.links[name]) {
		return fmt.Errorf("the link %q %w", name, ErrOutside)
	}
	return nil
}

// finish makes the entries that were read into a tree.
func (a *archive) finish() error {
	a.sortNames()
	for range maxLinkDepth {
		if err := a.copyLinkTargets(); err != nil {
			return err
		}
		if len(a.entries) == len(a.names) {
			a.dropWrapper()
			return nil
		}
		a.sortNames()
	}
	return fmt.Errorf("holds links that form a loop, or a chain past the limit of %d", maxLinkDepth)
}

func (a *archive) sortNames() { a.names = slices.Sorted(maps.Keys(a.entries)) }

func (a *archive) copyLinkTargets() error {
	for _, link := range slices.Sorted(maps.Keys(a.links)) {
		target := a.links[link]
		if target == "." || strings.HasPrefix(link, target+"/") {
			continue // A link to a folder above itself would never end.
		}
		for _, name := range append([]string{target}, a.below(target)...) {
			copied := link + strings.TrimPrefix(name, target)
			entry, found := a.entries[name]
			if _, done := a.entries[copied]; done || !found {
				if err := a.account(0); err != nil {
					return err
				}
				continue
			}
			if _, err := a.admit(copied, entry.size); err != nil {
				return err
			}
			a.entries[copied] = entry
		}
	}
	return nil
}

// dropWrapper makes the root of an archive that was packed with its folder that folder.
func (a *archive) dropWrapper() {
	wrapper := a.wrapper()
	if wrapper == "." {
		return
	}
	inner := map[string]archiveEntry{}
	for _, name := range a.below(wrapper) {
		inner[strings.TrimPrefix(name, wrapper+"/")] = a.entries[name]
	}
	a.entries = inner
	a.sortNames()
}

// wrapper is the deepest folder that holds every file but the hidden ones that a desktop adds.
func (a *archive) wrapper() string {
	common := ""
	for _, name := range a.names {
		if a.entries[name].mode.IsDir() || strings.HasPrefix(path.Base(name), ".") {
			continue
		}
		if common == "" {
			common = path.Dir(name)
		}
		for common != "." && !strings.HasPrefix(name, common+"/") {
			common = path.Dir(common)
		}
	}
	return path.Clean(common)
}

var errNoArchive = errors.New("is not a zip or tar archive")
