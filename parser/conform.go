package parser

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"opera/parser/diag"
	"opera/parser/value"
	"opera/parser/yamldoc"
)

// A subject is what messages call a value.
type subject struct {
	noun, name string
	definition *Definition // nil if it has none
}

// A conformer converts a value to its schema in place, checks it, and folds
// what holds no call into a literal.
type conformer struct {
	problems *diag.List
	unit     *unit // nil for a value from outside the templates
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
	return c.definition.Sensitive() || slices.ContainsFunc(c.trail, func(p part) bool {
		return p.definition.Sensitive() || value.SensitiveName(p.key)
	})
}

// fail reports that the value at hand is wrong, and marks it so.
func (c *conformer) fail(e *Expr, format string, args ...any) *diag.Diagnostic {
	problem := c.problems.Errorf(e.Position, "%s %s", c.what(), fmt.Sprintf(format, args...))
	problem.Sensitive = c.sensitive()
	*e = *invalid(e.Position)
	return problem
}

func (c *conformer) mismatch(e *Expr, want string) *diag.Diagnostic {
	got := value.Kind(e.Literal)
	switch e.Form {
	case ListForm:
		got = "a list"
	case MapForm:
		got = "a map"
		if len(e.Keys) == 1 && c.unit != nil && c.unit.legacy() {
			return c.fail(e, "must be %s, not a map", want).Suggest(e.Keys[0], strings.FieldsSeq(legacyFunctions))
		}
	}
	return c.fail(e, "must be %s, not %s", want, got)
}

