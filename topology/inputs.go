package topology

import (
	"fmt"
	"maps"
	"slices"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

// checkInputNames refuses given inputs that the service does not declare.
func (b *builder) checkInputNames(root *scope) {
	declared := root.service.Inputs
	for _, name := range slices.Sorted(maps.Keys(b.options.Inputs)) {
		if !declared.Has(name) && !root.service.Incomplete {
			b.problems.Errorf(b.options.Inputs[name].Raw.Position(), "the service has no input %q", name).
				Suggest(name, declared.Names()).Sensitive = true // it may be a misspelt password
		}
	}
}

// input returns the value of one of a scope's inputs.
func (b *builder) input(s *scope, definition *parser.Definition) Expr {
	return b.memo(slotKey{place{scope: s}, inputSlot, definition.Name}, definition.Position, func() Expr {
		var e Expr
		if s.outer == nil {
			e = b.rootInput(s, definition)
		} else {
			e = b.mappedInput(s, definition)
		}
		return markSecrets(e, b.shapeOf(definition))
	})
}

// given returns the value that was given for an input. A blank in an inputs file
// cannot unset a required one.
func (b *builder) given(definition *parser.Definition) (Given, bool) {
	given, ok := b.options.Inputs[definition.Name]
	return given, ok && (!definition.Required || !given.Raw.IsNull())
}

// kept is like given, for the value that an input was last deployed with.
func (b *builder) kept(definition *parser.Definition) (Expr, bool) {
	kept, ok := b.options.Kept[definition.Name]
	return kept, ok && definition.Value == nil && (!definition.Required || !isNil(kept))
}

func (b *builder) rootInput(s *scope, definition *parser.Definition) Expr {
	what := fmt.Sprintf("input %q", definition.Name)
	b.unmask(s, definition, what)
	given, isGiven := b.given(definition)
	kept, isKept := b.kept(definition)
	switch {
	case isGiven && definition.Value != nil:
		b.errorf(definition.Position, "%s has a fixed value, so it cannot be given", what)
	case isGiven:
		v, problems := definition.Read(given.raw(), what)
		b.problems = append(b.problems, problems...)
		if !problems.HasErrors() {
			return markSecrets(Expr{Value: v}, given.Raw.Secrets())
		}
	case isKept && isNil(kept):
		return Expr{}
	case isKept:
		return b.conform(b.options.Guard.mark(definition.Name, kept), definition, definition.Position, "the value kept for "+what)
	case definition.Expr() != nil:
		return b.assigned(context{self: place{scope: s}}, definition.Expr(), definition, what)
	case b.options.UnknownInputs:
	case definition.Required:
		b.errorf(definition.Position, "the required %s has no value", what).
			Hint("give it a value among the inputs").With(diag.GiveInput.Named(definition.Name))
	default:
		return Expr{}
	}
	return unknown()
}

func (b *builder) emitInputs(root *scope) {
	for definition := range root.service.Inputs.Values() {
		input := b.describeInput(definition, b.checkedInput(root, definition))
		if given, ok := b.given(definition); ok {
			input.Given, input.AsGiven = true, markSecrets(Expr{Value: definition.AsGiven(given.raw())}, given.Raw.Secrets())
		} else if kept, ok := b.kept(definition); ok {
			input.Given, input.AsGiven = true, kept
		}
		b.graph.Inputs = append(b.graph.Inputs, input)
	}
}

func (b *builder) describeInput(definition *parser.Definition, e Expr) Input {
	input := Input{
		Name:        definition.Name,
		Description: definition.Description,
		Shape:       b.shapeOf(definition),
		Required:    definition.Required,
	}
	if definition.Type != nil {
		input.Type = definition.Type.Name
	}
	for _, clause := range definition.Validation {
		if clause.Calls("valid_values") && clause.Args[0].Calls("value") && len(clause.Args[0].Args) == 0 && !definition.Sensitive() {
			input.Choices, _ = value.Plain(clause.Args[1].Literal).([]any)
		}
	}
	if !isUnknown(e) {
		input.Value = b.finish(e, definition.Position)
	}
	return input
}

// KeptInputs returns the values that were given for a revision's inputs.
func KeptInputs(inputs []Input) map[string]Expr {
	kept := map[string]Expr{}
	for _, input := range inputs {
		if input.Given {
			kept[input.Name] = input.AsGiven
		}
	}
	return kept
}
