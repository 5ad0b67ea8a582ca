package disk

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// An encrypted file is a series of frames: a length of four bytes, then sealed data.
const (
	lengthSize = 4
	frameSize  = 64 << 10
)

// ErrBadFrame says that an encrypted file has changed.
var ErrBadFrame = errors.New("an encrypted part fails its check")

// Writer encrypts each Write at once, so that a file can be read as it grows.
func (c Codec) Writer(w io.Writer) io.Writer {
	if c.Encrypts() {
		return frameWriter{c, w}
	}
	return w
}

// Encoded passes what fill writes through Writer.
func (c Codec) Encoded(fill Fill) Fill {
	return func(w io.Writer) error { return fill(c.Writer(w)) }
}

type frameWriter struct {
	codec Codec
	file  io.Writer
}

func (w frameWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, frameSize) {
		size := len(chunk) + w.codec.aead.Overhead()
		frame := binary.BigEndian.AppendUint32(make([]byte, 0, lengthSize+size), uint32(size))
		if _, err := w.file.Write(w.codec.aead.Seal(frame, nil, chunk, nil)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// A Reader undoes Writer. It ends before a half-written frame, as the file may
// still be growing.
type Reader struct {
	File  io.ReaderAt
	Codec Codec
	// Offset is where in File the reading goes on, also after io.EOF.
	Offset int64
	unread []byte
}

func (r *Reader) Read(p []byte) (n int, err error) {
	if !r.Codec.Encrypts() {
		n, err = r.File.ReadAt(p, r.Offset)
		r.Offset += int64(n)
		return n, err
	}
	if len(r.unread) == 0 {
		r.unread, err = r.nextFrame()
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, err
}

func (r *Reader) nextFrame() ([]byte, error) {
	var length [lengthSize]byte
	if _, err := r.File.ReadAt(length[:], r.Offset); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > uint32(frameSize+r.Codec.aead.Overhead()) {
		return nil, ErrBadFrame
	}
	frame := make([]byte, size)
	if _, err := r.File.ReadAt(frame, r.Offset+lengthSize); err != nil {
		return nil, err
	}
	data, ok := r.Codec.Open(frame, "")
	if !ok {
		return nil, ErrBadFrame
	}
	r.Offset += lengthSize + int64(size)
	return data, nil
}

// ReadFile returns all that has been written to a file through Writer.
func (c Codec) ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(&Reader{File: file, Codec: c})
}
