package topology

import (
	"slices"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/parser"
)

// A family is the instances of one node template in one scope.
type family struct {
	template *parser.NodeTemplate
	scope    *scope
	name     string
	// former is the name that it may have been deployed under, if that is another.
	former string
	// members of a "select" template belong to another family.
	members []*node
	stage   stage
	// leader is the family whose scalable capability sets this one's count: the
	// family itself, or one that hosts it. Other families have none.
	leader *family
	// gaps are the indexes that the members leave out, in order.
	gaps []int
	// keys is nil unless the members are known by key.
	keys *keyList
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
	id, key       string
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

func (n *node) address() addr.Instance {
	if n.key != "" {
		return addr.Template(n.name).Keyed(n.key)
	}
	return addr.Template(n.name).At(n.index)
}

// several tells whether the template's name would not say which node is meant.
func (n *node) several() bool { return len(n.members) > 1 || n.key != "" }

// label names the node in a message.
func (n *node) label() string {
	if n.several() {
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
		families = append(families, family{template: template, scope: s, name: s.prefix + template.Name, former: s.formerName(template)})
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
			b.addMembers(link, b.memberIndexes(link))
		}
		link.stage = done
	}
	return f.members
}

// namedHost returns the family of the template's NamedHost, or nil.
func (f *family) namedHost() *family { return f.scope.families[f.template.NamedHost()] }

func (b *builder) addMembers(f *family, indexes []int) {
	members := make([]node, len(indexes))
	first := len(b.nodes)
	for i, index := range indexes {
		n := &members[i]
		*n = node{family: f, index: index, vertex: b.dependencies.AddVertex()}
		if f.keys != nil && !f.uncertain {
			n.key = f.keys.keys[index]
		}
		n.id = n.address().String()
		b.nodes = append(b.nodes, n)
		if outer := f.scope.outer; outer != nil {
			b.dependencies.Add(outer.vertex, n.vertex)
		}
	}
	f.members = slices.Clone(b.nodes[first:])
}

// memberIndexes works out which members a family has.
func (b *builder) memberIndexes(f *family) []int {
	if f.template.Keys != nil {
		return b.keyedIndexes(f)
	}
	count, gaps := b.count(f)
	return b.indexes(f, count, gaps)
}

// indexes returns the first indexes that are no gaps, if the limits allow as many members.
func (b *builder) indexes(f *family, count int, gaps []int) []int {
	if count > maxNodes-len(b.nodes) {
		b.exceed(f.template.Position, lowerCounts, "with %q the service would have %d nodes, past the limit of %d", f.name, uint(len(b.nodes))+uint(count), maxNodes)
	}
	b.grow(count*nodeBytes + (count+1)*len(f.name))
	indexes := make([]int, 0, count)
	gaps = slices.Sorted(slices.Values(gaps))
	for index := 0; len(indexes) < count; index++ {
		if _, isGap := slices.BinarySearch(gaps, index); isGap {
			f.gaps = append(f.gaps, index)
		} else {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// count works out how many members a family without keys has, and which indexes they leave out.
func (b *builder) count(f *family) (count int, gaps []int) {
	bounds, scales := Bounds{Max: -1}, true
	if f.template.Count != nil {
		count = b.countOf(f, f.template.Count)
	} else if count, bounds, scales = b.scalable(f); scales {
		f.leader = f
	}
	if !scales {
		if host := f.namedHost(); host != nil && host.leader != nil && host.stage == done {
			f.leader, f.uncertain = host.leader, host.uncertain
			return len(host.members), host.gaps
		}
		return 1, nil
	}
	b.graph.Bounds[f.name] = bounds
	count, gaps = b.scaled(f, count)
	if !f.uncertain && (count < bounds.Min || bounds.Max >= 0 && count > bounds.Max) {
		b.errorf(f.template.Position, "%q cannot have %d instances: it allows %s", f.name, count, bounds)
		f.uncertain = true
	}
	if f.uncertain {
		return 1, nil
	}
	return count, gaps
}

// scaled applies the Options to the count that a template asks for. Those under
// its former name hold until it has its own.
func (b *builder) scaled(f *family, own int) (count int, gaps []int) {
	name := f.name
	if _, has := b.options.Counts[name]; !has && b.options.Gaps[name] == nil && f.former != "" {
		name = f.former
	}
	count, overridden := b.options.Counts[name]
	gaps = b.options.Gaps[name]
	if earlier, known := b.options.OwnCounts[name]; known && earlier != own || !overridden && len(gaps) == 0 {
		return own, nil
	}
	if !overridden {
		count = own
	}
	b.graph.OwnCounts[f.name], b.graph.Counts[f.name] = own, count
	if len(gaps) > 0 {
		b.graph.Gaps[f.name] = gaps
	}
	f.uncertain = f.uncertain && !overridden
	return count, gaps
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
	return b.naturalOf(b.fold(c, e), e.Position, what)
}

func (b *builder) naturalOf(folded Expr, at diag.Position, what string) (int, bool) {
	if b.unavailable(folded) {
		return 0, false
	}
	v, constant := constantOf(folded)
	if b.options.Guard.covers(folded) {
		b.refusePrying(context{}, &parser.Expr{Position: at})
		return 0, false
	}
	if !constant {
		b.errorf(at, "%s must be known before the run, so it cannot read an attribute", what)
		return 0, false
	}
	converted, _ := Shape{Kind: "integer"}.Convert(v)
	number, ok := converted.(int64)
	if !ok || number < 0 {
		b.errorf(at, "%s must be a whole number from 0 up, not %s", what, show(folded))
		return 0, false
	}
	return int(number), true
}

// position is where the node's template is written.
func (n *node) position() diag.Position { return n.template.Position }
