package source

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"opera/internal/disk"
)

// With an age key, a version is an encrypted tar archive. While it is in use, its
// usual path is a link to a temporary copy, since states and saved plans know it
// by that path.

const sealedSuffix = ".tar.age"

// An unsealed is the temporary copy of one version.
type unsealed struct {
	users int
	open  func() (disk.Scratch, error)
}

// Encrypt converts the versions that were kept without an age key. None may be in use.
func (s *Store) Encrypt() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := s.seal(s.path(entry.Name()), entry.Name()); err != nil {
			return err
		}
		err = errors.Join(err, s.remove(entry.Name()))
	}
	return err
}

func (s *Store) seal(dir, revision string) error {
	return s.folder.WriteSealed(s.path(revision+sealedSuffix), func(w io.Writer) error {
		archive := tar.NewWriter(w)
		return cmp.Or(archive.AddFS(os.DirFS(dir)), archive.Close())
	})
}

// unseal makes a version's path lead to its files, until release is called.
func (s *Store) unseal(revision string) (release func(), err error) {
	s.unsealing.Lock()
	u := s.unsealed[revision]
	if u == nil {
		u = &unsealed{open: sync.OnceValues(func() (disk.Scratch, error) { return s.copyOut(revision) })}
		s.unsealed[revision] = u
	}
	u.users++
	s.unsealing.Unlock()

	copied, err := u.open()
	release = func() {
		s.unsealing.Lock()
		defer s.unsealing.Unlock()
		if u.users--; u.users > 0 {
			return
		}
		delete(s.unsealed, revision)
		if copied.Dir != "" {
			os.Remove(s.path(revision))
			copied.Remove()
		}
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (s *Store) copyOut(revision string) (copied disk.Scratch, err error) {
	file, err := os.Open(s.path(revision + sealedSuffix))
	if err != nil {
		return copied, err
	}
	defer file.Close()
	archive, err := s.folder.ReadSealed("the source", file)
	if err == nil {
		copied, err = disk.NewScratch()
	}
	if err == nil {
		err = extract(tar.NewReader(archive), copied.Dir)
	}
	if err == nil {
		err = os.Symlink(copied.Dir, s.path(revision))
	}
	return copied, err
}

func extract(archive *tar.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extractEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(header.Mode).Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		name := strings.TrimSuffix(header.Name, "/")
		return cmp.Or(root.Mkdir(name, 0o700), root.Chmod(name, mode|0o700))
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Chmod(mode), file.Close())
}
