package executor

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A VaultPassword opens what ansible-vault has encrypted. Its ID may be empty.
type VaultPassword struct {
	ID   string `json:"id,omitempty"`
	Text string `json:"text"`
}

// VaultVariables writes passwords into a private folder, and returns the
// environment variables that make Ansible take those in place of any others.
func VaultVariables(folder string, passwords []VaultPassword) (map[string]string, error) {
	if len(passwords) == 0 {
		return nil, nil
	}
	var identities []string
	var file string
	for i, password := range passwords {
		file = filepath.Join(folder, "vault-password-"+strconv.Itoa(i+1))
		if err := os.WriteFile(file, []byte(password.Text), 0o600); err != nil {
			return nil, err
		}
		identities = append(identities, cmp.Or(password.ID, "default")+"@"+file)
	}
	// An empty variable would not undo a setting, so the last is named twice.
	return map[string]string{
		"ANSIBLE_VAULT_IDENTITY_LIST": strings.Join(identities, ","), "ANSIBLE_VAULT_PASSWORD_FILE": file, "ANSIBLE_ASK_VAULT_PASS": "false",
	}, nil
}
