package csar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
)

const maxRedirects = 10

// ErrOffline is wrapped by the error of a URL that Options.Offline refused.
var ErrOffline = errors.New("cannot be fetched while offline; go online, or copy the file into the service")

// remote is the tree of HTTP and HTTPS URLs. It fetches each of them once.
type remote struct {
	offline   bool
	limits    downloadLimits
	transport http.RoundTripper
	ctx       context.Context
	cancel    context.CancelFunc

	mutex     sync.Mutex
	logins    []login
	downloads map[string]*download
}

// A login is a credential with the URL below which it applies.
type login struct {
	base *url.URL
	Credential
}

func newRemote(offline bool) *remote {
	ctx, cancel := context.WithCancel(context.Background())
	return &remote{offline: offline, limits: defaultLimits, transport: http.DefaultTransport, ctx: ctx, cancel: cancel, downloads: map[string]*download{}}
}

func (r *remote) open(location string) (io.ReadCloser, error) {
	download, err := r.fetch(location, 1)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(download, 0, math.MaxInt64)), nil
}

func (r *remote) list(location string) ([]member, error) {
	download, err := r.fetch(location, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return []member{{name: location, size: download.size}}, nil
}

// fetch returns the download of a URL once that has want bytes or is complete.
func (r *remote) fetch(location string, want int64) (*download, error) {
	if r.offline {
		return nil, ErrOffline
	}
	r.mutex.Lock()
	d := r.downloads[location]
	if d == nil {
		d = newDownload(r.ctx, r.limits, func(ctx context.Context) (*http.Response, error) { return r.get(ctx, location) })
		r.downloads[location] = d
	}
	r.mutex.Unlock()
	return d, d.fill(want)
}

func (r *remote) close() error {
	r.cancel()
	r.mutex.Lock()
	downloads := r.downloads
	r.downloads = map[string]*download{}
	r.mutex.Unlock()
	var err error
	for _, download := range downloads {
		err = errors.Join(err, download.close())
	}
	return err
}

func (r *remote) get(ctx context.Context, location string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.New("is not a valid URL")
	}
	response, err := (&http.Client{Transport: r, CheckRedirect: checkRedirect}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The outer error quotes the whole URL, query and all.
		return nil, fmt.Errorf("cannot be fetched: %w", failure.Err)
	}
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, err
}

func statusError(code int) error {
	switch code {
	case http.StatusNotFound, http.StatusGone:
		return fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the server answered %d %s; check the repository's credential", code, http.StatusText(code))
	}
	return fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// The client has put the previous URL there, whose query may hold a token.
	next.Header.Del("Referer")
	if len(earlier) > maxRedirects {
		return fmt.Errorf("it redirects more than the limit of %d times", maxRedirects)
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from HTTPS to an unencrypted URL")
	}
	return nil
}

func (r *remote) authorize(base string, credential Credential) {
	if parsed, err := url.Parse(base); err == nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.logins = append(r.logins, login{parsed, credential})
	}
}

// RoundTrip picks the credential anew for every hop, so that a redirect cannot carry it elsewhere.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	switch credential := r.credentialFor(request.URL); {
	case credential.User != "":
		request.SetBasicAuth(credential.User, credential.Token)
	case credential.Token != "":
		request.Header.Set("Authorization", "Bearer "+credential.Token)
	}
	return r.transport.RoundTrip(request)
}

// credentialFor returns the credential of the longest base that target lies below.
func (r *remote) credentialFor(target *url.URL) Credential {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var best Credential
	longest := 0
	for _, login := range r.logins {
		base := asFolder(login.base)
		if strings.HasPrefix(asFolder(target), base) && len(base) >= longest {
			best, longest = login.Credential, len(base)
		}
	}
	return best
}

func asFolder(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/"
}
