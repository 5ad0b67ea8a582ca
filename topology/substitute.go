package topology

import (
	"fmt"
	"slices"
	"strconv"

	"opera/parser"
)

// substitute gives an abstract node the scope that stands in for it.
func (b *builder) substitute(n *node) {
	service := b.findSubstitute(n)
	if service == nil {
		return
	}
	s := b.newScope(service, n)
	s.prefix = n.innerPrefix()
	b.handOver(s)
	n.inner = s
	b.populate(s)
	for _, part := range s.nodes {
		b.dependencies.Add(n.vertex, part.vertex)
	}
}

// innerPrefix leads the names of the nodes that stand in for n.
func (n *node) innerPrefix() string {
	if n.index == 0 {
		return n.name + "/"
	}
	return n.name + "#" + strconv.Itoa(n.index) + "/"
}

// mayBeCreated tells whether an abstract node is an ordinary one if need be.
func (n *node) mayBeCreated() bool { return slices.Contains(n.template.Directives, "create") }

// findSubstitute returns the first service that matches: one for the node's own
// type if there is one, then for a derived type, then for an ancestor.
func (b *builder) findSubstitute(n *node) *parser.Service {
	own := n.template.Type
	var circular *parser.Service
	var refusals []refusal
	for _, related := range []func(*parser.Type) bool{
		func(t *parser.Type) bool { return t.DerivesFrom(own) && own.DerivesFrom(t) },
		func(t *parser.Type) bool { return t.DerivesFrom(own) && !own.DerivesFrom(t) },
		func(t *parser.Type) bool { return !t.DerivesFrom(own) && own.DerivesFrom(t) },
	} {
		for _, service := range b.definitions.Substitutes {
			if service.Substitution == nil || service.Substitution.Type == nil || !related(service.Substitution.Type) {
				continue
			}
			if why := b.mismatch(n, service.Substitution); why != nil {
				refusals = append(refusals, refusal{service, why})
			} else if n.scope.within(service) {
				circular = service
			} else {
				return service
			}
		}
	}
	if !n.mayBeCreated() {
		b.reportNoSubstitute(n, circular, refusals)
	}
	return nil
}

// A refusal is a service of the right type that does not match a node.
type refusal struct {
	service *parser.Service
	why     reason
}

func (b *builder) reportNoSubstitute(n *node, circular *parser.Service, refusals []refusal) {
	n.incomplete = true
	if circular != nil {
		var path []string
		for s := n.scope; len(path) == 0 || path[0] != circular.Name; s = s.parent() {
			path = slices.Insert(path, 0, s.service.Name)
		}
		b.errorf(n.position(), "substituting %q would never end, since the services form a cycle: %s", n.name, circle(path))
		return
	}
	if b.definitions.Service.Incomplete {
		return
	}
	problem := b.errorf(n.position(), "no service can substitute %q, of type %s", n.label(), n.template.Type.Name).
		Hint("import a service template whose substitution_mappings are for that type")
	for _, r := range refusals {
		problem.See(r.service.Substitution.Position, "this one does not match: "+n.label()+" "+r.why())
	}
}

// within tells whether s, or a scope around it, is a use of the service.
func (s *scope) within(service *parser.Service) bool {
	return s != nil && (s.service == service || s.parent().within(service))
}

func (b *builder) mismatch(n *node, substitution *parser.Substitution) reason {
	c := context{self: n.place(), mode: filtering}
	for _, mapping := range substitution.Properties {
		if mapping.Value == nil {
			continue
		}
		actual, wanted := b.mappedProperty(n, mapping), b.fold(c, mapping.Value)
		if holds, _ := constantOf(b.assume(b.call(c, nil, "equal", actual, wanted), true)); holds != true {
			wanted.Secret = actual.Secret
			return because(fmt.Sprintf("has %s %s, needs %s", mapping.Name, show(actual), show(wanted)))
		}
	}
	return b.failsFilter(c, substitution.Filter)
}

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
			b.errorf(outer.need.Position, "requirement %q of %q is mapped to %q, which cannot have its target: %s %s",
				outer.need.Name, outer.need.source.label(), d.source.label(), r.target.label(), why())
		}
		r.automatic = outer.automatic
		if outer.heir == nil {
			outer.heir = r
		}
		b.establish(r)
	}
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

func (b *builder) mappedProperty(n *node, mapping *parser.ValueMapping) Expr {
	found := b.follow(context{self: n.place(), mode: filtering}, selection{places: []place{n.place()}}, mapping.Steps)
	return b.gather(found, func(p place) Expr { return b.property(p, mapping.Name) })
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
		found := b.follow(context{self: n.place(), mode: filtering}, selection{places: []place{n.place()}}, mapping.Steps)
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

// parts returns the real nodes that n comes down to: itself, unless substituted.
func (n *node) parts() []*node {
	if n.inner == nil {
		return []*node{n}
	}
	var parts []*node
	for _, part := range n.inner.nodes {
		parts = append(parts, part.parts()...)
	}
	return parts
}

// spokesman returns the real node that answers for n where no mapping says
// which does: the last of its parts. It is nil if there are none.
func (n *node) spokesman() *node {
	if n.inner == nil {
		return n
	}
	for _, part := range slices.Backward(n.inner.nodes) {
		if real := part.spokesman(); real != nil {
			return real
		}
	}
	return nil
}

// landing returns the real node and capability at which r ends.
func (r *relationship) landing() candidate {
	p := r.target.capability(r.capability)
	for mapped := true; mapped; {
		p, mapped = p.mappedCapability()
	}
	if p.node.inner != nil {
		return candidate{node: p.node.spokesman()}
	}
	return candidate{p.node, p.capability}
}
