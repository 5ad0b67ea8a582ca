package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A sandbox is a copy of a service in which to run opera.
type sandbox struct {
	*testing.T
	dir string
	env []string
}

func newSandbox(t *testing.T, service string) *sandbox {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(service)); err != nil {
		t.Fatal(err)
	}
	return &sandbox{t, dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8", "WORK=" + dir}}
}

func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// must runs opera, wants it to succeed, and returns its standard output.
func (s *sandbox) must(args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := s.command("opera", args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.Fatalf("opera %v: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// read returns "" for a file that does not exist.
func (s *sandbox) read(name string) string {
	data, _ := os.ReadFile(s.path(name))
	return string(data)
}

func (s *sandbox) await(what string, happened func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}
