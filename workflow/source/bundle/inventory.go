package bundle

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/state"
)

const inventories = Made + "inventories/"

// InventoryFile is where a bundle holds an Inventory.
func InventoryFile(id string) string { return inventories + id + ".json" }

// SnapshotFile is where a bundle holds what a dynamic inventory said, as a static one.
func SnapshotFile(id string) string { return inventories + id + ".snapshot" }

// Concealed starts the text that stands for a value from a vault. Its digest
// follows, and then as Jinja the variables that the value names.
const Concealed = "$concealed "

// An Inventory is what Ansible made of one when a revision was read. Playbooks get
// its files; this tells which hosts there are, and what has changed for each.
type Inventory struct {
	// Key names all that went into it, so that the next reading may be spared.
	Key string `json:"key"`
	// Sources are the locations of a static one. For any other, its snapshot is
	// staged in the first of SnapshotFolders, which are those of its sources.
	Sources         []string `json:"sources,omitempty"`
	SnapshotFolders []string `json:"snapshot_folders,omitempty"`
	Mixture         *Mixture `json:"mixture,omitempty"`
	// VariableFolders are the group_vars and host_vars that went into Variables.
	VariableFolders []string `json:"variable_folders,omitempty"`
	// Groups holds the hosts of each group, and Patterns those of each pattern of the service.
	Groups   map[string][]string `json:"groups"`
	Patterns map[string][]string `json:"patterns,omitempty"`
	// Variables holds each host's, with their Jinja as it is written.
	Variables map[string]map[string]json.RawMessage `json:"variables"`

	digest    string
	isLearnt  bool
	templates map[string]any
	// changes holds what has been compared with an earlier Inventory.
	changes map[*Inventory]map[string][]string
}

// A Mixture is the part of a dynamic inventory that is plain files. They are read beside its snapshot.
type Mixture struct {
	// Sources are those that have such Files. Dynamic are the other files, which must not be found in them.
	Sources []string `json:"sources"`
	Files   []string `json:"files"`
	Dynamic []string `json:"dynamic,omitempty"`
}

// locations lists what playbooks read of the source.
func (i *Inventory) locations() []string {
	locations := slices.Concat(i.Sources, i.VariableFolders)
	if i.Mixture != nil {
		return append(locations, i.Mixture.Files...)
	}
	return locations
}

// Inventory returns one of the bundle's, which is empty if there is none such.
func (b *Bundle) Inventory(id string) *Inventory {
	if b.inventories[id] == nil {
		inventory := &Inventory{digest: b.inventoryDigest(id)}
		b.readJSON(InventoryFile(id), inventory)
		b.inventories[id] = inventory
	}
	return b.inventories[id]
}

func (b *Bundle) inventoryDigest(id string) string {
	if i, found := b.search(InventoryFile(id)); found {
		return b.files[i].Digest
	}
	return ""
}

// AddInventory takes an inventory into the bundle with its files, but for those that are private.
func (r *Recorder) AddInventory(id string, inventory *Inventory, private []string) {
	r.AddJSON(InventoryFile(id), inventory)
	for _, location := range inventory.locations() {
		r.Offer(location)
		r.inventoryFiles = append(r.inventoryFiles, location)
	}
	r.Project.Private = slices.Compact(slices.Sorted(slices.Values(append(r.Project.Private, private...))))
}

// Variable returns one of a host's, or nil.
func (i *Inventory) Variable(host, name string) any {
	v, _ := value.FromJSON(i.Variables[host][name]) // what is not there has no value
	return v
}

// Unlearnt yields the inventory's variables, each value once. Later calls yield none.
func (s *Stage) Unlearnt(yield func(name string, v any)) {
	if s.inventory == nil || s.inventory.isLearnt {
		return
	}
	s.inventory.isLearnt = true
	seen := map[[2]string]bool{}
	for host, variables := range s.inventory.Variables {
		for name, text := range variables {
			if key := [2]string{name, string(text)}; !seen[key] && !bytes.Contains(text, []byte(Concealed)) {
				seen[key] = true
				yield(name, s.inventory.Variable(host, name))
			}
		}
	}
}

