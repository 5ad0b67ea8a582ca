// Package vault has Ansible's own program decrypt !vault values, so that every
// way of giving it a password works.
package vault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// timeout bounds a script that fetches the password.
const timeout = 2 * time.Minute

// A Project says where the password comes from, besides opera's own environment.
type Project struct {
	// Root is the source's folder, whose ansible.cfg applies if it has one.
	Root string
	// Environment holds more variables, as NAME=VALUE.
	Environment []string
}

// Decrypt is a parser.Decrypter. It starts Ansible once for all the values.
func (p Project) Decrypt(ciphertexts []string) ([]string, error) {
	folder, err := os.MkdirTemp("", "opera-vault-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	files := make([]string, len(ciphertexts))
	for i, ciphertext := range ciphertexts {
		files[i] = filepath.Join(folder, "value "+strconv.Itoa(i+1))
		if err := os.WriteFile(files[i], []byte(ciphertext), 0o600); err != nil {
			return nil, err
		}
	}
	if err := p.decryptFiles(folder, files); err != nil {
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

func (p Project) decryptFiles(folder string, files []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, "ansible-vault", append([]string{"decrypt"}, files...)...)
	// Without a terminal it cannot wait for someone to type a password.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	command.Env = append(append(os.Environ(), "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0"), p.Environment...)
	config := filepath.Join(p.Root, "ansible.cfg")
	if _, err := os.Stat(config); err == nil && os.Getenv("ANSIBLE_CONFIG") == "" {
		command.Env = append(command.Env, "ANSIBLE_CONFIG="+config)
	}
	printed, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	said := strings.ReplaceAll(string(printed), folder+string(filepath.Separator), "")
	if strings.Contains(said, "Vault password:") {
		return errors.New("no vault password is set")
	}
	for _, mark := range []string{"ERROR!", "[ERROR]:"} {
		if _, cause, found := strings.Cut(said, mark); found {
			cause, _, _ = strings.Cut(strings.TrimSpace(cause), "\n")
			return errors.New(cause)
		}
	}
	return fmt.Errorf("ansible-vault: %w", err)
}
