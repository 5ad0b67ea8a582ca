package inventory

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"opera/workflow/source/bundle"
)

// A listing is JSON with all vaults open, which is no fit copy of a plain file: a key 80 becomes "80", and
// a secret is bare. So where plain files lie among dynamic sources, playbooks read those files
// themselves, and the snapshot keeps only the hosts, the groups and the values that differ.

// passedOver matches the files of a folder that are no inventory to Ansible.
var passedOver = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/\.|/vars_plugins/|(~|\.(py[co]|swp|bak|rpm|md|txt|rst|orig|ini|cfg|retry))$`)
})

// mixture returns the sources that hold plain inventories, and their files. It is nil if there are none.
func (s *survey) mixture() (mixture *bundle.Mixture) {
	for _, source := range s.locations {
		files := s.plain[source]
		if slices.ContainsFunc(files, func(file string) bool { return !passedOver().MatchString(file[len(source):]) }) {
			if mixture == nil {
				mixture = &bundle.Mixture{Dynamic: s.dynamicFiles}
			}
			mixture.Sources, mixture.Files = append(mixture.Sources, source), append(mixture.Files, files...)
		}
	}
	return mixture
}

// leaveOut takes from an exported listing the values that the plain files give by themselves.
func (s *survey) leaveOut(whole *listing, mixture *bundle.Mixture) error {
	// A plain file may name the groups of a dynamic source.
	outline := &listing{groups: map[string]group{}}
	for name, g := range whole.groups {
		outline.groups[name] = group{Hosts: g.Hosts, Children: g.Children}
	}
	folder, err := os.MkdirTemp(s.Programs.scratch, "plain-")
	if err != nil {
		return err
	}
	sources := []string{folder + "-outline"}
	if err := os.WriteFile(sources[0], outline.snapshot(), 0o600); err != nil {
		return err
	}
	for _, source := range mixture.Sources {
		sources = append(sources, filepath.Join(folder, source))
	}
	for _, file := range mixture.Files {
		if content, err := s.open(file); err == nil { // Ansible has passed over one that cannot be read
			err = writeCopy(filepath.Join(folder, file), content)
			if content.Close(); err != nil {
				return err
			}
		}
	}
	plain, err := s.Programs.export(sources, "ANSIBLE_INVENTORY_ENABLED=yaml,ini,toml", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=false")
	if err != nil {
		return err
	}
	subtract := func(all, given map[string]json.RawMessage) {
		maps.DeleteFunc(all, func(name string, text json.RawMessage) bool { return bytes.Equal(text, given[name]) })
	}
	for name, g := range whole.groups {
		subtract(g.Vars, plain.groups[name].Vars)
	}
	for host, variables := range whole.hostvars {
		subtract(variables, plain.hostvars[host])
	}
	return nil
}
