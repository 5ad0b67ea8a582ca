package parser

import (
	"opera/parser/yamldoc"
)

var (
	capabilityGrammar = grammar{"a capability definition", "type properties attributes", "valid_source_types occurrences",
		"valid_source_node_types valid_relationship_types"}
	requirementGrammar  = grammar{"a requirement definition", "capability node relationship node_filter", "occurrences", "count_range"}
	relationshipGrammar = grammar{"a relationship", "type properties attributes interfaces", "", ""}
)

func (r reader) readValidSources(t *Type, body *yamldoc.Node) {
	t.ValidSources = r.narrowed(body, "valid_source_types", t.ValidSources, NodeKind)
	t.ValidSources = r.narrowed(body, "valid_source_node_types", t.ValidSources, NodeKind)
	t.ValidRelationships = r.narrowed(body, "valid_relationship_types", t.ValidRelationships, RelationshipKind)
}

func (r reader) readRelationshipType(t *Type, body *yamldoc.Node) {
	r.readValidSources(t, body)
	t.ValidTargets = r.narrowed(body, "valid_target_node_types", t.ValidTargets, NodeKind)
	t.ValidCapabilities = r.narrowed(body, "valid_capability_types", t.ValidCapabilities, CapabilityKind)
	if body.Get("valid_target_types") != nil {
		// The key is for capability types, but 1.x templates also list node types.
		targets := r.narrowed(body, "valid_target_types", nil, CapabilityKind, NodeKind)
		t.ValidCapabilities, t.ValidTargets = ofKind(targets, CapabilityKind), ofKind(targets, NodeKind)
		if t.ValidCapabilities != nil && t.ValidTargets != nil {
			t.ValidCapabilities, t.ValidTargets = nil, nil
		}
	}
	r.readInterfaceDefinitions(t, body)
}

func ofKind(types []*Type, kind Kind) []*Type {
	var kept []*Type
	for _, t := range types {
		if t.Kind == kind {
			kept = append(kept, t)
		}
	}
	return kept
}

func (r reader) readNodeType(t *Type, body *yamldoc.Node) {
	if body.Get("capabilities") != nil {
		t.Capabilities = cloned(r, t.Capabilities)
	}
	for name, n := range r.section(body, "capabilities") {
		if c := r.capabilityDefinition(name, n, t.Capabilities.Get(name.Text)); c != nil {
			t.Capabilities.set(name.Text, c)
		} else {
			t.broken = true
		}
	}
	r.readRequirementDefinitions(t, body)
	t.Artifacts = r.artifacts(body, t.Artifacts)
	r.readInterfaceDefinitions(t, body)
	t.Interfaces = bindArtifacts(t.Interfaces, t.Artifacts)
	if key, n := body.Entry("workflows"); n.Len() > 0 && !r.strict() {
		r.warnf(key.Position, "opera does not run the workflows of a type").Hint("move them to the service template")
	}
}

func (r reader) capabilityDefinition(name, body *yamldoc.Node, inherited *CapabilityDefinition) *CapabilityDefinition {
	c := &CapabilityDefinition{Occurrences: Bounds{0, Unbounded}}
	if inherited != nil {
		*c = *inherited
	}
	named := body
	if !body.IsScalar() {
		if !r.fields(name, body, capabilityGrammar) {
			return nil
		}
		if named = body.Get("type"); inherited == nil {
			named = r.require(name, body, "type")
		}
	}
	c.Header = r.headerOf(name, body, c.Header)
	if c.Type = r.refinedType(named, c.Type, CapabilityKind); c.Type == nil {
		return nil
	}
	if bounds, ok := r.bounds(body.Entry("occurrences")); ok {
		c.Occurrences = bounds
	}
	if hasAny(body, "properties attributes valid_source_types valid_source_node_types valid_relationship_types") {
		c.Type = r.refineDefinitions(c.Type, body)
		r.readValidSources(c.Type, body)
	}
	return c
}

// refinedType returns the complete type that named names in place of inherited,
// or nil for an error. Naming the same type again keeps its refinements.
func (r reader) refinedType(named *yamldoc.Node, inherited *Type, kind Kind) *Type {
	if named == nil {
		return inherited
	}
	t := r.typeNamed(named, kind).complete()
	switch {
	case t == nil || t.broken:
		return nil
	case inherited != nil && inherited.original() == t:
		return inherited
	}
	r.checkRefines(named, t, inherited.original())
	return t
}

// original returns the type that t is a refined copy of, or else t.
func (t *Type) original() *Type {
	for t != nil && t.Parent != nil && t.Parent.Position == t.Position {
		t = t.Parent
	}
	return t
}

func (r reader) refineDefinitions(t *Type, body *yamldoc.Node) *Type {
	t = t.refined()
	t.Properties = r.definitions(body, "properties", t.Properties, propertyUse.refining())
	t.Attributes = r.definitions(body, "attributes", t.Attributes, attributeUse.refining())
	return t
}
