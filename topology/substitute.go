package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"opera/parser"
)

// substitute gives an abstract node the scope that stands in for it.
func (b *builder) substitute(n *node) {
	b.begin(n.position())
	if n.scope.nesting == maxNesting {
		b.exceed(n.position(), "put the nodes of some inner services into the outer ones", "substitutions are nested deeper than the limit of %d", maxNesting)
	}
	service := b.findSubstitute(n)
	if service == nil {
		return
	}
	s := b.newScope(service, n)
	s.prefix, s.nesting = innerPrefix(n.name, n.index, n.key), n.scope.nesting+1
	b.handOver(s)
	n.inner = s
	b.populate(s)
}

// innerPrefix leads the names of the nodes that stand in for an instance.
func innerPrefix(template string, index int, key string) string {
	switch {
	case key != "":
		return template + "[" + key + "]/"
	case index == 0:
		return template + "/"
	}
	return template + "#" + strconv.Itoa(index) + "/"
}

// outerPrefix returns the inner prefix that leads an ID or a longer prefix, if any.
func outerPrefix(name string) string {
	return name[:strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1]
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
		if inner := part.spokesman(); inner != nil {
			return inner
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
