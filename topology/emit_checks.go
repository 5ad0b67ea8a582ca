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
	b.checkClauses(slotKey{p, propertySlot, definition.Name}, source, definition, e)
}

// checkedInput returns an input's value, having applied the validation clauses
// that read other values.
func (b *builder) checkedInput(s *scope, definition *parser.Definition) Expr {
	e := b.input(s, definition)
	b.checkClauses(slotKey{place{scope: s}, inputSlot, definition.Name}, &parser.Expr{Position: definition.Position}, definition, e)
	return e
}

func (b *builder) checkClauses(of slotKey, source *parser.Expr, definition *parser.Definition, e Expr) {
	if len(definition.Validation) == 0 || isNil(e) || !isConstant(e) {
		return
	}
	validated := e
	for _, clause := range definition.Validation {
		if b.leftOpen(of.place, source, clause) && b.fold(context{self: of.place, mode: watching, validated: &validated}, clause).Value == false {
			b.errorf(source.Position, "%s breaks its validation clause", of).See(clause.Position, "the clause")
		}
	}
}

// leftOpen tells whether a clause needs more than the constants of one template.
func (b *builder) leftOpen(p place, source, clause *parser.Expr) bool {
	switch {
	case clause.Calls("get_input") || clause.Calls("node_index"):
		return true
	case clause.Calls("get_property"):
		sibling := p.propertySource(nameOf(Expr{Value: clause.Args[0].Literal}))
		local := clause.Path.Start == parser.Self && len(clause.Path.Steps) == 0
		return !local || source.Form != parser.LiteralForm || sibling != nil && sibling.Form != parser.LiteralForm
	}
	return slices.ContainsFunc(clause.Args, func(arg *parser.Expr) bool { return b.leftOpen(p, source, arg) })
}

// checkUnread folds the values that nothing may have read, for their errors.
func (b *builder) checkUnread(s *scope) {
	for policy := range s.service.Policies.Values() {
		b.emitPolicy(s, policy)
	}
	for group := range s.service.Groups.Values() {
		b.emitValues(place{scope: s, template: &group.Entity}, &Entity{})
		for _, operation := range implemented(group.Interfaces) {
			b.warnf(operation.Position, "operation %q of group %q will not run: opera runs those of nodes and relationships", operation.Name, group.Name)
		}
	}
	if s.outer != nil {
		for input := range s.service.Inputs.Values() {
			b.checkedInput(s, input)
		}
		for output := range s.service.Outputs.Values() {
			b.output(s, output)
		}
	}
}
