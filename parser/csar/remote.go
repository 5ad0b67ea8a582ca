package csar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"

	"opera/internal/download"
)

const maxDownloadBytes = 8 << 30

// ErrOffline is wrapped by the error of a URL that Options.Offline refused.
var ErrOffline = errors.New("cannot be fetched, since opera was told to stay offline; drop that setting, or copy the file into the service")

// remote is the tree of HTTP and HTTPS URLs. It fetches each of them once.
type remote struct {
	offline bool
	client  *download.Client
	ctx     context.Context
	cancel  context.CancelFunc

	mutex     sync.Mutex
	downloads map[string]*spooledURL
}

func newRemote(offline bool) *remote {
	ctx, cancel := context.WithCancel(context.Background())
	return &remote{offline: offline, client: download.New(maxDownloadBytes), ctx: ctx, cancel: cancel, downloads: map[string]*spooledURL{}}
}

func (r *remote) open(location string) (io.ReadCloser, error) {
	spooled, err := r.fetch(location, 1)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(spooled, 0, math.MaxInt64)), nil
}

func (r *remote) list(location string) ([]member, error) {
	spooled, err := r.fetch(location, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return []member{{name: location, size: spooled.size}}, nil
}

// fetch returns the download of a URL once that has want bytes or is complete.
func (r *remote) fetch(location string, want int64) (*spooledURL, error) {
	if r.offline {
		return nil, ErrOffline
	}
	r.mutex.Lock()
	d := r.downloads[location]
	if d == nil {
		d = &spooledURL{open: func() (io.ReadCloser, error) { return r.client.Open(r.ctx, location) }}
		r.downloads[location] = d
	}
	r.mutex.Unlock()
	return d, d.fill(want)
}

func (r *remote) close() error {
	r.cancel()
	r.mutex.Lock()
	downloads := r.downloads
	r.downloads = map[string]*spooledURL{}
	r.mutex.Unlock()
	var err error
	for _, spooled := range downloads {
		err = errors.Join(err, spooled.close())
	}
	return err
}

func explainDownload(err error) error {
	_, answered := errors.AsType[download.StatusError](err)
	switch {
	case errors.Is(err, download.ErrTooLarge):
		return fmt.Errorf("is larger than the limit of %d GiB for a download; have a playbook fetch it", maxDownloadBytes>>30)
	case answered && errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist
	case answered && errors.Is(err, fs.ErrPermission):
		return errors.New(err.Error() + "; check the repository's credential")
	case answered:
		return err
	}
	return fmt.Errorf("cannot be fetched: %w", err)
}

func (r *remote) authorize(base string, credential Credential) {
	var header string
	switch {
	case credential.User != "":
		header = download.Basic(credential.User, credential.Token)
	case credential.Token != "":
		header = "Bearer " + credential.Token
	}
	r.client.Authorize(base, header)
}
