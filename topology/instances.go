package topology

import (
	"slices"
	"strconv"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/parser"
)

// A family is the instances of one node template in one scope.
type family struct {
	template *parser.NodeTemplate
	scope    *scope
	name     string
	// members of a "select" template belong to another family.
	members []*node
	stage   stage
	// leader is the family whose scalable capability sets this one's count: the
	// family itself, or one that hosts it. Other families have none.
	leader *family
	// uncertain says that the count is unknown, so that one member stands for all.
	uncertain bool
}

// A stage tells how far something that is made on demand has come.
type stage uint8

const (
	notBegun stage = iota
	begun
	done
)

// A node is an instance of a family.
type node struct {
	*family
	id            string
	index, vertex int
	needs         []*need
	incoming      []*relationship
	slots         []*slot
	// incomplete says that a requirement was left unmet, so that nothing is to
	// be concluded from a missing relationship.
	incomplete bool
	// inner is the scope that stands in for an abstract node.
	inner *scope
	// emitted is the node as the graph has it. An abstract one has none.
	emitted *Node
}

func (n *node) address() addr.Instance { return addr.Template(n.name).At(n.index) }

// label names the node in a message.
func (n *node) label() string {
	if len(n.members) > 1 {
		return n.id
	}
	return n.name
}

func (n *node) abstract() bool { return n.template.Abstract() }

// makeInstances leaves out the "select" templates, which look at the others.
func (b *builder) makeInstances(s *scope) {
	families := make([]family, 0, s.service.Nodes.Len())
	b.dependencies.Grow(cap(families))
	for template := range s.service.Nodes.Values() {
		families = append(families, family{template: template, scope: s, name: s.prefix + template.Name})
		s.families[template] = &families[len(families)-1]
	}
	for i := range families {
		if f := &families[i]; !f.template.Selects() {
			s.nodes = append(s.nodes, b.instances(f)...)
		}
	}
	clear(s.pools) // A count may have looked at the nodes before all were there.
}

// instances returns a family's members, making them and their hosts if need be.
func (b *builder) instances(f *family) []*node {
	var chain []*family
	for link := f; link != nil && link.stage == notBegun; link = link.namedHost() {
		link.stage = begun
		chain = append(chain, link)
	}
	for _, link := range slices.Backward(chain) {
		b.used.at = link.template.Position
		if !link.template.Selects() || !b.selectNodes(link) {
			b.addMembers(link, b.count(link))
		}
		link.stage = done
	}
	return f.members
}

// namedHost returns the family that the template names as its host, if that
// has instances of its own.
func (f *family) namedHost() *family {
	for _, assignment := range f.template.Requirements {
		if assignment.Target != nil && !assignment.Target.Selects() && assignment.TargetIndex == nil && hosts(assignment) {
			return f.scope.families[assignment.Target]
		}
	}
	return nil
}

func (b *builder) addMembers(f *family, count int) {
	if count > maxNodes-len(b.nodes) {
		b.exceed(f.template.Position, lowerCounts, "with %q the service would have %d nodes, past the limit of %d", f.name, uint(len(b.nodes))+uint(count), maxNodes)
	}
	b.grow(count*nodeBytes + (count+1)*len(f.name))
	members := make([]node, count)
	first := len(b.nodes)
	for i := range members {
		members[i] = node{family: f, id: f.name + "_" + strconv.Itoa(i), index: i, vertex: b.dependencies.AddVertex()}
		b.nodes = append(b.nodes, &members[i])
		if outer := f.scope.outer; outer != nil {
			b.dependencies.Add(outer.vertex, members[i].vertex)
		}
	}
	f.members = slices.Clone(b.nodes[first:])
}

// count works out how many members a family has.
func (b *builder) count(f *family) int {
	var count int
	bounds, scales := Bounds{Max: -1}, true
	if f.template.Count != nil {
		count = b.countOf(f, f.template.Count)
	} else if count, bounds, scales = b.scalable(f); scales {
		f.leader = f
	}
	if !scales {
		if host := f.namedHost(); host != nil && host.leader != nil && host.stage == done {
			f.leader, f.uncertain = host.leader, host.uncertain
			return len(host.members)
		}
		return 1
	}
	b.graph.Bounds[f.name] = bounds
	earlier, known := b.options.OwnCounts[f.name]
	if wanted, ok := b.options.Counts[f.name]; ok && (!known || earlier == count) {
		b.graph.OwnCounts[f.name] = count
		count, f.uncertain = wanted, false
	}
	if !f.uncertain && (count < bounds.Min || bounds.Max >= 0 && count > bounds.Max) {
		b.errorf(f.template.Position, "%q cannot have %d instances: it allows %s", f.name, count, bounds)
		f.uncertain = true
	}
	if f.uncertain {
		return 1
	}
	return count
}

// countOf evaluates one of a family's counts, which may prove uncertain.
func (b *builder) countOf(f *family, e *parser.Expr) int {
	// The family has no member yet that could be SELF.
	count, known := b.natural(context{self: (&node{family: f}).place()}, e, "the count")
	f.uncertain = f.uncertain || !known
	return count
}

// scalable reads the scalable capability of TOSCA 1.x. Every Compute has one,
// so it counts only where it allows something other than one instance.
func (b *builder) scalable(f *family) (count int, bounds Bounds, ok bool) {
	for capability := range f.template.Type.Capabilities.Values() {
		if !capability.Type.Is(parser.Scalable) {
			continue
		}
		p := (&node{family: f}).capability(capability.Name)
		read := func(name string, otherwise int) int {
			if e := p.propertySource(name); e != nil {
				return b.countOf(f, e)
			}
			return otherwise
		}
		bounds = Bounds{read("min_instances", 1), read("max_instances", 1)}
		count = read("default_instances", max(bounds.Min, min(1, bounds.Max)))
		if !p.written().Properties.Has("max_instances") {
			bounds.Max = max(bounds.Max, count)
		}
		if f.uncertain {
			bounds = Bounds{Max: -1}
		}
		return count, bounds, bounds != Bounds{1, 1} || count != 1
	}
	return 1, bounds, false
}

// natural evaluates a count or an index. It is false if that cannot be done,
// for a reported error or an unknown input.
func (b *builder) natural(c context, e *parser.Expr, what string) (int, bool) {
	folded := b.fold(c, e)
	if b.unavailable(folded) {
		return 0, false
	}
	v, constant := constantOf(folded)
	if !constant {
		b.errorf(e.Position, "%s must be known before the run, so it cannot read an attribute", what)
		return 0, false
	}
	converted, _ := Shape{Kind: "integer"}.Convert(v)
	number, ok := converted.(int64)
	if !ok || number < 0 {
		b.errorf(e.Position, "%s must be a whole number from 0 up, not %s", what, show(folded))
		return 0, false
	}
	return int(number), true
}

// position is where the node's template is written.
func (n *node) position() diag.Position { return n.template.Position }
