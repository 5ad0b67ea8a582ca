// Package vault finds the passwords of Ansible's vaults wherever Ansible would, and
// keeps their files out of all that is stored. It has ansible-vault decrypt !vault values.
package vault

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"opera/executor"
	"opera/internal/ansiblecfg"
	"opera/internal/disk"
)

// Decrypt starts Ansible once for all the values.
func Decrypt(passwords []executor.VaultPassword, ciphertexts []string) ([]string, error) {
	if passwords == nil {
		return nil, errors.New("no vault password is set")
	}
	scratch, err := disk.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	files := make([]string, len(ciphertexts))
	for i, ciphertext := range ciphertexts {
		files[i] = filepath.Join(scratch.Dir, "value "+strconv.Itoa(i+1))
		if err := os.WriteFile(files[i], []byte(ciphertext), disk.FileMode); err != nil {
			return nil, err
		}
	}
	if err := decryptFiles(scratch.Dir, passwords, files); err != nil {
		return nil, err
	}
	texts := make([]string, len(files))
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		texts[i] = string(text)
	}
	return texts, nil
}

func decryptFiles(folder string, passwords []executor.VaultPassword, files []string) error {
	// An empty configuration names no other password, and no plugin.
	config := filepath.Join(folder, ansiblecfg.Name)
	variables, err := executor.VaultVariables(folder, passwords)
	if err = errors.Join(err, os.WriteFile(config, nil, disk.FileMode)); err != nil {
		return err
	}
	command := exec.Command("ansible-vault", append([]string{"decrypt"}, files...)...)
	command.Env = append(os.Environ(), "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0", "ANSIBLE_CONFIG="+config)
	for name, setting := range variables {
		command.Env = append(command.Env, name+"="+setting)
	}
	printed, err := command.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("ansible-vault is not on the PATH; install it with `apt install ansible-core`, `brew install ansible` or `pipx install ansible-core`")
	} else if err == nil {
		return nil
	}
	said := strings.ReplaceAll(string(printed), folder+string(filepath.Separator), "")
	for _, mark := range []string{"ERROR!", "[ERROR]:"} {
		if _, cause, found := strings.Cut(said, mark); found {
			cause, _, _ = strings.Cut(strings.TrimSpace(cause), "\n")
			return errors.New(cause)
		}
	}
	return fmt.Errorf("ansible-vault: %w", err)
}

// IsMissed reports whether a message of Ansible's is about a vault that it could not open.
func IsMissed(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "vault secret") || strings.Contains(message, "vault password")
}

var ciphertextPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\$ANSIBLE_VAULT;\S+(?:[ \t\r]*\n[ \t]*[0-9a-f]+\r?$)+`)
})

// CiphertextsIn returns a file's own, or those of its !vault values.
func CiphertextsIn(text string) (all []string) {
	for _, found := range ciphertextPattern().FindAllString(text, -1) {
		all = append(all, strings.Join(strings.Fields(found), "\n"))
	}
	return all
}
