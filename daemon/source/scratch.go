package source

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// scratchPrefix starts the store's folders that are still being filled.
const scratchPrefix = "incoming-"

// A scratch is a folder that does not stay.
type scratch struct {
	dir    string
	remove func()
}

// newScratch returns a folder to fill. With an age key it lies outside the data
// folder, which must never hold a source in plain.
func (s *Store) newScratch() (scratch, error) {
	if s.folder.Encrypts() {
		return newTemporary()
	}
	dir, err := os.MkdirTemp(s.dir, scratchPrefix)
	return scratch{dir, func() { os.RemoveAll(dir) }}, err
}

// newTemporary returns a private folder that goes even if the daemon is killed: a
// shell removes it once the pipe from this process is closed.
func newTemporary() (scratch, error) {
	dir, err := os.MkdirTemp("", "opera-source-")
	if err != nil {
		return scratch{}, err
	}
	dir, absErr := filepath.Abs(dir)
	remover := exec.Command("/bin/sh", "-c", `trap '' INT TERM HUP; read -r _; rm -rf -- "$0"`, dir)
	remover.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, pipeErr := remover.StdinPipe()
	if err := errors.Join(absErr, pipeErr, remover.Start()); err != nil {
		return scratch{}, errors.Join(err, os.Remove(dir))
	}
	return scratch{dir, func() {
		pipe.Close()
		_ = remover.Wait() // Nothing more can be done about a folder that stays.
	}}, nil
}
