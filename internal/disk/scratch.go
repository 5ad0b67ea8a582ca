package disk

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// A Scratch is a folder that does not stay.
type Scratch struct {
	Dir    string
	Remove func()
}

// NewScratch returns a private folder that goes even if this process is killed: a
// shell removes it once the pipe from here is closed.
func NewScratch() (Scratch, error) {
	dir, err := os.MkdirTemp("", "opera-source-")
	if err != nil {
		return Scratch{}, err
	}
	dir, absErr := filepath.Abs(dir)
	remover := exec.Command("/bin/sh", "-c", `trap '' INT TERM HUP; read -r _; rm -rf -- "$0"`, dir)
	remover.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, pipeErr := remover.StdinPipe()
	if err := errors.Join(absErr, pipeErr, remover.Start()); err != nil {
		return Scratch{}, errors.Join(err, os.Remove(dir))
	}
	return Scratch{Dir: dir, Remove: func() {
		pipe.Close()
		_ = remover.Wait() // Nothing more can be done about a folder that stays.
	}}, nil
}
