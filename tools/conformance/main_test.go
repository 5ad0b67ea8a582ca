package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyKnownMissesAreTolerated(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{"expected.tsv": "a.yaml\tok\ngone.yaml\tok\n", "a.yaml": ""} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		verdict, reason, want string
		fails                 bool
	}{
		{"ok", "", "1 of 1 (100.0%)", false},
		{"error", "the file is wrong", "known miss  a.yaml: the file is wrong", false},
		{"error", "", "MISS", true},
		{"ok", "the file is wrong", "NOW PASSES", true},
		{"exit status 2", "the file is wrong", "MISS", true},
	} {
		var out strings.Builder
		err := run(&out, folder, map[string]string{"a.yaml": c.reason}, func(string) string { return c.verdict })
		if !strings.Contains(out.String(), c.want) || (err != nil) != c.fails {
			t.Errorf("%+v: printed %q, returned %v", c, out.String(), err)
		}
	}
}
