package git

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
)

// IsURL refuses what git or ssh could take for an option or a helper to run,
// and credentials that could not be kept out of their arguments.
func IsURL(text string) bool {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return false
	}
	if filepath.IsAbs(text) {
		return true
	}
	if !strings.Contains(text, "://") {
		host, path, found := strings.Cut(text, ":")
		return found && isHost(host) && !strings.HasPrefix(path, ":") && !strings.HasPrefix(path, "-") && !strings.Contains(path, "@")
	}
	address, err := url.Parse(text)
	if err != nil || address.RawQuery != "" || address.Fragment != "" {
		return false
	}
	password, hasPassword := address.User.Password()
	switch address.Scheme {
	case "http", "https":
		return address.Hostname() != "" && !strings.ContainsFunc(address.User.Username()+password, unicode.IsControl)
	case "ssh", "git":
		return !hasPassword && isHost(address.Host) && !strings.HasPrefix(address.User.Username(), "-")
	case "file":
		return address.User == nil
	}
	return false
}

func isHost(text string) bool {
	return text != "" && !strings.HasPrefix(text, "-") && !strings.Contains(text, "@-") && !strings.ContainsAny(text, "/ ")
}

// IsRef refuses options and refspecs. git judges the rest.
func IsRef(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") &&
		!strings.ContainsAny(text, ` :*^~?[\`) && !strings.ContainsFunc(text, unicode.IsControl)
}
