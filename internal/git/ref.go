package git

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	fullCommit  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-fA-F]{40}$`) })
	shortCommit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-fA-F]{4,39}$`) })
)

// resolve returns the full name of what a ref means. git would silently prefer a tag to
// a branch, so that whoever can push a name could change what a deployment follows.
func (r repository) resolve(ctx context.Context, ref string) (string, error) {
	if ref == "" || ref == "HEAD" {
		return "HEAD", nil
	}
	if fullCommit().MatchString(ref) {
		return ref, nil
	}
	commits, err := r.refsNamed(ctx, ref)
	if err != nil {
		return "", err
	}
	if commits[ref] != "" {
		return ref, nil
	}
	if mayBeShortCommit(ref, commits) {
		if err := r.addCommitsStarting(ctx, strings.ToLower(ref), commits); err != nil {
			return "", err
		}
	}
	names := slices.Sorted(maps.Keys(commits))
	if len(names) == 0 {
		return "", fmt.Errorf("the repository has no branch, tag or commit %q", ref)
	}
	if slices.ContainsFunc(names, func(name string) bool { return commits[name] != commits[names[0]] }) {
		return "", fmt.Errorf("%q is ambiguous; give the branch, tag or commit in full: %s", ref, strings.Join(names, " or "))
	}
	return names[0], nil
}

// refsNamed returns the commit of each of the remote's refs that name may stand for.
func (r repository) refsNamed(ctx context.Context, name string) (map[string]string, error) {
	listing, err := r.git(ctx, "ls-remote", "origin", name, name+"^{}")
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		// An annotated tag is followed by its commit.
		commit, full, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), "^{}"), "\t")
		if prefix, named := strings.CutSuffix(full, name); named && slices.Contains([]string{"", "refs/", "refs/heads/", "refs/tags/", "refs/remotes/"}, prefix) {
			commits[full] = commit
		}
	}
	return commits, err
}

// mayBeShortCommit spares a branch or tag such as 20250101 or "beef" the search of the whole history.
func mayBeShortCommit(ref string, refs map[string]string) bool {
	const usualLength = 7
	return shortCommit().MatchString(ref) && (len(refs) == 0 || len(ref) >= usualLength && strings.Trim(ref, "0123456789") != "")
}

// addCommitsStarting searches the history of all branches and tags, since no server
// can be asked for a short commit. It comes without files where the server can do that.
func (r repository) addCommitsStarting(ctx context.Context, start string, commits map[string]string) error {
	history := r
	history.dir, history.tree = filepath.Join(r.dir, "history.git"), filepath.Join(r.dir, "history")
	if err := history.create(ctx); err != nil {
		return err
	}
	if err := history.fetch(ctx, "--filter=tree:0", "refs/heads/*:refs/remotes/origin/*", "refs/tags/*:refs/tags/*"); err != nil {
		return err
	}
	listing, err := history.git(ctx, "rev-list", "--all")
	for commit := range strings.FieldsSeq(listing) {
		if strings.HasPrefix(commit, start) {
			commits[commit] = commit
		}
	}
	return err
}