func (c *conformer) conform(e *Expr, s *Schema) {
	if e.Invalid || e.Form == CallForm {
		return
	}
	if s != nil && s.Type.complete() != nil && (s.Type.broken || s.Type.stage != completed && s.primitive() == Object) {
		s = nil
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
	given := len(e.Keys)
	for name, d := range t.Properties.All() {
		switch fallback := d.Expr(); {
		case slices.Contains(e.Keys[:given], name):
		case fallback != nil && (c.unit != nil || fallback.Form == LiteralForm):
			e.Keys, e.Args = append(e.Keys, name), append(e.Args, fallback)
		case d.Required && fallback == nil:
			missing := invalid(e.Position)
			c.fail(missing, "lacks the required property %q", name).Hint("add it").See(shown(d.Position), "required here")
			e.Keys, e.Args = append(e.Keys, name), append(e.Args, missing)
		}
	}
}

func (c *conformer) pedantic() bool { return c.unit != nil && c.unit.pedantic() }

// coerces reports whether a scalar of another type may be converted, which
// loses nothing. Values from outside are converted without a word.
func (c *conformer) coerces(e *Expr, want, remedy string) bool {
	switch {
	case c.unit == nil:
		return true
	case !c.unit.legacy() || c.unit.strict():
		c.mismatch(e, want).Remedy = remedy
		return false
	}
	problem := c.unit.slipf(slipScalar, e.Position, "%s should be %s, not %s", c.what(), want, value.Kind(e.Literal))
	problem.Remedy, problem.Sensitive = remedy, c.sensitive()
	return true
}

func (c *conformer) scalar(e *Expr, t *Type) {
	switch t.Primitive {
	case Nil:
		if e.Form != LiteralForm || e.Literal != nil || c.pedantic() && e.text != "null" {
			c.mismatch(e, "null")
		}
	case Boolean:
		c.boolean(e)
	case Integer, Float:
		c.number(e, t.Primitive)
	case String:
		if _, isString := value.String(e.Literal); isString {
			e.Literal = value.Bare(e.Literal)
		} else if text, ok := e.written(); !ok {
			c.mismatch(e, "a string")
		} else if c.coerces(e, "a string", "put it in quotes") {
			e.Literal = text
		}
	default:
		c.parsed(e, t)
	}
}

// written returns a string, number or boolean as its source has it.
func (e *Expr) written() (string, bool) {
	text, ok := value.Print(e.Literal)
	if ok && e.text != "" {
		text = e.text
	}
	return text, ok
}

// unquoted returns what a string would be without its quotes, or nil.
func (e *Expr) unquoted() any {
	text, isString := value.String(e.Literal)
	if !isString {
		return nil
	}
	return dataOf(&yamldoc.Node{Kind: yamldoc.KindOf(text), Text: text}).Literal
}

func (c *conformer) boolean(e *Expr) {
	if _, ok := e.Literal.(bool); ok {
		if c.pedantic() && e.text != strings.ToLower(e.text) {
			c.fail(e, "must be true or false, in lower case")
		}
		return
	}
	text, _ := value.String(e.Literal)
	if held, ok := e.unquoted().(bool); !ok {
		problem := c.mismatch(e, "a boolean").Hint("write true or false")
		if hasWord("yes no on off y n", strings.ToLower(text)) {
			problem.Hint("write true or false: in YAML 1.2, yes, no, on and off are strings")
		}
	} else if c.coerces(e, "a boolean", "remove the quotes") {
		e.Literal = held
	}
}

func (c *conformer) number(e *Expr, primitive Primitive) {
	want := "an integer"
	if primitive == Float {
		want = "a float"
	}
	number, quoted := e.Literal, e.unquoted()
	if quoted != nil {
		number = quoted
	}
	switch n := number.(type) {
	case int64:
		if primitive == Float {
			number = float64(n)
		}
	case float64:
		switch {
		case primitive == Float:
		case n == math.Trunc(n) && math.Abs(n) >= 1<<53:
			c.fail(e, "is too large for an integer")
			return
		case n == math.Trunc(n) && c.unit == nil:
			number = int64(n)
		default:
			c.mismatch(e, want)
			return
		}
	default:
		c.mismatch(e, want)
		return
	}
	if quoted == nil || c.coerces(e, want, "remove the quotes") {
		e.Literal = number
	}
}

// parsed converts a value that is written as a string with a syntax of its own.
func (c *conformer) parsed(e *Expr, t *Type) {
	want := "a value of type " + strconv.Quote(t.Name)
	text, ok := e.written()
	if _, isString := value.String(e.Literal); !ok || !isString && c.pedantic() {
		problem := c.mismatch(e, want)
		if ok && t.Primitive == Version {
			problem.Hint("put it in quotes")
		}
		return
	}
	parsed, err := c.parse(text, t)
	if err != nil {
		c.fail(e, "is not %s: %v", want, err)
		return
	}
	if parsed != nil {
		e.Literal = parsed
	}
	if t.scale != nil {
		c.checkNumberOf(e, text, t.scale.number)
	}
}

func (c *conformer) parse(text string, t *Type) (any, error) {
	switch t.Primitive {
	case Version:
		version, err := value.ParseVersion(text)
		if err == nil && !version.Complete() && c.unit != nil && c.unit.strict() {
			err = errors.New("it needs a minor number, as in 1.0")
		}
		return version, err
	case Timestamp:
		timestamp, err := value.ParseTimestamp(text)
		if err == nil && !timestamp.Strict() && c.pedantic() {
			err = errors.New("it must follow RFC 3339, as in 2024-05-01T12:00:00Z")
		}
		return timestamp, err
	case Scalar:
		if t.Units == nil {
			return nil, nil
		}
		scalar, err := t.Units.Parse(text)
		if err == nil && c.pedantic() && len(strings.Fields(text)) != 2 {
			err = errors.New("it needs a space between its number and its unit")
		}
		return scalar, err
	}
	if _, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err != nil {
		return nil, errors.New("it must be encoded in Base64")
	}
	return nil, nil
}

// checkNumberOf validates the number of a scalar by its type's data_type.
func (c *conformer) checkNumberOf(e *Expr, text string, number *Type) {
	amount := literal(e.Position, literal(e.Position, strings.Fields(text)[0]).unquoted())
	if _, unspaced := amount.Literal.(string); unspaced {
		return
	}
	if c.validate(amount, number.Schema.Validation); amount.Invalid {
		*e = *amount
	}
}
