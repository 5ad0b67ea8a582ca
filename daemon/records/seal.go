package records

import (
	"encoding/json"
	"io"
)

// Encrypts reports whether there is an age key.
func (f *File) Encrypts() bool { return f.encrypts }

// Seal encodes a value that may hold a secret, encrypted if there is an age key.
func (f *File) Seal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return f.sealer.Seal(data)
}

// Unseal undoes Seal. what names the value in an error.
func (f *File) Unseal(what string, sealed []byte, value any) error {
	data, err := f.sealer.Unseal(what, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// Reseal encrypts, in place, what Seal may have returned while there was no key.
func (f *File) Reseal(sealed *[]byte) (err error) {
	var value json.RawMessage
	if len(*sealed) == 0 {
		return nil
	}
	if err = f.Unseal("the data folder "+f.dir, *sealed, &value); err == nil {
		*sealed, err = f.Seal(value)
	}
	return err
}

// WriteSealed is WriteFile, encrypted if there is an age key.
func (f *File) WriteSealed(path string, fill func(io.Writer) error) error {
	return f.WriteFile(path, f.sealer.Encrypted(fill))
}

// ReadSealed returns the content of what WriteSealed wrote.
func (f *File) ReadSealed(what string, file io.Reader) (io.Reader, error) {
	return f.sealer.Decrypt(what, file)
}
