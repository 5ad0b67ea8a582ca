package temporal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"opera/executor"
	"opera/internal/disk"
)

// A packedFolder is a node's folder as an operation has changed it.
type packedFolder struct{ Packed []byte }

func pack(folder disk.Folder) ([]byte, error) {
	packed, err := folder.Pack()
	if err == nil && len(packed) > executor.MaxFolderBytes {
		return nil, executor.ErrFolderTooLarge
	}
	return packed, err
}

// A loan is a node's folder on a worker. If the worker dies, what the operation wrote
// stays on its disk, and goes to the next one that brings the same content as this did.
type loan struct {
	folder disk.Folder
	lent   []byte
	// receipt is a file that exists while the folder is a change to lent, and parcel
	// one that holds the change on its way back.
	receipt, parcel string
}

// borrow unpacks an operation's folder, and gives it the path. It returns nil if there is nothing to hand back.
func (w *Worker) borrow(op *executor.Operation) (*loan, error) {
	if op.Folder.ID == "" {
		return nil, nil
	}
	parent, err := filepath.Abs(filepath.Join(w.options.CacheDir, "opera-nodes"))
	if err != nil {
		return nil, err
	}
	l := &loan{folder: disk.Folder(filepath.Join(parent, filepath.Base(op.Folder.ID))), lent: op.Folder.Packed}
	stem := string(l.folder) + "." + disk.Digest(l.lent)
	l.receipt, l.parcel = stem+".lent", stem+".tar.gz"
	op.Folder.Path, op.Folder.Packed = string(l.folder), nil
	if err := l.folder.Settle(); err != nil || disk.Exists(l.receipt) && disk.Exists(string(l.folder)) {
		return l, err
	}
	content, err := os.ReadFile(l.parcel)
	if err != nil {
		content = l.lent
	}
	if err := l.folder.Unpack(content); err != nil {
		return nil, fmt.Errorf("cannot unpack the node's folder: %w", err)
	}
	return l, os.WriteFile(l.receipt, nil, disk.FileMode)
}

// giveBack puts the folder into the outcome if it has changed. Once that is handed in, the parcel may go.
func (l *loan) giveBack(o *outcome) error {
	packed, err := pack(l.folder)
	if err != nil {
		return fmt.Errorf("%w (the worker has it in %s)", err, l.folder)
	}
	if !bytes.Equal(packed, l.lent) {
		o.Folder = &packedFolder{packed}
		err = disk.Staging{Dir: filepath.Dir(l.parcel)}.WriteFile(l.parcel, disk.Bytes(packed))
	}
	return errors.Join(err, os.Remove(l.receipt), l.folder.Remove())
}
