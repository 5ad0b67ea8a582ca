package state

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// encrypt converts a plain state. Each step can be repeated and the database
// goes last, so the next Lock finishes what a crash cut short.
func (w *Writer) encrypt() error {
	if !w.codec.encrypts() {
		if err := w.createDataKey(); err != nil {
			return err
		}
	}
	conversions := map[string]func(path string) error{
		filesName: func(path string) error {
			return w.sealFile(path, w.store.path(filesName, w.codec.contentName(filepath.Base(path))))
		},
		logsName:    func(path string) error { return w.sealFile(path, path+sealedSuffix) },
		plansName:   w.encryptInPlace,
		backupsName: w.encryptInPlace,
	}
	for folder, convert := range conversions {
		err := eachFile(w.store.path(folder), func(path string, _ fs.FileInfo) error {
			if strings.HasSuffix(path, sealedSuffix) {
				return nil
			}
			return convert(path)
		})
		if err != nil {
			return err
		}
	}
	if !w.stored {
		return nil
	}
	all, err := w.store.snapshot()
	if err != nil {
		return err
	}
	return w.replaceDatabase(all.writeTo)
}

func (w *Writer) createDataKey() (err error) {
	dataKey := make([]byte, dataKeySize)
	rand.Read(dataKey)
	if err := w.writeEncrypted(w.store.path(keyName), copyFrom(bytes.NewReader(dataKey))); err != nil {
		return err
	}
	w.codec, err = newCodec(dataKey)
	return err
}

// writeEncrypted writes a file atomically, as an age file if there is a key.
func (w *Writer) writeEncrypted(path string, fill func(io.Writer) error) error {
	return writeAtomically(w.store.path(tempName), path, w.store.Encrypted(fill))
}

// sealFile replaces a plain file by one of encrypted frames.
func (w *Writer) sealFile(plain, sealed string) error {
	file, err := os.Open(plain)
	if err != nil {
		return err
	}
	defer file.Close()
	err = writeAtomically(w.store.path(tempName), sealed, func(out io.Writer) error {
		return copyFrom(file)(w.codec.writer(out))
	})
	if err != nil {
		return err
	}
	return os.Remove(plain)
}

func (w *Writer) encryptInPlace(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	if isAgeFile(buffered) {
		return nil
	}
	return w.writeEncrypted(path, copyFrom(buffered))
}

// eachFile visits the regular files at or below root, which may be missing.
func eachFile(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		return visit(path, info)
	})
}
