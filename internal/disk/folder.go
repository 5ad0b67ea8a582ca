package disk

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Folder is the path of one that other programs write in, and that travels as a whole.
// The names beside it that go on from its own with a dot belong to it.
type Folder string

const (
	newSuffix, oldSuffix, busySuffix = ".new", ".old", ".busy"
	// longestBusy outlasts the time that a dead run's programs get to end.
	longestBusy = 2 * time.Minute
	// maxUnpacked bounds what an archive may unpack to.
	maxUnpacked = 4 << 30
)

// Pack returns the folder as a gzipped tar, which is the same for the same
// content. That of a missing or empty folder is nil.
func (f Folder) Pack() ([]byte, error) {
	if entries, err := ReadDir(string(f)); len(entries) == 0 {
		return nil, err
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return f.pack(archive, name, entry)
	})
	err = errors.Join(err, archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func (f Folder) pack(archive *tar.Writer, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm())}
	switch {
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(f.Join(name))
		return errors.Join(err, archive.WriteHeader(header))
	case !info.Mode().IsRegular():
		return nil // a socket or a pipe holds nothing
	}
	data, err := os.ReadFile(f.Join(name))
	if err != nil {
		return err
	}
	header.Size, header.ModTime = int64(len(data)), info.ModTime().Truncate(time.Second)
	return errors.Join(archive.WriteHeader(header), Bytes(data)(archive))
}

// Join names something in the folder.
func (f Folder) Join(name string) string { return filepath.Join(string(f), name) }

// Unpack gives the folder the content of an archive, or leaves it as it was.
func (f Folder) Unpack(packed []byte) error {
	fresh := f + newSuffix
	if err := errors.Join(os.RemoveAll(string(fresh)), os.MkdirAll(string(fresh), DirMode)); err != nil {
		return err
	}
	if err := fresh.fill(packed); err != nil {
		return errors.Join(err, os.RemoveAll(string(fresh)))
	}
	return f.ReplaceBy(fresh)
}

// ReplaceBy moves a folder of the same file system into this one's place.
func (f Folder) ReplaceBy(other Folder) error {
	fresh, old := string(f+newSuffix), string(f+oldSuffix)
	if string(other) != fresh {
		if err := errors.Join(os.RemoveAll(fresh), os.Rename(string(other), fresh)); err != nil {
			return err
		}
	}
	if err := f.moveAway(); err != nil {
		return err
	}
	if err := os.Rename(fresh, string(f)); err != nil {
		return err
	}
	return os.RemoveAll(old)
}

// Remove deletes the folder so that no part of it is ever taken for the whole.
func (f Folder) Remove() error {
	return errors.Join(os.RemoveAll(string(f+newSuffix)), f.moveAway(), os.RemoveAll(string(f+oldSuffix)))
}

func (f Folder) moveAway() error {
	if !Exists(string(f)) {
		return nil
	}
	return errors.Join(os.RemoveAll(string(f+oldSuffix)), os.Rename(string(f), string(f+oldSuffix)))
}

func (f Folder) fill(packed []byte) error {
	if len(packed) == 0 {
		return nil
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(io.LimitReader(plain, maxUnpacked)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // the checksum comes last
			return err
		} else if err != nil {
			return err
		}
		if err := unpackEntry(root, header, archive); err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name, mode := path.Clean(header.Name), fs.FileMode(header.Mode).Perm()
	if err := root.MkdirAll(path.Dir(name), DirMode); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return errors.Join(root.MkdirAll(name, DirMode), root.Chmod(name, mode|DirMode))
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
		if err != nil {
			return err
		}
		return errors.Join(From(content)(file), file.Chmod(mode|0o400), file.Close(), root.Chtimes(name, time.Time{}, header.ModTime))
	}
	return nil
}

// MarkBusy says that, should this process die, the one with that id will go on
// writing to the folder for as long as the file witness exists.
func (f Folder) MarkBusy(pid int, witness string) (unmark func(), err error) {
	link := string(f + busySuffix)
	return func() { os.Remove(link) }, os.Symlink(fmt.Sprintf("%d:%s", pid, witness), link)
}

// Settle waits for what a dead process left at work in the folder, and finishes an Unpack that was cut short.
func (f Folder) Settle() error {
	if mark, err := os.Readlink(string(f + busySuffix)); err == nil {
		id, witness, _ := strings.Cut(mark, ":")
		pid, _ := strconv.Atoi(id)
		for end := time.Now().Add(longestBusy); Exists(witness) && syscall.Kill(pid, 0) == nil && time.Now().Before(end); {
			time.Sleep(20 * time.Millisecond)
		}
		os.Remove(string(f + busySuffix))
	}
	if !Exists(string(f)) && Exists(string(f+oldSuffix)) && Exists(string(f+newSuffix)) {
		return os.Rename(string(f+newSuffix), string(f))
	}
	return nil
}
