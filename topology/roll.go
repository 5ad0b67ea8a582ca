package topology

import (
	"opera/internal/addr"
	"opera/internal/value"
	"opera/parser"
)

// A Roll is a node template whose instances are listed outside the service.
type Roll struct {
	Template addr.Template
	// Properties holds those that have a value. All are known before the run.
	Properties map[string]any
	Origin     *Origin
}

// A Member is one instance of a Roll.
type Member struct {
	Key string
	// Attributes go under those that the template gives.
	Attributes map[string]any
}

// callRoll fills a list with the members of a template. It is false if they are unknown.
func (b *builder) callRoll(list *keyList, s *scope, template *parser.NodeTemplate) bool {
	// The family has no member yet that could be SELF.
	stand := &node{family: s.families[template]}
	roll := Roll{Template: addr.Template(stand.name), Properties: map[string]any{}, Origin: originOf(stand)}
	for _, name := range []string{"pattern", "inventory"} {
		e := b.property(stand.place(), name)
		v, isConstant := constantOf(e)
		switch {
		case isNil(e):
			continue
		case b.unavailable(e):
			return false
		case !isConstant || value.Any(v, value.Evaluates):
			b.errorf(roll.Origin.Position(name), "the %s of %q must be known before the run, so it cannot read an attribute or hold Jinja", name, stand.name).
				Hint("write it out, or take it from an input")
			return false
		}
		roll.Properties[name] = v
	}
	if b.options.Members == nil {
		return false
	}
	members, ok := b.options.Members(roll)
	keys := make([]any, len(members))
	for i, member := range members {
		keys[i] = member.Key
		put(&list.attributes, member.Key, member.Attributes)
	}
	return ok && b.readKeys(list, Expr{Value: keys}, template.Position)
}

// emitMember gives an instance of a Roll its attributes.
func (n *node) emitMember() {
	if n.template.Keys.Roll != n.template {
		return
	}
	attributes := n.keys.attributes[n.key]
	if n.uncertain {
		put(&n.emitted.Attributes, addressNames[0], unknown())
	}
	for name, v := range attributes {
		if _, isWritten := n.emitted.Metadata["opera."+name]; !isWritten && !n.emitted.hasValue(name) {
			put(&n.emitted.Attributes, name, Expr{Value: v})
		}
	}
}

// A Play says how a playbook runs in the service's Ansible project.
type Play struct {
	// Inventory is the ID of the one that it gets. Peers holds the patterns of its hosts whose facts it may see.
	Inventory string   `json:"inventory,omitempty"`
	Peers     []string `json:"peers,omitempty"`
	// Role is the one that it runs, and Tasks that role's file if not the main one.
	Role  string `json:"role,omitempty"`
	Tasks string `json:"tasks,omitempty"`
	// Whole says that it runs once, on whichever hosts it names.
	Whole bool `json:"whole,omitempty"`
}

// IsOwn reports whether it is a role or playbook of the project that was not written for opera.
func (p Play) IsOwn() bool { return p.Role != "" || p.Whole }

// InventoryName is the name by which its inventory knows the host of an operation, or "".
func (o *Operation) InventoryName() string {
	if o.Play.Inventory == "" {
		return ""
	}
	return o.Host.Key
}
