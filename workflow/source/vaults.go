package source

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/value"
	"opera/parser"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/record"
	"opera/workflow/source/bundle"
	"opera/workflow/source/vault"
)

// Vaults finds the passwords for what a deployment has encrypted, once they are needed.
type Vaults struct {
	// Records is nil for a service that is only looked at.
	Records *record.Records
	// Service is nil for a command that reads none. The source is then looked for at Path.
	Service *Service
	Path    string
	NoCode  NoCode

	keyring *vault.Keyring
}

// present returns the keyring of the source as it is now or, if that has gone, of its last revision.
func (v *Vaults) present() *vault.Keyring {
	if v.keyring != nil {
		return v.keyring
	}
	if v.Service != nil && v.Service.source != nil {
		v.keyring = v.Service.Vault
	} else if source, err := csar.OpenFiles(v.Path); err == nil {
		defer source.Close()
		v.keyring = vault.Find(source)
	} else if v.Service != nil {
		v.keyring = v.Service.Vault
	} else {
		v.keyring = v.stored(v.last())
	}
	v.keyring.NoCode = bool(v.NoCode)
	return v.keyring
}

func (v *Vaults) last() int {
	if v.Records == nil {
		return 0
	}
	return v.Records.Deployment.Attempted
}

func (v *Vaults) stored(number int) *vault.Keyring {
	if number != 0 && v.Records.Revision(number) != nil {
		if reading, err := readingOf(v.Records.Revision(number)); err == nil {
			reading.Vault.NoCode = bool(v.NoCode)
			return reading.Vault
		}
	}
	return &vault.Keyring{}
}

// Passwords returns those of today, and those that a revision had, since a vault may have got a
// new one since. The error says why some are lacking, which matters only if one is missed.
func (v *Vaults) Passwords(revision int) ([]executor.VaultPassword, error) {
	var given []executor.VaultPassword
	if v.Service != nil && v.Service.givenPasswords != nil {
		given = v.Service.givenPasswords()
	} else if v.Records != nil {
		given = v.amongInputs(v.last())
	}
	own, lacking := v.present().Passwords()
	return vault.Add(nil, slices.Concat(given, own, v.stored(revision).Kept(), v.amongInputs(revision))...), lacking
}

func (v *Vaults) amongInputs(revision int) (passwords []executor.VaultPassword) {
	if revision == 0 {
		return nil
	}
	for _, input := range v.Records.InputsOf(v.Records.Revision(revision)) {
		if input.Written == nil || input.Written.Raw.Ciphertexts() == nil {
			passwords = append(passwords, passwordIn(input.Name, input.Value, v.Records)...)
		}
	}
	return passwords
}

func passwordIn(name string, input topology.Expr, records *record.Records) []executor.VaultPassword {
	id, isPassword := vault.IDOf(name)
	if !isPassword {
		return nil
	}
	given := record.Constant(input)
	if records != nil {
		given, _ = records.Reveal(given) // a run stops for one that cannot be resolved
	}
	text, _ := value.Print(given)
	return []executor.VaultPassword{{ID: id, Text: text}}
}

// Decrypt is a parser.Decrypter.
func (v *Vaults) Decrypt(ciphertexts []string) ([]string, error) {
	revision := 0
	if v.Service == nil || v.Service.source == nil {
		revision = v.last()
	}
	passwords, lacking := v.Passwords(revision)
	texts, err := vault.Decrypt(passwords, ciphertexts)
	if passwords == nil && lacking != nil {
		return nil, lacking
	} else if err != nil && lacking != nil {
		return nil, fmt.Errorf("%w; %w", err, lacking)
	}
	return texts, err
}

// Reopen is Decrypt for what has been deployed, whose texts a revision may have kept.
func (v *Vaults) Reopen(ciphertexts []string) ([]string, error) {
	for number := v.last(); number > 0; number-- {
		if texts := v.stored(number).Recall(ciphertexts); texts != nil {
			return texts, nil
		}
	}
	return v.Decrypt(ciphertexts)
}

// Explain says what to do about a message of Ansible's that a vault cannot be opened, or returns "".
func (v *Vaults) Explain(message string) string {
	if v == nil || !vault.IsMissed(message) {
		return ""
	}
	if _, lacking := v.present().Passwords(); lacking != nil {
		return lacking.Error() + "; " + vault.Advice
	}
	return vault.Advice
}

func (s *Service) vaults() *Vaults {
	v := &Vaults{Records: s.references.records, Service: s, NoCode: s.NoCode}
	if v.Records != nil {
		v.Path = v.Records.Deployment.Path
	}
	return v
}

// decrypter is for the service's files and new inputs.
func (s *Service) decrypter() parser.Decrypter {
	if s.unreviewed {
		return s.remembering(s.vaults().recallOnly)
	}
	if s.source == nil {
		return s.remembering(s.vaults().Reopen)
	}
	return s.remembering(s.vaults().Decrypt)
}

func (s *Service) remembering(decrypt parser.Decrypter) parser.Decrypter {
	return func(ciphertexts []string) ([]string, error) {
		texts, err := decrypt(ciphertexts)
		s.Vault.Remember(ciphertexts, texts)
		return texts, err
	}
}

// passwordsAmong finds the passwords among the inputs, ahead of reading those and the service, which may need one.
func (s *Service) passwordsAmong(inputs *Inputs, kept map[string]topology.Expr) (passwords []executor.VaultPassword) {
	var names []string
	for variable := range inputs.Environment {
		names = append(names, strings.ToLower(variable))
	}
	given, _ := inputs.given(names, leaveEncrypted) // its problems are reported when the inputs are read
	r := &s.references
	for _, name := range slices.Sorted(maps.Keys(given)) {
		id, isPassword := vault.IDOf(name)
		raw := given[name].Raw
		if isPassword && raw.References() != nil && r.resolver != nil && !inputs.Untrusted && !bool(s.NoCode) && raw.Ciphertexts() == nil {
			raw, _ = r.resolver.answer(name, &topology.Written{Raw: raw, Folder: inputs.Folder})
		}
		if isPassword {
			passwords = append(passwords, executor.VaultPassword{ID: id, Text: raw.Text()})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		written := named(r.stored, name).Written
		if _, isGiven := given[name]; !isGiven && !slices.Contains(inputs.Reset, name) && (written == nil || written.Raw.Ciphertexts() == nil) {
			passwords = append(passwords, passwordIn(name, kept[name], r.records)...)
		}
	}
	return passwords
}

func leaveEncrypted(ciphertexts []string) ([]string, error) {
	return make([]string, len(ciphertexts)), nil
}

// maxSearched bounds a file that is searched for ciphertexts, and maxSuperseded those that are found, in all.
const maxSearched, maxSuperseded = 1 << 20, 8 << 20

// Superseded lists the ciphertexts in those files of a bundle that a later one lacks or has changed.
func Superseded(earlier, later *bundle.Bundle) (ciphertexts []string) {
	stays := map[string]bool{}
	for _, file := range later.Files() {
		stays[file.Digest] = true
	}
	size := 0
	for _, file := range earlier.Files() {
		if stays[file.Digest] || file.Folder || file.Size > maxSearched || size > maxSuperseded {
			continue
		}
		if content, err := earlier.Open(file.Location); err == nil { // a damaged copy fails the operation that needs it
			text, _ := io.ReadAll(content)
			content.Close()
			for _, ciphertext := range vault.CiphertextsIn(string(text)) {
				ciphertexts, size = append(ciphertexts, ciphertext), size+len(ciphertext)
			}
		}
	}
	return ciphertexts
}
