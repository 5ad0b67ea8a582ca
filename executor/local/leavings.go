package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"opera/executor"
	"opera/internal/disk"
)

// Run by hand, a playbook or a module adds files to its repository and finds them there the
// next time: passwords, keys, what it fetches. Its copy of the repository is deleted, so
// these leavings go to the node's folder, and come back for the node's next operations.

const (
	// leavingsShelf is where they lie in the node's folder, and aboveWork stands there for "..".
	leavingsShelf = ".project"
	aboveWork     = "%above/"
)

// byProduct matches the names of what opera and the tools make for themselves, and of what package tfstate keeps.
var byProduct = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\.opera-.*|__pycache__|\.ansible|\.terraform.*|.*\.retry|.*\.tfstate(\..*)?)$`)
})

// leavings are those of one operation, whose working folder lies in private.
type leavings struct {
	shelf, private, work string
	// brought holds the paths of the service's files, and of the folders that lead to them.
	brought map[string]bool
	// restored holds what was put back, by path.
	restored map[string]fs.FileInfo
}

// keepingLeavings runs an operation with what the node's earlier ones added to the project.
func keepingLeavings(op executor.Operation, private, work string, watch func(executor.Line), run func() executor.Result) executor.Result {
	if op.Kind != executor.Terraform && op.Project.Seed == "" {
		return run()
	}
	l := &leavings{filepath.Join(op.Folder.Path, leavingsShelf), private, work, map[string]bool{private: true}, map[string]fs.FileInfo{}}
	for _, file := range op.Files {
		l.bring(file.Path)
	}
	for _, lent := range op.Project.Lent {
		l.bring(lent.Path)
	}
	if err := l.putBack(); err != nil {
		return executor.Refused(fmt.Errorf("cannot put back what the node has added to the project: %w", err))
	}
	result := run()
	if op.Mode == executor.Apply {
		result.LoseFolder(l.keep(op.Folder.ID, watch))
	}
	return result
}

func (l *leavings) bring(name string) {
	for path := filepath.Join(l.work, name); !l.brought[path]; path = filepath.Dir(path) {
		l.brought[path] = true
	}
}

func (l *leavings) name(path string) string {
	name, _ := filepath.Rel(l.work, path) // both are absolute
	return name
}

func (l *leavings) shelved(path string) string {
	return filepath.Join(l.shelf, strings.ReplaceAll(l.name(path), "../", aboveWork))
}

// putBack lets the service's own files win.
func (l *leavings) putBack() error {
	return disk.EachFile(l.shelf, func(kept string, info fs.FileInfo) (err error) {
		path := filepath.Join(l.work, strings.ReplaceAll(strings.TrimPrefix(kept, l.shelf), aboveWork, "../"))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(path, l.private+"/") {
			return nil
		}
		if err = copyAsItIs(kept, path, info); err == nil {
			l.restored[path], err = os.Stat(path)
		}
		return err
	})
}

func (l *leavings) keep(folderID string, watch func(executor.Line)) error {
	var failures []error
	var added []string
	_ = filepath.WalkDir(l.private, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, l.brought[path]: // a folder that cannot be listed is another user's
		case entry.IsDir() && (byProduct().MatchString(entry.Name()) || isInstalled(path)):
			return fs.SkipDir
		case entry.Type().IsRegular() && !byProduct().MatchString(entry.Name()):
			info, err := entry.Info()
			was := l.restored[path]
			if err == nil && (was == nil || was.Size() != info.Size() || was.Mode() != info.Mode() || !was.ModTime().Equal(info.ModTime())) {
				err, added = copyAsItIs(path, l.shelved(path), info), append(added, l.name(path))
			}
			failures = append(failures, err)
		}
		return nil
	})
	for path := range l.restored {
		if !disk.Exists(path) {
			failures = append(failures, os.Remove(l.shelved(path)))
		}
	}
	if added != nil {
		watch(executor.Line{Kind: executor.WarningLine, Text: fmt.Sprintf("what it wrote into the project, such as %s, is kept in state.d/nodes/%s/%s", added[0], folderID, leavingsShelf)})
	}
	return errors.Join(failures...)
}

// isInstalled tells a clone or an installation, which can be made again and would not work from its files alone.
func isInstalled(folder string) bool {
	return filepath.Base(folder) == "node_modules" || disk.Exists(filepath.Join(folder, ".git")) || disk.Exists(filepath.Join(folder, "pyvenv.cfg"))
}

func copyAsItIs(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := (disk.Staging{Dir: filepath.Dir(to), NoSync: true}).WriteFile(to, disk.From(source)); err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode().Perm()|0o400), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
