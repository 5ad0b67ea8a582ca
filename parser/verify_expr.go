package parser

import (
	"fmt"

	"opera/internal/diag"
)

// A checker works out, as far as types tell, what an expression gives, and
// reports what can never work. It marks a failed call Invalid, so that one in a
// type is reported once.
type checker struct {
	*parser
	service  *assembly // nil within a validation clause
	from     *unit     // the file whose templates are in view
	self     *place    // nil if not known
	selfless string    // the noun of what is being checked, if SELF means nothing there
	workflow *Workflow
	value    *Schema // of the function "value"; nil outside a validation clause
}

func (c checker) fail(e *Expr, at diag.Position, format string, args ...any) *diag.Diagnostic {
	problem := c.errorf(at, format, args...)
	*e = *invalid(e.Position)
	return problem
}

// unitOf returns the file that e is written in.
func (c checker) unitOf(e *Expr) *unit { return c.byFile[e.Position.File] }

// checkFor checks the value of a definition.
func (c checker) checkFor(e *Expr, d *Definition, as use) {
	if e == nil || e.Form == LiteralForm {
		return
	}
	u, at := c.unitOf(e), e.Position
	c.hideSources(e, d)
	if e.Form != CallForm && u.pedantic() {
		for i, part := range e.Args {
			c.checkFor(part, d.ofPart(e, i), as)
		}
		return
	}
	got := c.check(e)
	if got != nil && e.leeway&anotherShape != 0 {
		if got.emptyDefault != nil {
			e.leeway |= emptyValue
		}
		if got.misshapen {
			e.leeway |= reportedShape
			return
		}
	}
	if e.Form != CallForm || d.accepts(got) {
		c.checkConstant(e, d, as)
		return
	}
	const message = "the %s %q is of type %q, but this gives a value of type %q"
	switch {
	case !as.parameter && got.isCollection() != d.isCollection() && e.leeway&anotherShape != 0 && len(d.Validation) == 0:
		u.advisef(slipShape, at, message, as.noun, d.Name, d.Type.Name, got.Type.Name).Hint("the value is passed unchanged")
		e.leeway, d.misshapen = e.leeway|reportedShape, true
	case u.pedantic() || !as.parameter && got.isCollection() != d.isCollection():
		c.fail(e, at, message, as.noun, d.Name, d.Type.Name, got.Type.Name)
	case as.noun == inputUse.noun:
		u.advisef(slipInputType, at, message, as.noun, d.Name, d.Type.Name, got.Type.Name).Hint("the value is passed unchanged")
		e.leeway |= reportedShape
	}
}

// checkConstant checks the result of a call that reads nothing. Only the standard
// needs this, since opera otherwise goes on to evaluate every function.
func (c checker) checkConstant(e *Expr, d *Definition, as use) {
	if !c.options.Standard || e.Form != CallForm {
		return
	}
	switch v, err := evaluate(e, nil); {
	case err == nil:
		_, problems := d.Convert(v, fmt.Sprintf("the %s %q", as.noun, d.Name), e.Position)
		c.problems = append(c.problems, problems...)
	case !isUnknown(err):
		c.fail(e, e.Position, "%v", err)
	}
}

func (s *Schema) isCollection() bool {
	p := s.primitive()
	return p == List || p == Map || p == Object || p == Range
}

// accepts reports whether some value of schema got could be one of s.
func (s *Schema) accepts(got *Schema) bool {
	want, have := s.primitive(), got.primitive()
	switch {
	case want == Any || have == Any:
		return true
	case want == Object && have == Object:
		return got.Type.DerivesFrom(s.Type) || s.Type.DerivesFrom(got.Type)
	case want == have && (want == List || want == Map):
		return s.Entry.accepts(got.Entry)
	case want == Float:
		return have == Integer || have == Float
	case have == String:
		return want == String || want == Version || want == Timestamp || want == Scalar || want == Bytes
	}
	return want == have || want == Object && have == Map || want == Range && have == List
}

