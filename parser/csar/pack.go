package csar

import (
	"archive/zip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// OpenFolder opens a service that is to be packed. entry, a path below dir, may be
// empty if dir has a TOSCA.meta or one TOSCA file at its top.
func OpenFolder(dir, entry string, options Options) (*Source, error) {
	source, err := open(dir, options)
	if err != nil {
		return nil, err
	}
	if err := source.useEntry(entry); err != nil {
		source.Close()
		return nil, err
	}
	return source, nil
}

// Package packs a folder into a zip CSAR, with all that has been fetched and those
// of the needed locations that lie in profile folders. It returns the file's absolute
// path. As in xOpera, ".zip" is added to an output name that lacks it, and an empty one is made up.
func (s *Source) Package(output string, needed []string) (string, error) {
	if output == "" {
		output = randomName("opera-package-")
	}
	output, err := filepath.Abs(strings.TrimSuffix(output, ".zip") + ".zip")
	if err != nil {
		return "", err
	}
	libraries, err := s.libraries(needed)
	if err != nil {
		return "", err
	}
	files, err := s.ownFiles()
	if err != nil {
		return "", err
	}
	earlier, _ := os.Stat(output) // mostly there is none
	newLock := slices.ContainsFunc(libraries, func(file packedFile) bool { return file.name == LockName })
	files = slices.DeleteFunc(files, func(file packedFile) bool {
		if isPackedLibrary(file.name) || file.name == LockName && newLock {
			return true
		}
		info, err := os.Stat(filepath.Join(s.Root, file.name))
		return err == nil && earlier != nil && os.SameFile(info, earlier)
	})
	return output, replaceFile(output, func(w io.Writer) error { return writeZip(w, append(files, libraries...)) })
}

// WriteZip streams the service's root as a zip CSAR with the same entry file.
// The same files give the same bytes.
func (s *Source) WriteZip(w io.Writer) error {
	files, err := s.ownFiles()
	if err != nil {
		return err
	}
	return writeZip(w, files)
}

func (s *Source) useEntry(entry string) (err error) {
	if s.Kind != Folder {
		return fmt.Errorf("%s is not a folder; give the folder that holds the service", s.Root)
	}
	if entry == "" {
		return s.findEntry()
	}
	if s.Meta, err = s.ReadMeta(); err != nil {
		return err
	}
	if s.Entry, err = Resolve(".", entry); err != nil {
		return err
	}
	if s.Meta != nil && s.Meta.EntryDefinitions != "" && !s.Meta.names(s.Entry) {
		return fmt.Errorf("%s: TOSCA.meta gives %q as Entry-Definitions, not %q; change that line or leave out --service-template",
			s.Root, s.Meta.EntryDefinitions, entry)
	}
	return s.refuseMarkup()
}

// ownFiles lists the service's root, with a TOSCA.meta that names the entry file.
func (s *Source) ownFiles() (files []packedFile, err error) {
	members, err := s.local.list(".")
	if err != nil {
		return nil, fileError(s.Root, err)
	}
	named := s.Meta.names(s.Entry)
	if !named {
		files = append(files, packedText(metaLocation, []byte(s.newMeta())))
	}
	for _, m := range members {
		if named || m.name != metaLocation && m.name != rootMetaLocation {
			files = append(files, s.ownFile(m))
		}
	}
	return files, nil
}

func (s *Source) ownFile(m member) packedFile {
	return packedFile{m, func() (io.ReadCloser, error) {
		content, err := s.local.open(m.name)
		if err != nil {
			return nil, fileError(s.Display(m.name), err)
		}
		return content, nil
	}}
}

func writeZip(w io.Writer, files []packedFile) error {
	writer := zip.NewWriter(w)
	for _, file := range files {
		packed, err := writer.CreateHeader(zipHeader(file.member))
		if err == nil && !file.mode.IsDir() {
			err = file.copyTo(packed)
		}
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

func (s *Source) newMeta() string {
	text := "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\n"
	if start, _ := s.readText(s.Entry, sniffBytes); strings.Contains(start, "tosca_definitions_version: tosca_2_") {
		text = "CSAR-Version: 2.0\n"
	}
	text += "Created-By: xOpera TOSCA orchestrator\nEntry-Definitions: " + s.Entry + "\n"
	if s.Meta != nil && len(s.Meta.OtherDefinitions) > 0 {
		text += `Other-Definitions: "` + strings.Join(s.Meta.OtherDefinitions, `" "`) + "\"\n"
	}
	return text
}

func zipHeader(m member) *zip.FileHeader {
	header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)}
	if m.mode.IsDir() {
		header.Name += "/"
	}
	header.SetMode(m.mode & (fs.ModeDir | fs.ModePerm))
	return header
}

func (f packedFile) copyTo(w io.Writer) error {
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := io.Copy(w, content); err != nil {
		return fmt.Errorf("copying %s: %w", f.name, err)
	}
	return nil
}

// replaceFile touches name only once write has produced all of its new contents.
func replaceFile(name string, write func(io.Writer) error) error {
	spool, err := newSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := write(spool); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, spool)
	return errors.Join(err, file.Close())
}

// Unpackage unpacks a CSAR into dir, over any files of the same names, and
// returns dir's absolute path. As in xOpera, an empty dir is made up.
func Unpackage(csar, dir string) (string, error) {
	source, err := Open(csar, Options{Offline: true})
	if err != nil {
		return "", err
	}
	defer source.Close()
	if source.Kind != Archive {
		return "", fileError(csar, errNoArchive)
	}
	if dir == "" {
		dir = randomName("opera-unpackage-")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return dir, source.unpack(dir)
}

func (s *Source) unpack(dir string) error {
	members, err := s.local.list(".")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range members {
		if err := s.unpackMember(root, m); err != nil {
			return fmt.Errorf("unpacking into %s: %w", dir, err)
		}
	}
	return nil
}

func (s *Source) unpackMember(root *os.Root, m member) error {
	if m.mode.IsDir() {
		return errors.Join(root.MkdirAll(path.Dir(m.name), 0o777), root.MkdirAll(m.name, m.mode.Perm()|0o700))
	}
	if err := root.MkdirAll(path.Dir(m.name), 0o777); err != nil {
		return err
	}
	// A new file takes the entry's mode, and is not written through an old link.
	if err := root.Remove(m.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := root.OpenFile(m.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, m.mode.Perm()|0o400)
	if err != nil {
		return err
	}
	return errors.Join(s.ownFile(m).copyTo(file), file.Close())
}

func randomName(prefix string) string {
	var suffix [3]byte
	rand.Read(suffix[:])
	return fmt.Sprintf("%s%x", prefix, suffix)
}
