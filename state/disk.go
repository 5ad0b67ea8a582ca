package state

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	fileMode = 0o600
	dirMode  = 0o700
)

// makeDir creates a folder and its parents so that they survive a power cut.
func makeDir(path string) error {
	if exists(path) {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := makeDir(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncPath(parent)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readDir lists a folder by name. A missing one is empty.
func readDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// syncPath makes a file's content, or a folder's entries, durable.
func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// writeTemp fills a new file in dir and returns its path. A failure leaves none.
func writeTemp(dir string, fill func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return "", err
	}
	buffered := bufio.NewWriter(file)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// install durably moves a finished file to path.
func install(temp, path string) error {
	if err := syncPath(temp); err != nil {
		return err
	}
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return syncPath(filepath.Dir(path))
}

// writeAtomically gives path its whole new content or leaves it as it was.
func writeAtomically(tempDir, path string, fill func(io.Writer) error) error {
	temp, err := writeTemp(tempDir, fill)
	if err != nil {
		return err
	}
	if err := install(temp, path); err != nil {
		os.Remove(temp)
		return err
	}
	return nil
}

func copyFrom(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// flock takes or drops a kernel lock, which belongs to this open file alone.
func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// unlockAndClose drops the lock first, since a child between fork and exec
// still shares the open file. Closing drops it in any case.
func unlockAndClose(file *os.File) {
	_ = flock(file, syscall.LOCK_UN)
	file.Close()
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainWrite adds the remedy to an error that the disk caused.
func (s *Store) explainWrite(err error) error {
	switch {
	case isDiskFull(err):
		return fmt.Errorf("cannot write the state in %s: the disk is full; free some space and try again (%w)", s.dir, err)
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("cannot write the state in %s: make it writable, or name another folder with --instance-path (%w)", s.dir, err)
	}
	return err
}
