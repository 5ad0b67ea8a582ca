package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/workflow"
)

const fetchTimeout = 10 * time.Minute

// A Fetched is one version of a source.
type Fetched struct {
	workflow.Source
	// Revision is a git commit or a file's SHA-256.
	Revision string
	// Release says that the files at Path are no longer needed.
	Release func()
}

// Check refuses a source that could never be fetched.
func (s *Store) Check(from api.Source) error {
	if err := checkForm(Normal(from)); err != nil || from.Upload == "" {
		return err
	}
	if !disk.IsDigest(from.Upload) || s.touch(from.Upload) != nil {
		return diag.Errorf(diag.Invalid, "there is no upload %.70q; upload the source again", from.Upload)
	}
	return nil
}

// Fetch returns the current version of a source.
func (s *Store) Fetch(ctx context.Context, from api.Source) (Fetched, error) {
	return s.FetchBranch(ctx, from, "")
}

// FetchBranch is Fetch for a ref that nobody has reviewed, unless reviewed is empty. That
// names the one which says where submodules and LFS files may come from.
func (s *Store) FetchBranch(ctx context.Context, from api.Source, reviewed string) (Fetched, error) {
	if err := s.Check(from); err != nil {
		return Fetched{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errors.New("it took longer than the limit of "+fetchTimeout.String()))
	defer cancel()
	fetched, err := s.fetch(ctx, Normal(from), reviewed)
	if err != nil {
		return Fetched{}, diag.Errorf(diag.Refused, "cannot fetch %s: %v", Describe(from), cmp.Or(context.Cause(ctx), err))
	}
	return fetched, nil
}

func (s *Store) fetch(ctx context.Context, from api.Source, reviewed string) (f Fetched, err error) {
	f.Unreviewed = reviewed != ""
	f.Name, f.Offline, f.Revision = Describe(from), from.Offline, from.Upload
	version, inner := f.Revision, fileName
	switch {
	case from.Git != "":
		f.Revision, version, err = s.checkOut(ctx, from, reviewed)
		f.Name, inner = fmt.Sprintf("%s at %.10s", f.Name, f.Revision), from.Path
	case from.URL != "":
		f.Revision, err = s.download(ctx, from.URL)
		version = f.Revision
	}
	if err == nil {
		f.Path, f.Version = filepath.Join(s.path(version), inner), f.Revision
		f.Release, err = s.hold(version)
	}
	return f, err
}

// Hold keeps the files of a revision at the paths where it was fetched, until release is called.
func (s *Store) Hold(revision string) (release func(), err error) {
	entries, err := disk.ReadDir(s.dir)
	var releases []func()
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, entry := range entries {
		if revisionOf(entry.Name()) != revision || entry.Type() == fs.ModeSymlink {
			continue
		}
		held, err := s.hold(strings.TrimSuffix(entry.Name(), sealedSuffix))
		if err != nil {
			release()
			return nil, err
		}
		releases = append(releases, held)
	}
	if releases == nil {
		return nil, cmp.Or(err, fmt.Errorf("the source at %.10s is no longer kept: %w", revision, fs.ErrNotExist))
	}
	return release, nil
}

// RevisionAt returns the revision that a Fetched with this Path had, or "" for a path outside the store.
func (s *Store) RevisionAt(path string) string {
	inner, err := filepath.Rel(s.dir, path)
	if err != nil || !filepath.IsLocal(inner) {
		return ""
	}
	version, _, _ := strings.Cut(inner, string(filepath.Separator))
	return revisionOf(version)
}

func (s *Store) hold(version string) (release func(), err error) {
	if s.isPlain(version) {
		return func() {}, nil
	}
	return s.unseal(version)
}
