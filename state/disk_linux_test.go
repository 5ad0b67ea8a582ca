package state

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"opera/internal/disk"
)

// smallDisk returns a store on a tmpfs of its own. Mounting needs a namespace,
// so the test runs again in one, and the outer test gets nil.
func smallDisk(t *testing.T) (s *Store, mount string) {
	if mount = os.Getenv("STATE_TEST_MOUNT"); mount != "" {
		ok(syscall.Mount("tmpfs", mount, "tmpfs", 0, "size=3m"))
		return Open(filepath.Join(mount, ".opera"), Options{}), mount
	}
	unshare := []string{"--mount", "--map-root-user"}
	if out, err := exec.Command("unshare", append(unshare, "mount", "-t", "tmpfs", "tmpfs", t.TempDir())...).CombinedOutput(); err != nil {
		t.Skipf("this system allows no private mounts: %v: %s", err, out)
	}
	cmd := exec.Command("unshare", append(unshare, must(os.Executable()), "-test.run=^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), "STATE_TEST_MOUNT="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return nil, ""
}

func fillDisk(t *testing.T, mount string) (free func()) {
	path := filepath.Join(mount, "filler")
	wantError(t, os.WriteFile(path, make([]byte, 4<<20), disk.FileMode), syscall.ENOSPC)
	return func() { ok(os.Remove(path)) }
}

func TestFullDisk(t *testing.T) {
	s, mount := smallDisk(t)
	if s == nil {
		return
	}
	want := deploy(t, s)
	free := fillDisk(t, mount)
	_, err := s.Lock(t.Context(), Holder{}, false)
	wantMessage(t, err, "the disk is full")
	wantDeployed(t, s, want)
	free()

	w := lock(t, s)
	fillDisk(t, mount)
	results := Change{Entities: []*Entity{{Key: node("new"), Order: 3, Revision: 1, Spec: bytes.Repeat([]byte("x"), 100_000)}}}
	wantMessage(t, w.Commit(results), "the disk is full")
	wantDeployed(t, s, want)

	ok(w.Commit(results))
	equal(t, "saved in the reserve", records(s).entities[3], results.Entities[0])
}

func TestReadOnlyDisk(t *testing.T) {
	s, mount := smallDisk(t)
	if s == nil {
		return
	}
	want := deploy(t, s)
	ok(syscall.Mount("", mount, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	wantDeployed(t, s, want)
	_, err := s.Lock(t.Context(), Holder{}, false)
	wantMessage(t, err, "make it writable")
}
