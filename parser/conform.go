package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"opera/internal/diag"
	"opera/internal/value"
)

// A subject is what messages call a value.
type subject struct {
	noun, name string
	definition *Definition // nil if it has none
}

// A conformer converts a value to its schema in place, checks it, and folds
// what holds no call into a literal.
type conformer struct {
	problems  *diag.List
	unit      *unit // nil for a value from outside the templates
	encrypted bool  // some of it was
	given     bool  // the value is a Raw
	// lenient lets harmless misfits pass, and reportedShape says that one has.
	lenient, reportedShape bool
	subject
	trail []part // from the subject to the part at hand
}

type part struct {
	key        string // "" for the item of a list
	index      int
	definition *Definition
}

func (c *conformer) what() string {
	what := c.noun
	if c.name != "" {
		what = fmt.Sprintf("the %s %q", c.noun, c.name)
	}
	for _, p := range c.trail {
		if p.key == "" {
			what = fmt.Sprintf("item %d of %s", p.index+1, what)
		} else {
			what = fmt.Sprintf("%q in %s", p.key, what)
		}
	}
	return what
}

func (c *conformer) sensitive() bool {
	return c.encrypted || c.definition != nil && c.definition.feedsSecret != nil || c.declaredSecret()
}

func (c *conformer) declaredSecret() bool {
	return c.definition.Sensitive() || slices.ContainsFunc(c.trail, func(p part) bool {
		return p.definition.Sensitive() || value.SensitiveName(p.key)
	})
}

// fail reports that the value at hand is wrong, and marks it so.
func (c *conformer) fail(e *Expr, format string, args ...any) *diag.Diagnostic {
	problem := c.problems.Errorf(e.Position, "%s %s", c.what(), fmt.Sprintf(format, args...))
	problem.Sensitive = c.sensitive()
	if c.unit != nil && c.definition != nil {
		c.definition.reported = append(c.definition.reported, problem)
	}
	*e = *invalid(e.Position)
	return problem
}

func (c *conformer) mismatch(e *Expr, want string) *diag.Diagnostic {
	return c.fail(e, "must be %s, not %s", want, e.kind())
}

// kind says what a value is, with its article.
func (e *Expr) kind() string {
	switch e.Form {
	case ListForm:
		return "a list"
	case MapForm:
		return "a map"
	}
	return value.Kind(e.Literal)
}

func (c *conformer) conform(e *Expr, s *Schema) {
	if s != nil && s.broken && e.Form != CallForm || len(*c.problems) > maxProblems {
		*e = *invalid(e.Position) // nothing is to be concluded from such a value
	}
	if e.Calls(value.MakeMap) {
		c.computedMap(e, s)
		return
	}
	if e.Invalid || e.Form == CallForm {
		c.typeScalars(e, s)
		return
	}
	if s != nil && s.Type.complete() != nil && (s.Type.broken || s.Type.stage != completed && s.primitive() == Object) {
		s = nil
	}
	if c.passesUnchanged(e, s) {
		return
	}
	if c.given {
		c.readGiven(e, s.primitive())
	}
	if e.binary && s.primitive() != Bytes {
		c.fail(e, "is tagged !!binary, which only suits the type bytes").Hint("remove the tag to pass on the Base64 text")
	}
	if e.Invalid {
		return
	}
	switch s.primitive() {
	case Any:
		c.parts(e, nil, nil)
	case List, Range:
		c.list(e, s)
	case Map:
		c.mapOf(e, s)
	case Object:
		c.object(e, s.Type)
	default:
		c.scalar(e, s.Type)
	}
	if s != nil && e.Form == LiteralForm && !e.Invalid {
		c.validate(e, s.Validation)
	}
}

// parts conforms the parts of a list or map, by the properties of object if it
// is not nil, and folds them.
func (c *conformer) parts(e *Expr, entry *Schema, object *Type) {
	for i, arg := range e.Args {
		p, s := part{index: i}, entry
		if e.Form == MapForm {
			p.key = e.Keys[i]
		}
		if object != nil {
			p.definition = object.Properties.Get(p.key)
			s = &p.definition.Schema
		}
		c.trail = append(c.trail, p)
		c.conform(arg, s)
		c.trail = c.trail[:len(c.trail)-1]
	}
	if object != nil {
		c.fillDefaults(e, object)
	}
	fold(e)
}

