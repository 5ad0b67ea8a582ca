package source

import (
	"cmp"
	"io"
	"path/filepath"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/disk"
)

// fileName is that of an upload or download, whose form is told from its content.
const fileName = "service"

// Add keeps an uploaded file.
func (s *Store) Add(content io.Reader) (upload api.Upload, err error) {
	scratch, err := s.newScratch()
	if err != nil {
		return upload, err
	}
	defer scratch.Remove()
	staging := disk.Staging{Dir: scratch.Dir}
	spooled, err := disk.Content{Staging: staging}.Spool(s.Limit(content))
	if err != nil {
		return upload, err
	}
	defer spooled.Discard()
	if spooled.Size == 0 {
		return upload, diag.Errorf(diag.Invalid, "the source is empty; send a CSAR or a template as the body")
	}
	if err := staging.Install(spooled.File.Name(), filepath.Join(scratch.Dir, fileName)); err != nil {
		return upload, err
	}
	return api.Upload{ID: spooled.Digest, Size: spooled.Size}, s.keep(scratch.Dir, spooled.Digest)
}

// CheckSize refuses a size over the limit.
func (s *Store) CheckSize(size int64) error {
	if size > s.maxBytes {
		return s.tooLarge()
	}
	return nil
}

func (s *Store) tooLarge() error {
	return diag.Errorf(api.TooLarge, "the source is larger than the limit of %d MiB; make it smaller, or raise the daemon's max-source", s.maxBytes>>20)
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
