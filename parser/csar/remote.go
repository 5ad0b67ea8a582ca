package csar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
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
var ErrOffline = errors.New("cannot be fetched while offline; go online, or use a CSAR that `opera package` has packed it into")

// remote is the tree of HTTP and HTTPS URLs, and holds those of git repositories. It
// fetches each of them once.
type remote struct {
	offline bool
	only    map[string]bool
	locking Locking
	// local is the service's root, with the packed copies and the lock.
	local  tree
	lock   func() (lock, error)
	client *download.Client
	ctx    context.Context
	cancel context.CancelFunc

	mutex     sync.Mutex
	files     map[string]*remoteFile
	checkouts map[gitOrigin]*checkout
	gitLogins map[string]Credential
}

// A remoteFile is the content of a URL.
type remoteFile struct {
	*spooledURL
	// digest reads it to its end.
	digest func() (pin, error)
}

func newRemote(options Options) *remote {
	ctx, cancel := context.WithCancel(context.Background())
	return &remote{
		offline: options.Offline, only: options.Only, locking: options.Locking, client: download.New(maxDownloadBytes), ctx: ctx, cancel: cancel,
		files: map[string]*remoteFile{}, checkouts: map[gitOrigin]*checkout{}, gitLogins: map[string]Credential{},
	}
}

func (r *remote) open(location string) (io.ReadCloser, error) {
	file, err := r.fetch(location, 1)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(file, 0, math.MaxInt64)), nil
}

func (r *remote) list(location string) ([]member, error) {
	file, err := r.fetch(location, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return []member{{name: location, size: file.size}}, nil
}

// fetch returns the content of a URL once that has want bytes or is complete. A
// locked one is given out only whole and checked.
func (r *remote) fetch(location string, want int64) (*remoteFile, error) {
	locked, err := r.locked(location)
	if err != nil {
		return nil, err
	}
	packed := r.packed(locked)
	if err := r.refusal(location); err != nil && packed == "" {
		return nil, err
	}
	file := r.file(location, func() (io.ReadCloser, error) {
		if packed != "" {
			return r.local.open(packed)
		}
		return r.client.Open(r.ctx, location)
	})
	if locked == (pin{}) {
		return file, file.fill(want)
	}
	digest, err := file.digest()
	return file, cmp.Or(err, locked.check(digest))
}

// refusal says why a library may not be fetched, or is nil.
func (r *remote) refusal(location string) error {
	switch {
	case r.offline:
		return ErrOffline
	case r.only != nil && !r.only[LibraryOf(location)]:
		return errors.New("is not deployed yet, and so is not fetched for an unreviewed branch; have an admin make the plan")
	}
	return nil
}

// LibraryOf returns the git repository that a location lies in, at whatever ref, or else the location.
func LibraryOf(location string) string {
	if origin, _, inGit := splitGit(location); inGit {
		return gitScheme + origin.url
	}
	return location
}

func (r *remote) file(location string, open func() (io.ReadCloser, error)) *remoteFile {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.files[location] == nil {
		spooled := &spooledURL{open: open}
		r.files[location] = &remoteFile{spooled, sync.OnceValues(func() (pin, error) {
			hash := sha256.New()
			_, err := io.Copy(hash, io.NewSectionReader(spooled, 0, math.MaxInt64))
			return pin{digestPin, hex.EncodeToString(hash.Sum(nil))}, err
		})}
	}
	return r.files[location]
}

func (r *remote) close() error {
	r.cancel()
	r.mutex.Lock()
	files, checkouts := r.files, r.checkouts
	r.files, r.checkouts = map[string]*remoteFile{}, map[gitOrigin]*checkout{}
	r.mutex.Unlock()
	var err error
	for _, file := range files {
		err = errors.Join(err, file.close())
	}
	for _, c := range checkouts {
		err = errors.Join(err, c.close())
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
	if origin, _, isGit := gitRepository(base); isGit {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.gitLogins[origin.url] = credential
		return
	}
	var header string
	switch {
	case credential.User != "":
		header = download.Basic(credential.User, credential.Token)
	case credential.Token != "":
		header = "Bearer " + credential.Token
	}
	r.client.Authorize(base, header)
}
