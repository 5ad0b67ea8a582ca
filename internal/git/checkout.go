// Package git fetches the files of one commit with the git program, with its
// submodules and LFS files, within limits of size. A login goes only to its own
// server, and is in no argument and no error.
package git

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"opera/internal/disk"
)

const sizeCheckInterval = 500 * time.Millisecond

// A Checkout says what to fetch. Its URL and Ref must have passed IsURL and IsRef.
type Checkout struct {
	// URL may hold a login. An empty Ref is the default branch.
	URL, Ref string
	// Scope returns the part of the tree whose submodules and LFS files are wanted.
	Scope func(tree string) string
	// Reviewed, unless empty, is a ref that Ref must agree with on where submodules and LFS files come from.
	Reviewed string
	// CheckSize refuses too many bytes.
	CheckSize func(int64) error
}

// Files are those of a commit, and no longer part of a repository.
type Files struct {
	Commit, Tree string
	// Completed is the scope within which submodules or LFS files were fetched, or "" if there are none.
	Completed string
}

// Into fetches into an empty folder, which the caller removes.
func (c Checkout) Into(ctx context.Context, scratch string) (files Files, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := newRepository(filepath.Join(scratch, "git"), filepath.Join(scratch, "tree"), c.URL)
	go c.watchSize(ctx, cancel, r.dir, r.tree)

	files.Tree = r.tree
	if files.Commit, err = r.checkOut(ctx, c.Ref); err == nil && c.Reviewed != "" {
		err = r.checkPointers(ctx, c.Reviewed)
	}
	if err == nil {
		files.Completed, err = c.complete(ctx, r, c.Scope(r.tree))
	}
	return files, cmp.Or(context.Cause(ctx), err, c.CheckSize(sizeOf(r.tree)))
}

func (r *repository) checkOut(ctx context.Context, ref string) (commit string, err error) {
	if err := r.create(ctx); err != nil {
		return "", err
	}
	if ref, err = r.resolve(ctx, ref); err != nil {
		return "", err
	}
	if err := r.fetch(ctx, "--depth=1", ref); err != nil {
		return "", err
	}
	if commit, err = r.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}"); err != nil {
		return "", err
	}
	_, err = r.git(ctx, "checkout", "--quiet", "--detach", commit)
	return commit, err
}

// complete fetches what the commit points to within scope, and parts the tree from the repository.
func (c Checkout) complete(ctx context.Context, r repository, scope string) (completed string, err error) {
	submodules, err := r.fetchSubmodules(ctx, scope)
	if err != nil {
		return "", err
	}
	largeFiles, err := r.fetchLargeFiles(ctx, scope, c.CheckSize)
	if err != nil {
		return "", err
	}
	if submodules || largeFiles {
		completed = scope
	}
	if err := setUsualModes(r.tree); err != nil {
		return "", err
	}
	return completed, disk.EachFile(r.tree, func(path string, info fs.FileInfo) error {
		if info.Name() == ".git" {
			return os.Remove(path)
		}
		return nil
	})
}

// setUsualModes gives what is below tree the modes that git records, in place of
// those that this process's umask leaves. They end up on the hosts.
func setUsualModes(tree string) error {
	return filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == tree || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}

// watchSize cancels when a folder outgrows the limit, which git has no setting for.
func (c Checkout) watchSize(ctx context.Context, cancel context.CancelCauseFunc, dirs ...string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sizeCheckInterval):
		}
		for _, dir := range dirs {
			if err := c.CheckSize(sizeOf(dir)); err != nil {
				cancel(err)
			}
		}
	}
}

// sizeOf passes over what it cannot read, since git may be renaming it.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
