package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"opera/daemon/api"
	"opera/internal/disk"
	"opera/internal/git"
)

// partMark ends the revision within the name of a version.
const partMark = "-"

// checkOut fetches one commit, and keeps its files as a version. That is named as the
// commit, with a suffix if it has the submodules or LFS files of some part.
func (s *Store) checkOut(ctx context.Context, from api.Source, reviewed string) (commit, version string, err error) {
	scratch, err := s.newScratch()
	if err != nil {
		return "", "", err
	}
	defer scratch.Remove()
	checkout := git.Checkout{URL: from.Git, Ref: from.Ref, Reviewed: reviewed, CheckSize: s.CheckSize, Scope: func(tree string) string { return scopeOf(tree, from.Path) }}
	files, err := checkout.Into(ctx, scratch.Dir)
	if err := cmp.Or(err, checkInside(files.Tree, from.Path)); err != nil {
		return "", "", err
	}
	if version = files.Commit; files.Completed != "" {
		version += partMark + disk.Digest([]byte(files.Completed))[:16]
	}
	return files.Commit, version, s.keep(files.Tree, version)
}

// scopeOf returns the part of tree that a service at path can read. What a
// repository's other parts point to may be large, or closed to the daemon.
func scopeOf(tree, path string) string {
	path = filepath.Clean(path)
	root, rootErr := filepath.EvalSymlinks(tree)
	resolved, linkErr := filepath.EvalSymlinks(filepath.Join(root, path))
	info, statErr := os.Stat(resolved)
	switch {
	case cmp.Or(rootErr, linkErr, statErr) != nil || resolved != filepath.Join(root, path):
		return "." // It may lie in a submodule, or behind a link.
	case info.IsDir(), slices.Contains([]string{".csar", ".zip", ".tar", ".gz", ".tgz"}, filepath.Ext(path)):
		return path
	}
	// A template reads its folder, or the unpacked CSAR around it.
	scope := filepath.Dir(path)
	for dir := scope; dir != "."; {
		dir = filepath.Dir(dir)
		if disk.Exists(filepath.Join(root, dir, "TOSCA.meta")) || disk.Exists(filepath.Join(root, dir, "TOSCA-Metadata")) {
			scope = dir
		}
	}
	return scope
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
