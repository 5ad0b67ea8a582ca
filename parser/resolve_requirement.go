package parser

import (
	"opera/parser/yamldoc"
)

func (r reader) readRequirementDefinitions(t *Type, body *yamldoc.Node) {
	inherited := t.Requirements
	if body.Get("requirements") != nil {
		t.Requirements = cloned(r, inherited)
	}
	for name, n := range r.sequence(body, "requirements") {
		if !r.isName(name) {
			continue
		}
		if earlier := t.Requirements.Get(name.Text); earlier != inherited.Get(name.Text) {
			r.refinementf(name.Position, "the requirement %q is defined twice", name.Text).Hint("rename or remove one").See(earlier.Position, "first defined here")
		}
		before := len(r.problems)
		d := r.about(RelationshipKind).requirementDefinition(name, n, inherited.Get(name.Text))
		t.Requirements.set(name.Text, d)
		t.broken = t.broken || r.problems[before:].HasErrors() || d.Capability == nil && d.CapabilityName == "" && r.missingImport
	}
}

func (r reader) requirementDefinition(name, body *yamldoc.Node, inherited *RequirementDefinition) *RequirementDefinition {
	d := &RequirementDefinition{Count: Bounds{1, 1}}
	if inherited != nil {
		*d = *inherited
	} else if !r.legacy() || r.draft {
		d.Count = Bounds{0, Unbounded}
	}
	d.Header = r.headerOf(name, body, d.Header)
	if body.IsScalar() {
		r.readRequiredCapability(d, body)
		return d
	}
	if !r.fields(name, body, requirementGrammar) {
		return d
	}
	d.looseNode = r.legacy() && body.Get("node") == nil && (d.looseNode || body.Get("capability") != nil)
	if named := body.Get("node"); named != nil {
		node := r.typeNamed(named, NodeKind)
		r.checkRefines(named, node, d.Node)
		d.Node = node
	}
	if inherited == nil && (!r.legacy() || d.Node == nil) {
		r.require(name, body, "capability")
	}
	r.readRequiredCapability(d, body.Get("capability"))
	r.readRelationshipDefinition(d, body)
	d.Filter = allOf(d.Filter, r.nodeFilter(body, "node_filter", d.Node))
	for _, key := range []string{"occurrences", "count_range"} {
		if count, ok := r.bounds(body.Entry(key)); ok {
			if inherited != nil && (count.Min < d.Count.Min || count.Max > d.Count.Max) {
				r.refinementf(body.Get(key).Position, "%q reaches outside the inherited range", key).Hint("a refinement may only narrow it")
			}
			d.Count = count
		}
	}
	if d.Node != nil && hasAny(body, "node capability") {
		r.later(func() { r.checkOffered(d) })
	}
	return d
}

func (r reader) readRequiredCapability(d *RequirementDefinition, named *yamldoc.Node) {
	if named.Is(yamldoc.Null) || !r.isName(named) || named.Text == d.CapabilityName {
		return
	}
	if d.CapabilityName != "" {
		r.refinementf(named.Position, "the inherited requirement names the capability %q, which may not change", d.CapabilityName)
	}
	if d.Node != nil && r.findType(CapabilityKind, named.Text) == nil {
		d.CapabilityName = named.Text
		return
	}
	t := r.typeNamed(named, CapabilityKind)
	r.checkRefines(named, t, d.Capability)
	d.Capability, d.CapabilityName = t, ""
}

// checkOffered checks that the required node type has the required capability.
func (r reader) checkOffered(d *RequirementDefinition) {
	node := d.Node.complete()
	switch {
	case node.broken || r.missingImport:
	case d.CapabilityName != "" && !node.Capabilities.Has(d.CapabilityName):
		r.errorf(d.Position, "%q is no capability type, and no capability of %q", d.CapabilityName, node.Name).
			Suggest(d.CapabilityName, r.namesOf(CapabilityKind)).Suggest(d.CapabilityName, node.Capabilities.Names())
	case d.CapabilityName == "" && d.Capability != nil && r.pedantic() && node.capabilityOfType(d.Capability) == nil:
		r.warnf(d.Position, "%q has no capability of type %q, so only a type derived from it can meet this requirement", node.Name, d.Capability.Name)
	}
}

func (t *Type) capabilityOfType(wanted *Type) *CapabilityDefinition {
	for c := range t.Capabilities.Values() {
		if c.Type.DerivesFrom(wanted) {
			return c
		}
	}
	return nil
}

func (r reader) readRelationshipDefinition(d *RequirementDefinition, requirement *yamldoc.Node) {
	key, body := requirement.Entry("relationship")
	if body == nil {
		return
	}
	if body.IsScalar() {
		d.Relationship = r.refinedType(body, d.Relationship, RelationshipKind)
		return
	}
	if !r.fields(key, body, relationshipGrammar) {
		return
	}
	r.checkHeader(body)
	named := body.Get("type")
	if d.Relationship == nil {
		named = r.require(key, body, "type")
	}
	d.Relationship = r.refinedType(named, d.Relationship, RelationshipKind)
	if d.Relationship != nil && hasAny(body, "properties attributes interfaces") {
		for name := range body.Get("interfaces").Entries() {
			if r.pedantic() && !d.Relationship.Interfaces.Has(name.Text) {
				r.errorf(name.Position, "the relationship type %q has no interface %q to refine", d.Relationship.Name, name.Text).Hint("declare it in the type")
			}
		}
		d.Relationship = r.refineDefinitions(d.Relationship, body)
		r.readInterfaceDefinitions(d.Relationship, body)
	}
}
