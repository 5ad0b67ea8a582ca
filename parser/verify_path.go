package parser

import (
	"cmp"
	"slices"
)

// A place is what is known of a node, relationship or capability that a path
// has reached. A nil place is one of which nothing is known.
type place struct {
	kind Kind
	t    *Type // may be nil
	// exact says that t is the type itself and not an ancestor of it, so that a
	// name which t lacks is an error.
	exact bool
	node  *NodeTemplate // of a node, or a relationship's source

	// Of a relationship:
	requirement *RequirementDefinition
	assignment  *RequirementAssignment
	target      *Type
}

func nodePlace(n *NodeTemplate) *place {
	return &place{kind: NodeKind, t: n.Type, exact: true, node: n}
}

func relationshipPlace(source *NodeTemplate, a *RequirementAssignment) *place {
	return &place{
		kind: RelationshipKind, t: a.RelationshipType(), exact: true, node: source,
		requirement: a.Definition, assignment: a, target: a.targetType(),
	}
}

// relationship returns where a requirement of the node at p leads.
func (p *place) relationship(d *RequirementDefinition) *place {
	if p.node != nil {
		isOf := func(a *RequirementAssignment) bool { return a.Definition == d }
		if first := slices.IndexFunc(p.node.Requirements, isOf); first >= 0 && !slices.ContainsFunc(p.node.Requirements[first+1:], isOf) {
			return relationshipPlace(p.node, p.node.Requirements[first])
		}
	}
	return &place{kind: RelationshipKind, t: d.Relationship, node: p.node, requirement: d, target: d.Node}
}

// end returns the source or the target of the relationship at p.
func (p *place) end(step StepKind) *place {
	switch {
	case p == nil:
		return nil
	case step == ToSource && p.node != nil:
		return nodePlace(p.node)
	case step == ToSource:
		return nil
	case p.assignment != nil && p.assignment.Target != nil:
		return nodePlace(p.assignment.Target)
	}
	return &place{kind: NodeKind, t: p.target.complete()}
}

// targetCapability returns the capability that the relationship at p targets.
func (p *place) targetCapability() *place {
	if a := p.assignment; a != nil && a.Target != nil && a.Capability != "" {
		return &place{kind: CapabilityKind, t: a.Target.Type.Capabilities.Get(a.Capability).Type, exact: true}
	}
	if p.requirement == nil {
		return nil
	}
	return &place{kind: CapabilityKind, t: p.requirement.Capability.complete()}
}

// definition returns the property or attribute that a function would read at p.
func (p *place) definition(function, name string) *Definition {
	switch {
	case p == nil || p.t == nil:
		return nil
	case function == "get_attribute":
		return p.t.attribute(name)
	}
	return p.t.Properties.Get(name)
}

// checkQuery checks a function that has a Path.
func (c checker) checkQuery(e *Expr) *Schema {
	if c.service == nil || e.Function == "get_nodes_of_type" {
		return nil
	}
	if e.mayTakeIndex() && !c.options.Standard && c.check(e.Args[0]).primitive() == Integer {
		e.Path.Index.Expr, e.Args = e.Args[0], e.Args[1:]
	}
	if c.takeKey(e); e.Invalid {
		return nil
	}
	all := c.checkPathIndex(e, e.Path.Index)
	if e.Invalid {
		return nil
	}
	at := c.start(e)
	for i := 0; !e.Invalid && i < len(e.Path.Steps); i++ {
		step := e.Path.Steps[i]
		all = c.checkPathIndex(e, step.Index) || all
		at = c.follow(e, at, step)
	}
	if e.Invalid || at == nil || at.t == nil || at.t.broken {
		return nil
	}
	s := c.read(e, at)
	if all {
		return &Schema{Type: primitives()["list"], Entry: s}
	}
	return s
}

// checkPathIndex checks an index in the path of e, and reports whether it is ALL.
func (c checker) checkPathIndex(e *Expr, index Index) bool {
	if index.Expr != nil && c.checkIndex(e, index.Expr) {
		c.check(index.Expr)
	}
	return index.All
}

