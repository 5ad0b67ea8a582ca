package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"opera/parser"
)

// A candidate is a node with the capability that a requirement asks for.
type candidate struct {
	node       *node
	capability string
}

// A poolKey is what a requirement asks of the types alone.
type poolKey struct {
	nodeType, capabilityType *parser.Type
	// template is set instead of the types where the requirement names one.
	template   *parser.NodeTemplate
	capability string
}

func (d *need) poolKey() poolKey {
	return poolKey{
		nodeType:       cmp.Or(d.NodeType, d.Definition.Node),
		capabilityType: cmp.Or(d.CapabilityType, d.Definition.Capability),
		capability:     cmp.Or(d.Capability, d.Definition.CapabilityName),
	}
}

func (k poolKey) String() string {
	wanted := "a node"
	if k.nodeType != nil {
		wanted += " of type " + k.nodeType.Name
	}
	if k.capability != "" {
		return fmt.Sprintf("%s with the capability %q", wanted, k.capability)
	}
	if k.capabilityType != nil {
		wanted += " with a capability of type " + k.capabilityType.Name
	}
	return wanted
}

// offers returns the capabilities of a node type that the key asks for. A key
// that asks for none is met by the empty name.
func (k poolKey) offers(nodeType *parser.Type) []string {
	if k.capabilityType == nil && k.capability == "" {
		return []string{""}
	}
	var names []string
	for name, capability := range nodeType.Capabilities.All() {
		if (k.capability == "" || k.capability == name) && capability.Type.DerivesFrom(k.capabilityType) {
			names = append(names, name)
		}
	}
	return names
}

// pool returns a scope's candidates for a key, in template order.
func (b *builder) pool(s *scope, key poolKey) *pool {
	if p, ok := s.pools[key]; ok {
		return p
	}
	p := &pool{}
	if key.template != nil {
		for _, member := range s.families[key.template].members {
			p.candidates = append(p.candidates, candidate{member, key.capability})
		}
	}
	for i := 0; key.template == nil && i < len(s.nodes); i++ {
		if n := s.nodes[i]; n.template.Type.DerivesFrom(key.nodeType) {
			for _, capability := range key.offers(n.template.Type) {
				p.candidates = append(p.candidates, candidate{n, capability})
			}
		}
	}
	b.grow(len(p.candidates) * exprBytes)
	s.pools[key] = p
	return p
}

// forbidden returns why the types at the ends of r do not allow it, or nil.
func (r *relationship) forbidden() reason {
	source, target := r.need.source.template.Type, r.target.template.Type
	capability, kind := r.target.capability(r.capability).kind(), cmp.Or(r.kind, untyped)
	switch {
	case !source.DerivesFromAny(capability.ValidSources):
		return func() string {
			return fmt.Sprintf("has the capability %q only for nodes of type %s", r.capability, typeNames(capability.ValidSources))
		}
	case r.kind != nil && !kind.DerivesFromAny(capability.ValidRelationships):
		return func() string {
			return fmt.Sprintf("has the capability %q only for relationships of type %s", r.capability, typeNames(capability.ValidRelationships))
		}
	case !source.DerivesFromAny(kind.ValidSources) || !target.DerivesFromAny(kind.ValidTargets) ||
		r.capability != "" && !capability.DerivesFromAny(kind.ValidCapabilities):
		return func() string { return "cannot be linked to this node by a relationship of type " + kind.Name }
	}
	return nil
}

func typeNames(types []*parser.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	return strings.Join(names, " or ")
}

// overfills tells whether the target capability has no room for r.
func (b *builder) overfills(r *relationship) bool {
	capability := r.target.template.Type.Capabilities.Get(r.capability)
	if capability == nil || len(r.target.incoming) < capability.Occurrences.Max {
		return false
	}
	return len(b.targeting(r.target.capability(r.capability))) >= capability.Occurrences.Max
}

// targeting returns the relationships to a capability.
func (b *builder) targeting(p place) []*relationship {
	return slices.DeleteFunc(slices.Clone(p.node.incoming), func(r *relationship) bool { return r.capability != p.capability })
}

// unsuitable returns why the target of a proposed relationship does not meet
// the need's demand, or nil.
func (b *builder) unsuitable(r *relationship) reason {
	b.onTime()
	b.used.candidates++
	if why := r.forbidden(); why != nil && r.need.Target == nil {
		return why
	}
	if b.overfills(r) {
		return because("has as many relationships as its capability's occurrences allow")
	}
	return b.failsConditions(r)
}
