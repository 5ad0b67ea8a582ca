package source

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/download"
	"opera/internal/git"
)

// Normal takes a git URL that is written as on the command line, git+URL#REF:PATH, apart.
func Normal(from api.Source) api.Source {
	from.Git = strings.TrimPrefix(from.Git, "git+")
	if repository, within, found := strings.Cut(from.Git, "#"); found && from.Ref+from.Path == "" && !filepath.IsAbs(repository) {
		from.Git = repository
		from.Ref, from.Path, _ = strings.Cut(within, ":")
	}
	return from
}

// Redact returns a source without the login and query of its URL.
func Redact(from api.Source) api.Source {
	from = Normal(from)
	from.URL, from.Git = redactURL(from.URL), redactURL(from.Git)
	return from
}

// Describe names a source as the command line does, without credentials.
func Describe(from api.Source) string {
	from = Redact(from)
	switch {
	case from.Git == "":
		return cmp.Or(from.URL, from.Name, "the upload")
	case from.Path != "":
		return "git+" + from.Git + "#" + from.Ref + ":" + from.Path
	case from.Ref != "":
		return "git+" + from.Git + "#" + from.Ref
	}
	return "git+" + from.Git
}

func redactURL(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	address, err := url.Parse(text)
	if err != nil {
		return "an invalid URL"
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// checkForm never quotes a URL, since it may hold a password.
func checkForm(from api.Source) error {
	given := slices.DeleteFunc([]string{from.Upload, from.URL, from.Git}, func(text string) bool { return text == "" })
	switch {
	case len(given) != 1:
		return diag.Errorf(diag.Invalid, "a source needs exactly one of upload, url and git")
	case from.Git == "" && from.Ref+from.Path != "":
		return diag.Errorf(diag.Invalid, "only a git source has a ref and a path; leave them out")
	case from.URL != "" && !download.IsWebURL(from.URL):
		return diag.Errorf(diag.Invalid, "the source's URL is not valid; write it like https://host/service.csar")
	case from.Git != "" && !git.IsURL(from.Git):
		return diag.Errorf(diag.Invalid, "the git URL is not valid; write it like https://host/repo.git, ssh://user@host/repo.git, user@host:repo.git or /srv/repo.git")
	case !git.IsRef(from.Ref):
		return diag.Errorf(diag.Invalid, "%.80q is not a git ref; give a branch, a tag or a commit", from.Ref)
	case from.Path != "" && !filepath.IsLocal(from.Path):
		return diag.Errorf(diag.Invalid, "the path %.80q leads outside the repository; give it from the repository's top", from.Path)
	}
	return nil
}

// SameRepository reports whether two sources name one git repository, whatever their logins.
func SameRepository(a, b api.Source) bool {
	plain := func(from api.Source) string {
		return strings.TrimSuffix(strings.TrimRight(strings.TrimPrefix(Redact(from).Git, "file://"), "/"), ".git")
	}
	return a.Git != "" && a.Upload+a.URL == "" && plain(a) == plain(b)
}

// HasLogin reports whether a git source's URL names a user.
func HasLogin(from api.Source) bool {
	address, err := url.Parse(Normal(from).Git)
	return err == nil && address.User != nil
}
