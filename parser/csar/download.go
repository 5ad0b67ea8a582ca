package csar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// downloadLimits bound one download. A server may keep silent for patience,
// and must then keep up minRate on average, so a large file has time and a trickle has not.
type downloadLimits struct {
	maxBytes int64
	patience time.Duration
	minRate  int64 // bytes a second
}

var defaultLimits = downloadLimits{maxBytes: 8 << 30, patience: 30 * time.Second, minRate: 16 << 10}

// A download spools a response as far as its readers have asked, so that one
// who gives up on an endless file, as the parser does, stops the transfer too.
type download struct {
	limits downloadLimits
	get    func(context.Context) (*http.Response, error)
	ctx    context.Context
	cancel context.CancelCauseFunc

	mutex  sync.Mutex
	body   io.ReadCloser
	spool  *os.File
	size   int64
	waited time.Duration
	err    error // io.EOF once complete
}

func newDownload(parent context.Context, limits downloadLimits, get func(context.Context) (*http.Response, error)) *download {
	ctx, cancel := context.WithCancelCause(parent)
	return &download{limits: limits, get: get, ctx: ctx, cancel: cancel}
}

// ReadAt implements io.ReaderAt.
func (d *download) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := d.fill(offset + int64(len(buffer))); err != nil {
		return 0, err
	}
	return d.spool.ReadAt(buffer, offset)
}

// fill returns once the spool holds want bytes or the whole file.
func (d *download) fill(want int64) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for d.err == nil && d.size < want {
		d.err = d.timed(d.advance)
	}
	if d.err == io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection.
		return nil
	}
	return d.err
}

// timed runs step, and cancels the request if the server uses up its time.
func (d *download) timed(step func() error) error {
	earned := time.Duration(d.size/d.limits.minRate) * time.Second
	timer := time.AfterFunc(d.limits.patience+min(0, earned-d.waited), func() {
		d.cancel(fmt.Errorf("the server is too slow (the limit is %s of silence, or under %d KiB a second); try again later",
			d.limits.patience, d.limits.minRate>>10))
	})
	defer timer.Stop()
	start := time.Now()
	err := step()
	d.waited += time.Since(start)
	if cause := context.Cause(d.ctx); cause != nil {
		return cause
	}
	return err
}

func (d *download) advance() error {
	if d.body == nil {
		return d.start()
	}
	copied, err := io.CopyN(d.spool, d.body, 64<<10)
	d.size += copied
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the server broke off the download; try again")
	}
	if d.size > d.limits.maxBytes {
		return d.tooLarge()
	}
	return err
}

func (d *download) start() error {
	response, err := d.get(d.ctx)
	if err != nil {
		return err
	}
	d.body = response.Body
	if response.ContentLength > d.limits.maxBytes {
		return d.tooLarge()
	}
	d.spool, err = newSpool()
	return err
}

func (d *download) tooLarge() error {
	return fmt.Errorf("is larger than the limit of %d MiB for a download; have a playbook fetch it", d.limits.maxBytes>>20)
}

func (d *download) close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.err = os.ErrClosed
	if d.body != nil {
		d.body.Close()
	}
	if d.spool == nil {
		return nil
	}
	return d.spool.Close()
}
