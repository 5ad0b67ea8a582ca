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
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sniffBytes is how much of a file is read to tell what it holds.
const sniffBytes = 256 << 10

// ErrNoEntry is wrapped by the error of a folder or archive with no TOSCA file at its top.
var ErrNoEntry = errors.New("holds no TOSCA service")

// A rootTree is a tree that can be a service's root.
type rootTree interface {
	tree
	// children returns the sorted names at the top.
	children() ([]string, error)
}

// findEntry sets Meta and Entry.
func (s *Source) findEntry() error {
	meta, err := s.ReadMeta()
	switch {
	case s.Kind == Template:
		if err == nil && meta.names(s.Entry) {
			s.Meta = meta
		}
		return s.refuseMarkup()
	case err != nil:
		return err
	}
	s.Meta = meta
	if s.Entry, err = s.chooseEntry(); err != nil {
		return err
	}
	return s.refuseMarkup()
}

// names reports whether location is the entry file that m gives.
func (m *Meta) names(location string) bool {
	if m == nil {
		return false
	}
	entry, err := Resolve(".", m.EntryDefinitions)
	return err == nil && entry == location
}

func (s *Source) chooseEntry() (string, error) {
	if s.Meta == nil || s.Meta.EntryDefinitions == "" {
		return s.onlyRootFile()
	}
	entry, err := Resolve(".", s.Meta.EntryDefinitions)
	if err != nil {
		return "", fmt.Errorf("%s: in TOSCA.meta, Entry-Definitions %w", s.Root, err)
	}
	if _, err := s.local.list(entry); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: TOSCA.meta gives %q as Entry-Definitions, but there is no such file; correct that line", s.Root, entry)
	}
	return entry, nil
}

// Top returns the sorted names in the root, as far as that can be read.
func (s *Source) Top() []string {
	names, _ := s.local.children()
	return names
}

// onlyRootFile finds the one TOSCA file at the top, passing over inputs files and playbooks.
func (s *Source) onlyRootFile() (string, error) {
	names, err := s.local.children()
	if err != nil {
		return "", fileError(s.Root, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name, ".") || !slices.Contains([]string{".yaml", ".yml", ".tosca"}, strings.ToLower(path.Ext(name)))
	})
	if len(names) == 1 && s.Kind == Archive {
		return names[0], nil // The parser says best what is wrong with it.
	}
	others := slices.Clone(names)
	names = slices.DeleteFunc(names, func(name string) bool { return !s.isDefinitions(name) })
	switch {
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		return "", fmt.Errorf("%s has several TOSCA files at its top (%s); give the one you mean, or name it as Entry-Definitions in %s",
			s.Root, strings.Join(names, ", "), metaLocation)
	case s.hasXMLDefinitions():
		return "", xmlError(s.Root)
	case s.Meta != nil:
		return "", fmt.Errorf("%s %w: add a line \"Entry-Definitions: FILE\" to its TOSCA.meta", s.Root, ErrNoEntry)
	}
	if i := slices.IndexFunc(others, s.isUnfurls); i >= 0 {
		return others[i], nil // The parser calls it by that name.
	}
	return "", fmt.Errorf("%s %w: it needs a %s, or at its top one YAML file that starts with tosca_definitions_version",
		s.Root, ErrNoEntry, metaLocation)
}

func (s *Source) isDefinitions(location string) bool {
	text, _ := s.readText(location, sniffBytes)
	const key = "tosca_definitions_version"
	if !strings.Contains(text, key) {
		return isTOSCAXML(text)
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimLeft(line, " \t{\"'"), key) {
			return true
		}
	}
	return isTOSCAXML(text)
}

func (s *Source) isUnfurls(location string) bool {
	text, _ := s.readText(location, sniffBytes)
	for line := range strings.Lines(text) {
		if version, found := strings.CutPrefix(line, "apiVersion:"); found {
			return strings.HasPrefix(strings.TrimLeft(version, " \t\"'"), "unfurl/")
		}
	}
	return false
}

// readText returns the text in the first limit bytes of a file.
func (s *Source) readText(location string, limit int64) (string, error) {
	data, err := readStart(func() (io.ReadCloser, error) { return s.Open(location) }, limit)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// templateRoot returns the root and location of a bare template: the unpacked
// CSAR around it whose entry file it is, or else its own folder.
func templateRoot(name string) (root, entry string) {
	if info, err := os.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			name = target
		}
	}
	root, entry = filepath.Dir(name), filepath.Base(name)
	absolute, err := filepath.Abs(root)
	if err != nil {
		return root, entry
	}
	for dir, location := root, entry; absolute != filepath.Dir(absolute); absolute = filepath.Dir(absolute) {
		dir, location = filepath.Join(dir, ".."), path.Join(filepath.Base(absolute), location)
		if isEntryOf(dir, location) {
			return dir, location
		}
	}
	return root, entry
}

func isEntryOf(dir, location string) bool {
	folder, err := openFolder(dir)
	if err != nil {
		return false
	}
	defer folder.close()
	meta, _ := (&Source{Root: dir, local: folder}).ReadMeta()
	return meta.names(location)
}
