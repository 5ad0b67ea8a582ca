package topology

import (
	"cmp"
	"strings"

	"opera/internal/addr"
	"opera/parser"
)

// emit writes the graph. Order has each node after those that it depends on,
// so that most values are ready by the time they are read.
func (b *builder) emit(root *scope, order []*node) {
	b.checkInputNames(root)
	b.checkMoves()
	b.emitOutline(root)
	// Filters and counts folded values in an unfinished graph, so start afresh.
	clear(b.slots)
	for _, n := range order {
		b.begin(n.position())
		n.slots = nil
		b.emitHost(n)
	}
	b.emitInputs(root)
	for _, n := range order {
		b.emitNode(n)
	}
	nodesHaveRefs := b.anyRefs
	b.graph.Outputs = b.emitOutputs(context{self: place{scope: root}}, root.service.Outputs)
	b.anyRefs = nodesHaveRefs // What an output reads orders no node.
	for _, s := range b.scopes {
		b.begin(s.service.Position)
		b.checkUnread(s)
		b.emitWorkflows(s)
		b.emitTriggers(s)
	}
	b.mapWantedOutputs()
	b.checkAddresses()
	b.orderReaders()
	b.emitLifecycles(root)
}

func (b *builder) emitNode(n *node) {
	b.begin(n.position())
	b.emitEntity(n.place())
	if n.keys != nil {
		b.emitKey(n)
	}
	for r := range n.relationships() {
		b.emitEntity(r.place())
	}
}

// emitOutline names the nodes and relationships, which Refs need.
func (b *builder) emitOutline(root *scope) {
	b.byID = make(map[addr.Instance]*node, len(b.nodes))
	b.graph.Nodes = make([]*Node, 0, len(b.nodes))
	for _, top := range root.nodes {
		for _, n := range top.parts() {
			if b.byID[n.address()] != nil {
				b.errorf(n.position(), "two nodes would both be called %q", n.id).Hint("take the / out of the template's name")
			}
			b.byID[n.address()] = n
			n.emitted = b.newNode(n)
			b.graph.Nodes = append(b.graph.Nodes, n.emitted)
		}
	}
	for _, n := range b.nodes {
		for r := range n.relationships() {
			emitRelationship(r)
		}
	}
	for _, n := range b.graph.Nodes {
		numberRepeats(n.Relationships)
	}
}

// numberRepeats tells apart a node's relationships that would have one ID.
func numberRepeats(relationships []*Relationship) {
	counts := map[addr.Entity]int{}
	for _, r := range relationships {
		counts[r.ID]++
		r.ID.Repeat = counts[r.ID] - 1
	}
}

const reloadKey = "opera.reload"

func (b *builder) newNode(n *node) *Node {
	t := n.template
	emitted := &Node{
		Entity:     Entity{ID: n.address().Entity(), Type: t.Type.Name},
		Metadata:   storedMetadata(t),
		MovedFrom:  addr.Template(n.former),
		Reload:     strings.EqualFold(cmp.Or(t.Metadata[reloadKey], t.Type.Meta(reloadKey)), "true"),
		Compute:    t.Type.Is(parser.Compute),
		Repeatable: repeatable(t.Type),
	}
	b.used.at = t.Position
	b.grow(t.Artifacts.Len() * recordBytes)
	if first := n.members[0].emitted; first != nil {
		emitted.Artifacts, emitted.Origin = first.Artifacts, first.Origin
		return emitted
	}
	emitted.Origin = originOf(n)
	for artifact := range t.Artifacts.Values() {
		emitted.Artifacts = append(emitted.Artifacts, emitArtifact(artifact))
	}
	return emitted
}

func repeatable(t *parser.Type) *bool {
	if written := t.Meta("opera.repeatable"); written != "" {
		return new(strings.EqualFold(written, "true"))
	}
	return nil
}

// defaultRelationship is the type of a relationship for which none is named.
const defaultRelationship = "tosca.relationships.Root"

