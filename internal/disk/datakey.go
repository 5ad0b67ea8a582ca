package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"
)

// dataKeySize covers an AES-256 key and an HMAC key.
const dataKeySize = 64

// A DataKey is a random key in an age file. age itself is too slow for each
// record, and its files cannot be read while they grow.
type DataKey struct {
	Path string
	Key  Key
	// Of names what it protects, in errors.
	Of      string
	Damaged Damaged

	mu sync.Mutex
	// unwrapped is the codec of the file whose content is wrapped.
	wrapped   []byte
	unwrapped Codec
}

// Codec returns the key's codec, or the plain one if there is no such file.
func (d *DataKey) Codec() (Codec, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.read()
}

// Ensure is Codec, but first makes a missing data key if there is an age key.
// The caller's lock must keep other processes from doing the same.
func (d *DataKey) Ensure(staging Staging) (Codec, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if codec, err := d.read(); err != nil || codec.Encrypts() || !d.Key.Given() {
		return codec, err
	}
	secret := make([]byte, dataKeySize)
	rand.Read(secret)
	if err := staging.WriteFile(d.Path, d.Key.Encrypted(Bytes(secret))); err != nil {
		return Codec{}, err
	}
	return d.read()
}

func (d *DataKey) read() (Codec, error) {
	wrapped, err := os.ReadFile(d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Codec{}, nil
	}
	if err != nil {
		return Codec{}, err
	}
	if d.wrapped != nil && bytes.Equal(wrapped, d.wrapped) {
		return d.unwrapped, nil
	}
	secret, err := d.Key.Unseal(d.Of, wrapped)
	if errors.Is(err, ErrKey) {
		return Codec{}, err
	}
	if err != nil || len(secret) != dataKeySize || !bytes.HasPrefix(wrapped, []byte(ageMagic)) {
		return Codec{}, d.Damaged("%s cannot be read", d.Path)
	}
	d.wrapped, d.unwrapped = wrapped, NewCodec([32]byte(secret))
	d.unwrapped.nameKey = secret[32:]
	return d.unwrapped, nil
}
