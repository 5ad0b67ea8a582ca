// Package tfstate keeps the *.tfstate files that an operation leaves in or around
// its working folder, for the node's next operations. They are often the only record
// of a machine. When opera is killed, rescue in watchdog.sh does the same.
package tfstate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/disk"
)

const (
	// shelf is where they lie in the node's folder, and above stands there for "..".
	shelf = ".working-folder"
	above = "%above"
)

// Kept returns the contents of those in a node's folder, by path from the working folder.
func Kept(folder string) (states map[string][]byte, err error) {
	states, root := map[string][]byte{}, filepath.Join(folder, shelf)
	return states, disk.EachFile(root, func(path string, _ fs.FileInfo) (err error) {
		if name := strings.TrimPrefix(path, root+"/"); isState(name) {
			states[strings.ReplaceAll(name, above+"/", "../")], err = os.ReadFile(path)
		}
		return err
	})
}

func isState(name string) bool {
	// The one in .terraform only says where a backend is.
	return filepath.Ext(name) == ".tfstate" && !strings.Contains("/"+name, "/.terraform/")
}

// PutBack writes the kept states around work, as far as that is within root.
func PutBack(folder, root, work string) error {
	states, err := Kept(folder)
	for name, data := range states {
		if path := filepath.Join(work, name); strings.HasPrefix(path, root+"/") {
			err = errors.Join(err, write(path, data))
		}
	}
	return err
}

func write(path string, data []byte) error {
	return disk.Staging{Dir: filepath.Dir(path), NoSync: true}.WriteFile(path, disk.Bytes(data))
}

// Keep makes the node's folder hold the states that lie within root, but for those
// that are just as the service brought them.
func Keep(op executor.Operation, root, work string) error {
	before, err := Kept(op.Folder.Path)
	if err != nil {
		return err
	}
	shelved := func(name string) string {
		return filepath.Join(op.Folder.Path, shelf, strings.ReplaceAll(name, "../", above+"/"))
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".tfstate" {
			return nil // a folder that cannot be listed is another user's
		}
		name, err := filepath.Rel(work, path)
		if err != nil || !isState(name) {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		digest := disk.Digest(data)
		if _, wasKept := before[name]; !wasKept && slices.ContainsFunc(op.Files, func(file executor.File) bool { return file.Path == name && file.Digest == digest }) {
			return nil
		}
		return write(shelved(name), data)
	})
	for name := range before {
		// One that went with its folder was cleared away, and not given up.
		if path := filepath.Join(work, name); strings.HasPrefix(path, root+"/") && disk.Exists(filepath.Dir(path)) && !disk.Exists(path) {
			err = errors.Join(err, os.Remove(shelved(name)))
		}
	}
	return err
}
