package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// A play is one that does nothing but apply roles to hosts.
type play struct {
	title, hosts string
	// flags holds become and gather_facts, if they are set.
	flags map[string]bool
	roles []*role
}

func (p *play) gathers() bool {
	gathers, isSet := p.flags["gather_facts"]
	return gathers || !isSet
}

// plainPlays returns a playbook's plays, or else the first thing in it that nodes have no words for.
func plainPlays(playbook *yamldoc.Node) (plays []*play, obstacle string) {
	for written := range playbook.Items() {
		p := &play{title: fmt.Sprintf("play %d", len(plays)+1), flags: map[string]bool{}}
		if name := written.Get("name"); name.Is(yamldoc.String) {
			p.title = fmt.Sprintf("the play %q", name.Text)
		}
		if obstacle := p.read(written); obstacle != "" {
			return nil, p.title + " " + obstacle
		}
		plays = append(plays, p)
	}
	return plays, ""
}

func (p *play) read(written *yamldoc.Node) (obstacle string) {
	for key, given := range written.Entries() {
		flag, isFlag := asFlag(given)
		switch name := strings.TrimPrefix(key.Text, "ansible.builtin."); {
		case name == "name", given.Is(yamldoc.Null), !given.IsScalar() && given.Len() == 0:
		case name == "hosts":
			obstacle = p.readHosts(given)
		case name == "roles" && given.Is(yamldoc.List):
			obstacle = p.readRoles(given)
		case (name == "become" || name == "gather_facts") && isFlag:
			p.flags[name] = flag
		case name == "import_playbook":
			obstacle = "imports another playbook"
		default:
			obstacle = "has " + name
		}
		if obstacle != "" {
			return obstacle
		}
	}
	if p.roles == nil {
		return "has no roles"
	}
	return ""
}

func asFlag(n *yamldoc.Node) (flag, isFlag bool) {
	if n.IsScalar() {
		flag, isFlag = n.InYAML11().(bool)
	}
	return flag, isFlag
}

func (p *play) readHosts(given *yamldoc.Node) (obstacle string) {
	p.hosts = strings.Join(texts(given), ",")
	parts := strings.FieldsFunc(p.hosts, func(r rune) bool { return strings.ContainsRune(",:& ", r) })
	switch {
	case isComputed(p.hosts):
		return "computes its hosts"
	case slices.Contains(parts, "localhost"), slices.Contains(parts, "127.0.0.1"):
		return "runs on localhost, which an inventory need not list"
	}
	return ""
}

func (p *play) readRoles(given *yamldoc.Node) (obstacle string) {
	for entry := range given.Items() {
		name := roleName(entry)
		for key := range entry.Entries() {
			if key.Text != "role" && key.Text != "name" {
				return fmt.Sprintf("gives the role %s %q", name, key.Text)
			}
		}
		if name == "" || isComputed(name) {
			return "computes the name of a role"
		}
		p.roles = append(p.roles, &role{name: name})
	}
	return ""
}

// roleName reads an entry of a play's roles or of a role's dependencies.
func roleName(entry *yamldoc.Node) string {
	return cmp.Or(entry.Get("role"), entry.Get("name"), entry.Get("src"), entry).Text
}

// texts reads a scalar, or a list of them.
func texts(n *yamldoc.Node) (all []string) {
	if n.IsScalar() {
		return []string{n.Text}
	}
	for item := range n.Items() {
		all = append(all, item.Text)
	}
	return all
}

func isComputed(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}
