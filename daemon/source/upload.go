package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"

	"opera/daemon/api"
	"opera/workflow"
)

// fileName is that of an upload or download, whose form is told from its content.
const fileName = "service"

// Add keeps an uploaded file.
func (s *Store) Add(content io.Reader) (upload api.Upload, err error) {
	scratch, err := s.newScratch()
	if err != nil {
		return upload, err
	}
	defer scratch.remove()
	file, err := os.OpenFile(filepath.Join(scratch.dir, fileName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return upload, err
	}
	digest := sha256.New()
	upload.Size, err = io.Copy(io.MultiWriter(file, digest), s.Limit(content))
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return upload, err
	}
	if upload.Size == 0 {
		return upload, api.Errorf(workflow.Invalid, "the source is empty; send a CSAR or a template as the body")
	}
	upload.ID = hex.EncodeToString(digest.Sum(nil))
	return upload, s.keep(scratch.dir, upload.ID)
}

// CheckSize refuses a size over the limit.
func (s *Store) CheckSize(size int64) error {
	if size > s.maxBytes {
		return api.Errorf(api.TooLarge, "the source is larger than the limit of %d MiB; make it smaller, or raise --max-source of `opera serve`", s.maxBytes>>20)
	}
	return nil
}

// Limit returns a reader that fails once content has passed the limit.
func (s *Store) Limit(content io.Reader) io.Reader { return &limited{content: content, store: s} }

type limited struct {
	content io.Reader
	store   *Store
	size    int64
}

func (l *limited) Read(buffer []byte) (int, error) {
	n, err := l.content.Read(buffer)
	l.size += int64(n)
	return n, cmp.Or(l.store.CheckSize(l.size), err)
}
