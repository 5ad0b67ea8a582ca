// Package inventory has Ansible's own programs read a project's inventories.
//
// A static inventory is nothing but its files, so what an earlier revision found
// holds for as long as those are the same, and Ansible is not started. Any other
// is asked each time. Its answer is kept as a snapshot, which playbooks get in its
// place: a run then acts on the hosts of its plan, and a teardown finds a host
// that the inventory has since dropped.
package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/parser/csar"
	"opera/workflow/source/bundle"
)

// A Reader reads the inventories of one source.
type Reader struct {
	Source *csar.Source
	Files  *bundle.Recorder
	// Earlier is the bundle of the last revision, or nil.
	Earlier *bundle.Bundle
	// Programs starts Ansible.
	Programs *Programs
	// Forbid, unless nil, says that no code may run, and returns the refusal of some.
	Forbid func(what string) error
}

// A Name says which inventory is meant.
type Name struct {
	// Sources are paths from the root, absolute paths or lists of hosts. None means the project's own.
	Sources []string
	// Playbooks is the folder whose group_vars and host_vars count too.
	Playbooks string
}

// ID stands for the inventory in a bundle.
func (n Name) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", n.Sources, n.Playbooks))
	return hex.EncodeToString(sum[:6])
}

// An Inventory is one that has been read.
type Inventory struct {
	*bundle.Inventory
	ID string
	// Snapshot is nil for a static one.
	Snapshot json.RawMessage
	// Unasked names the dynamic source for which the last snapshot stands in, since no code may run.
	Unasked string
	// Missing says that the project has none, and Ansible no default.
	Missing bool

	reader  *Reader
	sources []string
	// earlier is what the last revision found, and isSame whether that still holds.
	earlier *bundle.Inventory
	isSame  bool
}

// Read reads one. Its Patterns are filled by Match.
func (r *Reader) Read(name Name) (*Inventory, error) {
	i := &Inventory{Inventory: &bundle.Inventory{}, ID: name.ID(), reader: r, sources: r.sourcesOf(name), earlier: &bundle.Inventory{}}
	if r.Earlier != nil {
		i.earlier = r.Earlier.Inventory(i.ID)
	}
	read := &survey{Reader: r, hash: sha256.New(), plain: map[string][]string{}, copied: map[string][]byte{}}
	if err := read.all(i.sources, name.Playbooks); err != nil {
		return nil, err
	}
	i.VariableFolders = read.variableFolders
	if read.dynamic == "" {
		i.Sources = i.sources
	} else {
		if err := i.ask(read); err != nil {
			return nil, err
		}
		i.SnapshotFolders = read.folders
		read.keepCopies()
		read.hash.Write(i.Snapshot)
		read.clear.Write(i.Snapshot) // which is stored as it is, so nothing in it is worth concealing
	}
	i.Key, i.Patterns = hex.EncodeToString(read.hash.Sum(nil)), map[string][]string{}
	if i.isSame = i.Key == i.earlier.Key; i.isSame && (!read.hasPlugins || r.Forbid != nil) {
		i.Groups, i.Variables = i.earlier.Groups, i.earlier.Variables
		return i, nil
	}
	if r.Forbid != nil && read.code != "" {
		return nil, r.Forbid(read.code)
	}
	listed, err := r.Programs.list(i.sources, name.Playbooks)
	if err != nil {
		return nil, err
	}
	i.Groups = listed.members()
	i.Variables = listed.variables(i.Groups, read)
	i.Missing = i.sources == nil && len(i.Variables) == 0
	return i, nil
}

// sourcesOf applies Ansible's order of defaults.
func (r *Reader) sourcesOf(name Name) []string {
	sources := name.Sources
	if named := os.Getenv("ANSIBLE_INVENTORY"); sources == nil && named != "" && r.Forbid == nil {
		for source := range strings.SplitSeq(named, ",") {
			if ansiblecfg.IsRelative(source) {
				source, _ = filepath.Abs(source) // Ansible reports one that is not there
			}
			sources = append(sources, source)
		}
	}
	if sources == nil && r.Programs.usesOwnConfig() {
		sources = r.Files.Config().Inventory()
	}
	if sources == nil {
		sources = r.Programs.machineSources()
	}
	sources = slices.Clone(sources)
	root, _ := filepath.Abs(r.Source.Root)
	for i, source := range sources {
		if inside, err := filepath.Rel(root, source); err == nil && filepath.IsLocal(inside) {
			source = inside
		}
		sources[i] = path.Clean(source)
	}
	return sources
}

// ask takes the snapshot of a dynamic inventory.
func (i *Inventory) ask(read *survey) error {
	r := i.reader
	if i.Mixture = read.mixture(); r.Forbid == nil {
		listed, err := r.Programs.export(i.sources)
		if err == nil && i.Mixture != nil {
			err = read.leaveOut(listed, i.Mixture)
		}
		if err == nil {
			i.Snapshot = listed.snapshot()
		}
		return err
	}
	if r.Earlier != nil {
		if content, err := r.Earlier.Open(bundle.SnapshotFile(i.ID)); err == nil {
			defer content.Close()
			i.Unasked = read.dynamic
			i.Snapshot, err = io.ReadAll(content)
			return err
		}
	}
	return r.Forbid(read.dynamic)
}

// Stored returns an inventory as a revision has it.
func Stored(files *bundle.Bundle, name Name) *Inventory {
	stored := files.Inventory(name.ID())
	return &Inventory{Inventory: stored, ID: name.ID()}
}

// Match returns the hosts of a pattern, in Ansible's order.
func (i *Inventory) Match(pattern string) (hosts []string, err error) {
	hosts, isKnown := i.Patterns[pattern]
	if isKnown || i.reader == nil {
		return hosts, nil
	}
	members, isGroup := i.Groups[pattern]
	switch earlier, wasMatched := i.earlier.Patterns[pattern]; {
	case i.Variables[pattern] != nil:
		hosts = []string{pattern}
	case isGroup:
		hosts = members
	case i.isSame && wasMatched:
		hosts = earlier
	default:
		if hosts, err = i.reader.Programs.match(pattern, i.Sources, i.Snapshot); err != nil {
			return nil, err
		}
	}
	i.Patterns[pattern] = append([]string{}, hosts...)
	return hosts, nil
}

// WasMatched reports whether the last revision had a pattern.
func (i *Inventory) WasMatched(pattern string) bool {
	if i.reader == nil {
		return true
	}
	_, was := i.earlier.Patterns[pattern]
	return was
}

// Keep adds an inventory that was read to the bundle.
func (i *Inventory) Keep() {
	if i.reader == nil {
		return
	}
	if i.Snapshot != nil {
		i.reader.Files.AddJSON(bundle.SnapshotFile(i.ID), i.Snapshot)
	}
	i.reader.Files.AddInventory(i.ID, i.Inventory, i.privateFiles())
}
