package topology

import (
	"maps"

	"opera/parser"
)

// unmask turns a list or map that was given with masks into a kept value, with the
// secrets that the input has in those places.
func (b *builder) unmask(s *scope, definition *parser.Definition, what string) {
	given, isGiven := b.given(definition)
	if !isGiven || definition.Value != nil || !definition.HasMask(given.Raw) {
		return
	}
	earlier, isKept := b.kept(definition)
	if !isKept && definition.Expr() != nil {
		earlier = b.assigned(context{self: place{scope: s}}, definition.Expr(), definition, what)
	}
	constant, _ := earlier.Eval(func(Ref) (any, error) { return nil, nil })
	v, problems := definition.Unmasked(given.Raw, constant, what)
	b.problems = append(b.problems, problems...)

	b.options.Inputs, b.options.Kept = maps.Clone(b.options.Inputs), maps.Collect(maps.All(b.options.Kept))
	delete(b.options.Inputs, definition.Name)
	if b.options.Kept[definition.Name] = withMarks(v, earlier); problems.HasErrors() {
		b.options.Kept[definition.Name] = unknown()
	}
}
