package csar

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

func TestPackageAndUnpackage(t *testing.T) {
	dir := folderOf(t, file("main.yaml", definitions), file("inputs.yaml", "a: 1"), fixture{"run/a.sh", "echo", 0o755},
		fixture{"key", "", 0o600}, file(".git/config", ""), file(".opera/state.db", ""))
	output, err := pack(dir, "", filepath.Join(dir, "out.csar"))
	check(t, err)
	if output != filepath.Join(dir, "out.csar.zip") {
		t.Errorf("wrote %s", output)
	}
	first, err := os.ReadFile(output)
	check(t, err)
	check(t, os.Chtimes(filepath.Join(dir, "main.yaml"), time.Time{}, time.Unix(1e9, 0)))
	_, err = pack(dir, "main.yaml", output)
	check(t, err)
	if second, _ := os.ReadFile(output); !bytes.Equal(first, second) {
		t.Error("packing again gives other bytes")
	}
	wantListing(t, opened(t, dir, Options{}), ".", "inputs.yaml key main.yaml out.csar.zip run/a.sh")

	unpacked, err := Unpackage(output, filepath.Join(t.TempDir(), "new"))
	check(t, err)
	source := opened(t, unpacked, Options{Standard: true})
	wantListing(t, source, ".", "TOSCA-Metadata/TOSCA.meta inputs.yaml key main.yaml run/a.sh")
	wantText(t, source, metaLocation, "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: xOpera TOSCA orchestrator\nEntry-Definitions: main.yaml\n")
	for name, want := range map[string]os.FileMode{"run/a.sh": 0o700, "key": 0o600} {
		if info, err := os.Stat(filepath.Join(unpacked, name)); err != nil || info.Mode()&0o700 != want || name == "key" && info.Mode() != want {
			t.Errorf("%s has lost its mode: %v, %v", name, info, err)
		}
	}
}

func TestMadeUpNames(t *testing.T) {
	dir := folderOf(t, file("main.yaml", definitions))
	t.Chdir(t.TempDir())
	output, err := pack(dir, "", "")
	check(t, err)
	unpacked, err := Unpackage(output, "")
	check(t, err)
	if got := filepath.Base(output) + " " + filepath.Base(unpacked); !regexp.MustCompile(`^opera-package-[0-9a-f]{6}\.zip opera-unpackage-[0-9a-f]{6}$`).MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestAFailedPackageKeepsTheOldOne(t *testing.T) {
	output := filepath.Join(folderOf(t, file("old.zip", "old")), "old.zip")
	for want, c := range map[string]struct {
		entry string
		files []fixture
	}{
		"leads outside":       {"", []fixture{file("main.yaml", definitions), link("out", "../x")}},
		"several TOSCA files": {"", []fixture{file("a.yaml", definitions), file("b.yaml", definitions)}},
		"does not exist":      {"b.yaml", []fixture{file("a.yaml", definitions)}},
		`not "b.yaml"`:        {"b.yaml", []fixture{metaFor("a.yaml"), file("a.yaml", definitions), file("b.yaml", definitions)}},
	} {
		_, err := pack(folderOf(t, c.files...), c.entry, output)
		wantError(t, err, want)
		if data, _ := os.ReadFile(output); string(data) != "old" {
			t.Fatal("the old package is gone")
		}
	}
}

func TestUnpackageDoesNotWriteThroughLinks(t *testing.T) {
	archive := saved(t, zipBytes(t, file("main.yaml", definitions), file("run/a.sh", "new")))
	dir := folderOf(t, file("outside/a.sh", "old"), link("target/run", "../outside"))
	_, err := Unpackage(archive, filepath.Join(dir, "target"))
	if data, _ := os.ReadFile(filepath.Join(dir, "outside/a.sh")); err == nil || string(data) != "old" {
		t.Errorf("the file outside holds %q after %v", data, err)
	}
}

func TestWriteZipKeepsTheChosenEntry(t *testing.T) {
	dir := folderOf(t, metaFor("a.yaml"), file("a.yaml", definitions), file("b.yaml", definitions))
	var data bytes.Buffer
	check(t, opened(t, filepath.Join(dir, "b.yaml"), Options{}).WriteZip(&data))
	if source := opened(t, saved(t, data.Bytes()), Options{}); source.Entry != "b.yaml" {
		t.Errorf("got the entry %q", source.Entry)
	}
}

func pack(dir, entry, output string) (string, error) {
	source, err := OpenFolder(dir, entry, Options{})
	if err != nil {
		return "", err
	}
	defer source.Close()
	return source.Package(output, nil)
}
