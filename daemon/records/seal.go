package records

import "encoding/json"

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
