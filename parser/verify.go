package parser

import (
	"cmp"
	"slices"

	"opera/internal/diag"
)

// verify checks what the functions of each service refer to. Those written in a
// type are checked for the templates that use them, since only then is it known
// what SELF is and which inputs there are.
func (p *parser) verify(services []*assembly) {
	for _, a := range services {
		for n := range a.Nodes.Values() {
			a.checkerAt(n.Position, nodePlace(n)).verifyNode(n)
		}
		for t := range a.Relationships.Values() {
			c := a.checkerAt(t.Position, &place{kind: RelationshipKind, t: t.Type, exact: true})
			c.verifyEntity(&t.Entity)
			if p.options.Standard {
				c.verifyInterfaces(t.Interfaces)
			}
		}
		for g := range a.Groups.Values() {
			a.checkerAt(g.Position, nil).verifyEntity(&g.Entity)
		}
		for policy := range a.Policies.Values() {
			a.checkerAt(policy.Position, nil).verifyPolicy(policy)
		}
		for w := range a.Workflows.Values() {
			a.checkerAt(w.Position, nil).verifyWorkflow(w)
		}
		a.verifyParameters(a.Inputs, inputUse)
		a.verifyParameters(a.Outputs, outputUse)
		a.verifySubstitution()
	}
	for _, t := range p.types {
		if t.unit.pedantic() && !t.broken {
			services[0].checkerAt(t.Position, &place{kind: t.Kind, t: t, exact: true}).verifyMappings(t)
		}
	}
}

func (a *assembly) checkerAt(at diag.Position, self *place) checker {
	return checker{parser: a.parser, service: a, from: a.byFile[at.File], self: self}
}

func (c checker) at(self *place) checker {
	c.self = self
	return c
}

func (a *assembly) verifyParameters(parameters Table[*Definition], as use) {
	for d := range parameters.Values() {
		c := a.checkerAt(d.Position, nil)
		c.selfless = as.noun
		c.checkFor(d.Expr(), d, as)
		if as.noun == inputUse.noun && c.from.pedantic() {
			c.check(d.Mapping)
		}
	}
}

func (a *assembly) verifySubstitution() {
	s := a.Substitution
	if s == nil {
		return
	}
	c := a.checkerAt(s.Position, &place{kind: NodeKind, t: s.Type})
	c.checkCondition(s.Filter)
	for _, m := range s.Attributes {
		c.check(m.Value)
	}
}

func (c checker) verifyNode(n *NodeTemplate) {
	c.checkInteger(n.Count, "count")
	c.at(&place{kind: NodeKind, t: n.Type}).checkCondition(n.Filter)
	if n.Selects() {
		return
	}
	c.verifyEntity(&n.Entity)
	for capability := range n.Capabilities.Values() {
		// SELF is the node to some authors here, and the capability to others.
		c.at(nil).verifyEntity(&capability.Entity)
	}
	for artifact := range n.Artifacts.Values() {
		for e := range artifact.Properties.Values() {
			c.check(e)
		}
	}
	c.verifyInterfaces(n.Interfaces)
	for _, a := range n.Requirements {
		c.at(relationshipPlace(n, a)).verifyRequirement(a)
	}
}

// checkInteger checks a function that must give one. Few templates have such, so its definition is made only then.
func (c checker) checkInteger(e *Expr, name string) {
	if e != nil && e.Form != LiteralForm {
		c.checkFor(e, &Definition{Header: Header{Name: name}, Schema: *primitiveSchema("integer")}, propertyUse)
	}
}

func (c checker) verifyRequirement(a *RequirementAssignment) {
	unplaced := c.at(nil)
	unplaced.checkInteger(a.Count, "count")
	unplaced.checkInteger(a.TargetIndex, "index")
	for e := range a.Allocation.Values() {
		unplaced.check(e)
	}
	// A filter may ask for what only some candidates have.
	candidate := c.at(&place{kind: RelationshipKind, t: c.self.t, requirement: a.Definition, target: a.targetType()})
	candidate.checkCondition(a.Filter)
	candidate.checkCondition(a.Definition.Filter)
	switch {
	case a.Relationship != nil:
		c.verifyEntity(&a.Relationship.Entity)
		c.verifyInterfaces(a.Relationship.Interfaces)
	case c.self.t != nil:
		c.verifyEntity(&Entity{Type: c.self.t})
		c.verifyInterfaces(c.self.t.Interfaces)
	}
}

func (c checker) verifyEntity(e *Entity) {
	for name, d := range e.Type.Properties.All() {
		given := cmp.Or(e.Properties.Get(name), d.Expr())
		c.checkFor(given, d, propertyUse)
		if given != nil && given.Form == LiteralForm && !given.Invalid && !c.from.legacy() {
			c.validateAmongSiblings(e, d, given)
		}
	}
	for name, given := range e.Attributes.All() {
		c.checkFor(given, e.Type.attribute(name), attributeUse)
	}
	for name, d := range e.Type.Attributes.All() {
		if !e.Attributes.Has(name) {
			c.verifyAttributeDefault(d)
		}
	}
}

