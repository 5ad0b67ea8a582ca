package csar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"opera/internal/disk"
	"opera/internal/git"
)

const (
	maxRepositories = 100
	checkoutTimeout = 10 * time.Minute
)

// A checkout is the tree of a git repository at one commit, which is fetched once.
type checkout struct {
	once sync.Once
	tree
	commit string
	err    error
	// scratch is empty for a packed one.
	scratch disk.Scratch
}

// checkout returns a repository's tree: the packed copy of its locked commit, or else what its ref is now.
func (r *remote) checkout(origin gitOrigin) (*checkout, error) {
	r.mutex.Lock()
	c := r.checkouts[origin]
	if c == nil && len(r.checkouts) < maxRepositories {
		c = &checkout{}
		r.checkouts[origin] = c
	}
	credential := r.gitLogins[origin.url]
	r.mutex.Unlock()
	if c == nil {
		return nil, fmt.Errorf("the service names more than the limit of %d git repositories", maxRepositories)
	}
	c.once.Do(func() { c.err = r.fill(c, origin, credential) })
	return c, c.err
}

func (r *remote) fill(c *checkout, origin gitOrigin, credential Credential) error {
	locked, err := r.locked(origin.String())
	if err != nil {
		return err
	}
	if packed := r.packed(locked); packed != "" {
		c.tree, c.commit = subtree{r.local, packed}, locked.id
		return nil
	}
	if err := r.refusal(origin.root()); err != nil {
		return err
	}
	if err := c.fetch(r.ctx, withLogin(origin.url, credential), origin.ref); err != nil {
		return fmt.Errorf("cannot be fetched: %v", err) //nolint:errorlint // It must not pass for a missing file.
	}
	return locked.check(pin{commitPin, c.commit})
}

func (c *checkout) fetch(ctx context.Context, address, ref string) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkoutTimeout, errors.New("it took longer than the limit of "+checkoutTimeout.String()))
	defer cancel()
	if c.scratch, err = disk.NewScratch(); err != nil {
		return err
	}
	whole := func(string) string { return "." }
	files, err := git.Checkout{URL: address, Ref: ref, Scope: whole, CheckSize: checkRepositorySize}.Into(ctx, c.scratch.Dir)
	if err != nil {
		return err
	}
	opened, err := openFolder(files.Tree)
	if err == nil {
		c.tree, c.commit = opened, files.Commit
	}
	return err
}

func checkRepositorySize(size int64) error {
	if size > maxDownloadBytes {
		return fmt.Errorf("it is larger than the limit of %d GiB", maxDownloadBytes>>30)
	}
	return nil
}

// withLogin puts a credential into an HTTP or HTTPS URL. Servers take a token with any user.
func withLogin(address string, credential Credential) string {
	parsed, err := url.Parse(address)
	if err != nil || !IsURL(address) || credential == (Credential{}) {
		return address
	}
	parsed.User = url.UserPassword(cmp.Or(credential.User, "git"), credential.Token)
	return parsed.String()
}

func (c *checkout) close() (err error) {
	c.once.Do(func() { c.err = context.Canceled }) // It also waits for a fetch to end.
	if c.tree != nil {
		err = c.tree.close()
	}
	if c.scratch.Dir != "" {
		c.scratch.Remove()
	}
	return err
}

// A subtree is a folder of another tree, as a tree of its own.
type subtree struct {
	whole  tree
	folder string
}

func (s subtree) open(name string) (io.ReadCloser, error) {
	if leavesRoot(name) {
		return nil, ErrOutside
	}
	return s.whole.open(path.Join(s.folder, name))
}

func (s subtree) list(name string) ([]member, error) {
	if leavesRoot(name) {
		return nil, ErrOutside
	}
	all, err := s.whole.list(path.Join(s.folder, name))
	var members []member
	for _, m := range all {
		var inside bool
		if m.name, inside = strings.CutPrefix(m.name, s.folder+"/"); inside {
			members = append(members, m)
		}
	}
	return members, err
}

func (subtree) close() error { return nil }