func (c checker) start(e *Expr) *place {
	path, a := e.Path, c.service
	if hasWord("SELF HOST SOURCE TARGET", path.Start) {
		return c.keywordPlace(e)
	}
	for _, noun := range []string{nodeNoun, relationshipNoun, groupNoun, policyNoun} {
		if !a.isDeclared(c.from, noun, path.Start, path.Position) {
			continue
		}
		switch name := path.Start; {
		case a.Nodes.Has(name):
			return nodePlace(a.Nodes.Get(name))
		case a.Relationships.Has(name):
			return &place{kind: RelationshipKind, t: a.Relationships.Get(name).Type, exact: true}
		case a.Groups.Has(name):
			return &place{kind: GroupKind, t: a.Groups.Get(name).Type, exact: true}
		case a.Policies.Has(name):
			return &place{kind: PolicyKind, t: a.Policies.Get(name).Type, exact: true}
		}
		*e = *invalid(e.Position)
		return nil
	}
	if u := c.unitOf(e); !u.strict() && u.legacy() {
		path.Type = cmp.Or(u.findType(NodeKind, path.Start), u.findType(RelationshipKind, path.Start), u.findType(PolicyKind, path.Start))
	}
	if path.Type == nil {
		a.unknown(nodeNoun, path.Start, path.Position).Suggest(path.Start, a.Nodes.Names()).Suggest(path.Start, slices.Values([]string{Self}))
		*e = *invalid(e.Position)
	}
	return nil
}

func (c checker) keywordPlace(e *Expr) *place {
	switch keyword := e.Path.Start; {
	case c.selfless != "":
		c.fail(e, e.Path.Position, "%s means nothing in an %s of the service", keyword, c.selfless).Hint("name a node template")
	case keyword == Self:
		return c.self
	case keyword == Host || c.self == nil:
	case c.self.kind != RelationshipKind:
		c.fail(e, e.Path.Position, "%s means something only in a relationship", keyword).Hint("write SELF, or name a node template")
	case keyword == Source:
		return c.self.end(ToSource)
	default:
		return c.self.end(ToTarget)
	}
	return nil
}

func (c checker) follow(e *Expr, at *place, step Step) *place {
	switch {
	case at == nil:
	case step.Kind == ToSource || step.Kind == ToTarget:
		return at.end(step.Kind)
	case at.kind == RelationshipKind:
		return at.targetCapability()
	case at.t == nil || step.Name == "":
	case step.Kind == ToCapability && at.t.Capabilities.Has(step.Name):
		return &place{kind: CapabilityKind, t: at.t.Capabilities.Get(step.Name).Type, exact: at.exact}
	case step.Kind == ToRelationship && at.t.Requirements.Has(step.Name):
		return at.relationship(at.t.Requirements.Get(step.Name))
	case !at.exact:
	case step.Kind == ToCapability:
		c.fail(e, e.Position, "the node type %q has no capability %q", at.t.Name, step.Name).Suggest(step.Name, at.t.Capabilities.Names())
	default:
		c.fail(e, e.Position, "the node type %q has no requirement %q", at.t.Name, step.Name).Suggest(step.Name, at.t.Requirements.Names())
	}
	return nil
}

// read checks the name that a function reads at the end of its path.
func (c checker) read(e *Expr, at *place) *Schema {
	name := e.Args[0].name()
	switch {
	case name == "":
		return nil
	case e.Function == "get_operation_output":
		c.checkOperation(e, at)
		return nil
	case e.Function == "get_artifact":
		if at.node != nil && at.kind == NodeKind && !at.node.Artifacts.Has(name) {
			c.fail(e, e.Args[0].Position, "the node %q has no artifact %q", at.node.Name, name).Suggest(name, at.node.Artifacts.Names())
		}
		return nil
	case e.Function == "available_allocation" && at.kind != CapabilityKind:
		c.fail(e, e.Position, "the path of $available_allocation must lead to a capability").Hint("add CAPABILITY and its name")
		return nil
	}
	d := at.definition(e.Function, name)
	if e.Path.Loose && len(e.Args) > 1 && (d == nil || !d.isCollection()) {
		if s, through := c.readThrough(e, at); through {
			return s
		}
	}
	if d == nil {
		c.lacks(e, at, e.Args[0])
		return nil
	}
	if e.Function == "available_allocation" && !d.allocatable() {
		c.fail(e, e.Args[0].Position, notAllocatable, name)
		return nil
	}
	return c.pick(e, &d.Schema, e.Args[1:])
}