// verifyAttributeDefault leaves an attribute without its default where that
// cannot be worked out: xOpera never notices, as long as nothing reads it.
func (c checker) verifyAttributeDefault(d *Definition) {
	before := len(c.problems)
	c.checkFor(d.Default, d, attributeUse)
	found := slices.Clone(c.problems[before:])
	if !found.HasErrors() || !c.unitOf(d.Default).legacy() || c.options.Standard {
		return
	}
	c.problems, *d.Default = c.problems[:before], *literal(d.Default.Position, nil)
	c.unitOf(d.Default).advisef(slipAttributeDefault, found[0].Position, "the attribute %q has no default, since %s", d.Name, found[0].Summary).Remedy = found[0].Remedy
}

// validateAmongSiblings applies the clauses that compare a property with others
// of its template, which were not known when it was read.
func (c checker) validateAmongSiblings(e *Entity, d *Definition, given *Expr) {
	for _, clause := range d.Validation {
		readsSelf := false
		clause.Walk(func(inner *Expr) { readsSelf = readsSelf || inner.Calls("get_property") })
		if !readsSelf {
			continue
		}
		of := conformer{problems: &c.problems, subject: subject{propertyUse.noun, d.Name, d}}
		of.validateBy(literal(given.Position, given.Literal), []*Expr{clause}, func(query *Expr) (any, int, bool) {
			if !query.Calls("get_property") || query.Path.Start != Self || query.Path.Steps != nil {
				return asValue(given.Literal)(query)
			}
			sibling := e.Property(query.Args[0].name())
			if sibling == nil || sibling.Form != LiteralForm {
				return nil, 0, false
			}
			return sibling.Literal, 1, true
		})
	}
}

// verifyInterfaces checks the inputs and outputs of what can run; by the
// standard, also of what cannot.
func (c checker) verifyInterfaces(interfaces Table[*Interface]) {
	for i := range interfaces.Values() {
		used := c.options.Standard
		for _, operations := range []Table[*Operation]{i.Operations, i.Notifications} {
			for o := range operations.Values() {
				if o.Implementation != nil || c.options.Standard {
					used = true
					c.verifyInputs(o.Inputs)
					c.verifyOutputs(o.Outputs)
				}
			}
		}
		if used {
			c.verifyInputs(i.Inputs)
		}
	}
}

func (c checker) verifyInputs(inputs Table[*Definition]) {
	for d := range inputs.Values() {
		c.checkFor(d.Expr(), d, inputUse)
	}
}

func (c checker) verifyOutputs(outputs Table[*Definition]) {
	for d := range outputs.Values() {
		c.verifyOutput(d)
	}
}

func (c checker) verifyOutput(d *Definition) {
	if attribute := c.check(d.Mapping); c.from.pedantic() && !attribute.accepts(&d.Schema) {
		c.errorf(d.Position, "the output %q is of type %q, but its attribute is of type %q", d.Name, d.Type.Name, attribute.Type.Name)
	}
}

// verifyMappings checks that the outputs of a type's operations go to its own
// attributes, whether or not a template uses it.
func (c checker) verifyMappings(t *Type) {
	for i := range t.Interfaces.Values() {
		for _, operations := range []Table[*Operation]{i.Operations, i.Notifications} {
			for o := range operations.Values() {
				for d := range o.Outputs.Values() {
					if d.Mapping.Calls("get_attribute") && d.Mapping.Path.Start == Self {
						c.verifyOutput(d)
					}
				}
			}
		}
	}
}

func (c checker) verifyPolicy(p *Policy) {
	c.verifyEntity(&p.Entity)
	for t := range p.Triggers.Values() {
		c.checkCondition(t.Condition)
		c.verifyActivities(t.Actions)
	}
}

func (c checker) verifyActivities(activities []*Activity) {
	for _, a := range activities {
		for e := range a.Inputs.Values() {
			c.check(e)
		}
	}
}

func (c checker) verifyWorkflow(w *Workflow) {
	c.verifyInputs(w.Inputs)
	c.workflow = w
	c.verifyOutputs(w.Outputs)
	for _, precondition := range w.Preconditions {
		c.at(precondition.place()).checkCondition(precondition.Condition)
	}
	for step := range w.Steps.Values() {
		c.at(step.place()).checkCondition(step.Filter)
		c.at(step.place()).verifyActivities(step.Activities)
	}
}

func (s Subject) place() *place {
	if s.nodeType() == nil {
		return nil
	}
	return nodePlace(s.Node)
}
