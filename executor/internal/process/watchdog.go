// Package process starts programs so that nothing outlives opera by accident.
//
// Each program gets a POSIX session of its own, out of reach of the terminal's
// Ctrl-C. A watchdog process holds one end of a pipe; when the other end
// closes, because opera finished or was killed, it kills the process groups
// that were still running, here and on their hosts, closes the SSH connections
// and deletes the temporary folders.
package process

import (
	"crypto/rand"
	_ "embed" // for the watchdog's scripts
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// GroupFunctions holds the shell functions that find and end an operation's processes.
//
//go:embed groups.sh
var GroupFunctions string

var (
	//go:embed sweep.sh
	sweepFunctions string
	//go:embed watchdog.sh
	watchdogScript string
)

// maxSocketParent leaves room for a socket's name in the 104 bytes of its address.
const maxSocketParent = 32

// A Watchdog owns process groups and temporary folders. It starts on first use.
type Watchdog struct {
	env Env

	once       sync.Once
	err        error
	cmd        *exec.Cmd
	lifeline   *os.File
	fileRoot   string
	socketRoot string
	locks      []*os.File
}

// NewWatchdog returns a Watchdog whose folders lie in env's TMPDIR.
func NewWatchdog(env Env) *Watchdog {
	return &Watchdog{env: env}
}

// Folder makes a new folder that only its owner can enter.
func (w *Watchdog) Folder(prefix string) (string, error) {
	if err := w.ready(); err != nil {
		return "", err
	}
	return os.MkdirTemp(w.fileRoot, prefix)
}

// SocketFolder is like Folder, but its path is short enough for sockets and
// needs no quoting. An SSH control socket in it must be named *.ssh.
func (w *Watchdog) SocketFolder() (string, error) {
	if err := w.ready(); err != nil {
		return "", err
	}
	return os.MkdirTemp(w.socketRoot, "")
}

// Discard deletes a folder, after closing the SSH connections that live in it.
func (w *Watchdog) Discard(folder string) {
	sockets, _ := filepath.Glob(filepath.Join(folder, "*.ssh"))
	if len(sockets) > 0 || os.RemoveAll(folder) != nil {
		_ = w.script("discard", folder).Run() // what remains goes with the root
	}
}

// Close ends whatever still runs and deletes all folders.
func (w *Watchdog) Close() {
	w.once.Do(func() { w.err = errors.New("the executor is closed") })
	if w.cmd == nil {
		return
	}
	w.lifeline.Close()
	_ = w.cmd.Wait() // nothing is left to do about a failure
	for _, lock := range w.locks {
		lock.Close()
	}
}

func (w *Watchdog) ready() error {
	w.once.Do(func() {
		if err := w.start(); err != nil {
			w.err = fmt.Errorf("cannot make a temporary folder in TMPDIR: %w", err)
		}
	})
	return w.err
}

// start runs the watchdog before its folders exist, so no kill can strand them.
func (w *Watchdog) start() error {
	if err := w.chooseRoots(); err != nil {
		return err
	}
	roots := slices.Compact([]string{w.fileRoot, w.socketRoot})
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	cmd := w.script("watch", roots...)
	cmd.Stdin = reader
	if err := cmd.Start(); err != nil {
		writer.Close()
		return err
	}
	w.cmd, w.lifeline = cmd, writer
	for _, root := range roots {
		if err := w.makeRoot(root); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watchdog) chooseRoots() error {
	parent := w.env.Get("TMPDIR")
	if parent == "" {
		parent = "/tmp"
	}
	parent, err := filepath.EvalSymlinks(w.env.Abs(parent))
	if err != nil {
		return err
	}
	name := "opera-" + strings.ToLower(rand.Text()[:12])
	w.fileRoot = filepath.Join(parent, name)
	w.socketRoot = w.fileRoot
	if len(parent) > maxSocketParent || !OnlyWordsAnd(parent, "/.-") {
		w.socketRoot = filepath.Join("/tmp", name+"-sockets")
	}
	return nil
}

// makeRoot locks the folder, which keeps systemd-tmpfiles from ageing it out
// under a daemon that has run for weeks.
func (w *Watchdog) makeRoot(root string) error {
	if err := os.Mkdir(root, 0o700); err != nil {
		return err
	}
	lock, err := os.Open(root)
	if err != nil {
		return err
	}
	w.locks = append(w.locks, lock)
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH) // not every file system has locks
	return nil
}

func (w *Watchdog) script(function string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `eval "$WATCHDOG"`, "opera-watchdog", function}, args...)...)
	cmd.Dir = "/"
	cmd.Env = w.env.With("WATCHDOG="+watchdogScript, "LIBRARY="+GroupFunctions+sweepFunctions, "FILES="+w.fileRoot,
		"PATH="+w.env.Get("PATH")+":/usr/bin:/bin").Vars
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
