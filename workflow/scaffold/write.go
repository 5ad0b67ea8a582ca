package scaffold

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"opera/workflow/source/vault"
)

// A writer spells a service.
type writer struct {
	strings.Builder
	playbook, inventory string
	taken               names
}

func newWriter(playbook, inventory string, hasVault bool) *writer {
	w := &writer{playbook: playbook, inventory: inventory, taken: names{}}
	w.line("# Deploys what %s does. Try `opera plan service.yaml`, then `opera deploy service.yaml`.", scalar(playbook))
	w.line("tosca_definitions_version: tosca_simple_yaml_1_3\nimports: [ opera ]\n\ntopology_template:")
	if hasVault {
		w.line("  inputs:\n    # For where no password file is at hand, as on a daemon.\n    %s: { type: string, required: false }", vault.InputName)
	}
	w.line("  node_templates:")
	return w
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *writer) asPlaybook() string {
	name := w.name(strings.TrimSuffix(path.Base(w.playbook), path.Ext(w.playbook)))
	w.line("    %s:\n      type: opera.nodes.Playbook\n      properties: { playbook: %s%s }", name, scalar(w.playbook), w.inventoryProperty())
	return w.String()
}

// asRoles has each role wait for the one before it, as in the playbook.
func (w *writer) asRoles(plays []*play) string {
	hosts := map[string]string{}
	for _, p := range plays {
		if hosts[p.hosts] == "" {
			hosts[p.hosts] = w.name(p.hosts + "_hosts")
			w.line("    %s: { type: opera.nodes.Hosts, properties: { pattern: %s%s } }", hosts[p.hosts], scalar(p.hosts), w.inventoryProperty())
		}
	}
	last := map[*play]string{}
	for i, p := range plays {
		var after, flags string
		// A play begins once all hosts are through those before it, of which some may have no hosts.
		for _, earlier := range slices.Backward(plays[:i]) {
			if after += ", dependency: [ " + last[earlier] + ", ALL ]"; earlier.hosts == p.hosts || earlier.hosts == "all" {
				break
			}
		}
		for _, flag := range slices.Sorted(maps.Keys(p.flags)) {
			flags += fmt.Sprintf(", %s: %t", flag, p.flags[flag])
		}
		for _, r := range p.roles {
			name := r.shortName()
			if slices.ContainsFunc(plays[:i], func(earlier *play) bool {
				return slices.ContainsFunc(earlier.roles, func(other *role) bool { return other.name == r.name })
			}) {
				name += "_on_" + p.hosts
			}
			name = w.name(name)
			w.line("    %s:\n      type: opera.nodes.Role\n      properties: { role: %s%s }\n      requirements: [ host: %s%s ]", name, scalar(r.name), flags, hosts[p.hosts], after)
			after, last[p] = ", dependency: "+name, name
		}
	}
	return w.String()
}

func (w *writer) inventoryProperty() string {
	if w.inventory == "" {
		return ""
	}
	return ", inventory: " + scalar(w.inventory)
}

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	plain     = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)
	// reserved matches what YAML takes for no string, or TOSCA for no node's name.
	reserved = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off|true|false|null)|SELF|SOURCE|TARGET|HOST)$`)
)

// name makes a node's name that no other has.
func (w *writer) name(wanted string) string {
	wanted = strings.Trim(notInName.ReplaceAllString(wanted, "_"), "_-")
	if scalar(wanted) != wanted {
		wanted = "node_" + wanted
	}
	name := wanted
	for n := 2; w.taken[name]; n++ {
		name = wanted + "_" + strconv.Itoa(n)
	}
	w.taken.add(name)
	return name
}

func scalar(text string) string {
	if plain.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
