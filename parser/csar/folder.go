package csar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
)

// folder is a tree on disk. Links are followed while they stay inside it.
type folder struct {
	root *os.Root
	// unconfined lets names that start with "../" be opened.
	unconfined bool
}

func openFolder(dir string) (*folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &folder{root: root}, nil
}

func (f *folder) close() error { return f.root.Close() }

func (f *folder) open(name string) (io.ReadCloser, error) {
	file, info, err := f.openAny(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		file.Close()
		return nil, errFolder
	}
	return file, nil
}

// openAny opens a file or a folder. Without O_NONBLOCK, opening a pipe would wait for a writer.
func (f *folder) openAny(name string) (*os.File, fs.FileInfo, error) {
	open := f.root.OpenFile
	if f.unconfined && leavesRoot(name) {
		open, name = os.OpenFile, filepath.Join(f.root.Name(), name)
	}
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, rootError(err)
	}
	info, err := file.Stat()
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		err = errSpecial
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// rootError rewords a failure of os.Root, whose refusal of an escape is the only one without an errno.
func rootError(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrClosed):
		return err
	case !ok:
		return ErrOutside
	case errno == syscall.ENOTDIR:
		return fs.ErrNotExist
	}
	return err
}

func (f *folder) list(name string) ([]member, error) {
	if isIgnored(name) {
		return nil, fs.ErrNotExist
	}
	walk := walker{folder: f, seen: map[uint64]bool{}}
	if err := walk.visit(name); err != nil {
		return nil, err
	}
	sortMembers(walk.members)
	return walk.members, nil
}

// children returns the sorted names in the top folder.
func (f *folder) children() ([]string, error) {
	dir, _, err := f.openAny(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// maxRepeats bounds links to folders of links, which multiply.
const maxRepeats = 10_000

// A walker lists a folder through its links.
type walker struct {
	folder    *folder
	ancestors []fs.FileInfo
	members   []member
	seen      map[uint64]bool // folders, by inode
	repeats   int
}

func (w *walker) visit(name string) error {
	file, info, err := w.folder.openAny(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if !info.IsDir() {
		w.members = append(w.members, member{name, info.Size(), info.Mode()})
		return nil
	}
	if slices.ContainsFunc(w.ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }) {
		return nil
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	if w.seen[inode] {
		w.repeats++
	}
	w.seen[inode] = true
	children, err := file.Readdirnames(0)
	if err != nil {
		return err
	}
	if name != "." {
		w.members = append(w.members, member{name: name, mode: info.Mode()})
	}
	w.ancestors = append(w.ancestors, info)
	defer func() { w.ancestors = w.ancestors[:len(w.ancestors)-1] }()
	return w.visitChildren(name, children)
}

func (w *walker) visitChildren(dir string, children []string) error {
	for _, child := range children {
		if isIgnored(child) {
			continue
		}
		name := path.Join(dir, child)
		switch err := w.visit(name); {
		case len(w.members) > maxFiles:
			return errTooMany
		case w.repeats > maxRepeats:
			return fmt.Errorf("its links lead to the same folders more than the limit of %d times", maxRepeats)
		case errors.Is(err, ErrOutside), errors.Is(err, fs.ErrPermission):
			w.members = append(w.members, member{name: name})
		case err != nil && !holdsNothing(err):
			return err
		}
	}
	return nil
}

// holdsNothing reports whether an error is that of a special file or of a link to nowhere.
func holdsNothing(err error) bool {
	return slices.ContainsFunc([]error{errSpecial, fs.ErrNotExist, syscall.ELOOP, syscall.ENXIO, syscall.EOPNOTSUPP},
		func(target error) bool { return errors.Is(err, target) })
}