// readThrough follows the 1.x form whose first name is a capability or a requirement.
func (c checker) readThrough(e *Expr, at *place) (s *Schema, through bool) {
	via, name := e.Args[0].name(), e.Args[1].name()
	var places []*place
	if capability := at.t.Capabilities.Get(via); capability != nil {
		places = append(places, &place{kind: CapabilityKind, t: capability.Type, exact: at.exact})
	}
	if requirement := at.t.Requirements.Get(via); requirement != nil {
		relationship := at.relationship(requirement)
		places = append(places, relationship.targetCapability(), relationship, relationship.end(ToTarget))
	}
	if places == nil {
		return nil, false
	}
	last := places[len(places)-1]
	if picks := name == "ALL" || last.node != nil && last.node.Keys != nil; picks && len(e.Args) > 2 && !c.options.Standard {
		return nil, true // Only the instances tell what it reads.
	}
	for _, p := range places {
		if d := p.definition(e.Function, name); d != nil && (p == last || len(e.Args) == 2) {
			return c.pick(e, &d.Schema, e.Args[2:]), true
		} else if d != nil {
			return nil, true
		}
	}
	if last.t != nil && !last.t.Capabilities.Has(name) && !last.t.Requirements.Has(name) && name != "" {
		c.lacks(e, last, e.Args[1])
	}
	return nil, true
}

func (c checker) lacks(e *Expr, at *place, named *Expr) {
	name, function := named.name(), e.Function
	if !at.exact || function == "get_attribute" && hasWord("state tosca_id tosca_name", name) {
		return
	}
	if name == InstanceKey && at.kind == NodeKind && !c.options.Standard {
		return // Only the instances tell whether it is keyed.
	}
	if step := at.t.stepTo(name); step != "" && !e.Path.Loose && len(e.Args) > 1 {
		c.fail(e, named.Position, "%q is a capability or requirement of %q, not a value", name, at.t.Name).
			Hint("TOSCA 2.0 writes this part of a path as %s", step)
		return
	}
	if function == "get_attribute" {
		c.fail(e, named.Position, "the %s type %q has no attribute %q", at.kind, at.t.Name, name).
			Suggest(name, at.t.Attributes.Names()).Suggest(name, at.t.Properties.Names())
		return
	}
	problem := c.fail(e, named.Position, "the %s type %q has no property %q", at.kind, at.t.Name, name).Suggest(name, at.t.Properties.Names())
	if at.t.Attributes.Has(name) {
		problem.Hint("it is an attribute: read it with get_attribute")
	}
}

// stepTo spells the way through a capability or requirement, or returns "".
func (t *Type) stepTo(name string) string {
	switch {
	case t.Capabilities.Has(name):
		return "CAPABILITY, " + name
	case t.Requirements.Has(name):
		return "RELATIONSHIP, " + name + ", TARGET"
	}
	return ""
}

func (c checker) checkOperation(e *Expr, at *place) {
	interfaces := at.t.Interfaces
	if at.kind == NodeKind && at.node != nil {
		interfaces = at.node.Interfaces
	}
	if a := (Activity{Interface: e.Args[0].name(), Name: e.Args[1].name()}); at.exact && !a.offeredBy(interfaces) {
		c.fail(e, e.Args[0].Position, "the %s type %q has no operation %q", at.kind, at.t.Name, a.operationName())
	}
}
