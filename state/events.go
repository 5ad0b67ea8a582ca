package state

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"opera/internal/disk"
)

// The bounds on the events that are kept. The newest run's always are.
const (
	keptEventRuns  = 100
	keptEventBytes = 256 << 20
)

// CreateEvents starts the file of a committed run's events, a line each, and
// drops those of the oldest runs.
func (w *Writer) CreateEvents(id string) (*LogFile, error) {
	c, err := w.currentCodec()
	if err == nil {
		err = cmp.Or(os.MkdirAll(w.store.path(eventsName), disk.DirMode), w.store.pruneEvents())
	}
	if err != nil {
		return nil, w.store.explainWrite(err)
	}
	file, err := os.OpenFile(w.store.eventsPath(id, c), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, disk.FileMode)
	if err != nil {
		return nil, w.store.explainWrite(err)
	}
	return &LogFile{codec: c, path: file.Name(), staging: w.store.staging, file: file}, nil
}

func (s *Store) eventsPath(id string, c disk.Codec) string {
	return s.path(eventsName, id+".jsonl"+c.Suffix())
}

func (s *Store) pruneEvents() error {
	entries, err := disk.ReadDir(s.path(eventsName))
	slices.Reverse(entries)
	var total int64
	for newer, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
		if newer+1 >= keptEventRuns || total > keptEventBytes {
			err = errors.Join(err, os.Remove(s.path(eventsName, entry.Name())))
		}
	}
	return err
}

// An EventReader is a place in a run's events, which may still be growing.
type EventReader struct {
	store *Store
	id    string
	// emitted is the number of the last event that was passed on, and read of the last that was read from file.
	emitted, read int
	file          *os.File
	lines         *bufio.Reader
	// begun is what has been read of an event that is not yet whole.
	begun []byte
}

// ReadEvents returns a reader of the events, numbered from 1, that come after a number.
// id must be that of a run.
func (s *Store) ReadEvents(id string, after int) *EventReader {
	return &EventReader{store: s, id: id, emitted: after}
}

// CatchUp emits the whole events that are new.
func (r *EventReader) CatchUp(emit func(number int, event json.RawMessage) error) error {
	if !r.isCurrent() {
		if err := r.open(); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	for {
		part, err := r.lines.ReadBytes('\n')
		if r.begun = append(r.begun, part...); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		event := r.begun[:len(r.begun)-1]
		if r.begun, r.read = nil, r.read+1; r.read <= r.emitted {
			continue
		}
		r.emitted = r.read
		if err := emit(r.emitted, event); err != nil {
			return err
		}
	}
}

// isCurrent is false once the file has been rewritten, to hide a secret that was learnt late.
func (r *EventReader) isCurrent() bool {
	if r.file == nil {
		return false
	}
	opened, openedErr := r.file.Stat()
	named, namedErr := os.Stat(r.file.Name())
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

func (r *EventReader) open() (err error) {
	r.Close()
	r.read, r.begun = 0, nil
	current, err := r.store.dataKey.Codec()
	if err != nil {
		return err
	}
	for _, c := range current.Readable() {
		if r.file, err = os.Open(r.store.eventsPath(r.id, c)); err == nil {
			r.lines = bufio.NewReader(&disk.Reader{File: r.file, Codec: c})
			return nil
		}
	}
	if r.file, err = os.Open(r.store.addedEventsPath(r.id)); err != nil {
		return err
	}
	plain, err := r.store.key.Decrypt("the history", r.file)
	if r.lines = bufio.NewReader(plain); err != nil {
		r.Close()
	}
	return err
}

// Close lets go of the file.
func (r *EventReader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
