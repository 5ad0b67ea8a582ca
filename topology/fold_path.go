package topology

import (
	"iter"
	"slices"

	"opera/internal/value"
	"opera/parser"
)

// A selection is where a path has led.
type selection struct {
	places []place
	// many says that the result is a list, with an entry for each place.
	many bool
	// unknown says that it cannot be told where the path leads.
	unknown bool
}

func only(p place) selection { return selection{places: []place{p}} }

func placesOf[T interface{ place() place }](items []T) []place {
	places := make([]place, len(items))
	for i, item := range items {
		places[i] = item.place()
	}
	return places
}

// gather reads each place of a selection. An empty one has no value.
func (b *builder) gather(found selection, read func(place) Expr) Expr {
	switch {
	case found.unknown:
		return unknown()
	case found.many:
		entries := make([]Expr, len(found.places))
		for i, p := range found.places {
			b.onTime()
			entries[i] = read(p)
		}
		return b.call(context{}, nil, value.MakeList, entries...)
	case len(found.places) == 0:
		return Expr{}
	}
	return read(found.places[0])
}

// resolve follows a path to its end.
func (b *builder) resolve(c context, path *parser.Path) selection {
	found := b.start(c, path)
	if len(path.Steps) > 0 && len(found.places) == 1 && path.Start == parser.Self {
		found = only(c.selfForSteps(path.Steps[0]))
	}
	return b.follow(c, found, path.Steps)
}

// selfForSteps is SELF at the head of a path. In a capability's values that is
// the node.
func (c context) selfForSteps(first parser.Step) place {
	if c.self.capability != "" && (first.Kind != parser.ToRelationship || first.Name != "") {
		return c.self.node.place()
	}
	return c.self
}

func (b *builder) start(c context, path *parser.Path) selection {
	switch path.Start {
	case parser.Self:
		return only(c.self)
	case parser.Source:
		return b.follow(c, only(c.self), []parser.Step{{Kind: parser.ToSource}})
	case parser.Target:
		return b.follow(c, only(c.self), []parser.Step{{Kind: parser.ToTarget}})
	case parser.Host:
		for host := range b.hostsOf(c.self.owner()) {
			return only(host.place())
		}
		return b.noHost(c, path)
	}
	s := c.names()
	if template := s.service.Nodes.Get(path.Start); template != nil {
		return b.startAtNode(c, path, s.families[template])
	}
	if template := s.service.Relationships.Get(path.Start); template != nil {
		return b.startAtRelationship(c, path, template)
	}
	if policy := s.service.Policies.Get(path.Start); policy != nil {
		return only(place{scope: s, template: &policy.Entity})
	}
	if group := s.service.Groups.Get(path.Start); group != nil {
		return only(place{scope: s, template: &group.Entity})
	}
	return b.startAtType(c, path)
}

func (b *builder) noHost(c context, path *parser.Path) selection {
	if n := c.self.owner(); n == nil || !n.incomplete {
		return selection{unknown: !isNil(b.missing(c, path.Position, "HOST means nothing here, since %s is not hosted on a node", c.self))}
	}
	return selection{unknown: true}
}

// hostsOf yields the nodes below n, nearest first. An abstract one is followed
// by the part of it that does the hosting.
func (b *builder) hostsOf(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		// The count ends a cycle, which is reported elsewhere.
		for depth := 0; n != nil && depth < len(b.nodes); depth++ {
			r := b.hosting(n)
			if r == nil {
				return
			}
			if n = r.landing().node; !yield(r.target) || n != nil && n != r.target && !yield(n) {
				return
			}
		}
	}
}

func (b *builder) startAtNode(c context, path *parser.Path, f *family) selection {
	if b.instances(f); f.stage != done {
		b.errorf(path.Position, "the count of %q depends on its own instances", f.name)
		return selection{unknown: true}
	}
	return b.chooseMember(c, path, f)
}

func (b *builder) startAtRelationship(c context, path *parser.Path, template *parser.RelationshipTemplate) selection {
	s := c.names()
	if n := c.self.owner(); n != nil && !path.Index.All && path.Index.Expr == nil {
		for _, d := range n.needs {
			if d.Relationship == template && len(d.relationships) > 0 {
				return only(d.relationships[0].place())
			}
		}
	}
	if len(s.uses[template]) == 0 {
		return only(place{scope: s, template: &template.Entity})
	}
	return choose(b, c, path.Index, s.uses[template], false)
}

