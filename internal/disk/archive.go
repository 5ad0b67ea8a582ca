package disk

import (
	"archive/tar"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Archive returns a Fill that writes a tar of the files at or below roots, as
// they are, by their names within dir.
func Archive(dir string, roots ...string) Fill {
	return func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, root := range roots {
			if err := EachFile(root, func(path string, info fs.FileInfo) error { return addFile(archive, dir, path, info) }); err != nil {
				return err
			}
		}
		return archive.Close()
	}
}

func addFile(archive *tar.Writer, dir, path string, info fs.FileInfo) error {
	name, err := filepath.Rel(dir, path)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: FileMode, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	return From(file)(archive)
}