func (c checker) checkCondition(e *Expr) {
	if got := c.check(e); !primitiveSchema("boolean").accepts(got) {
		c.fail(e, e.Position, "a condition must give a boolean, not a value of type %q", got.Type.Name)
	} else if e != nil && e.Form == CallForm && e.Declared == nil && hasWord(arithmetic, e.Function) {
		c.fail(e, e.Position, "a condition must give a boolean, not a number").Hint("compare it, as with $equal")
	}
}

// check returns the schema of what e gives, or nil if that is not known.
func (c checker) check(e *Expr) *Schema {
	if e == nil || e.Invalid {
		return nil
	}
	if e.Form == LiteralForm {
		return schemaOfLiteral(e.Literal)
	}
	c.onTime(e.Position)
	args := make([]*Schema, len(e.Args))
	for i, arg := range e.Args {
		args[i] = c.check(arg)
	}
	switch {
	case e.Form == ListForm:
		return primitiveSchema("list")
	case e.Form == MapForm:
		return primitiveSchema("map")
	case e.Declared != nil:
		return c.checkDeclared(e, args)
	case e.Path != nil:
		return c.checkQuery(e)
	}
	switch e.Function {
	case "get_input":
		return c.checkInput(e)
	case VaultFunction:
		return nil // Its text is converted as a function's result is.
	case "node_index", "relationship_index":
		return primitiveSchema("integer")
	case "value":
		if c.value == nil {
			c.fail(e, e.Position, "$value means nothing outside a validation clause").Hint("to keep it as text, write $$value")
			return nil
		}
		return c.pick(e, c.value, e.Args)
	}
	return c.checkPure(e, args)
}

func schemaOfLiteral(v any) *Schema {
	if primitive := PrimitiveOf(v); primitive != Any {
		return primitiveSchema(primitiveNames[primitive])
	}
	return nil
}

func (c checker) checkInput(e *Expr) *Schema {
	name := e.Args[0].name()
	if c.service == nil || name == "" {
		return nil
	}
	var d *Definition
	if c.workflow != nil {
		d = c.workflow.Inputs.Get(name)
	}
	if d == nil && c.service.isDeclared(c.from, inputUse.noun, name, e.Args[0].Position) {
		d = c.service.Inputs.Get(name)
	}
	if d == nil {
		c.service.unknown(inputUse.noun, name, e.Args[0].Position).Hint(`declare it under the service's "inputs"`).Suggest(name, c.service.Inputs.Names())
		*e = *invalid(e.Position)
		return nil
	}
	return c.pick(e, &d.Schema, e.Args[1:])
}

// checkIndex reports whether an index within the call e is not negative, which
// only the standard forbids.
func (c checker) checkIndex(e, index *Expr) bool {
	if number, _ := index.Literal.(int64); number < 0 && c.unitOf(e).pedantic() {
		c.fail(e, index.Position, "an index may not be negative").Hint("the first is 0")
		return false
	}
	return true
}

// pick follows keys and indexes into a value of schema s.
func (c checker) pick(e *Expr, s *Schema, keys []*Expr) *Schema {
	for _, key := range keys {
		switch name := key.name(); {
		case s != nil && s.misshapen:
			return &Schema{misfits: misfits{misshapen: true}}
		case s.primitive() == Any || s.primitive() == Range || !c.checkIndex(e, key):
			return nil
		case s.primitive() == Map || s.primitive() == List && name == "":
			s = s.entry()
		case s.primitive() != Object:
			c.fail(e, key.Position, "a value of type %q has no such part", s.Type.Name).Hint("only lists have indexes, and only maps and data types have names")
			return nil
		case key.Form != LiteralForm || s.Type.complete().stage != completed || s.Type.Properties.Len() == 0:
			return nil
		case !s.Type.Properties.Has(name):
			c.fail(e, key.Position, "the data type %q has no property %q", s.Type.Name, name).Suggest(name, s.Type.Properties.Names())
			return nil
		default:
			s = &s.Type.Properties.Get(name).Schema
		}
	}
	return s
}