// startAtType finds the first node, relationship or policy of a type, as xOpera
// does. A policy that applies to the reader comes before the others.
func (b *builder) startAtType(c context, path *parser.Path) selection {
	if path.Type == nil {
		return selection{unknown: true}
	}
	s := c.names()
	if path.Type.Kind == parser.PolicyKind && c.self.owner() != nil {
		for policy := range s.service.Policies.Values() {
			if policy.Type.DerivesFrom(path.Type) && b.applies(policy, c.self.owner().template) {
				return only(place{scope: s, template: &policy.Entity})
			}
		}
	}
	if len(s.firstOfType[path.Type]) == 0 {
		for p := range b.placesIn(s) {
			if p.kind().DerivesFrom(path.Type) {
				s.firstOfType[path.Type] = []place{p}
				break
			}
		}
	}
	if found := s.firstOfType[path.Type]; len(found) > 0 || s.service.Incomplete {
		return selection{places: found, unknown: len(found) == 0}
	}
	return selection{unknown: !isNil(b.missing(c, path.Position, "the service has nothing of type %s to read", path.Type.Name))}
}

// placesIn yields a scope's nodes, then its relationships, then its policies.
func (b *builder) placesIn(s *scope) iter.Seq[place] {
	return func(yield func(place) bool) {
		for _, n := range s.nodes {
			if !yield(n.place()) {
				return
			}
		}
		for _, n := range s.nodes {
			for r := range n.relationships() {
				if !yield(r.place()) {
					return
				}
			}
		}
		for policy := range s.service.Policies.Values() {
			if !yield(place{scope: s, template: &policy.Entity}) {
				return
			}
		}
	}
}

// choose picks from items by an index. If they are uncertain, there may be more.
func choose[T interface{ place() place }](b *builder, c context, index parser.Index, items []T, uncertain bool) selection {
	if index.All {
		return selection{places: placesOf(items), many: true, unknown: uncertain}
	}
	position, known := 0, true
	if index.Expr != nil {
		position, known = b.natural(c, index.Expr, "the index")
	}
	switch {
	case known && position < len(items):
		return only(items[position].place())
	case !known || uncertain:
		return selection{unknown: true}
	case index.Expr != nil && len(items) > 0:
		return selection{unknown: !isNil(b.missing(c, index.Expr.Position, "there is no number %d among these %d, which are counted from 0", position, len(items)))}
	}
	return selection{}
}

// follow takes steps from each place of a selection.
func (b *builder) follow(c context, from selection, steps []parser.Step) selection {
	for _, step := range steps {
		to := selection{many: from.many || step.Index.All, unknown: from.unknown}
		for _, p := range from.places {
			next := b.step(c, p, step)
			if b.onTime(); len(to.places) > maxRelationships {
				b.exceed(b.used.at, "use ALL in fewer of its steps", "a path leads to more than the limit of %d places", maxRelationships)
			}
			to.places, to.unknown = append(to.places, next.places...), to.unknown || next.unknown
		}
		from = to
	}
	return from
}

// step makes one move. One that cannot be made from p is unknown: the parser
// has refused it, or it starts at a relationship template that is not used.
func (b *builder) step(c context, p place, step parser.Step) selection {
	r := p.relationship
	switch {
	case r != nil && step.Kind == parser.ToSource:
		return only(r.need.source.place())
	case r != nil && step.Kind == parser.ToRelationship:
		return choose(b, c, step.Index, b.outgoing(r.need.source, r.need.Name), r.need.source.incomplete)
	case r != nil && r.target != nil && step.Kind == parser.ToTarget:
		return only(r.target.place())
	case r != nil && r.target != nil:
		return only(r.target.capability(r.capability))
	case p.capability != "" && step.Kind == parser.ToRelationship:
		return choose(b, c, step.Index, b.sortedIncoming(p), false)
	case p.node != nil && step.Kind == parser.ToRelationship:
		return choose(b, c, step.Index, b.outgoing(p.node, step.Name), p.node.incomplete)
	case p.node != nil && step.Kind == parser.ToCapability:
		names := poolKey{capability: step.Name, capabilityType: step.Type}.offers(p.node.template.Type)
		if len(names) > 0 {
			return only(p.node.capability(names[0]))
		}
		return selection{unknown: !isNil(b.missing(c, c.at, "%s has no capability %q", p, step.Name))}
	}
	return selection{unknown: !isNil(b.missing(c, c.at, "the path cannot go on from %s", p))}
}

// sortedIncoming returns the relationships to a capability in the order of
// their sources, whichever was fulfilled first.
func (b *builder) sortedIncoming(capability place) []*relationship {
	incoming := b.targeting(capability)
	slices.SortStableFunc(incoming, func(x, y *relationship) int { return x.need.source.vertex - y.need.source.vertex })
	return incoming
}
