package topology

import (
	"fmt"

	"opera/parser"
)

// A place is something that has properties: a node, one of its capabilities, a
// relationship, or a template without instances. With only a scope it is the
// service itself.
type place struct {
	scope        *scope
	node         *node
	capability   string
	relationship *relationship
	// template is a policy, a group, or a relationship template that is not used.
	template *parser.Entity
}

func (n *node) place() place { return place{scope: n.scope, node: n} }

func (n *node) capability(name string) place { return place{scope: n.scope, node: n, capability: name} }

func (r *relationship) place() place { return place{scope: r.scope, relationship: r} }

// untyped is the type of what has none.
var untyped = &parser.Type{}

// model returns what the template and the type say of the place.
func (p place) model() parser.Entity {
	model := parser.Entity{}
	switch {
	case p.capability != "":
		if assigned := p.node.template.Capabilities.Get(p.capability); assigned != nil {
			model = assigned.Entity
		} else if definition := p.node.template.Type.Capabilities.Get(p.capability); definition != nil {
			model.Type = definition.Type
		}
	case p.node != nil:
		model = p.node.template.Entity
	case p.relationship != nil:
		if p.relationship.template != nil {
			model = p.relationship.template.Entity
		}
		model.Type = p.relationship.kind
	case p.template != nil:
		model = *p.template
	}
	if model.Type == nil {
		model.Type = untyped
	}
	return model
}

// interfaces returns those of a node or relationship.
func (p place) interfaces() parser.Table[*parser.Interface] {
	switch r := p.relationship; {
	case r == nil && p.node != nil:
		return p.node.template.Interfaces
	case r != nil && r.template != nil:
		return r.template.Interfaces
	}
	return p.model().Type.Interfaces
}

// owner returns the node that the place is, or belongs to, or nil.
func (p place) owner() *node {
	if p.relationship != nil {
		return p.relationship.need.source
	}
	return p.node
}

// key returns the name that one of the place's values has in an Entity.
func (p place) key(name string) string {
	if p.capability != "" {
		return p.capability + "/" + name
	}
	return name
}

// entity returns what stands for the place in the graph, or nil.
func (p place) entity() *Entity {
	switch {
	case p.relationship != nil && p.relationship.emitted != nil:
		return &p.relationship.emitted.Entity
	case p.node != nil && p.node.emitted != nil:
		return &p.node.emitted.Entity
	}
	return nil
}

// String names the place in a message.
func (p place) String() string {
	switch {
	case p.capability != "":
		return fmt.Sprintf("capability %q of %q", p.capability, p.node.label())
	case p.node != nil:
		return fmt.Sprintf("%q", p.node.label())
	case p.relationship != nil:
		return fmt.Sprintf("relationship %q of %q", p.relationship.need.Name, p.owner().label())
	case p.template != nil:
		return fmt.Sprintf("%q", p.template.Name)
	}
	return "the service"
}

// declares tells whether the place has a property, or an attribute, of a name.
// Every property is an attribute too.
func (p place) declares(name string, attribute bool) bool {
	kind := p.model().Type
	if kind.Properties.Has(name) {
		return true
	}
	return attribute && (kind.Attributes.Has(name) || p.capability == "" && p.owner() != nil && keptByOpera(name))
}

// keptByOpera tells whether an attribute is one that every instance has.
func keptByOpera(name string) bool {
	return name == "state" || name == "tosca_id" || name == "tosca_name"
}
