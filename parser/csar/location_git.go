package csar

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"opera/internal/git"
)

const gitScheme = "git+"

// A gitOrigin is a git repository at a ref, which is empty for its default branch.
type gitOrigin struct{ url, ref string }

func (o gitOrigin) String() string { return gitScheme + o.url + "#" + o.ref }

// root starts the location of each of its files. No ref holds a colon.
func (o gitOrigin) root() string { return o.String() + ":/" }

func (o gitOrigin) isOnThisMachine() bool { return isFileURL(o.url) || path.IsAbs(o.url) }

// splitGit takes git+URL#REF:PATH apart.
func splitGit(location string) (origin gitOrigin, name string, ok bool) {
	rest, prefixed := strings.CutPrefix(location, gitScheme)
	if !prefixed {
		return origin, "", false
	}
	origin.url, rest, _ = strings.Cut(rest, "#")
	origin.ref, name, ok = strings.Cut(rest, ":")
	return origin, strings.TrimLeft(name, "/"), ok
}

// IsRemote reports whether a location must be fetched: it is a URL, or lies in a git repository.
func IsRemote(location string) bool {
	_, _, inGit := splitGit(location)
	return inGit || IsURL(location)
}

// gitRepository reads a repository's url as [git+]URL[#REF[:PATH]], if it is one of git's.
// Without git+ it must be of a form that only git has, or end in .git.
func gitRepository(address string) (origin gitOrigin, folder string, ok bool) {
	rest, prefixed := strings.CutPrefix(address, gitScheme)
	var hasRef bool
	origin.url, rest, hasRef = strings.Cut(rest, "#")
	origin.ref, folder, _ = strings.Cut(rest, ":")
	onlyGit := slices.ContainsFunc([]string{"git@", "git://", "ssh://"}, func(start string) bool { return strings.HasPrefix(origin.url, start) })
	named := strings.HasSuffix(strings.TrimRight(origin.url, "/"), ".git")
	return origin, folder, prefixed || onlyGit || strings.Contains(origin.url, "://") && (hasRef || named && IsURL(origin.url))
}

// resolveGit checks a reference into a git repository that is written in the file at from.
func resolveGit(from string, origin gitOrigin, name string) (string, error) {
	address, _ := url.Parse(origin.url)
	outer, _, inGit := splitGit(from)
	switch {
	case !git.IsURL(origin.url):
		// The URL is not quoted, since it may hold a password.
		return "", errors.New("the git URL is not valid; write it like git+https://host/repo.git#REF, git@host:repo.git#REF or git+file:///srv/repo.git#REF")
	case IsURL(origin.url) && address.User != nil:
		return "", errLoginInURL
	case !git.IsRef(origin.ref):
		return "", fmt.Errorf("%.80q is not a git ref; give a branch, a tag or a commit", origin.ref)
	case origin.isOnThisMachine() && (IsURL(from) || inGit && !outer.isOnThisMachine()):
		return "", errors.New("a remote file cannot name a repository on this machine")
	}
	return origin.root() + path.Clean(name), nil
}
