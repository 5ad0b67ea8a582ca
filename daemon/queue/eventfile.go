package queue

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"opera/daemon/records"
	"opera/internal/disk"
)

// A run's events lie in a file, as a line of JSON each. With an age key, the file is
// encrypted as a state's logs are.

// An eventWriter writes a file of events.
type eventWriter struct{ file io.Writer }

func newEventWriter(file io.Writer, folder *records.File) (eventWriter, error) {
	codec, err := folder.Codec()
	if err != nil {
		return eventWriter{io.Discard}, err
	}
	return eventWriter{codec.Writer(file)}, nil
}

func (w eventWriter) write(event json.RawMessage) error {
	_, err := w.file.Write(append(event, '\n'))
	return err
}

// A tail is a reader's place in a file of events.
type tail struct {
	path          string
	folder        *records.File
	after, number int
	reader        disk.Reader
	// begun is what has been read of an event that is not yet whole.
	begun []byte
}

// catchUp emits the whole events that are new.
func (t *tail) catchUp(emit func(int, json.RawMessage) error) error {
	file, err := os.Open(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if t.reader.File = file; t.reader.Offset == 0 {
		first, found := firstByte(file)
		if !found {
			return nil
		}
		if first != '{' {
			if t.reader.Codec, err = t.folder.StoredCodec(); err != nil {
				return err
			}
		}
	}
	for lines := bufio.NewReader(&t.reader); ; {
		part, err := lines.ReadBytes('\n')
		if t.begun = append(t.begun, part...); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.take(emit)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tail) take(emit func(int, json.RawMessage) error) error {
	event := t.begun[:len(t.begun)-1]
	t.begun = nil
	if t.number++; t.number <= t.after {
		return nil
	}
	return emit(t.number, event)
}

// firstByte tells a file's form: JSON starts with a brace, and a frame with a zero.
func firstByte(file io.ReaderAt) (first byte, found bool) {
	var start [1]byte
	n, _ := file.ReadAt(start[:], 0)
	return start[0], n == 1
}