// jinja returns, for each variable that may name others, its values on any host.
func (i *Inventory) jinja() map[string]any {
	if i.templates != nil {
		return i.templates
	}
	i.templates = map[string]any{}
	seen := map[[2]string]bool{}
	for host, variables := range i.Variables {
		for name, text := range variables {
			if (bytes.Contains(text, []byte("{{")) || bytes.Contains(text, []byte("{%"))) && !seen[[2]string{name, string(text)}] {
				seen[[2]string{name, string(text)}] = true
				values, _ := i.templates[name].([]any)
				i.templates[name] = append(values, i.Variable(host, name))
			}
		}
	}
	return i.templates
}

// changedSince names the variables that differ on each host that an earlier inventory has too.
func (i *Inventory) changedSince(old *Inventory) map[string][]string {
	if changed, isKnown := i.changes[old]; isKnown {
		return changed
	}
	changed := map[string][]string{}
	for host, variables := range i.Variables {
		for _, name := range unionKeys(old.Variables[host], variables) {
			if old.Variables[host] != nil && !bytes.Equal(old.Variables[host][name], variables[name]) {
				changed[host] = append(changed[host], name)
			}
		}
	}
	i.changes = map[*Inventory]map[string][]string{old: changed}
	return changed
}

func unionKeys[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// withInventory returns an operation's values over the inventory's that may name others.
func (s *Stage) withInventory(values map[string]any) map[string]any {
	if s.inventory == nil || len(s.inventory.jinja()) == 0 {
		return values
	}
	all := maps.Clone(s.inventory.jinja())
	maps.Copy(all, values)
	return all
}

// An outlook is what an operation sees of the rest of its inventory.
type outlook struct {
	*mentions
	inventory *Inventory
}

// outlook takes in the files that an operation uses, and the values that those name.
func (s *Stage) outlook(use state.Use, values map[string]any) outlook {
	m := newMentions()
	m.add(s.judge(use).mentions())
	values = s.withInventory(values)
	for _, name := range s.named(use, values) {
		eachString(values[name], func(text string) {
			own := newMentions()
			own.scan(text, asTemplate)
			m.add(own)
		})
	}
	return outlook{m, s.inventory}
}

func (o outlook) seesGroup(group string) bool { return o.anyGroup || o.groups[group] }

// others returns the hosts whose hostvars it may read: those of the groups that it
// reads and those that it names, or else all, unless it asks only for its own.
func (o outlook) others() map[string]bool {
	hosts := map[string]bool{}
	if !o.otherHosts {
		return hosts
	}
	for group, members := range o.inventory.Groups {
		for _, host := range members {
			if o.seesGroup(group) || o.hasName(host) {
				hosts[host] = true
			}
		}
	}
	if len(hosts) == 0 || o.anyHost {
		for host := range o.inventory.Variables {
			hosts[host] = true
		}
	}
	return hosts
}

// factsFor lists the other hosts whose facts an operation on a host is given.
func (s *Stage) factsFor(host string, values map[string]any) (hosts []string) {
	// A variable of this host alone may hold the name of another.
	all := map[string]any{}
	for name := range s.inventory.Variables[host] {
		all[name] = s.inventory.Variable(host, name)
	}
	maps.Copy(all, values)
	if s.evaluable.IsZero() {
		s.evaluable.Files = map[string]string{}
		for _, p := range s.placed {
			// The examples of a collection's plugins name hostvars too.
			if !p.untracked && path.Ext(p.Path) != ".md" && collectionPart(p.location) != "plugins" {
				s.evaluable.Files[p.key] = presentStamp
			}
		}
	}
	seen := s.outlook(s.evaluable, all).others()
	for _, pattern := range s.play.Peers {
		for _, peer := range s.inventory.Patterns[pattern] {
			if seen[peer] && peer != host {
				hosts, seen[peer] = append(hosts, peer), false
			}
		}
	}
	return hosts
}

// VariableChanges says how the inventory differs, in what an operation uses of it,
// from that of the stage it ran from. host is empty for a playbook that runs on all.
// values are its inputs, which go over the inventory's variables.
func (s *Stage) VariableChanges(old *Stage, use state.Use, host string, values map[string]any) (changes []FileChange) {
	if s.inventory == nil || old.inventory == nil || s.inventory.digest == old.inventory.digest {
		return nil
	}
	was, is := old.inventory, s.inventory
	changed := is.changedSince(was)
	candidates := map[string]any{}
	for name := range was.Variables[host] {
		candidates[name] = was.Variable(host, name)
	}
	for _, names := range changed {
		for _, name := range names {
			if _, isOwn := candidates[name]; !isOwn {
				candidates[name] = was.jinja()[name]
			}
		}
	}
	maps.Copy(candidates, values)
	used, sees := old.Inputs(use, candidates), old.outlook(use, candidates)
	others, told := sees.others(), map[FileChange]bool{}
	for _, other := range append([]string{host}, slices.Sorted(maps.Keys(changed))...) {
		for _, name := range changed[other] {
			_, isOverruled := values[name]
			change := FileChange{Location: name, Old: string(was.Variables[other][name]), New: string(is.Variables[other][name]), IsVariable: true}
			isRead := other == host || host == "" || others[other] && (!strings.HasPrefix(name, "ansible_") || sees.words[name] || sees.anyVariable)
			if isOverruled || !isRead || told[change] || !slices.Contains(used, name) || name == "group_names" && host == "" {
				continue
			}
			if told[change] = true; other != host {
				change.Location += " of " + other
			}
			changes = append(changes, change)
		}
	}
	for _, group := range unionKeys(was.Groups, is.Groups) {
		if (host == "" || sees.seesGroup(group) || group == "all" && sees.anyHost) && !slices.Equal(was.Groups[group], is.Groups[group]) {
			before, _ := json.Marshal(append([]string{}, was.Groups[group]...)) // strings always marshal
			after, _ := json.Marshal(append([]string{}, is.Groups[group]...))
			changes = append(changes, FileChange{Location: "groups." + group, Old: string(before), New: string(after), IsVariable: true})
		}
	}
	return changes
}

var (
	// groupsPattern matches a use of the variable groups, with the group if that is written out.
	groupsPattern = pattern(`(?:^|[^\w.'"-])groups\b(?:(?:\[|\.get\()\s*['"]([^'"]+)['"]\s*[\]),]|\.(\w+)\b(\()?|(\s*[=:]))?`)
	// hostvarsPattern matches a use of hostvars, with what picks the host, if anything does.
	hostvarsPattern = pattern(`(['"]extract['"]\s*,\s*)?\bhostvars\b(\[\s*inventory_hostname\s*\]|\s*\[|\.\w+\b[^(])?`)
)

// scanInventory notes what a text reads of other hosts.
func (m *mentions) scanInventory(text string) {
	if m.words["groups"] {
		for _, match := range groupsPattern().FindAllStringSubmatch(text, -1) {
			if group := match[1] + match[2]; group != "" && match[3] == "" {
				note(m.groups, group)
			} else if match[4] == "" {
				m.anyGroup = true
			}
		}
	}
	m.anyGroup = m.anyGroup || strings.Contains(text, "inventory_hostnames")
	if m.words["hostvars"] {
		for _, match := range hostvarsPattern().FindAllStringSubmatch(text, -1) {
			m.otherHosts = m.otherHosts || !strings.Contains(match[2], "inventory_hostname")
			m.anyHost = m.anyHost || match[1]+match[2] == ""
		}
	}
}
