package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"opera/daemon/records"
	"opera/internal/disk"
)

// markName is an empty age file, which says that the data folder is encrypted, and with which key.
const markName = "encrypted"

// checkKey refuses an encrypted data folder without its key.
func checkKey(folder *records.File) error {
	mark, err := os.Open(markPath(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer mark.Close()
	_, err = folder.ReadSealed("the data folder "+folder.Dir(), mark)
	return err
}

func markPath(folder *records.File) string { return filepath.Join(folder.Dir(), markName) }

// encrypt converts a plain data folder, if there is a key. Each step can be repeated
// and the mark comes last, so the next start finishes what a crash cut short.
func (d *Daemon) encrypt(ctx context.Context, folder *records.File) error {
	if disk.Exists(markPath(folder)) || !folder.Encrypts() || d.config.Personal != nil {
		return nil
	}
	for _, step := range []func() error{d.parts.Fleet.EncryptSources, d.parts.Schedules.Encrypt, d.parts.Queue.Encrypt, folder.EncryptBackups, folder.Compact} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := d.parts.Fleet.EncryptStates(ctx); err != nil {
		d.config.Log.Warn("some states stay plain until their next run", zap.Error(err))
	}
	return folder.WriteSealed(markPath(folder), disk.Bytes(nil))
}