func fold(e *Expr) {
	if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Invalid }) {
		*e = *invalid(e.Position)
	}
	if e.Form == LiteralForm || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Form != LiteralForm }) {
		return
	}
	if e.Form == ListForm {
		items := make([]any, len(e.Args))
		for i, arg := range e.Args {
			items[i] = arg.Literal
		}
		*e = *literal(e.Position, items)
		return
	}
	entries := make(map[string]any, len(e.Args))
	for i, arg := range e.Args {
		entries[e.Keys[i]] = arg.Literal
	}
	*e = *literal(e.Position, entries)
}

func (c *conformer) list(e *Expr, s *Schema) {
	if e.Form != ListForm {
		c.mismatch(e, "a list").Hint("put it in [ ]")
		return
	}
	c.parts(e, s.entry(), nil)
	if s.primitive() == Range && e.Form == LiteralForm && !e.Invalid {
		bounds, err := value.ParseRange(e.Literal)
		if e.Literal = bounds; err != nil {
			c.fail(e, "is no range: %v", err)
		}
	}
}

func (c *conformer) mapOf(e *Expr, s *Schema) {
	if e.Form != MapForm {
		c.mismatch(e, "a map")
		return
	}
	// Keys are strings in the model, whatever else their schema would make them.
	if keys := s.Key; keys.primitive() != Any && keys.primitive() != Object && keys.primitive() != List && keys.primitive() != Map {
		for i, key := range e.Keys {
			of := conformer{problems: c.problems, subject: subject{noun: fmt.Sprintf("the key %q of %s", key, c.what())}}
			of.conform(literal(e.Args[i].Position, key), keys)
		}
	}
	c.parts(e, s.entry(), nil)
}

// computedMap conforms the entries of a map whose keys are not known yet.
func (c *conformer) computedMap(e *Expr, s *Schema) {
	for pair := range slices.Chunk(e.Args, 2) {
		c.trail = append(c.trail, part{key: cmp.Or(pair[0].name(), "a computed key")})
		c.conform(pair[1], s.entry())
		c.trail = c.trail[:len(c.trail)-1]
	}
}

func (c *conformer) object(e *Expr, t *Type) {
	if e.Form != MapForm {
		c.mismatch(e, "a map of the properties of "+strconv.Quote(t.Name))
		return
	}
	if t.Properties.Len() == 0 {
		c.parts(e, nil, nil) // an abstract type, whose values are of those derived from it
		return
	}
	keys, args := e.Keys, e.Args
	e.Keys, e.Args = nil, nil
	for i, key := range keys {
		switch d, arg := t.Properties.Get(key), args[i]; {
		case d == nil:
			c.fail(arg, "has no property %q, being of type %q", key, t.Name).Suggest(key, t.Properties.Names())
			*e = *invalid(e.Position)
		case d.fixed && c.unit != nil && !c.unit.legacy():
			c.fail(arg, "cannot assign %q, whose value is fixed", key).See(d.Position, "fixed here")
			*e = *invalid(e.Position)
		case e.Invalid:
		case arg.Form != LiteralForm || arg.Literal != nil || arg.Invalid || d.primitive() == Nil || c.pedantic():
			e.Keys, e.Args = append(e.Keys, key), append(e.Args, arg)
		}
	}
	if !e.Invalid {
		c.parts(e, nil, t)
	}
}

func (c *conformer) fillDefaults(e *Expr, t *Type) {
	var given Table[bool]
	for _, key := range e.Keys {
		given.set(key, true)
	}
	for name, d := range t.Properties.All() {
		switch fallback := d.Expr(); {
		case given.Has(name):
		case fallback != nil && (c.unit != nil || fallback.Form == LiteralForm):
			e.Keys, e.Args = append(e.Keys, name), append(e.Args, fallback)
		case fallback.Calls(VaultFunction):
			e.Keys, e.Args = append(e.Keys, name), append(e.Args, literal(fallback.Position, fallback.Secret))
		case d.Required && fallback == nil:
			missing := invalid(e.Position)
			c.fail(missing, "lacks the required property %q", name).Hint("add it").See(shown(d.Position), "required here")
			e.Keys, e.Args = append(e.Keys, name), append(e.Args, missing)
		}
	}
	if c.unit != nil {
		c.unit.grow(len(e.Keys)-given.Len(), e.Position)
	}
}

func (c *conformer) pedantic() bool { return c.unit != nil && c.unit.pedantic() }
