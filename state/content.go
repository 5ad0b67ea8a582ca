package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
)

// parallelSyncs lets the file system merge the flushes of many small files.
const parallelSyncs = 32

func (c codec) contentName(digest string) string { return c.conceal(digest) + c.suffix() }

func isDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// PutFile streams content into the store and returns its SHA-256 in hex. It
// can be opened at once and is durable after the next Commit. Putting content
// again mends a damaged copy.
func (w *Writer) PutFile(r io.Reader) (digest string, size int64, err error) {
	c, err := w.currentCodec()
	if err != nil {
		return "", 0, err
	}
	temp, digest, size, err := w.spool(c, r)
	if err != nil {
		return "", 0, w.store.explainWrite(err)
	}
	intact := w.store.copyContent(io.Discard, digest) == nil
	return digest, size, w.exclusively(func() error {
		w.wanted[digest] = true
		if intact && w.store.HasFile(digest) {
			return os.Remove(temp)
		}
		return w.receive(temp, digest)
	})
}

// spool copies content to a temporary file.
func (w *Writer) spool(c codec, r io.Reader) (temp, digest string, size int64, err error) {
	sum := sha256.New()
	temp, err = writeTemp(w.store.path(tempName), func(file io.Writer) error {
		size, err = io.Copy(io.MultiWriter(sum, c.writer(file)), r)
		return err
	})
	return temp, hex.EncodeToString(sum.Sum(nil)), size, err
}

// receive names a spooled file, which then waits for publishContent.
func (w *Writer) receive(temp, digest string) error {
	name := w.codec.contentName(digest)
	if err := os.Rename(temp, w.store.path(tempName, name)); err != nil {
		return err
	}
	w.incoming[name] = true
	return nil
}

// publishContent moves incoming content into the store. It is flushed first,
// so a name in the store always has its bytes, even after a power cut.
func (w *Writer) publishContent() error {
	if len(w.incoming) == 0 {
		return nil
	}
	var flushes errgroup.Group
	flushes.SetLimit(parallelSyncs)
	for name := range w.incoming {
		flushes.Go(func() error { return syncPath(w.store.path(tempName, name)) })
	}
	if err := errors.Join(flushes.Wait(), makeDir(w.store.path(filesName))); err != nil {
		return err
	}
	w.sweep = true
	for name := range w.incoming {
		if err := os.Rename(w.store.path(tempName, name), w.store.path(filesName, name)); err != nil {
			return err
		}
		delete(w.incoming, name)
	}
	return syncPath(w.store.path(filesName))
}

// contentPaths lists where content may be, in the order in which it moves.
func (s *Store) contentPaths(c codec, digest string) []string {
	if !isDigest(digest) {
		return nil
	}
	name := c.contentName(digest)
	return []string{s.path(tempName, name), s.path(filesName, name)}
}

// HasFile reports whether the store holds content with this digest.
func (s *Store) HasFile(digest string) bool {
	current, err := s.codec()
	return err == nil && slices.ContainsFunc(current.readable(), func(c codec) bool {
		return slices.ContainsFunc(s.contentPaths(c, digest), exists)
	})
}

// Open reads content by its digest. If that is damaged, reading ends with
// ErrDamaged instead of io.EOF.
func (s *Store) Open(digest string) (io.ReadCloser, error) {
	current, err := s.codec()
	if err != nil {
		return nil, err
	}
	for _, c := range current.readable() {
		if file, err := c.openFile(s.contentPaths(c, digest)...); err == nil {
			return &checkedContent{file, s, digest, sha256.New()}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the state in %s has no copy of the content %s: %w", s.dir, digest, fs.ErrNotExist)
}

func (s *Store) copyContent(w io.Writer, digest string) error {
	content, err := s.Open(digest)
	if err != nil {
		return err
	}
	defer content.Close()
	return copyFrom(content)(w)
}

type checkedContent struct {
	io.ReadCloser
	store  *Store
	digest string
	sum    hash.Hash
}

func (c *checkedContent) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, errBadFrame) || errors.Is(err, io.EOF) && hex.EncodeToString(c.sum.Sum(nil)) != c.digest {
		err = c.store.damaged("its copy of the content %s has changed", c.digest)
	}
	return n, err
}
