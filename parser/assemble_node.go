package parser

import (
	"cmp"
	"fmt"

	"opera/parser/yamldoc"
)

var (
	nodeGrammar = grammar{"a node template",
		"type directives properties attributes requirements capabilities interfaces artifacts node_filter copy",
		"instance_count occurrences", "count"}
	capabilityAssignmentGrammar = grammar{"a capability assignment", "properties attributes", "occurrences", "directives"}
	relationshipTemplateGrammar = grammar{"a relationship template", "type properties attributes interfaces copy", "", ""}
)

func (r serviceReader) declareNodes(parent *yamldoc.Node) {
	copies := copier{reader: r.reader, section: parent.Get("node_templates")}
	for name, body := range r.section(parent, "node_templates") {
		if body = copies.applied(name, body); !r.claim(nodeNoun, name) {
			continue
		}
		if e, ok := r.entity(name, body, nodeGrammar, NodeKind); ok {
			n := &NodeTemplate{Entity: e, Directives: r.directives(body, "create select substitute")}
			r.service.Nodes.set(name.Text, n)
			r.then(func() { r.readNode(n, body) })
		}
	}
}

// directives also takes those of TOSCA 1.3 for nodes, as the examples of 2.0 do.
func (r reader) directives(body *yamldoc.Node, known string) []string {
	var directives []string
	for _, name := range r.names(body, "directives") {
		if former := hasWord("substitutable selectable", name.Text) && r.self == NodeKind; !r.legacy() && !former {
			r.choice(name, "directive", known)
		}
		directives = append(directives, name.Text)
	}
	return directives
}

func (r serviceReader) readNode(n *NodeTemplate, body *yamldoc.Node) {
	r.readEntity(&n.Entity, body)
	r.readCapabilities(n, body)
	r.about(RelationshipKind).readRequirements(n, body)
	n.Artifacts = r.artifacts(body, n.Type.Artifacts)
	n.Interfaces = r.interfaceAssignments(body, n.Type)
	if hasAny(body, "artifacts interfaces") {
		n.Interfaces = bindArtifacts(n.Interfaces, n.Artifacts)
	}
	n.Count = r.countOf(cmp.Or(body.Get("count"), body.Get("instance_count")))
	r.bounds(body.Entry("occurrences"))
	n.Filter = r.nodeFilter(body, "node_filter", n.Type)
	if r.legacy() && n.Filter != nil && len(n.Directives) == 0 {
		n.Directives = []string{"select"} // the filter alone says so before TOSCA 1.3
	}
	if !n.Selects() {
		r.service.later(func() { r.checkNodeComplete(n) })
	}
}

// countOf reads how many nodes or relationships to make.
func (r reader) countOf(n *yamldoc.Node) *Expr {
	if n == nil {
		return nil
	}
	e := r.value(n, primitiveSchema("integer"), subject{noun: "the count"})
	if count, ok := e.Literal.(int64); ok && count < 0 {
		r.errorf(n.Position, "the count may not be negative")
		return invalid(n.Position)
	}
	return e
}

func (r serviceReader) readCapabilities(n *NodeTemplate, parent *yamldoc.Node) {
	for name, body := range r.section(parent, "capabilities") {
		definition := n.Type.Capabilities.Get(name.Text)
		if definition == nil {
			r.errorf(name.Position, "%q has no capability %q", n.Name, name.Text).Suggest(name.Text, n.Type.Capabilities.Names())
			continue
		}
		if r.fields(name, body, capabilityAssignmentGrammar) {
			c := &CapabilityAssignment{Entity: Entity{Header: r.headerOf(name, body, Header{}), Type: definition.Type}}
			r.readEntity(&c.Entity, body)
			c.Directives = r.about(CapabilityKind).directives(body, "internal external")
			n.Capabilities.set(name.Text, c)
		}
	}
}

// checkNodeComplete reports the required properties that a node and its
// capabilities lack. It waits for the substitution mappings, which may give some.
func (r reader) checkNodeComplete(n *NodeTemplate) {
	r.checkRequired(&n.Entity, func() string { return fmt.Sprintf("the node %q", n.Name) })
	for name, definition := range n.Type.Capabilities.All() {
		if !definition.Type.demandsValues() {
			continue
		}
		c := n.Capability(name)
		r.checkRequired(&c.Entity, func() string { return fmt.Sprintf("the capability %q of %q", name, n.Name) })
		n.Capabilities.set(name, c)
	}
}

func (t *Type) demandsValues() bool {
	for d := range t.Properties.Values() {
		if d.Required && d.Expr() == nil {
			return true
		}
	}
	return false
}

func (r serviceReader) declareRelationships(parent *yamldoc.Node) {
	copies := copier{reader: r.reader, section: parent.Get("relationship_templates")}
	for name, body := range r.section(parent, "relationship_templates") {
		if body = copies.applied(name, body); !r.claim(relationshipNoun, name) {
			continue
		}
		if e, ok := r.entity(name, body, relationshipTemplateGrammar, RelationshipKind); ok {
			t := &RelationshipTemplate{Entity: e}
			r.readRelationship(t, body, func() string { return fmt.Sprintf("the relationship %q", t.Name) })
			r.service.Relationships.set(name.Text, t)
		}
	}
}

func (r reader) readRelationship(t *RelationshipTemplate, body *yamldoc.Node, owner func() string) {
	r.readEntity(&t.Entity, body)
	r.checkRequired(&t.Entity, owner)
	t.Interfaces = r.interfaceAssignments(body, t.Type)
}
