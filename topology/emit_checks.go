package topology

import (
	"slices"

	"opera/parser"
)

// checkProperty does what the parser cannot: it finds a required property
// missing from a relationship that no template wrote, and applies the validation
// clauses that read values which functions give.
func (b *builder) checkProperty(p place, definition *parser.Definition, e Expr) {
	source := p.propertySource(definition.Name)
	if r := p.relationship; source == nil && definition.Required && r != nil && r.need.implicit && r.emitted != nil && r.template == nil {
		b.errorf(r.need.Position, "%s needs its property %q", p, definition.Name).
			Hint("write the requirement out, with a relationship that has the property")
	}
	if isNil(e) || !isConstant(e) {
		return
	}
	for _, clause := range definition.Validation {
		if !leftOpen(p, source, clause) {
			continue
		}
		validated := e
		holds := b.fold(context{self: p, mode: watching, validated: &validated}, clause)
		if holds.Value == false {
			b.errorf(source.Position, "property %q of %s breaks its validation clause", definition.Name, p).See(clause.Position, "the clause")
		}
	}
}

// leftOpen tells whether a clause needs more than the constants of one template.
func leftOpen(p place, source, clause *parser.Expr) bool {
	switch {
	case clause.Calls("get_input") || clause.Calls("node_index"):
		return true
	case clause.Calls("get_property"):
		sibling := p.propertySource(nameOf(Expr{Value: clause.Args[0].Literal}))
		local := clause.Path.Start == parser.Self && len(clause.Path.Steps) == 0
		return !local || source.Form != parser.LiteralForm || sibling != nil && sibling.Form != parser.LiteralForm
	}
	return slices.ContainsFunc(clause.Args, func(arg *parser.Expr) bool { return leftOpen(p, source, arg) })
}

// checkUnread folds the values that nothing may have read, for their errors.
func (b *builder) checkUnread(s *scope) {
	for policy := range s.service.Policies.Values() {
		b.emitValues(place{scope: s, template: &policy.Entity}, &Entity{})
	}
	for group := range s.service.Groups.Values() {
		b.emitValues(place{scope: s, template: &group.Entity}, &Entity{})
		for _, operation := range implemented(group.Interfaces) {
			b.warnf(operation.Position, "operation %q of group %q will not run: opera runs those of nodes and relationships", operation.Name, group.Name)
		}
	}
	if s.outer != nil {
		for input := range s.service.Inputs.Values() {
			b.input(s, input)
		}
		for output := range s.service.Outputs.Values() {
			b.output(s, output)
		}
	}
}
