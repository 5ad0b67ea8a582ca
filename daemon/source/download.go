package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

const maxRedirects = 10

func (s *Store) download(ctx context.Context, address string) (revision string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", WithoutURL(err)
	}
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return "", WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	if err := s.CheckSize(response.ContentLength); err != nil {
		return "", err
	}
	upload, err := s.Add(response.Body)
	return upload.ID, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// The referrer would carry the query, which may hold a token.
	next.Header.Del("Referer")
	if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from HTTPS to plain HTTP")
	}
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("it redirects more than the limit of %d times", maxRedirects)
	}
	return nil
}

// WithoutURL strips an HTTP client's error of its URL, which may hold a secret.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
