package topology

import (
	"iter"
	"slices"

	"opera/parser"
)

// A relationship links a node to a capability of another. Either may be abstract.
type relationship struct {
	need       *need
	target     *node
	capability string
	index      int
	automatic  bool
	// template is nil for one that has only a type, which may be nil too. Its
	// functions are folded in scope.
	template *parser.RelationshipTemplate
	kind     *parser.Type
	scope    *scope
	// heir takes the place of an abstract node's relationship that is mapped.
	heir    *relationship
	emitted *Relationship
}

// propose returns the next relationship that a need would have, to c.
func (d *need) propose(c candidate) *relationship {
	return &relationship{
		need: d, target: c.node, capability: c.capability, index: d.first + len(d.relationships),
		template: d.Relationship, kind: d.RelationshipType(), scope: d.source.scope,
	}
}

func (b *builder) establish(r *relationship) {
	b.grow(relationshipBytes + len(r.need.source.id) + len(r.need.Name) + len(r.target.id))
	r.need.relationships = append(r.need.relationships, r)
	r.target.incoming = append(r.target.incoming, r)
	b.dependencies.Add(r.need.source.vertex, r.target.vertex)
	b.allocate(r)
	for _, outer := range r.need.source.scope.handed[parser.RequirementTarget{Node: r.need.Target}] {
		if outer.target == r.target {
			outer.offerHeir(r)
		}
	}
	if r.template != nil && r.template.Name != "" {
		r.scope.uses[r.template] = append(r.scope.uses[r.template], r)
	}
}

// outgoing returns the relationships of a node's requirement. A filter may ask
// for them before their turn has come.
func (b *builder) outgoing(n *node, requirement string) []*relationship {
	var found []*relationship
	for _, d := range n.needs {
		if d.Name == requirement {
			b.fulfil(d)
			d.consulted = true
			if found == nil {
				found = slices.Clip(d.relationships) // A copy for each of them would be quadratic.
			} else {
				found = append(found, d.relationships...)
			}
		}
	}
	return found
}

// hosting returns the relationship to the node's host, or nil.
func (b *builder) hosting(n *node) *relationship {
	b.onTime()
	for _, d := range n.needs {
		if d.Hosts() {
			if b.fulfil(d); len(d.relationships) > 0 {
				d.consulted = true
				return d.relationships[0]
			}
		}
	}
	return nil
}

// relationships yields the node's outgoing ones.
func (n *node) relationships() iter.Seq[*relationship] {
	return func(yield func(*relationship) bool) {
		for _, d := range n.needs {
			for _, r := range d.relationships {
				if !yield(r) {
					return
				}
			}
		}
	}
}
