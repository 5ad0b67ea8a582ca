// Package download fetches HTTP and HTTPS URLs, within limits of size, time and
// redirects. A login goes only to the URLs that it was given for, and no error
// quotes a URL, since that may hold a secret.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// MaxRedirects is how often a URL may lead to another.
const MaxRedirects = 10

// ErrTooLarge says that a file is larger than Client.MaxBytes.
var ErrTooLarge = errors.New("the download is too large")

// A StatusError is an answer other than 200. One that says that there is no such file is fs.ErrNotExist.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// Is serves errors.Is.
func (e StatusError) Is(target error) bool {
	switch e {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	}
	return false
}

// A Client downloads files. It is safe for concurrent use.
type Client struct {
	MaxBytes int64
	// A server may keep silent for Patience, and must then keep up MinRate bytes a
	// second on average, so a large file has time and a trickle has not.
	Patience  time.Duration
	MinRate   int64
	Transport http.RoundTripper

	mutex  sync.Mutex
	logins []login
}

// New returns a client with the usual limits of time.
func New(maxBytes int64) *Client {
	return &Client{MaxBytes: maxBytes, Patience: 30 * time.Second, MinRate: 16 << 10, Transport: http.DefaultTransport}
}

// Open returns the content of a URL. The time between reads is not held against the server.
func (c *Client) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	b := &body{client: c}
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	if err := b.timed(func() error { return b.start(address) }); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

type body struct {
	client  *Client
	ctx     context.Context
	cancel  context.CancelCauseFunc
	content io.ReadCloser
	size    int64
	waited  time.Duration
}

func (b *body) start(address string) error {
	request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("it is not a valid URL")
	}
	response, err := (&http.Client{Transport: authorizing{b.client}, CheckRedirect: checkRedirect}).Do(request) //nolint:bodyclose // Close does.
	if err != nil {
		return WithoutURL(err)
	}
	b.content = response.Body
	switch {
	case response.StatusCode != http.StatusOK:
		return StatusError(response.StatusCode)
	case response.ContentLength > b.client.MaxBytes:
		return ErrTooLarge
	}
	return nil
}

func (b *body) Read(buffer []byte) (n int, err error) {
	err = b.timed(func() (err error) {
		n, err = b.content.Read(buffer)
		return err
	})
	switch b.size += int64(n); {
	case b.size > b.client.MaxBytes:
		return 0, ErrTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, errors.New("the server broke off the download; try again")
	}
	return n, err
}

func (b *body) Close() error {
	defer b.cancel(nil)
	if b.content == nil {
		return nil
	}
	return b.content.Close()
}

// timed runs step, and cancels the request if the server uses up its time.
func (b *body) timed(step func() error) error {
	c := b.client
	earned := time.Duration(b.size/c.MinRate) * time.Second
	timer := time.AfterFunc(c.Patience+min(0, earned-b.waited), func() {
		b.cancel(fmt.Errorf("the server is too slow (the limit is %s of silence, or under %d KiB a second); try again later", c.Patience, c.MinRate>>10))
	})
	defer timer.Stop()
	start := time.Now()
	err := step()
	b.waited += time.Since(start)
	if cause := context.Cause(b.ctx); cause != nil {
		return cause
	}
	return err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// The client has put the previous URL there, whose query may hold a token.
	next.Header.Del("Referer")
	if len(earlier) > MaxRedirects {
		return fmt.Errorf("it redirects more than the limit of %d times", MaxRedirects)
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from HTTPS to an unencrypted URL")
	}
	return nil
}

// WithoutURL strips an HTTP client's error of its URL.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