// emitRelationship gives r real nodes at both ends. An abstract node's
// relationship that no mapping took goes to its spokesman, so that its
// operations still run.
func emitRelationship(r *relationship) {
	source, target := r.need.source.spokesman(), r.landing()
	if r.heir != nil || source == nil || target.node == nil {
		return
	}
	id := addr.Entity{Node: source.address(), Requirement: r.need.Name, Target: target.node.address()}
	r.emitted = &Relationship{
		Entity:     Entity{ID: id, Type: defaultRelationship},
		Capability: target.capability,
		Automatic:  r.automatic,
	}
	if r.kind != nil {
		r.emitted.Type = r.kind.Name
	}
	source.emitted.Relationships = append(source.emitted.Relationships, r.emitted)
}

// emitHost needs the host's own host to be known.
func (b *builder) emitHost(n *node) {
	r := b.hosting(n)
	if r == nil || n.emitted == nil || r.emitted == nil {
		return
	}
	host := r.landing().node.emitted
	n.emitted.HostedOn, n.emitted.Host = host.ID.Node, host.Host
	if host.Compute {
		n.emitted.Host = host.ID.Node
	}
}

// emitEntity folds the values and operations of a node or relationship. Those of
// one that is not in the graph are only checked.
func (b *builder) emitEntity(p place) {
	entity := p.entity()
	if entity == nil {
		b.emitValues(p, &Entity{})
		return
	}
	entity.Shapes = b.shapesOf(p.kind())
	b.emitValues(p, entity)
	b.emitOperations(p, entity)
	if p.node != nil && p.node.emitted.Compute {
		copySettings(p.node.emitted)
	}
}

func (b *builder) shapesOf(t *parser.Type) map[string]Shape {
	shapes, ok := b.shared.typeShapes[t]
	if !ok && t != untyped {
		shapes = make(map[string]Shape, t.Properties.Len()+t.Attributes.Len())
		for _, definitions := range []parser.Table[*parser.Definition]{t.Properties, t.Attributes} {
			for name, definition := range definitions.All() {
				shapes[name] = b.shapeOf(definition)
			}
		}
		b.shared.typeShapes[t] = shapes
	}
	return shapes
}

// emitValues adds the properties and attributes of p and its capabilities.
func (b *builder) emitValues(p place, entity *Entity) {
	kind := p.kind()
	add := func(values *map[string]Expr, name string, source *parser.Expr, e Expr) {
		if !isNil(e) && definedCall(e) == nil {
			put(values, p.key(name), b.finish(e, source.Position))
		}
	}
	for name, definition := range kind.Properties.All() {
		var e Expr
		if source := p.propertySource(name); source != nil {
			e = b.property(p, name)
			add(&entity.Properties, name, source, e)
		}
		b.checkProperty(p, definition, e)
		if source := p.written().Attributes.Get(name); source != nil {
			add(&entity.Attributes, name, source, b.initial(p, name))
		}
	}
	for name := range kind.Attributes.Names() {
		if source := p.attributeSource(name); source != nil && (name != "state" || p.capability != "") {
			add(&entity.Attributes, name, source, b.initial(p, name))
		}
	}
	if p.node != nil && p.capability == "" {
		for name := range kind.Capabilities.Names() {
			b.emitValues(p.node.capability(name), entity)
		}
	}
}

// copySettings lets a Compute's metadata say how to reach it, which any type
// and any editor allows.
func copySettings(n *Node) {
	for key := range n.Metadata {
		name, ours := strings.CutPrefix(key, "opera.")
		_, isAttribute := n.Attributes[name]
		_, isProperty := n.Properties[name]
		if ours && !isAttribute && !isProperty && (strings.HasPrefix(name, "ssh_") || name == "worker_queue") {
			put(&n.Attributes, name, Expr{Value: n.Metadata[key]})
		}
	}
}

func (b *builder) emitOutputs(c context, definitions parser.Table[*parser.Definition]) []Output {
	var outputs []Output
	for definition := range definitions.Values() {
		b.begin(definition.Position)
		e := b.foldOutput(c, definition)
		b.unavailable(e)
		outputs = append(outputs, Output{definition.Name, definition.Description, b.finish(e, definition.Position)})
	}
	return outputs
}
