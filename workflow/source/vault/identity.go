package vault

import (
	"cmp"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/parser/csar"
)

// Each of these variables goes over the setting of the same name in an ansible.cfg.
const (
	fileVariable = "ANSIBLE_VAULT_PASSWORD_FILE"
	listVariable = "ANSIBLE_VAULT_IDENTITY_LIST"

	maxPasswordBytes = 1 << 20
)

// An Identity is a file with a password, or a script that prints one, as an ansible.cfg or the environment names it.
type Identity struct {
	ID string `json:"id,omitempty"`
	// Name is as it was written, and Path where that is on this machine, if anywhere.
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
	// Variable is the one that goes over it.
	Variable string `json:"variable,omitempty"`
	// IsScript and Sealed are set for one that lies in the source. Sealed is its content, which only this user can open.
	IsScript bool   `json:"is_script,omitempty"`
	Sealed   []byte `json:"sealed,omitempty"`

	location string
	content  []byte
}

// identitiesOf reads the two settings. In an ansible.cfg the paths of the first start at its folder, and those of the list at start.
func identitiesOf(file, list, folder, start string) (all []Identity) {
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.Trim(strings.TrimSpace(entry), `"'`); entry == "" {
			continue
		}
		identity := Identity{Name: entry, Variable: listVariable}
		if id, name, hasID := strings.Cut(entry, "@"); hasID {
			identity.ID, identity.Name = id, name
		}
		if !strings.HasPrefix(identity.Name, "prompt") {
			identity.Path = resolve(start, identity.Name)
		}
		all = append(all, identity)
	}
	if file != "" {
		all = append(all, Identity{Name: file, Path: resolve(folder, file), Variable: fileVariable})
	}
	return all
}

func configured(text, folder, start string) []Identity {
	config := ansiblecfg.Parse(text)
	return identitiesOf(config["defaults.vault_password_file"], config["defaults.vault_identity_list"], folder, start)
}

func resolve(folder, name string) string {
	name = os.ExpandEnv(strings.ReplaceAll(name, "{{CWD}}", "."))
	if rest, isHome := strings.CutPrefix(name, "~/"); isHome {
		folder, name = os.Getenv("HOME"), rest
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	absolute, _ := filepath.Abs(name) // without a working folder it is not found
	return absolute
}

func fromEnvironment() []Identity {
	all := identitiesOf(os.Getenv(fileVariable), os.Getenv(listVariable), ".", ".")
	for i := range all {
		all[i].Variable = ""
	}
	return all
}

// fromMachine reads the first of some configuration files that exists.
func fromMachine(files ...string) []Identity {
	for _, file := range files {
		if text, err := os.ReadFile(file); err == nil {
			return configured(string(text), filepath.Dir(file), ".")
		}
	}
	return nil
}

// Take finds the identities that a source's ansible.cfg names, and hides from the source
// every password file that lies in it, so that none is stored, packed or sent to a worker.
func Take(source *csar.Source) *Keyring {
	keyring := Find(source)
	for _, location := range keyring.Locations(true) {
		source.Hide(location)
	}
	return keyring
}

// Find is Take that leaves the source as it is.
func Find(source *csar.Source) *Keyring {
	root := resolve(source.Root, ".")
	text, err := read(source, ansiblecfg.Name)
	k := &Keyring{Own: configured(string(text), root, root), IsConfigured: err == nil}
	configuredCount := len(k.Own)
	realRoot, _ := filepath.EvalSymlinks(root)
	for i, identity := range slices.Concat(k.Own, k.machine()) {
		linked, _ := filepath.EvalSymlinks(identity.Path) // it may be missing
		for _, location := range []string{locationOf(cmp.Or(realRoot, root), linked), locationOf(root, identity.Path)} {
			if location == "" {
				continue
			}
			if entries, _ := source.List(location); len(entries) == 1 && entries[0].Location == location {
				identity.location, identity.IsScript = location, entries[0].Mode&0o111 != 0
				identity.content, _ = read(source, location) // what is wrong with it shows when it is needed
				k.inSource = append(k.inSource, identity)
			}
		}
		if i < configuredCount {
			k.Own[i] = identity
		} else if identity.location != "" {
			k.Own = append(k.Own, identity)
		}
	}
	return k
}

func locationOf(root, file string) string {
	location, err := filepath.Rel(root, file)
	if err != nil || !filepath.IsLocal(location) || location == "." {
		return ""
	}
	return path.Clean(location)
}

func read(source *csar.Source, location string) ([]byte, error) {
	content, err := source.Open(location)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, maxPasswordBytes))
}
