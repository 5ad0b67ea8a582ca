package topology

import (
	"cmp"

	"opera/internal/value"
	"opera/parser"
)

// attributePart folds get_attribute into a Ref, or a part of one.
func (b *builder) attributePart(c context, call *parser.Expr, r reading) Expr {
	e := b.attribute(r.place, r.name)
	definition := definitionOf(r.place.kind(), r.name)
	if e.Ref == nil {
		return b.pick(c, call, e, r.nested)
	}
	// How secret the part is follows from its type and from its first value.
	shape, secret := b.shapeOf(definition), false
	for _, key := range r.nested {
		secret = secret || shape.Secret || value.SensitiveName(nameOf(key))
		shape = shape.Part(nameOf(key))
	}
	first := b.pick(context{mode: filtering}, call, b.initial(r.place, r.name), r.nested)
	e = b.pick(c, call, e, r.nested)
	e.Secret = e.Secret || secret || shape.HasSecret() || first.HasSecret()
	if len(r.nested) > 0 || definition == nil || definition.Type == nil {
		return e
	}
	if r.name == "ip_address" && r.place.kind().Is(parser.Endpoint) {
		return b.orHostAddress(e, r.place.node)
	}
	return cast(e, c.comparing, definition.Type.Primitive, definition.Type.Units)
}

// attribute returns a Ref to an attribute. For a place that is not in the graph
// it returns what stands for the attribute.
func (b *builder) attribute(p place, name string) Expr {
	if p.hasKey(name) {
		return p.node.keyValue()
	}
	n := p.owner()
	if n != nil && n.inner != nil {
		if e, ok := b.mappedAttribute(n, p, name); ok {
			return e
		}
	}
	if inner, ok := p.mappedCapability(); ok {
		return b.attribute(inner, name)
	}
	if p.relationship != nil && p.relationship.heir != nil && p.relationship.heir.place().declares(name, true) {
		return b.attribute(p.relationship.heir.place(), name)
	}
	own := n != nil && p.capability == "" && !p.written().Attributes.Has(name)
	switch entity := p.entity(); {
	case own && name == "tosca_name" && p.relationship != nil:
		return Expr{Value: value.Jinja(cmp.Or(p.written().Name, p.relationship.need.Name))}
	case own && name == "tosca_name":
		return Expr{Value: value.Jinja(n.template.Name)}
	case own && name == "tosca_id" && entity != nil:
		return Expr{Value: entity.ID.String()}
	case entity != nil:
		return Expr{Ref: &Ref{Entity: entity.ID, Name: p.key(name)}}
	case own && name == "tosca_id":
		return Expr{Value: n.id}
	case n != nil && n.inner == nil:
		// The graph is not written yet, or the node lacks its substitute.
		return Expr{Func: firstFunc, Args: []Expr{{Ref: &Ref{Entity: n.address().Entity(), Name: name}}}}
	case own && name == "state" && n.spokesman() != nil:
		return b.attribute(n.spokesman().place(), name)
	}
	return b.initial(p, name)
}

// orHostAddress lets an endpoint's ip_address fall back on its Compute's, which
// the standard leaves to the orchestrator to fill in.
func (b *builder) orHostAddress(e Expr, n *node) Expr {
	if n.emitted == nil {
		return e
	}
	compute := n.emitted.Host
	if n.emitted.Compute {
		compute = n.address()
	}
	if compute.IsZero() {
		return e
	}
	read := func(name string) Expr { return Expr{Ref: &Ref{Entity: compute.Entity(), Name: name}} }
	return Expr{Func: firstFunc, Args: []Expr{e, read("private_address"), read("public_address")}}
}
