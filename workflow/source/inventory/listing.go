package inventory

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/workflow/source/bundle"
)

// A listing is what ansible-inventory --list prints.
type listing struct {
	groups   map[string]group
	hostvars map[string]map[string]json.RawMessage
}

type group struct {
	Hosts    []name                                `json:"hosts"`
	Children []name                                `json:"children"`
	Vars     map[string]json.RawMessage            `json:"vars"`
	Hostvars map[string]map[string]json.RawMessage `json:"hostvars"`
}

// A name is a host's or a group's, which a plugin may have marked as unsafe.
type name string

func (n *name) UnmarshalJSON(data []byte) error {
	decoded, err := value.FromJSON(data)
	text, _ := value.Print(unmarked(decoded))
	*n = name(text)
	return err
}

// unmarked returns the text of a string that is marked as unsafe, and anything else as it is.
func unmarked(v any) any {
	if marked, isMap := v.(map[string]any); isMap && marked["__ansible_unsafe"] != nil {
		return marked["__ansible_unsafe"]
	}
	return v
}

func readListing(printed []byte) (*listing, error) {
	l := &listing{}
	// A plugin may have printed something of its own first.
	if start := bytes.Index(printed, []byte("\n{\n")); start >= 0 {
		printed = printed[start:]
	}
	if err := json.Unmarshal(printed, &l.groups); err != nil {
		return nil, fmt.Errorf("ansible-inventory printed no listing: %w", err)
	}
	l.hostvars = l.groups["_meta"].Hostvars
	delete(l.groups, "_meta")
	return l, nil
}

// descendants lists a group and those below it, level by level as Ansible does.
func (l *listing) descendants(top name) []name {
	all, seen := []name{top}, map[name]bool{top: true}
	for i := 0; i < len(all); i++ {
		for _, child := range l.groups[string(all[i])].Children {
			if !seen[child] {
				all, seen[child] = append(all, child), true
			}
		}
	}
	return all
}

// members returns the hosts of each group, with those of the groups below it.
func (l *listing) members() map[string][]string {
	members := map[string][]string{}
	for _, top := range l.descendants("all") {
		hosts, seen := []string{}, map[name]bool{}
		for _, below := range l.descendants(top) {
			for _, host := range l.groups[string(below)].Hosts {
				if !seen[host] {
					hosts, seen[host] = append(hosts, string(host)), true
				}
			}
		}
		members[string(top)] = hosts
	}
	return members
}

// variables returns each host's, with group_names, and nothing that came from a vault.
func (l *listing) variables(members map[string][]string, read *survey) map[string]map[string]json.RawMessage {
	groupNames, names := map[string][]string{}, map[string]bool{}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		for _, host := range members[group] {
			if group != "all" {
				groupNames[host] = append(groupNames[host], group)
			}
			for variable := range l.hostvars[host] {
				names[variable] = true
			}
		}
	}
	all, concealed := map[string]map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for _, host := range members["all"] {
		all[host] = map[string]json.RawMessage{}
		all[host]["group_names"], _ = json.Marshal(groupNames[host]) // strings always marshal
		for variable, text := range l.hostvars[host] {
			key := variable + " " + string(text)
			if concealed[key] == nil {
				concealed[key] = read.conceal(variable, text, names)
			}
			all[host][variable] = concealed[key]
		}
	}
	return all
}

// conceal returns what is kept of a value. Ansible does not say which came from an
// encrypted file, so any does that has a part which no other file holds.
func (s *survey) conceal(variable string, text json.RawMessage, names map[string]bool) json.RawMessage {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // it has been read as JSON
	decoded, _ := value.FromJSON(text)
	isSecret := bytes.Contains(text, []byte(`"__ansible_vault"`)) || (s.hasVault || s.hasPlugins) && (!strings.Contains(s.clear.String(), variable) || value.Any(decoded, func(part any) bool {
		printed, isScalar := value.Print(part)
		_, isBool := part.(bool)
		return isScalar && !isBool && !strings.Contains(s.clear.String(), printed)
	}))
	if !isSecret {
		return compact.Bytes()
	}
	stands := fmt.Sprintf("%s%x", bundle.Concealed, sha256.Sum256(append([]byte(variable), compact.Bytes()...)))
	for _, other := range slices.Sorted(maps.Keys(names)) {
		if bytes.Contains(text, []byte("{{")) && bytes.Contains(text, []byte(other)) {
			stands += " {{ " + other + " }}"
		}
	}
	kept, _ := json.Marshal(stands) // a string always marshals
	return kept
}

// snapshot writes an exported listing as a static inventory, with its groups and hosts in their order.
func (l *listing) snapshot() json.RawMessage {
	var out bytes.Buffer
	write := func(v any) {
		text, _ := json.Marshal(v) // it was JSON before
		out.Write(text)
	}
	entries := func(key string, names []name, each func(name)) {
		fmt.Fprintf(&out, `,%q:{`, key)
		for i, entry := range names {
			if i > 0 {
				out.WriteByte(',')
			}
			write(entry)
			out.WriteByte(':')
			each(entry)
		}
		out.WriteByte('}')
	}
	written := map[[2]name]bool{}
	once := func(kind, entry name, body func()) {
		if written[[2]name{kind, entry}] {
			out.WriteString("{}")
			return
		}
		written[[2]name{kind, entry}] = true
		body()
	}
	var writeGroup func(name)
	writeGroup = func(top name) {
		once("group", top, func() {
			g := l.groups[string(top)]
			out.WriteString(`{"vars":`)
			write(orEmpty(g.Vars))
			entries("hosts", g.Hosts, func(host name) { once("host", host, func() { write(orEmpty(l.hostvars[string(host)])) }) })
			entries("children", g.Children, writeGroup)
			out.WriteByte('}')
		})
	}
	out.WriteString(`{"all":`)
	writeGroup("all")
	out.WriteByte('}')
	return out.Bytes()
}

func orEmpty(variables map[string]json.RawMessage) map[string]json.RawMessage {
	if variables == nil {
		return map[string]json.RawMessage{}
	}
	return variables
}
