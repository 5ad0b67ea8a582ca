package main

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"testing"
)

func TestWineryExportDeploysUntouched(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, t.TempDir())
	s.zipAsWinery("../../testdata/winery-export", "Lunch.csar")

	s.must("validate", "Lunch.csar")
	s.must("deploy", "Lunch.csar", "--input", "folder="+s.path("board"))
	if got := s.read("board/menu.txt") + s.read("board/soup.txt"); got != "Lunch, edition 0.3\nsoup\nLeeks and potatoes\n" {
		t.Errorf("the board holds %q", got)
	}

	s.check(os.Remove(s.path("Lunch.csar")))
	if outputs := s.outputValues(); outputs["menu"] != s.path("board/menu.txt") {
		t.Errorf("the outputs are %v", outputs)
	}
	s.must("undeploy")
	if _, err := os.Stat(s.path("board")); !os.IsNotExist(err) {
		t.Errorf("the board is left: %v", err)
	}
}

// zipAsWinery packs dir without folder entries or Unix modes, and with TOSCA.meta last.
func (s *sandbox) zipAsWinery(dir, name string) {
	s.Helper()
	const meta = "TOSCA-Metadata/TOSCA.meta"
	source := os.DirFS(dir)
	var files []string
	s.check(fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != meta {
			files = append(files, path)
		}
		return err
	}))
	slices.Reverse(files)

	archive, err := os.Create(s.path(name))
	s.check(err)
	writer := zip.NewWriter(archive)
	for _, path := range append(files, meta) {
		data, err := fs.ReadFile(source, path)
		s.check(err)
		entry, err := writer.Create(path)
		s.check(err)
		_, err = entry.Write(data)
		s.check(err)
	}
	s.check(writer.Close())
	s.check(archive.Close())
}

func (s *sandbox) outputValues() map[string]any {
	s.Helper()
	var outputs map[string]struct{ Value any }
	s.check(json.Unmarshal([]byte(s.must("outputs", "--format", "json")), &outputs))
	values := map[string]any{}
	for name, output := range outputs {
		values[name] = output.Value
	}
	return values
}
