package disk

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"filippo.io/age"
)

// ageMagic starts every age file.
const ageMagic = "age-encryption.org/"

// ErrKey is wrapped by the error of data that the given key, or none, cannot open.
var ErrKey = errors.New("encrypted")

// A Key is the user's age key. Without one, it leaves data plain.
type Key struct {
	given      bool
	identities func() ([]age.Identity, error)
}

// NewKey takes an age identity (AGE-SECRET-KEY-...), a key file's content, or nothing.
func NewKey(text string) Key {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	return Key{text != "", sync.OnceValues(func() ([]age.Identity, error) { return parseIdentities(text) })}
}

func parseIdentities(text string) ([]age.Identity, error) {
	if text == "" {
		return nil, nil
	}
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		// The library's message may quote the key.
		return nil, errors.New("the age key cannot be read: OPERA_AGE_KEY, or the file that OPERA_AGE_KEY_FILE names, " +
			"must hold an AGE-SECRET-KEY-... line as age-keygen writes it")
	}
	return identities, nil
}

// Given reports whether there is a key.
func (k Key) Given() bool { return k.given }

// Check refuses a key that cannot be read.
func (k Key) Check() error {
	_, err := k.identities()
	return err
}

// Encrypted turns what fill writes into an age file, if there is a key.
func (k Key) Encrypted(fill Fill) Fill {
	if !k.given {
		return fill
	}
	return func(w io.Writer) error {
		identities, err := k.identities()
		if err != nil {
			return err
		}
		var recipient age.Recipient
		switch identity := identities[0].(type) {
		case *age.X25519Identity:
			recipient = identity.Recipient()
		case *age.HybridIdentity:
			recipient = identity.Recipient()
		default:
			return fmt.Errorf("an age key of type %T is not supported", identity)
		}
		sealed, err := age.Encrypt(w, recipient)
		if err != nil {
			return err
		}
		if err := fill(sealed); err != nil {
			return err
		}
		return sealed.Close()
	}
}

func isAgeFile(r *bufio.Reader) bool {
	start, _ := r.Peek(len(ageMagic))
	return string(start) == ageMagic
}

// Decrypt undoes Encrypted. what names the data in an error.
func (k Key) Decrypt(what string, r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if !isAgeFile(buffered) {
		return buffered, nil
	}
	if !k.given {
		return nil, fmt.Errorf("%s is %w: give its age key in OPERA_AGE_KEY, or name the key's file in OPERA_AGE_KEY_FILE", what, ErrKey)
	}
	identities, err := k.identities()
	if err != nil {
		return nil, fmt.Errorf("%s is %w, and %w", what, ErrKey, err)
	}
	plain, err := age.Decrypt(buffered, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, fmt.Errorf("%s is %w with another age key: check OPERA_AGE_KEY and OPERA_AGE_KEY_FILE", what, ErrKey)
	}
	return plain, err
}

// Seal is Encrypted, for data in memory.
func (k Key) Seal(data []byte) ([]byte, error) {
	var sealed bytes.Buffer
	err := k.Encrypted(Bytes(data))(&sealed)
	return sealed.Bytes(), err
}

// Unseal undoes Seal. what names the data in an error.
func (k Key) Unseal(what string, data []byte) ([]byte, error) {
	plain, err := k.Decrypt(what, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// EncryptFiles makes an age file of each plain one at or below root.
func (k Key) EncryptFiles(staging Staging, root string) error {
	return EachFile(root, func(path string, _ os.FileInfo) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		buffered := bufio.NewReader(file)
		if isAgeFile(buffered) {
			return nil
		}
		return staging.WriteFile(path, k.Encrypted(From(buffered)))
	})
}
