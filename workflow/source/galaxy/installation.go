package galaxy

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"opera/internal/disk"
	"opera/parser/csar"
)

const (
	pinsName = "pins.json"
	// keyPin names the digest of the requirements among the pins.
	keyPin = "requirements"
	// unusedFor is how long the cache keeps an installation that nothing asks for.
	unusedFor = 30 * 24 * time.Hour
)

// An installation is a folder with roles, collections and their pins.
type installation struct {
	files  csar.Lister
	folder string
	// pins holds digests under keyPin, "roles/NAME" and "collections/NAMESPACE.NAME".
	pins map[string]string
}

// installationIn returns nil if the folder holds none.
func installationIn(files csar.Lister, folder string) *installation {
	content, err := files.Open(path.Join(folder, pinsName))
	if err != nil {
		return nil
	}
	defer content.Close()
	found := &installation{files: files, folder: folder}
	if json.NewDecoder(content).Decode(&found.pins) != nil {
		return nil
	}
	return found
}

// differences names what is not as a lock says.
func (i *installation) differences(locked map[string]string) (names []string) {
	all := maps.Clone(i.pins)
	maps.Copy(all, locked)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if locked != nil && locked[name] != i.pins[name] {
			names = append(names, name)
		}
	}
	return names
}

// writePins pins what lies in a folder.
func writePins(dir, key string) error {
	files, err := csar.OpenFiles(dir)
	if err != nil {
		return err
	}
	defer files.Close()
	pins := map[string]string{keyPin: key}
	for _, folder := range slices.Concat(glob(os.DirFS(dir), rolesName+"/*"), glob(os.DirFS(dir), collectionsName+"/ansible_collections/*/*")) {
		entries, err := files.List(folder)
		// One that is built from git has a manifest that depends on the file system's order.
		entries = slices.DeleteFunc(entries, func(entry csar.Entry) bool { return entry.Location == path.Join(folder, collectionMarker) })
		hash := sha256.New()
		if err == nil {
			err = hashFiles(hash, files, entries)
		}
		if err != nil {
			return err
		}
		name := folder
		if collection, is := strings.CutPrefix(folder, collectionsName+"/ansible_collections/"); is {
			name = collectionsName + "/" + strings.Replace(collection, "/", ".", 1)
		}
		pins[name] = hex.EncodeToString(hash.Sum(nil))
	}
	text, _ := json.MarshalIndent(pins, "", " ") // strings always marshal
	return os.WriteFile(filepath.Join(dir, pinsName), text, 0o644)
}

func glob(files fs.FS, pattern string) []string {
	names, _ := fs.Glob(files, pattern) // the patterns are constant
	return names
}

// cachePath returns the file that holds the last installation of some requirements, or "" for a user without a home.
func cachePath(key string) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "opera", "galaxy", key+".tar")
}

// pack writes a folder as a tar file, which appears whole or not at all.
func pack(dir, file string) error {
	return disk.Staging{Dir: filepath.Dir(file)}.WriteFile(file, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		if err := archive.AddFS(os.DirFS(dir)); err != nil {
			return err
		}
		return archive.Close()
	})
}

// sweep deletes a cache's old files. What it cannot delete only takes room.
func sweep(dir string) {
	_ = disk.EachFile(dir, func(path string, info fs.FileInfo) error {
		if time.Since(info.ModTime()) > unusedFor {
			os.Remove(path)
		}
		return nil
	})
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
