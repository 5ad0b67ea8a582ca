package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"opera/internal/addr"
	"opera/internal/diag"
)

// A Set holds nodes.
type Set = map[addr.Instance]bool

// Names spells nodes for users and reads their spelling back. No name that it
// gives stands for another node, as "db_0" might for a template db and a template db_0.
type Names struct {
	known     Set
	templates map[addr.Template]int
	// renamed holds the present names of templates by their earlier ones.
	renamed map[addr.Template]addr.Template
}

// Names knows the nodes that are recorded.
func (r *Records) Names() *Names {
	names := &Names{}
	for id, record := range r.live {
		names.Add(id.Node)
		for _, former := range record.Former {
			put(&names.renamed, former.Template, id.Node.Template)
		}
	}
	for node := range r.retired {
		names.Add(node)
	}
	return names
}

// Add makes a node known.
func (n *Names) Add(node addr.Instance) {
	if !n.known[node] {
		put(&n.known, node, true)
		put(&n.templates, node.Template, n.templates[node.Template]+1)
	}
}

// AddWanted makes the wanted nodes known.
func (n *Names) AddWanted(wanted *Wanted) {
	for _, spec := range wanted.Nodes {
		n.Add(spec.ID.Node)
	}
}

// All returns the known nodes. The caller must not change the set.
func (n *Names) All() Set { return n.known }

// ID returns "web_0", or "web[0]" if a template has the former for its name.
func (n *Names) ID(node addr.Instance) string {
	if id := node.String(); n.templates[addr.Template(id)] == 0 && n.renamed[addr.Template(id)] == "" {
		return id
	}
	return node.Bracketed()
}

// Name returns what to call a node: its template's name if it is the only instance.
func (n *Names) Name(node addr.Instance) string {
	if node.IsZero() {
		return ""
	}
	if _, ambiguous := n.fellowCalled(string(node.Template)); node == node.Template.At(0) && n.templates[node.Template] <= 1 && !ambiguous {
		return string(node.Template)
	}
	return n.ID(node)
}

// Of is Name for several nodes.
func (n *Names) Of(nodes []addr.Instance) (names []string) {
	for _, node := range nodes {
		names = append(names, n.Name(node))
	}
	return names
}

// Generation returns a name such as "db@1", or the node's for the live one.
func (n *Names) Generation(node addr.Instance, retired addr.Generation) string {
	if retired.Node.IsZero() {
		return n.Name(node)
	}
	return fmt.Sprintf("%s@%d", n.Name(retired.Node), retired.Number)
}

// fellowCalled returns the one among several instances that a name might mean.
func (n *Names) fellowCalled(name string) (node addr.Instance, found bool) {
	if last := name[len(name)-1]; last < '0' || last > '9' {
		return node, false
	}
	err := node.UnmarshalText([]byte(name))
	return node, err == nil && node.String() == name && n.known[node] && n.templates[node.Template] > 1
}

// Resolve returns the instances that the user's names stand for: a template's, an
// abstract node's parts, or else one instance.
func (n *Names) Resolve(names ...string) (Set, error) {
	nodes := Set{}
	for _, name := range names {
		var ofTemplate, single []addr.Instance
		for node := range n.known {
			switch template := string(node.Template); {
			case template == name, strings.HasPrefix(template, name+"/"), strings.HasPrefix(template, name+"#"):
				ofTemplate = append(ofTemplate, node)
			case strings.HasPrefix(name, template) && (node.String() == name || node.Bracketed() == name):
				single = append(single, node)
			}
		}
		switch now := n.renamed[addr.Template(name)]; {
		case ofTemplate == nil && now != "":
			return nil, diag.Errorf(diag.NotFound, "%s is now called %s", name, now)
		case ofTemplate == nil && single == nil:
			return nil, n.unknown(name)
		case ofTemplate != nil && single != nil && n.templates[single[0].Template] > 1:
			return nil, diag.Errorf(diag.Invalid, "%q is both a template and an instance of %s", name, single[0].Template).
				Advise("Write %s for the instance, or %s for the template's.", single[0].Bracketed(), slices.MinFunc(ofTemplate, addr.Instance.Compare).Bracketed())
		case ofTemplate == nil:
			ofTemplate = single
		}
		for _, node := range ofTemplate {
			nodes[node] = true
		}
	}
	return nodes, nil
}

func (n *Names) unknown(name string) error {
	var all []string
	for node := range n.known {
		all = append(all, n.Name(node))
	}
	slices.Sort(all)
	return diag.UnknownName("node", name, all)
}

// Title is an operation's name for users, as it is listed under a node.
func (n *Names) Title(operation addr.Operation, under addr.Instance) string {
	title, id := operation.Name, operation.Entity
	if iface, name, _ := strings.Cut(title, "."); iface == "Standard" || iface == "Configure" || title == Deliver {
		title = name
	}
	switch {
	case !id.IsRelationship():
		return title
	case under == id.Node:
		return title + " (" + id.Requirement + " → " + n.Name(id.Target) + ")"
	}
	return title + " (" + id.Requirement + " ← " + n.Name(id.Node) + ")"
}

// Retired reads a name such as "db@1".
func (n *Names) Retired(name string) (generation addr.Generation, found bool) {
	at := strings.LastIndex(name, "@")
	number, err := strconv.Atoi(name[at+1:])
	if at < 0 || err != nil || n.templates[addr.Template(name)] > 0 {
		return generation, false
	}
	nodes, _ := n.Resolve(name[:at])
	for node := range nodes {
		generation = addr.Generation{Node: node, Number: number}
	}
	return generation, len(nodes) == 1
}

// ResolveConsent is Resolve, and also reads the names of retired generations.
func (n *Names) ResolveConsent(names ...string) (nodes Set, generations map[addr.Generation]bool, err error) {
	var plain []string
	for _, name := range names {
		if generation, found := n.Retired(name); found {
			put(&generations, generation, true)
		} else {
			plain = append(plain, name)
		}
	}
	nodes, err = n.Resolve(plain...)
	return nodes, generations, err
}
