package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"opera/internal/disk"
)

// A commit only points to its submodules and LFS files. This file fetches them.

const (
	submoduleMode  = "160000"
	maxPointerSize = 1024
)

var lfsPointer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\Aversion https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:.*\n)*?size (\d{1,15})\s`)
})

// checkPointers refuses a checkout that names other places to fetch from than a reviewed ref does.
func (r repository) checkPointers(ctx context.Context, reviewed string) error {
	list := func(commit string) (string, error) {
		return r.git(ctx, "ls-tree", commit, "--", ".gitmodules", ".lfsconfig")
	}
	own, err := list("HEAD")
	if err != nil || own == "" {
		return err
	}
	ref, err := r.resolve(ctx, reviewed)
	if err == nil {
		err = r.fetch(ctx, "--depth=1", ref)
	}
	if err != nil {
		return err
	}
	known, err := list("FETCH_HEAD")
	for entry := range strings.SplitSeq(own, "\n") {
		if _, name, _ := strings.Cut(entry, "\t"); err == nil && !strings.Contains(known, entry) {
			return fmt.Errorf("its %s is not that of %s, and nothing new is fetched for an unreviewed branch; have an admin make the plan", name, reviewed)
		}
	}
	return err
}

// fetchSubmodules checks out the submodules within scope, with their own, and reports whether there are any.
func (r repository) fetchSubmodules(ctx context.Context, scope string) (found bool, err error) {
	listing, err := r.git(ctx, "ls-files", "--stage", "-z", "--", scope)
	for entry := range strings.SplitSeq(listing, "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, submoduleMode) {
			found = true
			if _, err := r.git(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--checkout", "--depth=1", "--", path); err != nil {
				return true, fmt.Errorf("its submodule %q cannot be fetched: %w", path, err)
			}
		}
	}
	return found, err
}

// A pointer is a file that stands for one in Git LFS.
type pointer struct {
	path    string
	content []byte
	size    int64
}

// fetchLargeFiles replaces the LFS pointers within scope, and reports whether there are any.
func (r repository) fetchLargeFiles(ctx context.Context, scope string, checkSize func(int64) error) (found bool, err error) {
	pointers, err := findPointers(filepath.Join(r.tree, scope))
	if err != nil {
		return false, err
	}
	var total int64
	for _, p := range pointers {
		total += p.size
		if err := checkSize(total); err != nil {
			return true, r.largeFileError(p, err)
		}
	}
	for _, p := range pointers {
		if err := r.smudge(ctx, p); err != nil {
			return true, r.largeFileError(p, err)
		}
	}
	return len(pointers) > 0, nil
}

func (r repository) largeFileError(p pointer, cause error) error {
	return fmt.Errorf("its file %q is in Git LFS, and cannot be fetched: %w", strings.TrimPrefix(p.path, r.tree+"/"), cause)
}

func findPointers(root string) (pointers []pointer, err error) {
	err = disk.EachFile(root, func(path string, info fs.FileInfo) error {
		if info.Size() >= maxPointerSize {
			return nil
		}
		content, err := os.ReadFile(path)
		if match := lfsPointer().FindSubmatch(content); match != nil {
			size, _ := strconv.ParseInt(string(match[1]), 10, 64) // It has at most 15 digits.
			pointers = append(pointers, pointer{path, content, size})
		}
		return err
	})
	return pointers, err
}

func (r repository) smudge(ctx context.Context, p pointer) error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return errors.New("git-lfs is not installed where opera runs; install it")
	}
	file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	// In the file's folder, git finds the submodule that it belongs to.
	command := r.command(ctx, "-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude=", "-c", "lfs.skipdownloaderrors=false", "lfs", "smudge", "--", filepath.Base(p.path))
	command.Dir, command.Stdin, command.Stdout = filepath.Dir(p.path), bytes.NewReader(p.content), file
	command.Env = append(command.Env, "GIT_LFS_SKIP_SMUDGE=0")
	if err := cmp.Or(run(command), file.Close()); err != nil {
		return err
	}
	if info, err := os.Stat(p.path); err != nil || info.Size() != p.size {
		return cmp.Or(err, errors.New("git-lfs gave something of another size"))
	}
	return nil
}
