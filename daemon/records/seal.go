package records

import (
	"encoding/json"
	"io"

	"opera/internal/disk"
)

// Encrypts reports whether there is an age key.
func (f *File) Encrypts() bool { return f.key.Given() }

// Seal encodes a value that may hold a secret, encrypted if there is an age key.
func (f *File) Seal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return f.key.Seal(data)
}

// Unseal undoes Seal. what names the value in an error.
func (f *File) Unseal(what string, sealed []byte, value any) error {
	data, err := f.key.Unseal(what, sealed)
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
func (f *File) WriteSealed(path string, fill disk.Fill) error {
	return f.WriteFile(path, f.key.Encrypted(fill))
}

// EncryptFiles encrypts what WriteSealed wrote below root while there was no key.
func (f *File) EncryptFiles(root string) error { return f.key.EncryptFiles(f.staging, root) }

// EncryptBackups is EncryptFiles for what Migrate has set aside.
func (f *File) EncryptBackups() error { return f.EncryptFiles(f.path(backupsName)) }

// ReadSealed returns the content of what WriteSealed wrote.
func (f *File) ReadSealed(what string, file io.Reader) (io.Reader, error) {
	return f.key.Decrypt(what, file)
}
