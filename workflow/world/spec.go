package world

import (
	"bytes"
	"encoding/json"

	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
)

// A Spec is a node as one revision describes it. Its JSON form is stored.
type Spec struct {
	*topology.Node
	// FilesDigest makes a Spec differ when only a playbook does.
	FilesDigest string `json:"files,omitempty"`

	files         func() *bundle.Bundle
	revision      int
	order         int
	encoded       []byte
	relationships map[string]*topology.Relationship
}

// Order is the node's place in its template.
func (s *Spec) Order() int { return s.order }

// Bundle holds the files that the node names.
func (s *Spec) Bundle() *bundle.Bundle { return s.files() }

// Relationship returns an outgoing relationship, or nil.
func (s *Spec) Relationship(id string) *topology.Relationship {
	if s.relationships == nil && len(s.Relationships) > 0 {
		s.relationships = make(map[string]*topology.Relationship, len(s.Relationships))
		for _, relationship := range s.Relationships {
			s.relationships[relationship.ID] = relationship
		}
	}
	return s.relationships[id]
}

// Part returns the node itself or an outgoing relationship, or nil.
func (s *Spec) Part(id string) *topology.Entity {
	if id == s.ID {
		return &s.Entity
	}
	if relationship := s.Relationship(id); relationship != nil {
		return &relationship.Entity
	}
	return nil
}

// Matches reports whether a record holds this very Spec.
func (s *Spec) Matches(record *state.Node) bool { return bytes.Equal(s.encode(), record.Spec) }

func (s *Spec) encode() []byte {
	if s.encoded == nil {
		if s.FilesDigest == "" {
			s.FilesDigest = s.Bundle().Digest(s.Node)
		}
		s.encoded, _ = json.Marshal(s) // holds nothing that JSON cannot
	}
	return s.encoded
}

// Wanted is what a revision asks for.
type Wanted struct {
	Graph *topology.Graph
	// Specs are in template order.
	Specs []*Spec

	byID     map[string]*Spec
	incoming map[string][]*topology.Relationship
}

// Want pairs a graph with its files, and the number that its revision has or
// will have.
func (w *World) Want(graph *topology.Graph, files *bundle.Bundle, revision int) *Wanted {
	wanted := &Wanted{Graph: graph, byID: make(map[string]*Spec, len(graph.Nodes)), incoming: map[string][]*topology.Relationship{}}
	getFiles := func() *bundle.Bundle { return files }
	for order, node := range graph.Nodes {
		spec := &Spec{Node: node, files: getFiles, revision: revision, order: order}
		wanted.Specs = append(wanted.Specs, spec)
		wanted.byID[node.ID] = spec
		for _, relationship := range node.Relationships {
			if len(relationship.Operations) > 0 {
				wanted.incoming[relationship.Target] = append(wanted.incoming[relationship.Target], relationship)
			}
		}
		w.learn(spec)
		w.overlookBuiltins(spec)
	}
	w.LearnInputs(graph.Inputs)
	return wanted
}

// overlookBuiltins keeps a node the same when only a new opera's playbooks differ.
func (w *World) overlookBuiltins(spec *Spec) {
	if w.Record(spec.ID) == nil || spec.Bundle() == nil {
		return
	}
	if own := spec.Bundle().OwnDigest(spec.Node); own != "" {
		if old := w.Deployed(spec.ID); old.Bundle().OwnDigest(old.Node) == own {
			spec.FilesDigest = old.FilesDigest
		}
	}
}

// AsWanted describes what is deployed as if it were wanted.
func (w *World) AsWanted() *Wanted {
	wanted := &Wanted{byID: map[string]*Spec{}, incoming: map[string][]*topology.Relationship{}}
	for _, record := range w.Records() {
		spec := w.Deployed(record.ID)
		wanted.Specs = append(wanted.Specs, spec)
		wanted.byID[spec.ID] = spec
		for _, relationship := range spec.Relationships {
			if _, linked := record.Links[relationship.ID]; linked && len(relationship.Operations) > 0 {
				wanted.incoming[relationship.Target] = append(wanted.incoming[relationship.Target], relationship)
			}
		}
	}
	return wanted
}

// Spec returns a wanted node, or nil.
func (w *Wanted) Spec(id string) *Spec {
	if w == nil {
		return nil
	}
	return w.byID[id]
}

// Chosen returns the targets that opera chose for the deployed requirements.
func (w *World) Chosen() map[topology.Choice][]string {
	chosen := map[topology.Choice][]string{}
	for id, record := range w.records {
		if !hasAutomaticLink(record) {
			continue
		}
		for _, relationship := range w.Deployed(id).Relationships {
			if relationship.Automatic {
				choice := topology.Choice{Node: id, Requirement: relationship.Requirement}
				chosen[choice] = append(chosen[choice], relationship.Target)
			}
		}
	}
	return chosen
}

func hasAutomaticLink(record *state.Node) bool {
	for _, link := range record.Links {
		if link.Automatic {
			return true
		}
	}
	return false
}
