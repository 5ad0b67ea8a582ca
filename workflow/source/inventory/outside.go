package inventory

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/parser/csar"
	"opera/workflow/source/bundle"
)

// The plain files of an inventory outside the project are copied into the bundle as they
// are, with its group_vars and host_vars. From there on they count as the project's.

const (
	copies = bundle.Made + "outside/"
	// maxDepth ends a cycle of links.
	maxDepth = 12
)

// copyIn returns the location of a source's copy, or "" if it is no file or folder.
func (s *survey) copyIn(source string) string {
	folder := fmt.Sprintf("%s%.6x", copies, sha256.Sum256([]byte(source)))
	if s.Forbid != nil {
		return s.copyEarlier(folder, path.Base(source))
	}
	home, _ := os.UserHomeDir() // without one, Ansible finds nothing either
	if source = os.ExpandEnv(source); strings.HasPrefix(source, "~/") {
		source = home + source[1:]
	} else if !filepath.IsAbs(source) {
		source, _ = filepath.Abs(filepath.Join(s.Source.Root, source))
	}
	info, err := os.Stat(source)
	if err != nil {
		return ""
	}
	// Playbooks tell their stage by the name of inventory_dir.
	parent := filepath.Dir(source)
	location := path.Join(folder, filepath.Base(parent), filepath.Base(source))
	s.copyFrom(source, location, false, 0)
	for _, name := range variableFolders {
		if !info.IsDir() {
			s.copyFrom(filepath.Join(parent, name), path.Join(path.Dir(location), name), true, 0)
		}
	}
	if !info.IsDir() && s.copied[location] == nil {
		s.copied[location] = []byte{} // a dynamic one still says where its variables lie
	}
	return location
}

func (s *survey) copyFrom(file, location string, isVariables bool, depth int) {
	if children, err := os.ReadDir(file); err == nil && depth < maxDepth {
		for _, child := range children {
			name := child.Name()
			if holdsVariables := isVariables || depth == 0 && slices.Contains(variableFolders, name); name[0] != '.' && (holdsVariables || !passedOver().MatchString(name)) {
				s.copyFrom(filepath.Join(file, name), path.Join(location, name), holdsVariables, depth+1)
			}
		}
	} else if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if text, err := os.ReadFile(file); err == nil && (isVariables || dynamicKind(string(text)) == "") { // Ansible reports one that cannot be read
			s.copied[location] = text
		}
	}
}

// copyEarlier takes the last revision's copy, since nothing outside may be read.
func (s *survey) copyEarlier(folder, name string) (location string) {
	if s.Earlier == nil {
		return ""
	}
	entries, _ := s.Earlier.List(folder) // it may have had none
	for _, entry := range entries {
		if content, err := s.Earlier.Open(entry.Location); err == nil {
			s.copied[entry.Location], _ = io.ReadAll(content)
			content.Close()
			parent, _, _ := strings.Cut(strings.TrimPrefix(entry.Location, folder+"/"), "/")
			location = path.Join(folder, parent, name)
		}
	}
	return location
}

// list and open are the source's, with the copies.
func (s *survey) list(location string) (entries []csar.Entry, err error) {
	if !strings.HasPrefix(location, copies) {
		return s.Source.List(location)
	}
	for _, file := range slices.Sorted(maps.Keys(s.copied)) {
		if strings.HasPrefix(file+"/", location+"/") {
			entries = append(entries, csar.Entry{Location: file})
		}
	}
	return entries, nil
}

func (s *survey) open(location string) (io.ReadCloser, error) {
	if text, isCopied := s.copied[location]; isCopied {
		return io.NopCloser(bytes.NewReader(text)), nil
	}
	return s.Source.Open(location)
}

func (s *survey) keepCopies() {
	for location := range s.copied {
		s.Files.Add(csar.Entry{Location: location, Mode: 0o600}, func() (io.ReadCloser, error) { return s.open(location) })
	}
}
