package topology

import (
	"cmp"
	"slices"

	"opera/parser"
)

// A need is a requirement assignment of one node, written or automatic.
type need struct {
	*parser.RequirementAssignment
	source *node
	// count is how many relationships are wanted, and first the index of the
	// first among all those of the requirement.
	count, first  int
	stage         stage
	relationships []*relationship
}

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

// relationshipType returns the type that an assignment's relationships have.
func relationshipType(assignment *parser.RequirementAssignment) *parser.Type {
	if assignment.Relationship != nil && assignment.Relationship.Type != nil {
		return assignment.Relationship.Type
	}
	return assignment.Definition.Relationship
}

// hosts tells whether an assignment's target hosts its node. Where no type
// says so, the name of the requirement does.
func hosts(assignment *parser.RequirementAssignment) bool {
	kind := relationshipType(assignment)
	if kind == nil {
		return assignment.Name == "host"
	}
	for ancestor := kind; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.Name == "HostedOn" {
			return true
		}
	}
	return kind.Is(parser.HostedOn)
}

// fulfilRequirements makes the relationships of a scope's nodes. Those that
// leave no choice come first, so that no choice stands in their way.
func (b *builder) fulfilRequirements(s *scope) {
	for _, n := range s.nodes {
		b.listNeeds(n)
	}
	var open []*need
	for _, n := range s.nodes {
		for _, need := range n.needs {
			if need.plain() {
				b.fulfil(need)
			} else {
				open = append(open, need)
			}
		}
	}
	for _, need := range b.byUrgency(open) {
		b.fulfil(need)
	}
}

// plain tells whether a need names its target and sets no condition.
func (d *need) plain() bool {
	return d.Target != nil && !d.Optional && d.Filter == nil && d.Definition.Filter == nil && d.Allocation.Len() == 0
}

// byUrgency puts mandatory needs before optional ones, and among each those
// with a named target, an earlier choice, or the fewest candidates first.
func (b *builder) byUrgency(needs []*need) []*need {
	ranks := make(map[*need]int, len(needs))
	for _, d := range needs {
		if d.Target == nil {
			ranks[d] = 1
			if len(b.options.Chosen[Choice{d.source.id, d.Name}]) == 0 {
				ranks[d] += 1 + len(d.source.scope.pool(d.poolKey()).candidates)
			}
		}
		if d.Optional {
			ranks[d] += 2 * maxNodes
		}
	}
	slices.SortStableFunc(needs, func(x, y *need) int { return cmp.Compare(ranks[x], ranks[y]) })
	return needs
}

// listNeeds gives a node its written assignments, and automatic ones up to the
// lower bound of each requirement.
func (b *builder) listNeeds(n *node) {
	n.incomplete = n.template.Incomplete
	totals := map[string]int{}
	add := func(assignment *parser.RequirementAssignment, count int) {
		n.needs = append(n.needs, &need{RequirementAssignment: assignment, source: n, count: count, first: totals[assignment.Name]})
		totals[assignment.Name] += count
	}
	for _, assignment := range n.template.Requirements {
		add(assignment, b.assignmentCount(n, assignment))
		if bound := assignment.Definition.Count.Max; assignment.Count != nil && totals[assignment.Name] > bound {
			b.errorf(assignment.Count.Position, "%q has %d assignments of requirement %q, and its type allows %d",
				n.label(), totals[assignment.Name], assignment.Name, bound)
		}
	}
	for definition := range n.template.Type.Requirements.Values() {
		short := max(definition.Count.Min-totals[definition.Name], len(n.handedTo(definition.Name, nil)))
		if short > 0 && !n.incomplete {
			add(&parser.RequirementAssignment{Name: definition.Name, Position: n.position(), Definition: definition}, short)
		}
	}
}

