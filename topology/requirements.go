package topology

import (
	"slices"

	"opera/parser"
)

// A need is a requirement assignment of one node, written or automatic.
type need struct {
	*parser.RequirementAssignment
	source *node
	// index is its place among the needs of its source.
	index int
	// count is how many relationships are wanted, and first the index of the
	// first among all those of the requirement.
	count, first int
	stage        stage
	// implicit says that the template does not have the assignment.
	implicit bool
	// consulted says that a function has followed its relationships.
	consulted     bool
	relationships []*relationship
}

// fulfilRequirements makes the relationships of a scope's nodes. Those that
// leave no choice come first, so that no choice stands in their way.
func (b *builder) fulfilRequirements(s *scope) {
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

// listNeeds gives a node its written assignments, and automatic ones up to the
// lower bound of each requirement.
func (b *builder) listNeeds(n *node) {
	b.begin(n.position())
	n.incomplete = n.template.Incomplete
	totals := map[string]int{}
	add := func(assignment *parser.RequirementAssignment, count int) {
		d := &need{RequirementAssignment: assignment, source: n, index: len(n.needs), count: count, first: totals[assignment.Name]}
		n.needs = append(n.needs, d)
		made := count
		if targets := n.scope.families[assignment.Target]; d.reachesAll(targets) {
			made, count = len(targets.members), d.countOfAll(targets)
		}
		totals[assignment.Name] += count
		b.countRelationships(max(made, 1), assignment.Position)
	}
	for _, assignment := range n.template.Requirements {
		add(assignment, b.assignmentCount(n, assignment))
		switch total, bound := totals[assignment.Name], assignment.Definition.Count.Max; {
		case total > bound && assignment.Count != nil:
			b.errorf(assignment.Count.Position, "%q has %d assignments of requirement %q, and its type allows %d", n.label(), total, assignment.Name, bound)
		case total > bound && assignment.AllTargets && assignment.Filter == nil:
			b.errorf(assignment.Position, "requirement %q of %q would have %d targets, and its type allows %d", assignment.Name, n.label(), total, bound).
				Hint("raise the upper bound in the requirement's definition, such as to UNBOUNDED").See(assignment.Definition.Position, "defined here")
		}
	}
	for definition := range n.template.Type.Requirements.Values() {
		short := max(definition.Count.Min-totals[definition.Name], len(n.handedTo(definition.Name, nil)))
		if short > 0 && !n.incomplete {
			add(&parser.RequirementAssignment{Name: definition.Name, Position: n.position(), Definition: definition}, short)
			n.needs[len(n.needs)-1].implicit = true
		}
	}
}

func (b *builder) assignmentCount(n *node, assignment *parser.RequirementAssignment) int {
	if assignment.Count == nil {
		return 1
	}
	count, known := b.natural(context{self: n.place()}, assignment.Count, "the count")
	n.incomplete = n.incomplete || !known
	if assignment.Optional {
		return min(count, len(b.nodes))
	}
	return min(count, maxRelationships+1)
}

// reachesAll tells whether a need has every instance as a target: by ALL, or by
// naming a template that has other keys or, in TOSCA 1.x, is scalable.
func (d *need) reachesAll(targets *family) bool {
	if targets == nil || d.Count != nil || d.TargetIndex != nil || d.Hosts() {
		return false
	}
	return d.AllTargets || targets.leader != nil || targets.keys != nil && !targets.sharesKeys(d.source.family)
}

// countOfAll is what a need that reaches all counts as against its definition's bounds.
func (d *need) countOfAll(targets *family) int {
	switch {
	case !d.AllTargets && targets.keys == nil:
		return 1
	case targets.uncertain || targets.stage != done:
		return max(d.Definition.Count.Min-d.first, 1)
	}
	return max(len(targets.members), 1)
}

// fulfil makes a need's relationships, unless that has begun already.
func (b *builder) fulfil(d *need) {
	if d.stage != notBegun {
		return
	}
	d.stage = begun
	b.begin(d.Position)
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
	switch partner := targets.partner(d.source); {
	case d.TargetIndex != nil:
		b.fulfilIndexed(d, targets)
	case d.reachesAll(targets):
		b.fulfilAll(d, targets)
	case partner != nil && (targets.keys == nil || d.count == 1):
		b.insist(d, partner)
	case targets.keys != nil && d.source.keys != nil && d.Hosts():
		b.hostByKey(d, targets)
	case len(members) == 1 && d.count == 1 && targets.keys == nil:
		b.insist(d, members[0])
	default:
		b.fulfilAmong(d, targets)
	}
}

// fulfilAll takes the instances that pass the need's filters, of which there must be some.
func (b *builder) fulfilAll(d *need, targets *family) {
	passing := slices.DeleteFunc(slices.Clone(targets.members), func(member *node) bool {
		return b.failsFilters(d.propose(candidate{member, d.Capability})) != nil
	})
	if len(passing) == 0 {
		passing = targets.members // Each then says why it does not.
	}
	for _, member := range passing {
		b.insist(d, member)
	}
	d.source.incomplete = d.source.incomplete || targets.uncertain
}

// hostByKey puts a keyed node on the instance with its key, of a host that has other keys too.
func (b *builder) hostByKey(d *need, hosts *family) {
	if host := hosts.withKey(d.source.key); host != nil {
		b.insist(d, host)
		return
	}
	if d.source.incomplete = true; !d.source.uncertain {
		b.errorf(d.Position, "%q has no host, since %q has no instance with that key", d.source.label(), hosts.name).
			Hint("give the host that key too, or name one of its instances, like [ %s, KEY ]", hosts.template.Name)
	}
}

func (b *builder) fulfilIndexed(d *need, targets *family) {
	for range d.count {
		// The index may ask for that of the relationship, which has no target yet.
		switch target, why := b.member(context{self: d.propose(candidate{}).place()}, targets, d.TargetIndex); {
		case target != nil:
			b.insist(d, target)
		case why == nil:
			d.source.incomplete = true
			return
		case !d.Optional:
			d.source.incomplete = true
			b.errorf(d.TargetIndex.Position, "requirement %q of %q names %s", d.Name, d.source.label(), why())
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
		b.leaveUnmet(d, poolOf(r))
		b.errorf(d.Position, "requirement %q of %q cannot have the target that it names: %s %s", d.Name, d.source.label(), target.label(), why())
	case d.Optional && b.dependencies.Reaches(target.vertex, d.source.vertex):
		return
	case b.overfills(r):
		b.warnf(d.Position, "capability %q of %q has more relationships than its occurrences allow", r.capability, target.label())
	}
	b.establish(r)
}
