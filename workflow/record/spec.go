package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/parser/csar"
	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
)

// A Spec is a node or a relationship as one revision describes it.
type Spec struct {
	*topology.Entity
	// One of Node and Relationship is set.
	Node         *topology.Node
	Relationship *topology.Relationship
	// Links are a node's relationships. Only a Spec of a Wanted has them.
	Links []*Spec
	// Order is its place in the template, or among its source's Links.
	Order int

	records  *Records
	revision int
	pinned   map[string]int
	encoded  []byte
	needs    map[addr.Instance]bool
	// keeping is set where the Spec holds applied values in place of wanted ones.
	keeping *keeping
}

// Needs lists the nodes that must have started before this one does.
func (s *Spec) Needs() []addr.Instance {
	needs := slices.Clone(s.Node.After)
	for _, link := range s.Links {
		needs = append(needs, link.ID.Target)
	}
	return needs
}

// Revision is the number of the revision that it is from.
func (s *Spec) Revision() int { return s.revision }

// Files returns the bundle that an operation runs from.
func (s *Spec) Files(operation string) *bundle.Bundle {
	return s.records.Bundle(s.revisionOf(operation))
}

func (s *Spec) revisionOf(operation string) int {
	if revision, isPinned := s.pinned[operation]; isPinned {
		return revision
	}
	return s.revision
}

func (s *Spec) encode() []byte {
	// These hold nothing that JSON cannot.
	if s.encoded == nil && s.Node == nil {
		s.encoded, _ = json.Marshal(s.Relationship)
	} else if s.encoded == nil {
		alone := *s.Node
		alone.Relationships = nil
		s.encoded, _ = json.Marshal(&alone)
	}
	return s.encoded
}

// Applied returns the entity as it was applied.
func (e *Record) Applied() *Spec {
	if e.spec != nil {
		return e.spec
	}
	e.spec = &Spec{records: e.records, revision: e.Revision, pinned: e.Pinned, Order: e.Order, encoded: e.Spec}
	var into any
	if e.Address.IsRelationship() {
		e.spec.Relationship = &topology.Relationship{}
		e.spec.Entity, into = &e.spec.Relationship.Entity, e.spec.Relationship
	} else {
		e.spec.Node = &topology.Node{}
		e.spec.Entity, into = &e.spec.Node.Entity, e.spec.Node
	}
	if err := json.Unmarshal(e.Spec, into); err != nil {
		e.records.fail(fmt.Errorf("the record of %s is %w: %w", e.Address, state.ErrDamaged, err))
	}
	e.records.learn(e.spec, e)
	return e.spec
}

// AppliedLike is Applied, but spares the decoding where the wanted Spec says the same.
func (e *Record) AppliedLike(wanted *Spec) *Spec {
	if e.spec == nil && bytes.Equal(wanted.encode(), e.Spec) {
		e.spec = &Spec{
			Entity: wanted.Entity, Node: wanted.Node, Relationship: wanted.Relationship,
			records: e.records, revision: e.Revision, pinned: e.Pinned, Order: e.Order, encoded: e.Spec,
		}
	}
	return e.Applied()
}

// Wanted is what a revision asks for.
type Wanted struct {
	// Nodes are in template order.
	Nodes []*Spec

	byID map[addr.Entity]*Spec
	// incoming holds the relationships that have operations, by target.
	incoming map[addr.Instance][]*Spec
}

func newWanted(nodes []*Spec) *Wanted {
	w := &Wanted{Nodes: nodes, byID: make(map[addr.Entity]*Spec, len(nodes)), incoming: map[addr.Instance][]*Spec{}}
	for _, node := range nodes {
		w.byID[node.ID] = node
		for _, link := range node.Links {
			if w.byID[link.ID] = link; len(link.Operations) > 0 {
				w.incoming[link.ID.Target] = append(w.incoming[link.ID.Target], link)
			}
		}
	}
	return w
}

// Want pairs a graph with its files, and the number that its revision has or will have.
func (r *Records) Want(graph *topology.Graph, files *bundle.Bundle, revision int) *Wanted {
	r.bundles[revision] = files
	nodes := make([]*Spec, len(graph.Nodes))
	for i, node := range graph.Nodes {
		nodes[i] = &Spec{Entity: &node.Entity, Node: node, Order: i, records: r, revision: revision}
		r.learn(nodes[i], r.Get(node.ID))
		for j, relationship := range node.Relationships {
			link := &Spec{Entity: &relationship.Entity, Relationship: relationship, Order: j, records: r, revision: revision}
			r.learn(link, r.Get(link.ID))
			nodes[i].Links = append(nodes[i].Links, link)
		}
	}
	r.LearnInputs(graph.Inputs)
	return newWanted(nodes)
}

