package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

// portable returns what a graph keeps of a definition, to read values that are
// given once the templates may be gone.
func (b *builder) portable(definition *parser.Definition) parser.Portable {
	portable, ok := b.shared.portables[definition]
	if !ok {
		portable = definition.Portable()
		b.shared.portables[definition] = portable
	}
	b.grow(len(portable))
	return portable
}

// BindInputs gives a workflow's inputs their values: those given, converted and
// checked as a service's are, or else their defaults. An input with neither is
// left out.
func BindInputs(declared []Input, given map[string]Given) (map[string]any, error) {
	var problems diag.List
	var names []string
	values := map[string]any{}
	for _, input := range declared {
		names = append(names, input.Name)
		v, more := input.bind(given)
		if problems = append(problems, more...); v != nil && !more.HasErrors() {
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

func (input Input) bind(all map[string]Given) (v any, problems diag.List) {
	what := fmt.Sprintf("input %q", input.Name)
	given, isGiven := all[input.Name]
	var err error
	if isGiven && (!input.Required || !given.Raw.IsNull()) {
		v, problems = input.Definition.Read(input.Name, input.Shape, given.raw())
	} else if v, err = input.Value.Eval(func(Ref) (any, error) { return nil, nil }); err != nil {
		problems.Errorf(diag.Position{}, "%s: %v", what, err)
	}
	switch {
	case problems.HasErrors():
	case v == nil && input.Required:
		problems.Errorf(diag.Position{}, "the required %s has no value", what).Hint("give it a value among the inputs").With(diag.GiveInput.Named(input.Name))
	case v != nil:
		for _, check := range input.Checks {
			if holds, _ := check.Holds.Eval(func(Ref) (any, error) { return v, nil }); holds != true {
				problems.Errorf(given.Raw.Position(), "%s breaks its constraint: %s", what, check.Text).Sensitive = input.Shape.HasSecret()
			}
		}
	}
	return value.Bare(v), problems
}

// Override reads values that go over the operation's own inputs. Each is
// converted and checked by the input's declared type, or else by its value's.
func (o *Operation) Override(given map[string]Given) (map[string]Expr, error) {
	var problems diag.List
	inputs := map[string]Expr{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		own, hasValue := o.Inputs[name]
		if given[name].Untrusted && (!hasValue || strings.HasPrefix(name, "ansible_")) {
			// A variable of their own choosing could make Ansible run any program.
			problems.Errorf(diag.Position{}, "you may set only the inputs that the template gives this operation, and %q is not one of them", name)
			continue
		}
		shape := Shape{Kind: primitiveKind(parser.PrimitiveOf(own.Value)), Secret: own.HasSecret() || slices.Contains(o.UnsetSecrets, name)}
		v, more := o.Definitions[name].Read(name, shape, given[name].raw())
		problems = append(problems, more...)
		inputs[name] = markSecrets(markSecrets(Expr{Value: value.Settled(v)}, given[name].Raw.Secrets()), shape)
	}
	return inputs, problems.Err()
}
