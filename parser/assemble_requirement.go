package parser

import (
	"cmp"
	"fmt"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

var requirementAssignmentGrammar = grammar{"a requirement assignment", "node capability relationship node_filter",
	"occurrences", "count optional allocation allocations directives"}

func (r serviceReader) readRequirements(n *NodeTemplate, body *yamldoc.Node) {
	before := len(r.problems)
	for name, assignment := range r.sequence(body, "requirements") {
		if a := r.requirement(n, name, assignment); a != nil {
			n.Requirements = append(n.Requirements, a)
		} else {
			n.Incomplete = true
		}
	}
	n.Incomplete = n.Incomplete || r.problems[before:].HasErrors()
	r.checkCounts(n)
}

func (r serviceReader) requirement(source *NodeTemplate, name, body *yamldoc.Node) *RequirementAssignment {
	a := &RequirementAssignment{Name: name.Text, Position: name.Position, Definition: source.Type.Requirements.Get(name.Text)}
	if a.Definition == nil {
		r.errorf(name.Position, "%q has no requirement %q", source.Name, name.Text).
			Hint("declare it in the type %q", source.Type.Name).Suggest(name.Text, source.Type.Requirements.Names())
		return nil
	}
	target := body
	if !body.IsScalar() && !body.Is(yamldoc.List) {
		if !r.fields(name, body, requirementAssignmentGrammar) {
			return nil
		}
		target = body.Get("node")
	}
	if !r.readTarget(source, a, target) || !r.readTargetCapability(source, a, body.Get("capability")) || !r.readAssignedRelationship(source, a, body) {
		return nil
	}
	if t := a.RelationshipType(); t != nil {
		r.onTime(a.Position)
	}
	if a.Target != nil && !r.checkTarget(source, a, target) {
		return nil
	}
	a.Filter = r.nodeFilter(body, "node_filter", a.targetType().complete())
	a.Count, a.Optional = r.countOf(body.Get("count")), r.boolean(body, "optional", false)
	a.Directives = r.directives(body, "internal external")
	r.readOccurrences(a, body)
	r.readAllocation(a, body)
	r.checkAllTargets(a)
	return a
}

// targetType returns the node type that the target is known to have, or nil.
func (a *RequirementAssignment) targetType() *Type {
	if a.Target != nil {
		return a.Target.Type
	}
	return cmp.Or(a.NodeType, a.Definition.Node)
}

// RelationshipType returns the type of the relationships to be made, or nil.
func (a *RequirementAssignment) RelationshipType() *Type {
	if a.Relationship != nil && a.Relationship.Type != nil {
		return a.Relationship.Type
	}
	return a.Definition.Relationship
}

func (r serviceReader) readTarget(source *NodeTemplate, a *RequirementAssignment, n *yamldoc.Node) bool {
	switch {
	case n == nil || n.Is(yamldoc.Null) && r.legacy():
		return true
	case n.Is(yamldoc.List) && n.Len() == 2 && (r.version == tosca2 || !r.strict()):
		r.readTargetIndex(a, &n.Children[1])
		n = &n.Children[0]
		a.Target = r.node(n)
	case !r.isName(n):
	case !r.has(nodeNoun, n) && r.findType(NodeKind, n.Text) != nil:
		a.NodeType = r.typeNamed(n, NodeKind).complete()
	default:
		a.Target = r.node(n)
	}
	if a.Target == nil && (a.NodeType == nil || a.NodeType.broken) {
		return false
	}
	const message = "%q needs a node of type %q, but %q is of type %q"
	switch t, wanted := a.targetType(), a.Definition.Node; {
	case t.DerivesFrom(wanted) || a.Target == nil && r.legacy() && wanted.DerivesFrom(t):
	case r.takesAnyTarget(source, a) || a.Target != nil && a.Definition.looseNode:
		r.advisef(slipTarget, n.Position, message, a.Name, wanted.Name, n.Text, t.Name).Hint(linkedAnyway)
	default:
		r.errorf(n.Position, message, a.Name, wanted.Name, n.Text, t.Name).Hint("name another node").See(shown(a.Definition.Position), "required here")
		return false
	}
	return true
}

// readTargetIndex reads the index in [ node, index ]. Beyond the standard, it may be a key or ALL.
func (r serviceReader) readTargetIndex(a *RequirementAssignment, n *yamldoc.Node) {
	switch {
	case r.strict() || !n.Is(yamldoc.String) || strings.HasPrefix(n.Text, "$"):
		a.TargetIndex = r.about(NodeKind).countOf(n)
	case n.Text == "ALL":
		a.AllTargets = true
	default:
		a.TargetIndex = literal(n.Position, n.Text)
	}
}

// checkAllTargets refuses ALL where there can be only so many.
func (r serviceReader) checkAllTargets(a *RequirementAssignment) {
	switch {
	case a.AllTargets && a.Count != nil:
		r.errorf(a.Count.Position, "%q names ALL instances of %q, so it cannot say how many", a.Name, a.Target.Name).Hint("remove this line, or ALL")
	case a.AllTargets && a.Hosts():
		r.errorf(a.Position, "a node has one host, so %q cannot name ALL instances of %q", a.Name, a.Target.Name).Hint("remove ALL")
	}
}

func (r serviceReader) readTargetCapability(source *NodeTemplate, a *RequirementAssignment, n *yamldoc.Node) bool {
	if n == nil || n.Is(yamldoc.Null) && r.legacy() {
		return true
	}
	if !r.isName(n) {
		return false
	}
	if fixed := a.Definition.CapabilityName; fixed != "" && n.Text != fixed {
		r.errorf(n.Position, "%q is defined to target the capability %q", a.Name, fixed).Hint("remove this line")
		return false
	}
	node := a.targetType().complete()
	if node != nil && node.Capabilities.Has(n.Text) {
		a.Capability = n.Text
		return r.checkCapabilityType(source, a, n, node.Capabilities.Get(n.Text).Type)
	}
	if a.CapabilityType = r.findType(CapabilityKind, n.Text).complete(); a.CapabilityType != nil {
		return r.checkCapabilityType(source, a, n, a.CapabilityType)
	}
	const message = "%q has no capability %q"
	// A name that is close to one of the target's is a slip of the hand, and stays an error.
	if r.takesAnyTarget(source, a) && diag.Closest(n.Text, node.Capabilities.Names()) == "" {
		r.advisef(slipCapability, n.Position, message, a.Target.Name, n.Text).Hint(linkedAnyway)
		return true
	}
	if a.Target != nil || a.NodeType != nil && r.strict() {
		r.errorf(n.Position, message, cmp.Or(a.Target.name(), node.Name), n.Text).Suggest(n.Text, node.Capabilities.Names())
		return false
	}
	a.Capability = n.Text
	return true
}

func (n *NodeTemplate) name() string {
	if n == nil {
		return ""
	}
	return n.Name
}

func (r serviceReader) checkCapabilityType(source *NodeTemplate, a *RequirementAssignment, n *yamldoc.Node, t *Type) bool {
	wanted := a.Definition.Capability
	if t.DerivesFrom(wanted) || a.CapabilityType != nil && r.legacy() && wanted.DerivesFrom(t) {
		return true
	}
	const message = "%q needs a capability of type %q, but %q is of type %q"
	if r.takesAnyTarget(source, a) {
		r.advisef(slipCapability, n.Position, message, a.Name, wanted.Name, n.Text, t.Name).Hint(linkedAnyway)
		return true
	}
	r.errorf(n.Position, message, a.Name, wanted.Name, n.Text, t.Name).Hint("name another capability").See(shown(a.Definition.Position), "required here")
	return false
}

func (r serviceReader) readAssignedRelationship(source *NodeTemplate, a *RequirementAssignment, parent *yamldoc.Node) bool {
	owner := func() string { return fmt.Sprintf("the relationship for %q of %q", a.Name, source.Name) }
	key, body := parent.Entry("relationship")
	declared, named := a.Definition.Relationship, body
	if !body.IsScalar() {
		if body != nil && !r.fields(key, body, relationshipGrammar) {
			return false
		}
		named = body.Get("type")
	}
	t := declared
	switch {
	case named == nil && declared == nil && body.Len() > 0:
		r.require(key, body, "type")
		return false
	case named == nil && (declared == nil || body == nil && !declared.demandsValues()):
		return true
	case named == nil:
	case r.namesTemplate(named):
		if a.Relationship = r.service.Relationships.Get(named.Text); a.Relationship == nil {
			return false
		}
		if body.Len() > 1 {
			a.Relationship = r.amended(a.Relationship, body, a.Position)
		}
		return r.checkRelationshipType(a, named)
	default:
		if t = r.assignedRelationshipType(named, declared); t == nil {
			return false
		}
	}
	a.Relationship = &RelationshipTemplate{Entity: Entity{Header: Header{Position: a.Position}, Type: t}}
	r.readRelationship(a.Relationship, body, owner)
	return r.checkRelationshipType(a, named)
}

// amended returns an unnamed copy of a relationship template, with what a
// requirement assigns over it.
func (r reader) amended(template *RelationshipTemplate, body *yamldoc.Node, at diag.Position) *RelationshipTemplate {
	t := &RelationshipTemplate{Entity: Entity{Header: Header{Position: at}, Type: template.Type}}
	r.readEntity(&t.Entity, body)
	t.Properties = overlaid(template.Properties, t.Properties, Table[*Expr]{})
	t.Attributes = overlaid(template.Attributes, t.Attributes, Table[*Expr]{})
	assigned := template.Type.refined()
	assigned.Interfaces = template.Interfaces
	t.Interfaces = r.interfaceAssignments(body, assigned)
	return t
}

// namesTemplate tells a relationship template from a type of the same name,
// which comes first in TOSCA 2.0.
func (r serviceReader) namesTemplate(n *yamldoc.Node) bool {
	return (r.legacy() || r.findType(RelationshipKind, n.Text) == nil) && r.has(relationshipNoun, n)
}

func (r serviceReader) assignedRelationshipType(named *yamldoc.Node, declared *Type) *Type {
	if named.IsScalar() && r.findType(RelationshipKind, named.Text) == nil {
		r.service.unknown("relationship type or template", named.Text, named.Position).
			Suggest(named.Text, r.namesOf(RelationshipKind)).Suggest(named.Text, r.service.Relationships.Names())
		return nil
	}
	t := r.typeNamed(named, RelationshipKind).complete()
	switch {
	case t == nil || t.broken:
		return nil
	case t == declared.original():
		return declared
	}
	return t
}

func (r serviceReader) checkRelationshipType(a *RequirementAssignment, named *yamldoc.Node) bool {
	if t, wanted := a.Relationship.Type, a.Definition.Relationship.original(); !t.DerivesFrom(wanted) {
		r.refinementf(named.Position, "%q needs a relationship of type %q, but this is of type %q", a.Name, wanted.Name, t.Name).
			See(shown(a.Definition.Position), "required here")
	}
	return true
}

// readOccurrences reads the 1.3 way to say count and optional.
func (r serviceReader) readOccurrences(a *RequirementAssignment, body *yamldoc.Node) {
	key, n := body.Entry("occurrences")
	if !n.Is(yamldoc.List) {
		a.Count = cmp.Or(r.countOf(n), a.Count)
	} else if bounds, ok := r.bounds(key, n); ok {
		a.Optional = bounds.Min == 0 && a.Target == nil
		if bounds.Min > 1 && a.Target == nil {
			a.Count = literal(n.Position, int64(bounds.Min))
		}
	}
}

// checkCounts compares the assignments of each requirement with its bounds.
// opera adds those that fall short; the standard does so only if there are none.
func (r serviceReader) checkCounts(n *NodeTemplate) {
	type total struct {
		all, mandatory int
		computed       bool
		last           *RequirementAssignment
	}
	totals := map[*RequirementDefinition]total{}
	for _, a := range n.Requirements {
		t, count := totals[a.Definition], int64(1)
		if a.Count != nil {
			count, _ = a.Count.Literal.(int64)
			count, t.computed = min(count, 1<<32), t.computed || a.Count.Form == CallForm
		}
		if t.all, t.last = t.all+int(count), a; !a.Optional {
			t.mandatory += int(count)
		}
		totals[a.Definition] = t
	}
	for _, a := range n.Requirements {
		switch t, bounds := totals[a.Definition], a.Definition.Count; {
		case t.last != a:
		case t.all > bounds.Max:
			n.Incomplete = true
			r.errorf(a.Position, "%q assigns %q %d times, but its type allows at most %d", n.Name, a.Name, t.all, bounds.Max).
				Hint("remove some, or widen the requirement's %s", r.byVersion("occurrences", "count_range")).See(shown(a.Definition.Position), "defined here")
		case t.mandatory < bounds.Min && !t.computed && !n.Incomplete && r.pedantic():
			r.errorf(a.Position, "%q needs at least %d assignments of %q that are not optional, but has %d", n.Name, bounds.Min, a.Name, t.mandatory).
				Hint("add more").See(a.Definition.Position, "defined here")
		}
	}
}
