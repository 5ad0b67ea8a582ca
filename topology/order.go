package topology

import (
	"cmp"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/topology/dag"
)

// orderNodes returns each node after the targets of its requirements, and
// reports a cycle among them.
func (b *builder) orderNodes() []*node {
	vertices, cycle := b.dependencies.Order()
	if cycle != nil {
		b.reportCycle(cycle)
	}
	order := make([]*node, len(vertices))
	for i, vertex := range vertices {
		order[i] = b.nodes[vertex]
	}
	return order
}

func (b *builder) reportCycle(cycle []int) {
	names := make([]string, len(cycle))
	for i, vertex := range cycle {
		names[i] = b.nodes[vertex].label()
	}
	last := b.nodes[cycle[len(cycle)-1]]
	at := last.position()
	for r := range last.relationships() {
		if r.target.vertex == cycle[0] {
			at = r.need.Position
		}
	}
	b.errorf(at, "requirements form a cycle, so none of these nodes can start first: %s", circle(names)).
		Hint("remove one of the requirements")
}

// orderReaders sets each node's After. An order that would close a cycle is
// dropped, so those that operations need come first.
func (b *builder) orderReaders() {
	w := waits{builder: b}
	for _, n := range b.nodes {
		for r := range n.relationships() {
			w.addSubstituted(r)
		}
	}
	if w.addKeySources(); b.anyRefs {
		for _, n := range b.nodes {
			w.addEntities(n, w.addInputs)
		}
		for _, n := range b.nodes {
			w.addEntities(n, w.addValues)
		}
	}
	for _, edge := range b.dependencies.AddAcyclic(w.edges) {
		emitted := b.nodes[edge.From].emitted
		emitted.After = append(emitted.After, b.nodes[edge.To].address())
	}
	for _, n := range b.graph.Nodes {
		tidyAfter(n)
	}
}

// tidyAfter sorts After, and leaves out what the relationships say already.
func tidyAfter(n *Node) {
	if len(n.After) == 0 {
		return
	}
	targets := make(map[addr.Instance]bool, len(n.Relationships))
	for _, r := range n.Relationships {
		targets[r.ID.Target] = true
	}
	slices.SortFunc(n.After, addr.Instance.Compare)
	if n.After = slices.DeleteFunc(slices.Compact(n.After), func(id addr.Instance) bool { return targets[id] }); len(n.After) == 0 {
		n.After = nil
	}
}

// waits collects which nodes should wait for which.
type waits struct {
	*builder
	edges []dag.Edge
}

func (w *waits) add(reader, writer *node) {
	if writer != nil && writer != reader && writer.emitted != nil {
		w.edges = append(w.edges, dag.Edge{From: reader.vertex, To: writer.vertex})
	}
}

// addSubstituted makes all the parts of an abstract node wait, or be waited
// for, as the node itself would have.
func (w *waits) addSubstituted(r *relationship) {
	source := r.need.source
	if source.inner == nil && r.target.inner == nil {
		return
	}
	if r.emitted != nil {
		w.dependencies.Add(source.spokesman().vertex, r.landing().node.vertex)
	}
	sources, targets := source.parts(), r.target.parts()
	w.countRelationships(len(sources)*len(targets), r.need.Position)
	for _, reader := range sources {
		for _, writer := range targets {
			w.add(reader, writer)
		}
	}
}

func (w *waits) addEntities(n *node, add func(*node, *Entity, *node)) {
	if n.emitted != nil {
		add(n, &n.emitted.Entity, nil)
	}
	for r := range n.relationships() {
		if r.emitted != nil {
			add(n.spokesman(), &r.emitted.Entity, r.landing().node)
		}
	}
}

// addInputs orders by what an entity's operations read. Two of a relationship's
// run in the turn of its target.
func (w *waits) addInputs(n *node, entity *Entity, target *node) {
	first := len(w.edges)
	for key, operation := range entity.Operations {
		reader := n
		if target != nil && strings.HasSuffix(key, "_configure_target") {
			reader = target
		}
		w.addRefs(reader, operation.Inputs)
	}
	w.sortFrom(first)
}

func (w *waits) addValues(n *node, entity *Entity, _ *node) {
	first := len(w.edges)
	w.addRefs(n, entity.Properties)
	w.addRefs(n, entity.Attributes)
	w.sortFrom(first)
}

func (w *waits) addRefs(reader *node, values map[string]Expr) {
	for _, e := range values {
		for ref := range e.Refs() {
			w.add(reader, w.byID[ref.Entity.Node])
		}
	}
}

// sortFrom undoes the chance order of maps in the edges added last.
func (w *waits) sortFrom(first int) {
	slices.SortFunc(w.edges[first:], func(x, y dag.Edge) int { return cmp.Or(x.From-y.From, x.To-y.To) })
	w.edges = w.edges[:first+len(slices.Compact(w.edges[first:]))]
}
