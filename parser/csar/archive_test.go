package csar

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestArchivesAsPeoplePackThem(t *testing.T) {
	for name, files := range map[string][]fixture{
		"with its folder": {file("shop/main.yaml", definitions), file("shop/run/é.sh", "x"), file(".DS_Store", ""), file("__MACOSX/shop/._main.yaml", "")},
		"with a dot":      {file("./main.yaml", definitions), file("./run/é.sh", "x")},
		"on Windows":      {file("main.yaml", definitions), file("run\\\x82.sh", "x")},
		"on macOS":        {file("main.yaml", definitions), file("run/e\u0301.sh", "x")},
	} {
		t.Run(name, func(t *testing.T) {
			eachArchive(t, files, func(t *testing.T, name string) {
				source := opened(t, name, Options{})
				wantListing(t, source, ".", "main.yaml run/é.sh")
				wantText(t, source, "run/é.sh", "x")
			})
		})
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	main := file("main.yaml", definitions)
	for name, c := range map[string]struct {
		files []fixture
		want  string
	}{
		"parent":        {[]fixture{main, file("a/../../x", "")}, "leads outside"},
		"backslash":     {[]fixture{main, file(`..\x`, "")}, "leads outside"},
		"absolute":      {[]fixture{main, file("/x", "")}, "leads outside"},
		"link":          {[]fixture{main, link("a/x", "../../y")}, "leads outside"},
		"absolute link": {[]fixture{main, link("x", "/y")}, "leads outside"},
		"duplicate":     {[]fixture{main, file("./main.yaml", "")}, "twice"},
		"file and link": {[]fixture{main, link("main.yaml", "x"), file("x", "")}, "twice"},
		"long name":     {[]fixture{main, file(strings.Repeat("a/", 600)+"a", "")}, "limit of 1024 bytes"},
		"loop of links": {[]fixture{main, file("a/f", ""), file("b/f", ""), link("a/b", "../b"), link("b/a", "../a")}, "loop"},
	} {
		t.Run(name, func(t *testing.T) {
			eachArchive(t, c.files, func(t *testing.T, name string) {
				_, err := Open(name, Options{})
				wantError(t, err, c.want)
			})
		})
	}
}

func TestCutArchivesAreRefused(t *testing.T) {
	files := []fixture{file("main.yaml", definitions), file("data", strings.Repeat("x", 5000))}
	for _, data := range [][]byte{zipBytes(t, files...), tarBytes(t, files...), gzipped(t, tarBytes(t, files...))} {
		_, err := Open(saved(t, data[:len(data)/2]), Options{})
		wantError(t, err, "damaged or cut short")
	}
}

// claiming is a zip whose entries declare the given sizes.
func claiming(t *testing.T, sizes ...uint64) string {
	t.Helper()
	var data bytes.Buffer
	writer := zip.NewWriter(&data)
	for i, size := range sizes {
		entry, err := writer.CreateRaw(&zip.FileHeader{Name: fmt.Sprint("data", i), UncompressedSize64: size, CompressedSize64: 4})
		check(t, err)
		_, err = io.WriteString(entry, "four")
		check(t, err)
	}
	check(t, writer.Close())
	return saved(t, data.Bytes())
}

func TestBombsAreRefusedUnread(t *testing.T) {
	var header bytes.Buffer
	check(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "data", Size: 5 << 30}))
	for _, name := range []string{
		claiming(t, 5<<30), claiming(t, 1<<30, 1<<30), claiming(t, 1<<63, 1<<63), saved(t, gzipped(t, header.Bytes())),
	} {
		_, err := Open(name, Options{})
		wantError(t, err, "limit of 50 times its size")
	}
}

func TestAnEntryCannotOutgrowItsDeclaredSize(t *testing.T) {
	source, err := OpenFiles(claiming(t, 2))
	check(t, err)
	defer source.Close()
	if text, err := read(source, "data0"); err == nil {
		t.Errorf("read %q", text)
	}
}

func TestALargeArtifactIsStreamed(t *testing.T) {
	const size = 2 << 30
	name := filepath.Join(t.TempDir(), "large.tar")
	archive, err := os.Create(name)
	check(t, err)
	check(t, tar.NewWriter(archive).WriteHeader(&tar.Header{Name: "disk.img", Size: size}))
	check(t, archive.Truncate(512+size+1024)) // The hole takes no room on disk.
	check(t, archive.Close())

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	source, err := OpenFiles(name)
	check(t, err)
	defer source.Close()
	image, err := source.Open("disk.img")
	check(t, err)
	copied, err := io.Copy(io.Discard, image)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; copied != size || err != nil || allocated > 16<<20 {
		t.Errorf("read %d bytes with %d allocated: %v", copied, allocated, err)
	}

	packedWell, err := OpenFiles(claiming(t, size, 1<<20))
	check(t, err)
	check(t, packedWell.Close())
}

func TestTheSpoolHasNoName(t *testing.T) {
	name, temporary := saved(t, gzipped(t, tarBytes(t, file("main.yaml", definitions)))), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	wantText(t, opened(t, name, Options{}), "main.yaml", definitions)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%s would outlive a kill", left[0].Name())
	}
}

func FuzzArchive(f *testing.F) {
	files := []fixture{metaFor("a/main.yaml"), file("a/main.yaml", definitions), link("b", "a")}
	f.Add(zipBytes(f, files...))
	f.Add(tarBytes(f, files...))
	f.Add(gzipped(f, tarBytes(f, files...)))
	name := filepath.Join(f.TempDir(), "fuzzed.csar")
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, os.WriteFile(name, data, 0o600))
		source, err := Open(name, Options{Offline: true})
		if err != nil {
			return
		}
		defer source.Close()
		entries, _ := source.List(".")
		for _, entry := range entries {
			if text, _ := read(source, entry.Location); !filepath.IsLocal(entry.Location) || int64(len(text)) > entry.Size {
				t.Errorf("%+v leaves the root or yields %d bytes", entry, len(text))
			}
		}
	})
}
