package download

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// A login is an Authorization header with the folder below which it applies.
type login struct{ base, header string }

// Basic returns the Authorization header of a user and a password.
func Basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Authorize sends an Authorization header, or none if it is empty, to the URLs
// below base. The longest base counts.
func (c *Client) Authorize(base, header string) {
	if parsed, err := url.Parse(base); err == nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.logins = append(c.logins, login{asFolder(parsed), header})
	}
}

// authorizing picks the login anew for every hop, so that a redirect cannot carry it elsewhere.
type authorizing struct{ *Client }

func (a authorizing) RoundTrip(request *http.Request) (*http.Response, error) {
	if header := a.loginFor(asFolder(request.URL)).header; header != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", header)
	}
	return a.Transport.RoundTrip(request)
}

func (c *Client) loginFor(target string) (best login) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, login := range c.logins {
		if strings.HasPrefix(target, login.base) && len(login.base) >= len(best.base) {
			best = login
		}
	}
	return best
}

func asFolder(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/"
}
