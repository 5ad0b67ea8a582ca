package csar

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const definitions = "tosca_definitions_version: tosca_simple_yaml_1_3\n"

// A fixture is a file to write or pack. With fs.ModeSymlink, its text is the link's target.
type fixture struct {
	name, text string
	mode       fs.FileMode
}

func file(name, text string) fixture { return fixture{name, text, 0o644} }

func link(name, target string) fixture { return fixture{name, target, fs.ModeSymlink | 0o777} }

func metaFor(entry string) fixture {
	return file(metaLocation, "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: test\nEntry-Definitions: "+entry+"\n")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func folderOf(t testing.TB, files ...fixture) string {
	t.Helper()
	dir := t.TempDir()
	for _, f := range files {
		name := filepath.Join(dir, f.name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if f.mode&fs.ModeSymlink != 0 {
			check(t, os.Symlink(f.text, name))
		} else {
			check(t, os.WriteFile(name, []byte(f.text), f.mode))
		}
	}
	return dir
}

func zipBytes(t testing.TB, files ...fixture) []byte {
	t.Helper()
	var data bytes.Buffer
	writer := zip.NewWriter(&data)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate}
		header.SetMode(f.mode)
		entry, err := writer.CreateHeader(header)
		check(t, err)
		_, err = io.WriteString(entry, f.text)
		check(t, err)
	}
	check(t, writer.Close())
	return data.Bytes()
}

func tarBytes(t testing.TB, files ...fixture) []byte {
	t.Helper()
	var data bytes.Buffer
	writer := tar.NewWriter(&data)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode.Perm()), Size: int64(len(f.text))}
		if f.mode&fs.ModeSymlink != 0 {
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, f.text, 0
		}
		check(t, writer.WriteHeader(header))
		_, err := io.WriteString(writer, f.text[:header.Size])
		check(t, err)
	}
	check(t, writer.Close())
	return data.Bytes()
}

func gzipped(t testing.TB, plain []byte) []byte {
	t.Helper()
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, err := writer.Write(plain)
	check(t, err)
	check(t, writer.Close())
	return data.Bytes()
}

// saved writes an archive under a name that does not tell its format.
func saved(t testing.TB, data []byte) string {
	t.Helper()
	return filepath.Join(folderOf(t, file("service.csar", string(data))), "service.csar")
}

// eachArchive runs test on the files packed in each format.
func eachArchive(t *testing.T, files []fixture, test func(t *testing.T, name string)) {
	t.Helper()
	t.Run("zip", func(t *testing.T) { test(t, saved(t, zipBytes(t, files...))) })
	t.Run("tar", func(t *testing.T) { test(t, saved(t, tarBytes(t, files...))) })
	t.Run("tar.gz", func(t *testing.T) { test(t, saved(t, gzipped(t, tarBytes(t, files...)))) })
}

// eachForm is eachArchive, and the files in a folder.
func eachForm(t *testing.T, files []fixture, test func(t *testing.T, name string)) {
	t.Helper()
	eachArchive(t, files, test)
	t.Run("folder", func(t *testing.T) { test(t, folderOf(t, files...)) })
}

func opened(t *testing.T, name string, options Options) *Source {
	t.Helper()
	source, err := Open(name, options)
	check(t, err)
	t.Cleanup(func() { check(t, source.Close()) })
	return source
}

func read(source *Source, location string) (string, error) {
	data, err := readStart(func() (io.ReadCloser, error) { return source.Open(location) }, 1<<30)
	return string(data), err
}

func wantText(t *testing.T, source *Source, location, want string) {
	t.Helper()
	if got, err := read(source, location); err != nil || got != want {
		t.Errorf("%s holds %q, %v; want %q", location, got, err, want)
	}
}

func wantListing(t *testing.T, source *Source, location, want string) {
	t.Helper()
	entries, err := source.List(location)
	check(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Location)
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("%s lists %q, want %q", location, got, want)
	}
}
