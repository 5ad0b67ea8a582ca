package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"opera/daemon/api"
	"opera/internal/disk"
)

const (
	sizeCheckInterval = 500 * time.Millisecond
	// partMark ends the revision within the name of a version.
	partMark = "-"
)

// checkOut fetches one commit, and keeps its files as a version. That is named as the
// commit, with a suffix if it has the submodules or LFS files of some part.
func (s *Store) checkOut(ctx context.Context, from api.Source) (commit, version string, err error) {
	scratch, err := s.newScratch()
	if err != nil {
		return "", "", err
	}
	defer scratch.remove()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := newRepository(filepath.Join(scratch.dir, "git"), filepath.Join(scratch.dir, "tree"), from.Git)
	go s.watchSize(ctx, cancel, r.dir, r.tree)

	var suffix string
	if commit, err = r.checkOut(ctx, from.Ref); err == nil {
		suffix, err = s.complete(ctx, r, scopeOf(r.tree, from.Path))
	}
	if err := cmp.Or(context.Cause(ctx), err, s.CheckSize(sizeOf(r.tree)), checkInside(r.tree, from.Path)); err != nil {
		return "", "", err
	}
	return commit, commit + suffix, s.keep(r.tree, commit+suffix)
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
func (s *Store) complete(ctx context.Context, r repository, scope string) (suffix string, err error) {
	submodules, err := r.fetchSubmodules(ctx, scope)
	if err != nil {
		return "", err
	}
	largeFiles, err := r.fetchLargeFiles(ctx, scope, s.CheckSize)
	if err != nil {
		return "", err
	}
	if submodules || largeFiles {
		suffix = partMark + disk.Digest([]byte(scope))[:16]
	}
	if err := setUsualModes(r.tree); err != nil {
		return "", err
	}
	return suffix, disk.EachFile(r.tree, func(path string, info fs.FileInfo) error {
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
func (s *Store) watchSize(ctx context.Context, cancel context.CancelCauseFunc, dirs ...string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sizeCheckInterval):
		}
		for _, dir := range dirs {
			if err := s.CheckSize(sizeOf(dir)); err != nil {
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

// checkInside refuses a path that is not in tree, or that a link takes outside.
func checkInside(tree, path string) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	path = filepath.Clean(path)
	switch _, err := root.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the repository has no %q", path)
	case err != nil:
		return fmt.Errorf("%q does not lead to a file inside the repository", path)
	}
	return nil
}
