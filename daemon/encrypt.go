package daemon

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"opera/daemon/records"
)

// markName is an empty age file, which says that the data folder is encrypted, and with which key.
const markName = "encrypted"

// secure refuses an encrypted data folder without its key, and encrypts a plain one
// if there is a key. Each step can be repeated and the mark comes last, so the next
// start finishes what a crash cut short.
func (d *Daemon) secure(ctx context.Context, folder *records.File) error {
	path := filepath.Join(folder.Dir(), markName)
	mark, err := os.Open(path)
	if err == nil {
		defer mark.Close()
		_, err = folder.ReadSealed("the data folder "+folder.Dir(), mark)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !folder.Encrypts() || d.config.Personal != nil {
		return nil
	}
	for _, step := range []func() error{d.parts.Fleet.EncryptSources, d.parts.Schedules.Encrypt, d.parts.Queue.Encrypt, folder.Compact} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := d.parts.Fleet.EncryptStates(ctx); err != nil {
		d.config.Log.Warn("some states stay plain until their next run", zap.Error(err))
	}
	return folder.WriteSealed(path, func(io.Writer) error { return nil })
}