// AsWanted describes what is applied as if it were wanted.
func (r *Records) AsWanted() *Wanted {
	var nodes []*Spec
	for _, record := range r.Nodes() {
		nodes = append(nodes, record.withLinks())
	}
	return newWanted(nodes)
}

// withLinks returns a node's applied Spec with those of its relationships.
func (e *Record) withLinks() *Spec {
	node := *e.Applied()
	node.Links, node.needs = nil, nil
	for _, link := range e.records.From(e.Address.Node) {
		node.Links = append(node.Links, link.Applied())
	}
	return &node
}

// Get returns a wanted node or relationship, or nil.
func (w *Wanted) Get(id addr.Entity) *Spec {
	if w == nil {
		return nil
	}
	return w.byID[id]
}

// Node is Get for a node.
func (w *Wanted) Node(node addr.Instance) *Spec { return w.Get(node.Entity()) }

// waitsFor reports whether the lifecycle that an entity is part of comes after a node's.
func (w *Wanted) waitsFor(spec *Spec, node addr.Instance) bool {
	source := w.Node(spec.ID.Node)
	if source.needs == nil {
		source.needs = map[addr.Instance]bool{source.Node.Host: true}
		for _, need := range source.Needs() {
			source.needs[need] = true
		}
	}
	target := w.Node(spec.ID.Target)
	return source.needs[node] || target != nil && target.Node.Host == node
}

// Chosen returns the targets that opera chose for the deployed requirements.
func (r *Records) Chosen() map[topology.Choice][]addr.Instance {
	chosen := map[topology.Choice][]addr.Instance{}
	for node := range r.from {
		for _, link := range r.From(node) {
			if bytes.Contains(link.Spec, []byte(`"automatic"`)) && link.Applied().Relationship.Automatic {
				choice := topology.Choice{Node: node, Requirement: link.Address.Requirement}
				chosen[choice] = append(chosen[choice], link.Address.Target)
			}
		}
	}
	return chosen
}

// A Call is one operation of one node or relationship.
type Call struct {
	*topology.Operation
	// Name is such as "Standard.create".
	Name string
	Spec *Spec

	running bool
}

// Call returns an operation, or nil if that has no implementation.
func (s *Spec) Call(name string) *Call {
	operation := s.Operations[name]
	if name == Deliver {
		operation = s.delivery()
	}
	if operation == nil {
		return nil
	}
	return &Call{Operation: operation, Name: name, Spec: s}
}

// Calls returns all the operations, in order of name.
func (s *Spec) Calls() (all []*Call) {
	for name := range s.Operations {
		all = append(all, s.Call(name))
	}
	if delivery := s.Call(Deliver); delivery != nil {
		all = append(all, delivery)
	}
	slices.SortFunc(all, func(a, b *Call) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Address names the operation.
func (c *Call) Address() addr.Operation { return addr.Operation{Entity: c.Spec.ID, Name: c.Name} }

// IsBuiltin reports whether it is one of opera's own playbooks.
func (c *Call) IsBuiltin() bool { return strings.HasPrefix(c.Primary.Location, csar.BuiltinRoot) }

// Node is the one in whose lifecycle it runs.
func (c *Call) Node() addr.Instance {
	if OnTarget(c.Name) {
		return c.Spec.ID.Target
	}
	return c.Spec.ID.Node
}

// Stage lays out the operation's own files.
func (c *Call) Stage() *bundle.Stage { return c.StageFrom(c.Spec.Files(c.Name)) }

// StageFrom lays out the operation's files from a bundle.
func (c *Call) StageFrom(files *bundle.Bundle) *bundle.Stage {
	if c.Spec.Node == nil {
		return files.Stage(c.Operation, nil)
	}
	return files.Stage(c.Operation, c.Spec.Node.Artifacts)
}

// Takes reports whether the operation has an input, or its files name that.
func (c *Call) Takes(input string) bool {
	_, declared := c.Inputs[input]
	return declared || slices.Contains(c.UnsetSecrets, input) || c.Stage().Inputs(state.Use{}, map[string]any{input: nil}) != nil
}
