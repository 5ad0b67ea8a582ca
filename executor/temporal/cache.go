package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"opera/executor"
	"opera/internal/disk"
)

// A cache keeps files by digest, and drops those longest unused. Assignments hold
// their files open, so dropping one harms nobody, and workers may share a cache.
type cache struct {
	dir   string
	limit int64
	// grown says that files were added since the last trim.
	grown atomic.Bool
	turns [64]chan struct{}
}

func openCache(parent string, limit int64) (*cache, error) {
	// A folder of its own, since whatever is in it may be deleted.
	c := &cache{dir: filepath.Join(parent, "opera-files"), limit: limit}
	if err := cmp.Or(os.MkdirAll(c.dir, 0o700), os.Chmod(c.dir, 0o700)); err != nil {
		return nil, fmt.Errorf("the worker's cache cannot be made; choose another folder: %w", err)
	}
	for i := range c.turns {
		c.turns[i] = make(chan struct{}, 1)
	}
	c.trim()
	return c, nil
}

func (c *cache) content() disk.Content {
	// Nothing is flushed, since each copy is checked before it is used.
	return disk.Content{Staging: disk.Staging{Dir: c.dir, NoSync: true}, Damaged: fmt.Errorf}
}

// heldFiles are an assignment's open, verified files. They implement executor.Contents.
type heldFiles map[string]*os.File

func (h heldFiles) Open(digest string) (io.ReadCloser, error) {
	if h[digest] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(io.NewSectionReader(h[digest], 0, math.MaxInt64)), nil
}

// hold puts the sound copies that the cache has into held, and returns the other files, each once.
func (c *cache) hold(files []executor.File, held heldFiles) (missing []executor.File) {
	seen := map[string]bool{}
	for _, file := range files {
		if seen[file.Digest] {
			continue
		}
		seen[file.Digest] = true
		if kept := c.open(file); kept != nil {
			held[file.Digest] = kept
		} else {
			missing = append(missing, file)
		}
	}
	return missing
}

func (c *cache) open(file executor.File) *os.File {
	kept, err := c.content().Open(file.Digest)
	if err != nil {
		return nil
	}
	if size, err := io.Copy(io.Discard, kept); err != nil || size != file.Size {
		kept.Close()
		return nil
	}
	_ = os.Chtimes(kept.File.Name(), time.Time{}, time.Now()) // at worst it is dropped early
	return kept.File
}

// awaitTurn makes assignments that lack the same large file fetch one after the
// other, so that all but the first find it in the cache.
func (c *cache) awaitTurn(ctx context.Context, missing []executor.File) (done func(), err error) {
	largest := slices.MaxFunc(missing, func(a, b executor.File) int { return cmp.Compare(a.Size, b.Size) })
	if largest.Size <= maxPayload {
		return func() {}, nil
	}
	turn := c.turns[crc32.ChecksumIEEE([]byte(largest.Digest))%uint32(len(c.turns))]
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// add reads one file from source into the cache and into held.
func (c *cache) add(file executor.File, source io.Reader, held heldFiles) error {
	spooled, err := c.content().Spool(io.LimitReader(source, file.Size))
	if err != nil {
		return err
	}
	if spooled.Digest != file.Digest {
		spooled.Discard()
		return errors.New("its content does not match its digest")
	}
	held[file.Digest] = spooled.File
	c.grown.Store(true)
	_ = c.content().Keep(spooled) // if a trim has taken it, the open file still serves
	return nil
}

// release closes an assignment's files, and brings the cache back within its limit.
func (c *cache) release(held heldFiles) {
	for _, file := range held {
		file.Close()
	}
	if c.grown.Swap(false) {
		c.trim()
	}
}

// trim passes over errors, which come of another trim at the same time.
func (c *cache) trim() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := c.limit
	for _, file := range files {
		if file.Size() > room {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		} else {
			room -= file.Size()
		}
	}
}
