package state

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"filippo.io/age"
)

// ageMagic starts every age file.
const ageMagic = "age-encryption.org/"

func parseIdentities(key string) ([]age.Identity, error) {
	if key = strings.TrimSpace(strings.TrimPrefix(key, "\ufeff")); key == "" {
		return nil, nil
	}
	identities, err := age.ParseIdentities(strings.NewReader(key))
	if err != nil {
		// The library's message may quote the key.
		return nil, errors.New("the age key cannot be read: OPERA_AGE_KEY, or the file that OPERA_AGE_KEY_FILE names, " +
			"must hold an AGE-SECRET-KEY-... line as age-keygen writes it")
	}
	return identities, nil
}

func missingKey(what string) error {
	return fmt.Errorf("%s is %w: give its age key in OPERA_AGE_KEY, or name the key's file in OPERA_AGE_KEY_FILE", what, ErrKey)
}

// codec returns the codec of the state's data key, or the plain one if it has none.
func (s *Store) codec() (codec, error) {
	wrapped, err := os.ReadFile(s.path(keyName))
	if errors.Is(err, fs.ErrNotExist) {
		return codec{}, nil
	}
	if err != nil {
		return codec{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wrapped != nil && bytes.Equal(wrapped, s.wrapped) {
		return s.unwrapped, nil
	}
	dataKey, err := s.Unseal("the state in "+s.dir, wrapped)
	if errors.Is(err, ErrKey) {
		return codec{}, err
	}
	if err != nil || len(dataKey) != dataKeySize || !bytes.HasPrefix(wrapped, []byte(ageMagic)) {
		return codec{}, s.damaged("%s cannot be read", s.path(keyName))
	}
	if s.unwrapped, err = newCodec(dataKey); err == nil {
		s.wrapped = wrapped
	}
	return s.unwrapped, err
}

// Encrypted turns what fill writes into an age file, if there is a key. It
// serves whatever must be readable without the state's own data key.
func (s *Store) Encrypted(fill func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		identities, err := s.identities()
		if err != nil {
			return err
		}
		if len(identities) == 0 {
			return fill(w)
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
func (s *Store) Decrypt(what string, r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if !isAgeFile(buffered) {
		return buffered, nil
	}
	identities, err := s.identities()
	if err != nil {
		return nil, fmt.Errorf("%s is %w, and %w", what, ErrKey, err)
	}
	if len(identities) == 0 {
		return nil, missingKey(what)
	}
	plain, err := age.Decrypt(buffered, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, fmt.Errorf("%s is %w with another age key: check OPERA_AGE_KEY and OPERA_AGE_KEY_FILE", what, ErrKey)
	}
	return plain, err
}

// Seal encrypts data with the age key, for a caller that keeps it elsewhere.
// Without a key it stays plain.
func (s *Store) Seal(data []byte) ([]byte, error) {
	var sealed bytes.Buffer
	err := s.Encrypted(copyFrom(bytes.NewReader(data)))(&sealed)
	return sealed.Bytes(), err
}

// Unseal undoes Seal. what names the data in an error.
func (s *Store) Unseal(what string, data []byte) ([]byte, error) {
	plain, err := s.Decrypt(what, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
