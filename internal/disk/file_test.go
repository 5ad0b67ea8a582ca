package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	staging, path := Staging{Dir: filepath.Join(t.TempDir(), "staging")}, filepath.Join(t.TempDir(), "a", "b")
	if err := staging.WriteFile(path, Bytes([]byte("old"))); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("failure")
	err := staging.WriteFile(path, func(w io.Writer) error { return errors.Join(Bytes(make([]byte, 1<<16))(w), failure) })
	content, _ := os.ReadFile(path)
	if left, _ := ReadDir(staging.Dir); !errors.Is(err, failure) || string(content) != "old" || len(left) > 0 {
		t.Fatalf("got %v, %.10q and %v", err, content, left)
	}
}
