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

// kind returns the place's type.
func (p place) kind() *parser.Type {
	switch {
	case p.capability != "":
		if definition := p.node.template.Type.Capabilities.Get(p.capability); definition != nil {
			return definition.Type
		}
	case p.node != nil:
		return p.node.template.Type
	case p.relationship != nil && p.relationship.kind != nil:
		return p.relationship.kind
	case p.template != nil:
		return p.template.Type
	}
	return untyped
}

// unwritten stands for a template where there is none.
var unwritten = &parser.Entity{}

// written returns what a template assigns to the place.
func (p place) written() *parser.Entity {
	switch {
	case p.capability != "":
		if assigned := p.node.template.Capabilities.Get(p.capability); assigned != nil {
			return &assigned.Entity
		}
	case p.node != nil:
		return &p.node.template.Entity
	case p.relationship != nil && p.relationship.template != nil:
		return &p.relationship.template.Entity
	case p.template != nil:
		return p.template
	}
	return unwritten
}

// propertySource returns what the template or else the type gives a property.
func (p place) propertySource(name string) *parser.Expr {
	if assigned := p.written().Properties.Get(name); assigned != nil {
		return assigned
	}
	return p.kind().Properties.Get(name).Expr()
}

// attributeSource is propertySource for an attribute.
func (p place) attributeSource(name string) *parser.Expr {
	if assigned := p.written().Attributes.Get(name); assigned != nil {
		return assigned
	}
	return p.kind().Attributes.Get(name).Expr()
}

// interfaces returns those of a node or relationship.
func (p place) interfaces() parser.Table[*parser.Interface] {
	switch r := p.relationship; {
	case r == nil && p.node != nil:
		return p.node.template.Interfaces
	case r != nil && r.template != nil:
		return r.template.Interfaces
	}
	return p.kind().Interfaces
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
	kind := p.kind()
	if kind.Properties.Has(name) || p.hasKey(name) {
		return true
	}
	return attribute && (kind.Attributes.Has(name) || p.capability == "" && p.owner() != nil && keptByOpera(name))
}

// keptByOpera tells whether an attribute is one that every instance has.
func keptByOpera(name string) bool {
	return name == "state" || name == "tosca_id" || name == "tosca_name"
}
