package vault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"opera/executor"
	"opera/internal/ansiblecfg"
	"opera/internal/disk"
)

// Advice says how to give a password.
const Advice = "name the password's file as vault_password_file in ansible.cfg or in " + fileVariable + ", or give the password as an input called " + InputName

// InputName is that of the input that holds a password. Those of others add "_" and their vault id.
const InputName = "vault_password"

// IDOf returns the vault id that an input holds the password of.
func IDOf(input string) (id string, isPassword bool) {
	id, isPassword = strings.CutPrefix(input, InputName+"_")
	if !isPassword || id == "file" || strings.ContainsAny(id, ",@") {
		return "", input == InputName
	}
	return id, true
}

// scriptTimeout bounds a script that fetches a password.
const scriptTimeout = 2 * time.Minute

// A Keyring has the passwords for one source. Its zero value has those of the environment
// and of this machine's configuration. A revision keeps its exported fields.
type Keyring struct {
	// Own are those that the source's ansible.cfg names or that lie in the source, and IsConfigured says that it has such a file.
	Own          []Identity `json:"own,omitempty"`
	IsConfigured bool       `json:"is_configured,omitempty"`
	// Texts holds, sealed, those of the !vault values that have been decrypted.
	Texts []byte `json:"texts,omitempty"`
	// NoCode leaves out scripts, and the files of this machine that the source names.
	NoCode bool `json:"-"`

	inSource []Identity
	texts    map[string]string
	once     sync.Once
	found    []executor.VaultPassword
	lacking  error
}

// machine lists the identities that Ansible would find besides the source's.
func (k *Keyring) machine() []Identity {
	all := fromEnvironment()
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		return append(all, fromMachine(named, filepath.Join(named, ansiblecfg.Name))...)
	} else if k.IsConfigured {
		return all
	}
	return append(all, fromMachine(ansiblecfg.Name, resolve("", "~/.ansible.cfg"), "/etc/ansible/ansible.cfg")...)
}

// Locations lists the password files that lie in the source. Without allScripts, a
// script counts only if it has the password written in it.
func (k *Keyring) Locations(allScripts bool) (locations []string) {
	for _, identity := range k.inSource {
		if identity.IsScript && !allScripts {
			text, _ := os.ReadFile(identity.Path)
			if printed, err := identity.run(identity.Path); err == nil && !bytes.Contains(text, bytes.TrimSpace(printed)) || err != nil {
				continue
			}
		}
		locations = append(locations, identity.location)
	}
	slices.Sort(locations)
	return slices.Compact(locations)
}

// Passwords reads the files and runs the scripts, once. As in Ansible, one that
// fails spoils none of the others; the error says why some are lacking.
func (k *Keyring) Passwords() ([]executor.VaultPassword, error) {
	k.once.Do(func() {
		asked := map[[2]string]bool{}
		for _, identity := range slices.Concat(k.Own, k.machine()) {
			key := [2]string{identity.ID, identity.Path}
			if asked[key] || identity.Variable != "" && os.Getenv(identity.Variable) != "" {
				continue
			}
			asked[key] = true
			texts, err := identity.passwords(k.NoCode)
			if texts == nil && k.lacking != nil {
				k.lacking = fmt.Errorf("%w, and %w", k.lacking, err)
			} else if texts == nil {
				k.lacking = err
			}
			for _, text := range texts {
				k.found = Add(k.found, executor.VaultPassword{ID: identity.ID, Text: text})
			}
		}
	})
	return slices.Clone(k.found), k.lacking
}

// Add appends the passwords that are not among those yet.
func Add(passwords []executor.VaultPassword, more ...executor.VaultPassword) []executor.VaultPassword {
	for _, password := range more {
		if password.Text = strings.TrimSpace(password.Text); password.Text != "" && !slices.Contains(passwords, password) {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

// passwords returns what an identity gives now and, if that is a file, what it held when a revision was made.
func (i Identity) passwords(noCode bool) (texts []string, err error) {
	kept := i.content
	if i.Sealed != nil {
		kept = unseal(i.Sealed)
	}
	if kept != nil && !i.IsScript {
		texts = append(texts, string(kept))
	}
	info, err := os.Stat(i.Path)
	isScript := i.IsScript || err == nil && info.Mode()&0o111 != 0
	var text []byte
	switch {
	case i.Path == "":
		return nil, errors.New("opera asks for no vault password at a prompt")
	case noCode && i.Variable != "":
		return texts, fmt.Errorf("this plan runs no code, so it does without %s", i.Name)
	case err == nil && isScript && !info.IsDir():
		text, err = i.run(i.Path)
	case isScript && kept != nil:
		text, err = i.runCopy(kept)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return texts, fmt.Errorf("the vault password file %s is not there", i.Name)
	default:
		text, err = os.ReadFile(i.Path)
	}
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = fmt.Errorf("%s gives an empty vault password", i.Name)
	}
	if err != nil {
		return texts, err
	}
	return append(texts, string(text)), nil
}

// run has a script print its password, as Ansible would.
func (i Identity) run(script string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scriptTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, script)
	if strings.HasSuffix(strings.TrimSuffix(script, filepath.Ext(script)), "-client") {
		command.Args = append(command.Args, "--vault-id", cmp.Or(i.ID, "default"))
	}
	// It starts where ansible-playbook would.
	if root, isRelative := strings.CutSuffix(script, "/"+filepath.Clean(i.Name)); isRelative {
		command.Dir = root
	}
	// Without a terminal it cannot wait for someone to type.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	printed, err := command.Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && len(exit.Stderr) > 0 {
		err = fmt.Errorf("%w: %.300s", err, bytes.TrimSpace(exit.Stderr))
	} else if errors.Is(err, syscall.ENOEXEC) {
		err = errors.New("it is executable, but no script; if it holds the password, take away its executable bit")
	}
	if err != nil {
		return nil, fmt.Errorf("the vault password script %s failed: %w", i.Name, err)
	}
	return printed, nil
}

// runCopy runs a script of an archive, or of a source that has gone.
func (i Identity) runCopy(content []byte) ([]byte, error) {
	scratch, err := disk.NewScratch()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	script := filepath.Join(scratch.Dir, filepath.Base(i.Name))
	// A process that was forked while the file was open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(script, content, 0o700)
	if syscall.ForkLock.RUnlock(); err != nil {
		return nil, err
	}
	return i.run(script)
}
