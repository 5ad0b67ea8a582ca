package temporal

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"opera/internal/disk"
)

// A Key is the secret that a coordinator shares with its workers.
type Key [32]byte

// ParseKey reads a key in hex. Its error does not repeat the text.
func ParseKey(text string) (Key, error) {
	secret, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(secret) != len(Key{}) {
		return Key{}, errors.New("a key is 32 bytes, written as 64 hex digits")
	}
	return Key(secret), nil
}

func (k Key) derive(purpose, from string) []byte {
	mac := hmac.New(sha256.New, k[:])
	fmt.Fprintf(mac, "%s\x00%s\x00%s", protocol, purpose, from)
	return mac.Sum(nil)
}

// alias is the name that Temporal sees, which means nothing without the key.
func (k Key) alias(kind, name string) string {
	return fmt.Sprintf("opera-%s-%x", kind, k.derive(kind, name)[:16])
}

func (k Key) queue(name string) string { return k.alias("queue", name) }

// A seal encrypts and authenticates the messages of one workflow, with a key
// that no other workflow has. Each message is bound to a label, so that one
// kind cannot pass for another.
type seal struct{ codec disk.Codec }

func (k Key) sealFor(workflowID string) seal {
	return seal{disk.NewCodec([32]byte(k.derive("seal", workflowID)))}
}

var errNotSealed = errors.New("a message was not sealed for this operation with OPERA_WORKER_KEY")

func (s seal) close(label string, message any) []byte {
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(message); err != nil {
		panic(err) // the messages are plain structs of this package
	}
	return s.codec.Seal(plain.Bytes(), label)
}

func (s seal) open(label string, sealed []byte, message any) error {
	plain, intact := s.codec.Open(sealed, label)
	if !intact {
		return errNotSealed
	}
	return gob.NewDecoder(bytes.NewReader(plain)).Decode(message)
}
