package topology

import (
	"fmt"
	"slices"

	"opera/parser"
)

// handOver shares out the abstract node's relationships by the requirement
// mappings.
func (b *builder) handOver(s *scope) {
	mappings := s.service.Substitution.Requirements
	s.handed = map[parser.RequirementTarget][]*relationship{}
	left := map[string][]*relationship{}
	for _, mapping := range mappings {
		if _, ok := left[mapping.Name]; !ok {
			left[mapping.Name] = b.outgoing(s.outer, mapping.Name)
		}
		share := left[mapping.Name][:min(mapping.Count, len(left[mapping.Name]))]
		left[mapping.Name] = left[mapping.Name][len(share):]
		for _, target := range mapping.Targets {
			s.handed[target] = append(s.handed[target], share...)
		}
	}
}

// exposes tells whether a requirement, or with no name a "select" template, is
// left to a service around this one which is not here to fulfil it.
func (s *scope) exposes(template *parser.NodeTemplate, requirement string) bool {
	if s.service.Substitution == nil || s.outer != nil && !s.outer.incomplete {
		return false
	}
	return slices.ContainsFunc(s.service.Substitution.Requirements, func(mapping *parser.RequirementMapping) bool {
		return slices.Contains(mapping.Targets, parser.RequirementTarget{Node: template, Requirement: requirement})
	})
}

// handedTo returns the relationships mapped to a node's requirement, without
// those that its open needs before the given one take.
func (n *node) handedTo(requirement string, before *need) []*relationship {
	handed := n.scope.handed[parser.RequirementTarget{Node: n.template, Requirement: requirement}]
	for _, d := range n.needs {
		if d == before || len(handed) == 0 {
			break
		}
		if d.Name == requirement && d.Target == nil {
			handed = handed[min(d.count, len(handed)):]
		}
	}
	return handed
}

// takeHanded fulfils an open need with the targets of the abstract node.
func (b *builder) takeHanded(d *need) {
	handed := d.source.handedTo(d.Name, d)
	for _, outer := range handed[:min(d.count, len(handed))] {
		r := d.propose(candidate{outer.target, outer.capability})
		if offers := d.poolKey().offers(r.target.template.Type); len(offers) > 0 && offers[0] != "" && !slices.Contains(offers, r.capability) {
			r.capability = offers[0]
		}
		// The more particular of the two says what the relationship is.
		if d.Relationship == nil && outer.kind != nil && outer.kind.DerivesFrom(r.kind) {
			r.template, r.kind, r.scope = outer.template, outer.kind, outer.scope
		}
		if why := b.failsConditions(r); why != nil {
			b.leaveUnmet(d, poolOf(r))
			b.errorf(outer.need.Position, "requirement %q of %q is mapped to %q, which cannot have its target: %s %s",
				outer.need.Name, outer.need.source.label(), d.source.label(), r.target.label(), why())
		}
		r.automatic = outer.automatic
		outer.offerHeir(r)
		b.establish(r)
	}
}

// offerHeir lets an inner relationship take the place of an abstract node's,
// unless operations would be lost by that.
func (r *relationship) offerHeir(inner *relationship) {
	if r.heir != nil {
		return
	}
	if inner.template != r.template || !inner.kind.DerivesFrom(r.kind) {
		for range implemented(r.place().interfaces()) {
			return
		}
	}
	r.heir = inner
}

// mappedInput returns what the abstract node gives an input of its stand-in. A
// service that maps no property at all takes them by name, as before TOSCA 1.2.
func (b *builder) mappedInput(s *scope, input *parser.Definition) Expr {
	mappings := s.service.Substitution.Properties
	var e Expr
	if i := slices.IndexFunc(mappings, func(m *parser.ValueMapping) bool { return m.Parameter == input.Name }); i >= 0 {
		e = b.mappedProperty(s.outer, mappings[i])
	} else if len(mappings) == 0 {
		e = b.property(s.outer.place(), input.Name)
	}
	what := fmt.Sprintf("input %q of the substitute for %q", input.Name, s.outer.label())
	switch {
	case !isNil(e):
		return b.conform(e, input, s.outer.position(), what)
	case input.Expr() != nil:
		return b.assigned(context{self: place{scope: s}}, input.Expr(), input, what)
	case input.Required:
		b.errorf(input.Position, "the required %s has no value", what).
			Hint("map a property that has one to it, or give it a default").See(s.outer.position(), "the substituted node")
		return unknown()
	}
	return e
}

// mappedPlaces returns the parts of an abstract node that a mapping is about.
func (b *builder) mappedPlaces(n *node, mapping *parser.ValueMapping) selection {
	return b.follow(context{self: n.place(), mode: filtering}, only(n.place()), mapping.Steps)
}

func (b *builder) mappedProperty(n *node, mapping *parser.ValueMapping) Expr {
	found := b.mappedPlaces(n, mapping)
	return b.gather(found, func(p place) Expr { return b.ownProperty(p, mapping.Name) })
}

// mappedAttribute returns what the stand-in of an abstract node gives as an
// attribute of the node, or of one of its capabilities or relationships.
func (b *builder) mappedAttribute(n *node, p place, name string) (Expr, bool) {
	s := n.inner
	mappings := s.service.Substitution.Attributes
	if output := s.service.Outputs.Get(name); output != nil && len(mappings) == 0 && p == n.place() {
		return b.output(s, output), true
	}
	for _, mapping := range mappings {
		if mapping.Name != name {
			continue
		}
		found := b.mappedPlaces(n, mapping)
		index := slices.Index(found.places, p)
		if index < 0 {
			continue
		}
		c, e := context{self: place{scope: s}}, unknown()
		if output := s.service.Outputs.Get(mapping.Parameter); output != nil {
			e = b.output(s, output)
		} else if mapping.Value != nil {
			e = b.fold(c, mapping.Value)
		}
		if found.many {
			e = b.pick(c, &parser.Expr{Position: mapping.Position}, e, []Expr{{Value: int64(index)}})
		}
		return e, true
	}
	return Expr{}, false
}

// mappedCapability returns the inner capability that an abstract node's is.
func (p place) mappedCapability() (place, bool) {
	if p.capability == "" || p.node.inner == nil {
		return p, false
	}
	s := p.node.inner
	mapping := s.service.Substitution.Capabilities.Get(p.capability)
	if mapping == nil || s.families[mapping.Node] == nil || len(s.families[mapping.Node].members) == 0 {
		return p, false
	}
	return s.families[mapping.Node].members[0].capability(mapping.Capability), true
}
