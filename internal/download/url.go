package download

import (
	"net/url"
	"slices"
	"strings"
)

// IsWebURL reports whether text is an HTTP or HTTPS URL.
func IsWebURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
}

// A URLLogin is the one in an HTTP or HTTPS URL.
type URLLogin struct {
	User, Password string
	// Origins are where it may go, also after a redirect: its own server, and that one under HTTPS.
	Origins []string
}

func originOf(scheme string, address *url.URL) string {
	return scheme + "://" + strings.ToLower(address.Host)
}

// SplitLogin takes the login out of an HTTP or HTTPS URL, if it has one.
func SplitLogin(text string) (l URLLogin, rest string) {
	address, _ := url.Parse(text)
	if !IsWebURL(text) || address.User == nil {
		return l, text
	}
	l.User, l.Origins = address.User.Username(), []string{originOf("https", address)}
	l.Password, _ = address.User.Password()
	if address.Scheme == "http" {
		l.Origins = append(l.Origins, originOf("http", address))
	}
	address.User = nil
	return l, address.String()
}

// AppliesTo reports whether the login may go to a URL.
func (l URLLogin) AppliesTo(target string) bool {
	address, err := url.Parse(target)
	return err == nil && slices.Contains(l.Origins, originOf(address.Scheme, address))
}