func (b *builder) assignmentCount(n *node, assignment *parser.RequirementAssignment) int {
	if assignment.Count == nil {
		return 1
	}
	count, known := b.natural(context{self: n.place()}, assignment.Count, "the count")
	n.incomplete = n.incomplete || !known
	return min(count, maxRelationships+1)
}

// fulfil makes a need's relationships, unless that has begun already.
func (b *builder) fulfil(d *need) {
	if d.stage != notBegun || b.overLimit {
		return
	}
	d.stage = begun
	if d.Target != nil {
		b.fulfilNamed(d)
	} else if b.takeHanded(d); len(d.relationships) < d.count {
		b.fulfilOpen(d)
	}
	d.stage = done
}

// fulfilNamed picks among the instances of the template that a need names.
func (b *builder) fulfilNamed(d *need) {
	targets := d.source.scope.families[d.Target]
	if targets == nil {
		d.source.incomplete = true
		return
	}
	members := b.instances(targets)
	switch {
	case d.TargetIndex != nil:
		b.fulfilIndexed(d, targets)
	case targets.leader != nil && d.Count == nil && !hosts(d.RequirementAssignment):
		for _, member := range members {
			b.insist(d, member)
		}
	case targets.leader != nil && targets.leader == d.source.leader && d.source.index < len(members):
		b.insist(d, members[d.source.index])
	case len(members) == 1 && d.count == 1:
		b.insist(d, members[0])
	default:
		b.fulfilAmong(d, targets)
	}
}

func (b *builder) fulfilIndexed(d *need, targets *family) {
	for range d.count {
		// The index may ask for that of the relationship, which has no target yet.
		index, known := b.natural(context{self: d.propose(candidate{}).place()}, d.TargetIndex, "the index")
		switch {
		case !known || index >= len(targets.members) && targets.uncertain:
			d.source.incomplete = true
			return
		case index < len(targets.members):
			b.insist(d, targets.members[index])
		case !d.Optional:
			d.source.incomplete = true
			b.errorf(d.TargetIndex.Position, "requirement %q of %q names instance %d of %q, which has %d, counted from 0",
				d.Name, d.source.label(), index, targets.name, len(targets.members))
		}
	}
}

// insist relates a need to the one target that it can have.
func (b *builder) insist(d *need, target *node) {
	r := d.propose(candidate{target, d.Capability})
	why := b.failsConditions(r)
	switch {
	case why != nil && d.Optional:
		return
	case why != nil:
		b.errorf(d.Position, "requirement %q of %q cannot have the target that it names: %s %s", d.Name, d.source.label(), target.label(), why())
	case d.Optional && b.dependencies.Reaches(target.vertex, d.source.vertex):
		return
	case r.overfills():
		b.warnf(d.Position, "capability %q of %q has more relationships than its occurrences allow", r.capability, target.label())
	}
	b.establish(r)
}

// propose returns the next relationship that a need would have, to c.
func (d *need) propose(c candidate) *relationship {
	return &relationship{
		need: d, target: c.node, capability: c.capability, index: d.first + len(d.relationships),
		template: d.Relationship, kind: relationshipType(d.RequirementAssignment), scope: d.source.scope,
	}
}

func (b *builder) establish(r *relationship) {
	if b.relationships++; b.relationships > maxRelationships {
		b.exceed(r.need.Position, "the service would pass the limit of %d relationships", maxRelationships)
		return
	}
	r.need.relationships = append(r.need.relationships, r)
	r.target.incoming = append(r.target.incoming, r)
	b.dependencies.Add(r.need.source.vertex, r.target.vertex)
	b.allocate(r)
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
			found = append(found, d.relationships...)
		}
	}
	return found
}

// hosting returns the relationship to the node's host, or nil.
func (b *builder) hosting(n *node) *relationship {
	for _, d := range n.needs {
		if hosts(d.RequirementAssignment) {
			if b.fulfil(d); len(d.relationships) > 0 {
				return d.relationships[0]
			}
		}
	}
	return nil
}
