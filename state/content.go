package state

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"opera/internal/disk"
)

// content returns one of the two folders that hold content: tempName until the
// next Commit, and then filesName.
func (s *Store) content(c disk.Codec, folder string) disk.Content {
	return disk.Content{Staging: s.stagingIn(folder), Codec: c, Damaged: s.damaged}
}

// PutFile streams content into the store and returns its SHA-256 in hex. It
// can be opened at once and is durable after the next Commit. Putting content
// again mends a damaged copy.
func (w *Writer) PutFile(r io.Reader) (digest string, size int64, err error) {
	c, err := w.currentCodec()
	if err != nil {
		return "", 0, err
	}
	spooled, err := w.spool(c, r)
	if err != nil {
		return "", 0, w.store.explainWrite(err)
	}
	intact := w.store.copyContent(io.Discard, spooled.Digest) == nil
	return spooled.Digest, spooled.Size, w.exclusively(func() error {
		w.wanted[spooled.Digest] = true
		if intact && w.store.HasFile(spooled.Digest) {
			spooled.Discard()
			return nil
		}
		return w.receive(spooled)
	})
}

// spool copies content to a temporary file, and closes that.
func (w *Writer) spool(c disk.Codec, r io.Reader) (disk.Spooled, error) {
	spooled, err := w.store.content(c, tempName).Spool(r)
	if err != nil {
		return spooled, err
	}
	return spooled, spooled.File.Close()
}

// receive names a spooled file, which then waits for publishContent.
func (w *Writer) receive(spooled disk.Spooled) error {
	if err := w.store.content(w.codec, tempName).Keep(spooled); err != nil {
		return err
	}
	w.incoming[spooled.Digest] = true
	return nil
}

func (w *Writer) publishContent() error {
	if len(w.incoming) == 0 {
		return nil
	}
	w.sweep = true
	return w.store.content(w.codec, tempName).Publish(w.store.content(w.codec, filesName), w.incoming)
}

// HasFile reports whether the store holds content with this digest.
func (s *Store) HasFile(digest string) bool {
	c, err := s.dataKey.Codec()
	return err == nil && (s.content(c, tempName).Has(digest) || s.content(c, filesName).Has(digest))
}

// Open reads content by its digest. If that is damaged, reading ends with
// ErrDamaged instead of io.EOF.
func (s *Store) Open(digest string) (io.ReadCloser, error) {
	c, err := s.dataKey.Codec()
	if err != nil {
		return nil, err
	}
	// In the order in which content moves.
	for _, folder := range []string{tempName, filesName} {
		if content, err := s.content(c, folder).Open(digest); err == nil {
			return content, nil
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
	return disk.From(content)(w)
}
