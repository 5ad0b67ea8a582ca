package csar

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
)

// BuiltinRoot starts every location in the built-in library.
const BuiltinRoot = "builtin:/"

const profilesScheme = "profiles:"

// ErrOutside is wrapped by the error of a path or link that leaves the root.
var ErrOutside = errors.New("leads outside the service's folder; copy what it names into the service")

var errLoginInURL = errors.New("a URL may not hold a login; declare a repository with a credential, which opera keeps secret")

// IsLibrary reports whether a location lies neither in the service's root nor in opera itself.
func IsLibrary(location string) bool {
	return IsRemote(location) || strings.HasPrefix(location, profilesScheme)
}

// RootOf returns the top folder of the tree that a location lies in. A URL stands for itself.
func RootOf(location string) string {
	if IsURL(location) {
		return location
	}
	prefix, _ := split(location)
	return prefix + "."
}

// ProfileRoot is the location of the nth --profile-path folder, counted from 0.
func ProfileRoot(n int) string {
	return profilesScheme + strconv.Itoa(n) + "/."
}

// IsURL reports whether a location or reference is an HTTP or HTTPS URL.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Dir is the location of the folder that holds a file which is not a URL.
func Dir(location string) string {
	prefix, name := split(location)
	return prefix + path.Dir(name)
}

// Resolve returns the location that reference means when it is written in the
// file at from. A leading slash means the root that from lies in. It refuses
// to leave that root, and to go from a remote file to a local one.
func Resolve(from, reference string) (string, error) {
	location, err := ResolveUnconfined(from, reference)
	if _, name := split(location); leavesRoot(name) {
		return "", fmt.Errorf("%q %w", reference, ErrOutside)
	}
	return location, err
}

// ResolveUnconfined is Resolve, but may return a location that starts with
// "../". Only a bare template opened with Options.Standard can read those.
func ResolveUnconfined(from, reference string) (string, error) {
	reference = strings.ReplaceAll(reference, `\`, "/")
	if origin, name, inGit := splitGit(reference); inGit {
		return resolveGit(from, origin, name)
	}
	switch prefix, name := split(reference); {
	case reference == "":
		return "", errors.New("the file name is empty")
	case prefix == BuiltinRoot:
		return prefix + path.Clean(name), nil
	case IsRemote(from) && prefix != "" || IsURL(from) && isFileURL(reference):
		return "", fmt.Errorf("a remote file cannot name the local file %q; put that file beside it on the server", reference)
	case prefix != "":
		return prefix + path.Clean(name), nil
	case isFileURL(reference):
		return resolvePath(from, filePath(reference)), nil
	case IsURL(reference):
		return resolveURL(reference, reference)
	case strings.HasPrefix(reference, gitScheme) && strings.Contains(reference, ":"):
		return "", errors.New("this names no file in the git repository; write it like git+https://host/repo.git#REF:types.yaml")
	case strings.Contains(reference, "://"):
		scheme, _, _ := strings.Cut(reference, "://")
		return "", fmt.Errorf("opera cannot fetch %s:// URLs; use http://, https:// or a path in the service", scheme)
	case IsURL(from):
		return resolveURL(from, reference)
	}
	return resolvePath(from, reference), nil
}

// InRepository returns the reference to a file in the repository at a url, to be
// resolved from where that url is written. A full URL stands for itself.
func InRepository(repository, reference string) string {
	if IsRemote(reference) {
		return reference
	}
	if origin, folder, isGit := gitRepository(repository); isGit {
		repository = origin.root() + folder
	}
	return strings.TrimSuffix(repository, "/") + "/" + strings.TrimLeft(strings.TrimPrefix(reference, "file:"), `/\`)
}

func resolvePath(from, reference string) string {
	prefix, name := split(from)
	if strings.HasPrefix(reference, "/") {
		return prefix + path.Clean(strings.TrimLeft(reference, "/"))
	}
	return prefix + path.Join(path.Dir(name), reference)
}

func resolveURL(from, reference string) (string, error) {
	target, err := url.Parse(from)
	if err == nil {
		target, err = target.Parse(reference)
	}
	switch {
	case err != nil || target.Host == "" || !IsURL(target.String()):
		// The URL is not quoted, since it may hold a password.
		return "", errors.New("the URL is not valid; write it like https://host/path")
	case target.User != nil:
		return "", errLoginInURL
	}
	target.Fragment = ""
	return target.String(), nil
}

func isFileURL(reference string) bool {
	return strings.HasPrefix(reference, "file:")
}

// filePath reads a file: URL as a path in the service, never on this machine.
func filePath(fileURL string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(fileURL, "file:"), "//")
	if unescaped, err := url.PathUnescape(name); err == nil {
		return unescaped
	}
	return name
}

// split parts a location into the prefix that names its root, empty for the
// service's own, and the path below that.
func split(location string) (prefix, name string) {
	if rest, ok := strings.CutPrefix(location, "builtin:"); ok {
		return BuiltinRoot, strings.TrimLeft(rest, "/")
	}
	if origin, name, inGit := splitGit(location); inGit {
		return origin.root(), name
	}
	if strings.HasPrefix(location, profilesScheme) {
		root, rest, _ := strings.Cut(location, "/")
		return root + "/", rest
	}
	return "", location
}

func leavesRoot(cleanName string) bool {
	return cleanName == ".." || strings.HasPrefix(cleanName, "../") || path.IsAbs(cleanName)
}

func withoutQuery(location string) string {
	location, _, _ = strings.Cut(location, "?")
	return location
}
