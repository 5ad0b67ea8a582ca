package parser

import (
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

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
	f, isFloat := number.(float64)
	_, isString := value.String(number)
	converted, fits := value.Shape{Kind: primitiveNames[primitive]}.Convert(number)
	switch {
	case !fits && value.Kind(number) == "an integer", primitive == Integer && isFloat && math.Abs(f) >= 1<<53:
		c.fail(e, "is too large for %s", want)
		return
	case !fits || number == nil || isString || isFloat && primitive == Integer && c.unit != nil:
		c.mismatch(e, want)
		return
	}
	if quoted == nil || c.coerces(e, want, "remove the quotes") {
		e.Literal = converted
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
		} else if ok && t.Primitive == Scalar {
			problem.Hint("write a unit after the number")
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
	if _, unspaced := value.String(amount.Literal); unspaced {
		return
	}
	if c.validate(amount, number.Schema.Validation); amount.Invalid {
		*e = *amount
	}
}

// typeScalars gives units to the strings in arithmetic that must yield a scalar.
func (c *conformer) typeScalars(e *Expr, s *Schema) {
	if s.primitive() != Scalar || e.Form != CallForm || e.Declared != nil || !hasWord(arithmetic, e.Function) {
		return
	}
	for _, arg := range e.Args {
		if arg.name() != "" || arg.Form == CallForm {
			c.conform(arg, s.unconstrained())
		}
	}
}
