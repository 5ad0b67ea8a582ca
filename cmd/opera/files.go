package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"opera/internal/disk"
)

const maxArgumentFile = 64 << 20

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func unopenable(path string, err error) error {
	return usageErrorf("%s cannot be opened: %w", path, withoutPath(err))
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// openArgument opens a file named on the command line, where - is standard input.
func openArgument(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unopenable(path, err)
	}
	return file, nil
}

func readArgument(path string) ([]byte, error) {
	file, err := openArgument(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxArgumentFile+1))
	if err != nil {
		return nil, unopenable(path, err)
	}
	if len(data) > maxArgumentFile {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxArgumentFile>>20)
	}
	return data, nil
}

// writePrivate writes a file that only its owner can read. An older file of that
// name stays as it is unless write succeeds.
func writePrivate(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return writeThrough(path, write)
	}
	var unfilled error
	_, err := os.Stat(filepath.Dir(path)) // Staging would make a folder that is only misspelt
	if err == nil {
		err = disk.Staging{Dir: filepath.Dir(path)}.WriteFile(path, func(w io.Writer) error {
			unfilled = write(w)
			return unfilled
		})
	}
	if err != nil && unfilled == nil {
		return fmt.Errorf("%s cannot be written: %w", path, withoutPath(err))
	}
	return err
}

// writeThrough writes to a device, a pipe or a link, which a rename would replace.
func writeThrough(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, withoutPath(err))
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if err := file.Chmod(0o600); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return errors.Join(write(file), file.Close())
}

// writeResult sends data to the file at path, or to standard output if there is none.
func (a *app) writeResult(path string, data []byte) error {
	write := func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	if isStdout(path) {
		return write(a.Out)
	}
	return writePrivate(path, write)
}

// isStdout covers /dev/stdout, since opening that anew would empty a log that it is appended to.
func isStdout(path string) bool { return path == "" || path == "-" || path == "/dev/stdout" }
