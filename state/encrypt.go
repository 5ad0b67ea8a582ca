package state

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"opera/internal/disk"
)

// encrypt converts a plain state. Each step can be repeated and the database
// goes last, so the next Lock finishes what a crash cut short.
func (w *Writer) encrypt() (err error) {
	s := w.store
	if w.codec, err = s.dataKey.Ensure(s.staging); err != nil {
		return err
	}
	sealedPaths := map[string]func(plain string) string{
		filesName:  func(plain string) string { return s.content(w.codec, filesName).Path(filepath.Base(plain)) },
		eventsName: func(plain string) string { return plain + disk.SealedSuffix },
		logsName:   func(plain string) string { return plain + disk.SealedSuffix },
	}
	for folder, sealedPath := range sealedPaths {
		err := disk.EachFile(s.path(folder), func(path string, _ fs.FileInfo) error {
			if strings.HasSuffix(path, disk.SealedSuffix) {
				return nil
			}
			return w.sealFile(path, sealedPath(path))
		})
		if err != nil {
			return err
		}
	}
	for _, folder := range []string{plansName, runsName, backupsName} {
		if err := s.key.EncryptFiles(s.staging, s.path(folder)); err != nil {
			return err
		}
	}
	if !w.stored {
		return nil
	}
	all, err := s.snapshot()
	if err != nil {
		return err
	}
	return w.replaceDatabase(all.writeTo)
}

// writeEncrypted writes a file atomically, as an age file if there is a key.
func (w *Writer) writeEncrypted(path string, fill disk.Fill) error {
	return w.store.staging.WriteFile(path, w.store.key.Encrypted(fill))
}

// sealFile replaces a plain file by one of encrypted frames.
func (w *Writer) sealFile(plain, sealed string) error {
	file, err := os.Open(plain)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := w.store.staging.WriteFile(sealed, w.codec.Encoded(disk.From(file))); err != nil {
		return err
	}
	return os.Remove(plain)
}
