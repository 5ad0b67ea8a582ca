package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// parallelSyncs lets the file system merge the flushes of many small files.
const parallelSyncs = 32

// Digest returns the SHA-256 of data, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// IsDigest reports whether text has the form of a Digest.
func IsDigest(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

// A Damaged makes the error for stored data that has changed, in its owner's words.
type Damaged func(format string, args ...any) error

// Content is a folder of files that are known by their digests.
type Content struct {
	Staging
	Codec   Codec
	Damaged Damaged
}

// A Spooled is content in an open, temporary file.
type Spooled struct {
	File   *os.File
	Digest string
	Size   int64
}

// Spool copies r into the folder, where it waits for Keep or Discard.
func (c Content) Spool(r io.Reader) (spooled Spooled, err error) {
	sum := sha256.New()
	spooled.File, err = c.create(func(file io.Writer) error {
		spooled.Size, err = io.Copy(io.MultiWriter(sum, c.Codec.Writer(file)), r)
		return err
	})
	spooled.Digest = hex.EncodeToString(sum.Sum(nil))
	return spooled, err
}

// Discard closes and removes the file.
func (s Spooled) Discard() {
	s.File.Close()
	os.Remove(s.File.Name())
}

// Keep gives a spooled file its name, without a flush.
func (c Content) Keep(spooled Spooled) error {
	return os.Rename(spooled.File.Name(), c.Path(spooled.Digest))
}

// Path returns where the content with a digest is kept.
func (c Content) Path(digest string) string {
	return filepath.Join(c.Dir, c.Codec.Conceal(digest)+c.Codec.Suffix())
}

// Publish moves content to another folder. It is flushed first, so a name there
// always has its bytes, even after a power cut. What has moved leaves digests.
func (c Content) Publish(to Content, digests map[string]bool) error {
	var flushes errgroup.Group
	flushes.SetLimit(parallelSyncs)
	for digest := range digests {
		flushes.Go(func() error { return c.Sync(c.Path(digest)) })
	}
	if err := errors.Join(flushes.Wait(), to.MakeDir(to.Dir)); err != nil {
		return err
	}
	for digest := range digests {
		if err := os.Rename(c.Path(digest), to.Path(digest)); err != nil {
			return err
		}
		delete(digests, digest)
	}
	return to.Sync(to.Dir)
}

// Has reports whether the folder holds content with this digest.
func (c Content) Has(digest string) bool {
	return IsDigest(digest) && slices.ContainsFunc(c.Codec.Readable(), func(codec Codec) bool {
		c.Codec = codec
		return Exists(c.Path(digest))
	})
}

// Open reads content by its digest, or fails with fs.ErrNotExist.
func (c Content) Open(digest string) (*Checked, error) {
	if !IsDigest(digest) {
		return nil, fs.ErrNotExist
	}
	for _, c.Codec = range c.Codec.Readable() {
		if file, err := os.Open(c.Path(digest)); err == nil {
			return &Checked{file, Reader{File: file, Codec: c.Codec}, digest, sha256.New(), c.Damaged}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fs.ErrNotExist
}

// Checked is content that ends with the error of Damaged, in place of io.EOF, if it has changed.
type Checked struct {
	File    *os.File
	reader  Reader
	digest  string
	sum     hash.Hash
	damaged Damaged
}

func (c *Checked) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, ErrBadFrame) || errors.Is(err, io.EOF) && hex.EncodeToString(c.sum.Sum(nil)) != c.digest {
		err = c.damaged("its copy of the content %s has changed", c.digest)
	}
	return n, err
}

// Close closes the file.
func (c *Checked) Close() error { return c.File.Close() }
