package state

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/disk"
)

// A node's own folder lies in foldersName under the id that its Entity holds. In an
// encrypted state it is there only while an operation runs, and otherwise a sealed
// archive is. Where both are, the folder is the newer.

const (
	foldersName    = "nodes"
	folderIDLength = 16
)

// NewFolderID returns an id that no folder has.
func NewFolderID() string { return strings.ToLower(rand.Text()[:folderIDLength]) }

func isFolderID(id string) bool {
	return len(id) == folderIDLength && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

func (s *Store) folder(id string) disk.Folder { return disk.Folder(s.path(foldersName, id)) }

func (s *Store) sealedFolder(id string) string { return s.path(foldersName, id+disk.SealedSuffix) }

// PackFolder returns a node's folder as disk.Folder.Pack does.
func (s *Store) PackFolder(id string) ([]byte, error) {
	if disk.Exists(string(s.folder(id))) {
		return s.folder(id).Pack()
	}
	c, err := s.dataKey.Codec()
	if err != nil || !disk.Exists(s.sealedFolder(id)) {
		return nil, err
	}
	packed, err := c.ReadFile(s.sealedFolder(id))
	if errors.Is(err, disk.ErrBadFrame) || err == nil && len(packed) == 0 {
		return nil, s.damaged("the node's folder %s has changed", s.sealedFolder(id))
	}
	return packed, err
}

// OpenFolder readies a node's folder for an operation, and returns its absolute path.
func (w *Writer) OpenFolder(id string) (string, error) {
	folder := w.store.folder(id)
	if !disk.Exists(string(folder)) && disk.Exists(w.store.sealedFolder(id)) {
		packed, err := w.store.PackFolder(id)
		if err == nil {
			err = folder.Unpack(packed)
		}
		if err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(string(folder), disk.DirMode); err != nil {
		return "", w.store.explainWrite(err)
	}
	return filepath.Abs(string(folder))
}

// CloseFolder makes what an operation left in a node's folder durable, and
// reports whether that is anything.
func (w *Writer) CloseFolder(id string) (isUsed bool, err error) {
	c, _ := w.currentCodec()
	return w.store.closeFolder(c, id)
}

func (s *Store) closeFolder(c disk.Codec, id string) (isUsed bool, err error) {
	folder := s.folder(id)
	if err := os.Remove(string(folder)); err == nil || errors.Is(err, fs.ErrNotExist) {
		return false, os.RemoveAll(s.sealedFolder(id))
	}
	if !c.Encrypts() {
		return true, s.syncFolder(folder)
	}
	packed, err := folder.Pack()
	if err == nil {
		err = s.staging.WriteFile(s.sealedFolder(id), c.Encoded(disk.Bytes(packed)))
	}
	if err != nil {
		return true, s.explainWrite(err)
	}
	return true, folder.Remove()
}

func (s *Store) syncFolder(folder disk.Folder) error {
	err := filepath.WalkDir(string(folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.IsDir() || entry.Type().IsRegular()) {
			err = s.staging.Sync(path)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil // a task wrote it as another user, or a daemon is at work there
		}
		return err
	})
	return errors.Join(err, s.staging.Sync(s.path(foldersName)), s.staging.Sync(s.path()))
}

// ForkFolder copies a folder for a generation that its node leaves behind. What a
// *.tfstate records stays the node's, so those are left out.
func (w *Writer) ForkFolder(id string) (fork string, err error) {
	fork = NewFolderID()
	packed, err := w.store.PackFolder(id)
	if err == nil {
		err = w.store.folder(fork).Unpack(packed)
	}
	if err == nil {
		err = eachTerraformState(w.store.folder(fork), os.Remove)
	}
	if err == nil {
		_, err = w.CloseFolder(fork)
	}
	return fork, err
}

func eachTerraformState(folder disk.Folder, visit func(path string) error) error {
	return disk.EachFile(string(folder), func(path string, _ fs.FileInfo) error {
		if filepath.Ext(path) != ".tfstate" {
			return nil
		}
		return visit(path)
	})
}

// BackUpFolder writes a node's folder among the backups, and returns where. An empty one needs none.
func (w *Writer) BackUpFolder(id string) (path string, err error) {
	packed, err := w.store.PackFolder(id)
	if err != nil || packed == nil {
		return "", err
	}
	path = w.store.path(backupsName, "node-"+id+".tar.gz")
	return path, w.writeEncrypted(path, disk.Bytes(packed))
}

// folderIDs lists the folders of which anything is on the disk.
func (s *Store) folderIDs() (ids []string, err error) {
	entries, err := disk.ReadDir(s.path(foldersName))
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); isFolderID(id) {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids), err
}

// settleFolders takes in what a dead run left in the folders, and seals those that lie open.
func (w *Writer) settleFolders() error {
	ids, err := w.store.folderIDs()
	for _, id := range ids {
		folder := w.store.folder(id)
		if err = errors.Join(err, folder.Settle()); w.codec.Encrypts() && disk.Exists(string(folder)) {
			_, closeErr := w.store.closeFolder(w.codec, id)
			err = errors.Join(err, closeErr)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot keep the nodes' folders: %w", err)
	}
	return nil
}

// sweepFolders removes the folders of the nodes that are gone.
func (w *Writer) sweepFolders() error {
	ids, err := w.store.folderIDs()
	if err != nil || ids == nil {
		return err
	}
	named := map[string]bool{}
	err = w.store.View(func(r *Reader) error {
		if r.tables == nil {
			return nil
		}
		return r.tables.each(entityTable, func(_ string, data []byte) error {
			if !bytes.Contains(data, []byte(`"folder":`)) {
				return nil
			}
			entity, err := decodeRecord[Entity](r, entityTable, data)
			if err == nil {
				named[entity.Folder] = true
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !named[id] {
			err = errors.Join(err, w.removeFolder(id))
		}
	}
	return err
}

// removeFolder first backs up one whose *.tfstate still lists something, since that may exist.
func (w *Writer) removeFolder(id string) error {
	var listsSomething bool
	_, err := w.OpenFolder(id)
	if err == nil {
		err = eachTerraformState(w.store.folder(id), func(path string) error {
			data, err := os.ReadFile(path)
			listsSomething = listsSomething || bytes.Contains(data, []byte(`"instances"`))
			return err
		})
	}
	if err == nil && listsSomething {
		_, err = w.BackUpFolder(id)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(w.store.sealedFolder(id)), w.store.folder(id).Remove())
}
