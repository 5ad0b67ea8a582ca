package disk

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
)

// SealedSuffix ends the name of a file that is made of encrypted frames.
const SealedSuffix = ".enc"

// A Codec protects stored bytes. The zero Codec adds a checksum to records and
// leaves files as they are; one with a key encrypts both with AES-256-GCM.
type Codec struct {
	aead cipher.AEAD
	// nameKey is set in the codec of a DataKey.
	nameKey []byte
}

// NewCodec returns a codec that encrypts.
func NewCodec(key [32]byte) Codec {
	// Neither call can fail on a key of this size.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return Codec{aead: aead}
}

// Encrypts reports whether the codec has a key.
func (c Codec) Encrypts() bool { return c.aead != nil }

// Seal binds data to the place where it is stored.
func (c Codec) Seal(data []byte, place string) []byte {
	if c.Encrypts() {
		return c.aead.Seal(nil, nil, data, []byte(place))
	}
	return binary.BigEndian.AppendUint32(slices.Clip(data), checksum(data, place))
}

// Open undoes Seal, and reports whether the bytes are intact.
func (c Codec) Open(stored []byte, place string) ([]byte, bool) {
	if len(stored) < crc32.Size {
		return nil, false
	}
	// Read first: a damaged length then faults before anything is allocated.
	end := len(stored) - crc32.Size
	sum := binary.BigEndian.Uint32(stored[end:])
	if c.Encrypts() {
		data, err := c.aead.Open(nil, nil, stored, []byte(place))
		return data, err == nil
	}
	return stored[:end], sum == checksum(stored[:end], place)
}

func checksum(data []byte, place string) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(place)), crc32.IEEETable, data)
}

// Conceal turns a name into one that gives nothing away.
func (c Codec) Conceal(name string) string {
	if !c.Encrypts() {
		return name
	}
	mac := hmac.New(sha256.New, c.nameKey)
	mac.Write([]byte(name))
	return hex.EncodeToString(mac.Sum(nil))
}

// Suffix ends the names of the codec's files.
func (c Codec) Suffix() string {
	if c.Encrypts() {
		return SealedSuffix
	}
	return ""
}

// Readable lists the codecs that a file may have been written with. Plain
// files remain while a folder is being encrypted.
func (c Codec) Readable() []Codec {
	if c.Encrypts() {
		return []Codec{c, {}}
	}
	return []Codec{c}
}
