package vault

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"filippo.io/age"

	"opera/executor"
	"opera/internal/disk"
)

// A password file in the source, and the text of a !vault value, are needed after the source has gone
// or the vault has a new password. So a revision keeps them, under a key that lies apart from the state.

// Seal prepares the keyring for being stored.
func (k *Keyring) Seal() {
	for i := range k.Own {
		if identity := &k.Own[i]; identity.content != nil {
			identity.Sealed = seal(identity.content)
		}
	}
	if k.texts != nil {
		texts, _ := json.Marshal(k.texts) // strings always marshal
		k.Texts = seal(texts)
	}
}

// Remember notes decrypted values, for Seal.
func (k *Keyring) Remember(ciphertexts, texts []string) {
	for i, text := range texts {
		if k.texts == nil {
			k.texts = map[string]string{}
		}
		k.texts[disk.Digest([]byte(ciphertexts[i]))] = text
	}
}

// Recall returns the texts that a stored keyring has of some values, or nil if it lacks any.
func (k *Keyring) Recall(ciphertexts []string) (texts []string) {
	var kept map[string]string
	if k.Texts == nil || json.Unmarshal(unseal(k.Texts), &kept) != nil {
		return nil
	}
	for _, ciphertext := range ciphertexts {
		text, isKept := kept[disk.Digest([]byte(ciphertext))]
		if !isKept {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// Kept returns the passwords that a stored keyring has of the source's files and scripts.
func (k *Keyring) Kept() (passwords []executor.VaultPassword) {
	for _, identity := range k.Own {
		if identity.Sealed == nil {
			continue
		}
		text := unseal(identity.Sealed)
		if identity.IsScript {
			if now, _ := os.ReadFile(identity.Path); text == nil || k.NoCode || bytes.Equal(now, text) {
				continue // it is among today's, or of no use
			}
			text, _ = identity.runCopy(text) // it may have been replaced for not working
		}
		passwords = Add(passwords, executor.VaultPassword{ID: identity.ID, Text: string(text)})
	}
	return passwords
}

// seal returns nil for a user with no place for a key, who then keeps nothing.
func seal(content []byte) (sealed []byte) {
	if key := userKey(true); key.Given() {
		sealed, _ = key.Seal(content) // a damaged key seals nothing
	}
	return sealed
}

// unseal returns nil on another machine, or for another user.
func unseal(sealed []byte) []byte {
	content, err := userKey(false).Unseal("a vault password", sealed)
	if err != nil {
		return nil
	}
	return content
}

func userKey(create bool) disk.Key {
	config, err := os.UserConfigDir()
	if err != nil {
		return disk.NewKey("")
	}
	file := filepath.Join(config, "opera", "vault.key")
	if create && !disk.Exists(file) && os.MkdirAll(filepath.Dir(file), disk.DirMode) == nil {
		_ = disk.Exclusively(file+".lock", func() error { // without the file there is no key
			identity, err := age.GenerateX25519Identity()
			if err != nil || disk.Exists(file) {
				return err
			}
			return disk.Staging{Dir: filepath.Dir(file)}.WriteFile(file, disk.Bytes([]byte(identity.String()+"\n")))
		})
	}
	text, _ := os.ReadFile(file)
	return disk.NewKey(string(text))
}
