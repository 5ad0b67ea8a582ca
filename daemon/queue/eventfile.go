package queue

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"opera/daemon/records"
)

// A run's events lie in a file, as a line of JSON each. With an age key, the first
// line is a sealed key of the file's own, the others are encrypted with that, and
// all are in base64. An age stream could not be read while it grows.

const eventKeySize = 32

// An eventWriter writes a file of events.
type eventWriter struct {
	file io.Writer
	// cipher is nil for a plain file.
	cipher cipher.AEAD
}

func newEventWriter(file io.Writer, folder *records.File) (w eventWriter, err error) {
	if w.file = file; !folder.Encrypts() {
		return w, nil
	}
	key := make([]byte, eventKeySize)
	rand.Read(key)
	sealed, err := folder.Seal(key)
	if err == nil {
		w.cipher, err = newCipher(key)
	}
	if err == nil {
		_, err = io.WriteString(file, base64.StdEncoding.EncodeToString(sealed)+"\n")
	}
	return w, err
}

func (w eventWriter) write(event json.RawMessage) error {
	if w.cipher != nil {
		event = base64.StdEncoding.AppendEncode(nil, w.cipher.Seal(nil, nil, event, nil))
	}
	_, err := w.file.Write(append(event, '\n'))
	return err
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// A tail is a reader's place in a file of events.
type tail struct {
	path          string
	folder        *records.File
	after, number int
	offset        int64
	cipher        cipher.AEAD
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
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			t.offset += int64(len(line))
			err = t.take(line[:len(line)-1], emit)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tail) take(line []byte, emit func(int, json.RawMessage) error) (err error) {
	if !bytes.HasPrefix(line, []byte("{")) {
		if line, err = base64.StdEncoding.AppendDecode(nil, line); err != nil {
			return err
		}
		if t.cipher == nil {
			return t.learnKey(line)
		}
		if line, err = t.cipher.Open(nil, nil, line, nil); err != nil {
			return err
		}
	}
	if t.number++; t.number <= t.after {
		return nil
	}
	return emit(t.number, line)
}

func (t *tail) learnKey(sealed []byte) (err error) {
	var key []byte
	if err = t.folder.Unseal("the run's events", sealed, &key); err == nil {
		t.cipher, err = newCipher(key)
	}
	return err
}
