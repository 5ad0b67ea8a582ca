package state

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
)

const (
	// dataKeySize covers an AES-256 key and an HMAC key.
	dataKeySize = 64
	// sealedSuffix ends the name of a file that is made of encrypted frames.
	sealedSuffix = ".enc"
	frameSize    = 64 << 10
)

var errBadFrame = errors.New("an encrypted part fails its check")

// A codec protects stored bytes. The zero codec adds a checksum to records and
// leaves files as they are; one made from a data key encrypts both.
type codec struct {
	aead    cipher.AEAD
	nameKey []byte
}

func newCodec(dataKey []byte) (codec, error) {
	block, err := aes.NewCipher(dataKey[:dataKeySize/2])
	if err != nil {
		return codec{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return codec{aead, dataKey[dataKeySize/2:]}, err
}

func (c codec) encrypts() bool { return c.aead != nil }

// seal binds data to the place where it is stored.
func (c codec) seal(data []byte, place string) []byte {
	if c.encrypts() {
		return c.aead.Seal(nil, nil, data, []byte(place))
	}
	return binary.BigEndian.AppendUint32(slices.Clip(data), checksum(data, place))
}

// open undoes seal, and reports whether the bytes are intact.
func (c codec) open(stored []byte, place string) ([]byte, bool) {
	if len(stored) < crc32.Size {
		return nil, false
	}
	// Read first: a damaged length then faults before anything is allocated.
	end := len(stored) - crc32.Size
	sum := binary.BigEndian.Uint32(stored[end:])
	if c.encrypts() {
		data, err := c.aead.Open(nil, nil, stored, []byte(place))
		return data, err == nil
	}
	return stored[:end], sum == checksum(stored[:end], place)
}

func checksum(data []byte, place string) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(place)), crc32.IEEETable, data)
}

// conceal turns a node's ID or a digest into a name that gives nothing away.
func (c codec) conceal(name string) string {
	if !c.encrypts() {
		return name
	}
	mac := hmac.New(sha256.New, c.nameKey)
	mac.Write([]byte(name))
	return hex.EncodeToString(mac.Sum(nil))
}

func (c codec) suffix() string {
	if c.encrypts() {
		return sealedSuffix
	}
	return ""
}

// readable lists the codecs that a file may have been written with. Plain
// files remain while a state is being encrypted.
func (c codec) readable() []codec {
	if c.encrypts() {
		return []codec{c, {}}
	}
	return []codec{c}
}

// openFile reads the first of the paths that exists.
func (c codec) openFile(paths ...string) (io.ReadCloser, error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if c.encrypts() {
			return &frameReader{codec: c, file: file}, nil
		}
		return file, nil
	}
	return nil, fs.ErrNotExist
}

// writer encrypts each Write at once, so that a log can be read as it grows.
func (c codec) writer(w io.Writer) io.Writer {
	if c.encrypts() {
		return frameWriter{c, w}
	}
	return w
}

// A frameWriter writes frames: a length of four bytes, then sealed data.
type frameWriter struct {
	codec codec
	file  io.Writer
}

func (w frameWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, frameSize) {
		size := len(chunk) + w.codec.aead.Overhead()
		frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+size), uint32(size))
		if _, err := w.file.Write(w.codec.aead.Seal(frame, nil, chunk, nil)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// A frameReader ends at a half-written frame: a log may still be growing, and
// content is checked against its digest.
type frameReader struct {
	codec  codec
	file   *os.File
	unread []byte
}

func (r *frameReader) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if r.unread, err = r.next(); errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, io.EOF
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, err
}

func (r *frameReader) next() ([]byte, error) {
	var size uint32
	if err := binary.Read(r.file, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > uint32(frameSize+r.codec.aead.Overhead()) {
		return nil, errBadFrame
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r.file, frame); err != nil {
		return nil, err
	}
	data, ok := r.codec.open(frame, "")
	if !ok {
		return nil, errBadFrame
	}
	return data, nil
}

func (r *frameReader) Close() error { return r.file.Close() }
