package topology

import (
	"errors"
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
func (b *builder) kept(definition *parser.Definition) (any, bool) {
	kept, ok := b.options.Kept[definition.Name]
	return kept, ok && definition.Value == nil && (!definition.Required || kept != nil)
}

func (b *builder) rootInput(s *scope, definition *parser.Definition) Expr {
	what := fmt.Sprintf("input %q", definition.Name)
	given, isGiven := b.given(definition)
	kept, isKept := b.kept(definition)
	switch {
	case isGiven && definition.Value != nil:
		b.errorf(definition.Position, "%s has a fixed value, so it cannot be given", what)
	case isGiven:
		v, problems := definition.Read(given.Raw, what)
		b.problems = append(b.problems, problems...)
		if !problems.HasErrors() {
			return Expr{Value: given.marked(v)}
		}
	case isKept && kept == nil:
		return Expr{}
	case isKept:
		return b.conform(Expr{Value: kept}, definition, definition.Position, "the value kept for "+what)
	case definition.Expr() != nil:
		return b.assigned(context{self: place{scope: s}}, definition.Expr(), definition, what)
	case b.options.UnknownInputs:
	case definition.Required:
		b.errorf(definition.Position, "the required %s has no value", what).
			Hint("give it with --input %s=VALUE, or in a file with --inputs", definition.Name)
	default:
		return Expr{}
	}
	return unknown()
}

func (g Given) marked(v any) any {
	if g.Untrusted {
		return AsText(v)
	}
	return v
}

func (b *builder) emitInputs(root *scope) {
	for definition := range root.service.Inputs.Values() {
		input := b.describeInput(definition, b.checkedInput(root, definition))
		_, isGiven := b.given(definition)
		_, isKept := b.kept(definition)
		input.Given = isGiven || isKept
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
			input.Choices, _ = Plain(clause.Args[1].Literal).([]any)
		}
	}
	if !isUnknown(e) {
		input.Value = b.finish(e, definition.Position)
	}
	return input
}

// BindInputs gives a workflow's inputs their values: those given, converted and
// checked, or else their defaults. An input with neither is left out.
func BindInputs(declared []Input, given map[string]Given) (map[string]any, error) {
	var problems diag.List
	var names []string
	values := map[string]any{}
	for _, input := range declared {
		names = append(names, input.Name)
		v, err := input.bind(given)
		if err != nil {
			problems.Errorf(given[input.Name].Raw.Position(), "input %q %v", input.Name, err)
		} else if v != nil {
			values[input.Name] = v
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			problems.Errorf(given[name].Raw.Position(), "the workflow has no input %q", name).Suggest(name, slices.Values(names)).Sensitive = true
		}
	}
	return values, problems.Err()
}

func (input Input) bind(given map[string]Given) (any, error) {
	v, err := input.Value.Eval(func(Ref) (any, error) { return nil, nil })
	if g, ok := given[input.Name]; ok {
		v, err = input.read(g)
	}
	if err != nil || v == nil && !input.Required {
		return nil, err
	}
	if v == nil {
		return nil, errors.New("is required and has no value")
	}
	for _, check := range input.Checks {
		if holds, _ := check.Holds.Eval(func(Ref) (any, error) { return v, nil }); holds != true {
			return nil, fmt.Errorf("breaks its constraint: %s", check.Text)
		}
	}
	return v, nil
}

func (input Input) read(given Given) (any, error) {
	v := given.Raw.Value()
	if input.Shape.Kind == "string" {
		// Read as a string, the text stays as written: 1.10 is not 1.1.
		text := parser.Definition{Schema: parser.Schema{Type: &parser.Type{Primitive: parser.String}}}
		if written, problems := text.Read(given.Raw, input.Name); !problems.HasErrors() {
			v = written
		}
	}
	converted, ok := input.Shape.Convert(v)
	if !ok {
		return nil, fmt.Errorf("must be of type %s, and is %s", input.Type, value.Kind(v))
	}
	return given.marked(converted), nil
}
