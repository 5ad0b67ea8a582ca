package source

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"opera/internal/download"
)

func (s *Store) download(ctx context.Context, address string) (revision string, err error) {
	client := download.New(s.maxBytes)
	login, address := splitLogin(address)
	for _, origin := range login.origins {
		client.Authorize(origin, download.Basic(login.user, login.password))
	}
	content, err := client.Open(ctx, address)
	if err == nil {
		defer content.Close()
		upload, addErr := s.Add(content)
		revision, err = upload.ID, addErr
	}
	if errors.Is(err, download.ErrTooLarge) {
		return "", s.tooLarge()
	}
	return revision, err
}

// A login is the one in an HTTP or HTTPS URL.
type login struct {
	user, password string
	// origins are where it may go, also after a redirect: its own server, and that one under HTTPS.
	origins []string
}

func originOf(scheme string, address *url.URL) string {
	return scheme + "://" + strings.ToLower(address.Host)
}

// splitLogin takes the login out of an HTTP or HTTPS URL, if it has one.
func splitLogin(text string) (l login, rest string) {
	address, _ := url.Parse(text)
	if !IsWebURL(text) || address.User == nil {
		return l, text
	}
	l.user, l.origins = address.User.Username(), []string{originOf("https", address)}
	l.password, _ = address.User.Password()
	if address.Scheme == "http" {
		l.origins = append(l.origins, originOf("http", address))
	}
	address.User = nil
	return l, address.String()
}
