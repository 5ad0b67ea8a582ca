package parser

import (
	"opera/internal/value"
	"opera/parser/yamldoc"
)

// assignments reads the values that a template gives to its type's definitions.
func (r reader) assignments(body *yamldoc.Node, key string, t *Type) Table[*Expr] {
	var values Table[*Expr]
	noun := propertyUse.noun
	if key == "attributes" {
		noun = attributeUse.noun
	}
	for name, n := range r.section(body, key) {
		d := t.Properties.Get(name.Text)
		if key == "attributes" {
			d = t.attribute(name.Text)
			if n = r.attributeValue(n, d); n == nil {
				continue
			}
		}
		switch {
		case d == nil:
			r.unknownAssignment(name, noun, t)
		case d.fixed && key == "properties":
			r.assignFixed(name, n, d)
		case n.Is(yamldoc.Null) && !r.pedantic() && d.primitive() != Nil: // as if it were left out
		default:
			values.set(name.Text, r.valueFor(d, noun, n))
		}
	}
	return values
}

func (r reader) assignFixed(name, n *yamldoc.Node, d *Definition) {
	if r.legacy() && d.Value.Form == LiteralForm && value.Equal(r.valueFor(d, "property", n).Literal, d.Value.Literal) {
		return
	}
	r.errorf(name.Position, "the property %q has a fixed value, so it cannot be assigned", name.Text).Hint("remove this line").See(d.Position, "fixed here")
}

func (r reader) unknownAssignment(name *yamldoc.Node, noun string, t *Type) {
	problem := r.errorf(name.Position, "the %s type %q has no %s %q", t.Kind, t.Name, noun, name.Text)
	switch {
	case noun == attributeUse.noun:
		problem.Suggest(name.Text, t.Attributes.Names())
	case t.Attributes.Has(name.Text):
		problem.Hint(`it is an attribute: move it under "attributes"`)
	default:
		problem.Hint("declare it under the type's properties").Suggest(name.Text, t.Properties.Names())
		for c := range t.Capabilities.Values() {
			if c.Type.Properties.Has(name.Text) {
				problem.Hint("it belongs to a capability: move it to capabilities: { %s: { properties: ... } }", c.Name)
				return
			}
		}
	}
}

// attribute returns an attribute's definition; every property is one too.
func (t *Type) attribute(name string) *Definition {
	if d := t.Attributes.Get(name); d != nil {
		return d
	}
	return t.Properties.Get(name)
}

// attributeValue unwraps the long form of an attribute assignment. It returns
// nil for one that only describes the attribute.
func (r reader) attributeValue(n *yamldoc.Node, d *Definition) *yamldoc.Node {
	described := n.Get("description") != nil
	structured := d != nil && (d.primitive() == Map || d.primitive() == Object || d.primitive() == Any)
	switch {
	case described && n.Len() == 1 && !structured:
		return nil
	case r.legacy() && n.Get("value") != nil && (described && n.Len() == 2 || n.Len() == 1 && !structured):
		return n.Get("value")
	}
	return n
}

// readEntity reads a template's properties and attributes.
func (r reader) readEntity(e *Entity, body *yamldoc.Node) {
	e.Properties = r.assignments(body, "properties", e.Type)
	e.Attributes = r.assignments(body, "attributes", e.Type)
}

// checkRequired reports each required property that has no value.
func (r reader) checkRequired(e *Entity, owner func() string) {
	for name, d := range e.Type.Properties.All() {
		if d.Required && d.Expr() == nil && !e.Properties.Has(name) {
			r.errorf(e.Position, "%s lacks the required property %q", owner(), name).
				Hint(`give it a value under "properties"`).See(shown(d.Position), "required here")
			e.Properties.set(name, invalid(e.Position))
		}
	}
}
