package parser

import (
	"slices"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

// Ciphertexts lists the !vault values in r.
func (r Raw) Ciphertexts() (all []string) {
	for n := range r.node.Tagged() {
		if n.Tag == yamldoc.Vault && !slices.Contains(all, n.Text) {
			all = append(all, n.Text)
		}
	}
	return all
}

// Decrypted returns r with the texts of its !vault values, which it lacks once it has been stored.
func (r Raw) Decrypted(decrypt Decrypter) (Raw, error) {
	ciphertexts := r.Ciphertexts()
	if ciphertexts == nil || r.decrypted != nil {
		return r, nil
	}
	texts, err := decrypt(ciphertexts)
	r.decrypted = map[string]string{}
	for i, text := range texts {
		r.decrypted[ciphertexts[i]] = text
	}
	return r, err
}

// Text returns a scalar as it was written, or "".
func (r Raw) Text() (text string) {
	switch {
	case r.text != nil:
		return *r.text
	case r.node.IsScalar() && r.node.Tag == yamldoc.Untagged:
		return r.node.Text
	case r.node != nil:
		text, _ = value.Print(r.read(r.node).Literal)
	}
	return text
}
