package parser_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"opera/internal/diag"
	"opera/parser"
	"opera/parser/csar"
)

var update = flag.Bool("update", false, "rewrite the expected parts of testdata/*.txtar")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// memory is a csar.Files of texts by location.
type memory map[string]string

func (m memory) Open(location string) (io.ReadCloser, error) {
	text, ok := m[location]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(text)), nil
}

func (m memory) List(location string) ([]csar.Entry, error) {
	var entries []csar.Entry
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if name == location || location == "." && !strings.Contains(name, ":") || strings.HasSuffix(location, "/.") && strings.HasPrefix(name, location[:len(location)-1]) {
			entries = append(entries, csar.Entry{Location: name})
		}
	}
	return entries, nil
}

func (memory) Authorize(string, csar.Credential) {}

// A golden case is a text archive: its files, of which service.yaml is the entry,
// and the parts named want/..., which -update rewrites.
type golden struct {
	*txtar.Archive
	path  string
	files memory
}

func goldenCases(t testing.TB) []golden {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var cases []golden
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		g := golden{archive, path, memory{}}
		for _, file := range archive.Files {
			g.files[file.Name] = string(file.Data)
		}
		cases = append(cases, g)
	}
	return cases
}

func (g golden) results(files memory) []txtar.File {
	options := parser.Options{Winery: bytes.Contains(g.Comment, []byte("Winery")), ProfileFolders: 1}
	definitions, problems := parser.Parse(files, "service.yaml", options)
	options.Standard = true
	_, byStandard := parser.Parse(files, "service.yaml", options)
	return []txtar.File{
		{Name: "want/problems", Data: []byte(strings.Join(lines(problems), ""))},
		{Name: "want/only-by-the-standard", Data: []byte(strings.Join(without(lines(byStandard), lines(problems)), ""))},
		{Name: "want/model", Data: []byte(dump(definitions))},
	}
}

func lines(problems diag.List) []string {
	var all []string
	for _, d := range problems {
		line := fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, d.Summary)
		if d.Remedy != "" {
			line += " [" + d.Remedy + "]"
		}
		for _, related := range d.Related {
			line += fmt.Sprintf(" [%s: %s]", related.Note, related.Position)
		}
		all = append(all, line+"\n")
	}
	return all
}

func without(all, known []string) []string {
	return slices.DeleteFunc(all, func(line string) bool { return slices.Contains(known, line) })
}

func TestGolden(t *testing.T) {
	for _, g := range goldenCases(t) {
		t.Run(filepath.Base(g.path), func(t *testing.T) {
			results := g.results(g.files)
			if *update {
				inputs := slices.DeleteFunc(g.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
				if err := os.WriteFile(g.path, txtar.Format(&txtar.Archive{Comment: g.Comment, Files: append(inputs, results...)}), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			g.compare(t, results)
			asOnWindows := memory{}
			for name, text := range g.files {
				asOnWindows[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			g.compare(t, g.results(asOnWindows))
		})
	}
}

func (g golden) compare(t *testing.T, results []txtar.File) {
	t.Helper()
	for _, got := range results {
		if want := g.files[got.Name]; string(got.Data) != want {
			t.Errorf("%s is\n%s\nbut should be\n%s", got.Name, got.Data, want)
		}
	}
}
