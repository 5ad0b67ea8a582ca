package temporal

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"opera/executor"
	"opera/executor/contracttest"
)

type countedContents struct {
	executor.Contents
	opened atomic.Int32
}

func (c *countedContents) Open(digest string) (io.ReadCloser, error) {
	c.opened.Add(1)
	return c.Contents.Open(digest)
}

func TestAFileTravelsOnceUnlessItsCopyIsDamaged(t *testing.T) {
	s, text := newSite(t), noise(2*maxPayload)
	w, e := s.worker(WorkerOptions{Executor: echo}), s.coordinator()
	sample := contracttest.NewSample(executor.Shell, "run.sh", text)
	contents := &countedContents{Contents: sample}
	runOnce := func() {
		op := sample.Operation
		op.ID = noise(16)
		if result := e.Run(t.Context(), op, contents, nil); result.Outputs["run.sh"] != text {
			t.Errorf("the file did not arrive: %+v", result.Failure)
		}
	}
	var together sync.WaitGroup
	for range 4 {
		together.Go(runOnce)
	}
	together.Wait()
	if n := contents.opened.Load(); n != 1 {
		t.Errorf("it was sent %d times", n)
	}

	kept := filepath.Join(w.cache.dir, sample.Files[0].Digest)
	for _, path := range []string{kept, w.cache.dir} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not the owner's alone: %v", path, err)
		}
	}
	check(t, os.WriteFile(kept, []byte(noise(len(text))), 0o600))
	runOnce()
}

func TestAFileThatIsMissingOrWrongStopsTheOperation(t *testing.T) {
	s := newSite(t)
	s.worker(WorkerOptions{Executor: echo})
	e, short, missing := s.coordinator(), newSample(), newSample()
	short.Add("short", "text").Size--
	missing.Add("missing", "other").Digest = strings.Repeat("0", 64)
	for words, sample := range map[string]*contracttest.Sample{"short: its content does not match": short, "does not exist": missing} {
		if !sample.Run(t, e).Failed(executor.Failed, words).Failure.Untouched {
			t.Errorf("%s: it counts as begun", words)
		}
	}
}

func TestTheCacheDropsWhatWasLongestUnused(t *testing.T) {
	c, err := openCache(t.TempDir(), 8)
	check(t, err)
	sample, held := contracttest.NewSample(executor.Shell, "old", "aaaa"), heldFiles{}
	sample.Add("unused", "bbbb")
	sample.Add("new", "cccc")
	sample.Add("larger than the cache", "ddddddddd")
	source := strings.NewReader("aaaabbbbccccddddddddd")
	for i, file := range sample.Files {
		check(t, c.add(file, source, held))
		check(t, os.Chtimes(filepath.Join(c.dir, file.Digest), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	used := heldFiles{}
	c.hold(sample.Files[:1], used)
	c.release(used)

	if missing := c.hold(sample.Files, used); len(missing) != 2 || missing[0].Path != "unused" {
		t.Errorf("dropped %+v", missing)
	}
	dropped, err := held.Open(sample.Files[1].Digest)
	check(t, err)
	if text, _ := io.ReadAll(dropped); string(text) != "bbbb" {
		t.Errorf("a sample that held a dropped file read %q", text)
	}
}

func TestAStreamRepeatsALostChunkAndCatchesUp(t *testing.T) {
	text := []byte(noise(3 * maxPayload))
	s := &stream{file: io.NopCloser(bytes.NewReader(text))}
	for _, offset := range []int{maxPayload, maxPayload, 2 * maxPayload, 3 * maxPayload, 3 * maxPayload} {
		if chunk, err := s.chunkAt(int64(offset)); err != nil || !bytes.Equal(chunk, text[offset:min(offset+maxPayload, len(text))]) {
			t.Errorf("at %d: got %d bytes, %v", offset, len(chunk), err)
		}
	}
}
