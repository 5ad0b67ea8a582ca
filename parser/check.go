package parser

import (
	"fmt"
	"slices"

	"opera/parser/diag"
	"opera/parser/value"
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
	got := c.check(e)
	if e.Form != CallForm || d.accepts(got) {
		c.checkConstant(e, d, as)
		return
	}
	const message = "the %s %q is of type %q, but this gives a value of type %q"
	switch {
	case u.pedantic() || !as.parameter && got.isCollection() != d.isCollection():
		c.fail(e, at, message, as.noun, d.Name, d.Type.Name, got.Type.Name)
	case as.noun == inputUse.noun:
		u.advisef(slipInputType, at, message, as.noun, d.Name, d.Type.Name, got.Type.Name).Hint("the value is passed unchanged")
	}
}

// checkConstant checks the result of a call that reads nothing. Only the standard
// needs this, since opera otherwise goes on to evaluate every function.
func (c checker) checkConstant(e *Expr, d *Definition, as use) {
	if !c.options.Standard || e.Form != CallForm {
		return
	}
	if v, err := evaluate(e, nil); err == nil {
		_, problems := d.Convert(v, fmt.Sprintf("the %s %q", as.noun, d.Name), e.Position)
		c.problems = append(c.problems, problems...)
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
	switch v.(type) {
	case string:
		return primitiveSchema("string")
	case int64:
		return primitiveSchema("integer")
	case float64:
		return primitiveSchema("float")
	case bool:
		return primitiveSchema("boolean")
	case []any:
		return primitiveSchema("list")
	case map[string]any:
		return primitiveSchema("map")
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

// pick follows keys and indexes into a value of schema s.
func (c checker) pick(e *Expr, s *Schema, keys []*Expr) *Schema {
	for _, key := range keys {
		switch name := key.name(); {
		case s.primitive() == Any || s.primitive() == Range:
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

func (c checker) checkDeclared(e *Expr, args []*Schema) *Schema {
	for _, signature := range e.Declared.Signatures {
		if c.matches(signature, e, args) {
			return signature.Result
		}
	}
	if len(e.Declared.Signatures) > 0 {
		declared := e.Declared
		c.fail(e, e.Position, "no signature of $%s takes these arguments", e.Function).See(declared.Position, "defined here")
	}
	return nil
}

func (c checker) matches(signature *Signature, e *Expr, args []*Schema) bool {
	if _, ok := signature.argument(0, len(args)); !ok {
		return false
	}
	for i, arg := range e.Args {
		wanted, _ := signature.argument(i, len(args))
		if !wanted.accepts(args[i]) || arg.Form == LiteralForm && c.conformed(arg, wanted, &diag.List{}).Invalid {
			return false
		}
	}
	return true
}

// conformed returns a copy of a literal, conformed to s.
func (c checker) conformed(e *Expr, s *Schema, problems *diag.List) *Expr {
	copied := e.unfolded()
	of := conformer{problems: problems, unit: c.unitOf(e), subject: subject{noun: operandNoun}}
	of.conform(copied, s)
	return copied
}

// parameterKinds holds what each argument of a function of TOSCA 2.0 may be; the
// last entry stands for all further ones.
var parameterKinds = map[string][][]Primitive{
	"and": {{Boolean}}, "or": {{Boolean}}, "not": {{Boolean}}, "xor": {{Boolean}},
	"valid_values": {nil, {List}}, "matches": {{String}},
	"has_prefix": {{String, List}}, "has_suffix": {{String, List}}, "contains": {{String, List}},
	"has_entry": {{List, Map}, nil}, "has_all_entries": {{List, Map}, {List}}, "has_any_entry": {{List, Map}, {List}},
	"has_key": {{Map, Object}, nil}, "has_all_keys": {{Map, Object}, {List}}, "has_any_key": {{Map, Object}, {List}},
	"length": {{String, List, Map, Bytes}}, "concat": {{String, List}}, "join": {{List}, {String}},
	value.TokenSet: {{String}, {String}, {Integer}}, "union": {{List}}, "intersection": {{List}},
	"sum": {{Integer, Float, Scalar, String}}, "difference": {{Integer, Float, Scalar, String}},
	"product": {{Integer, Float, Scalar, String}, {Integer, Float}}, "quotient": {{Integer, Float, Scalar, String}, {Integer, Float}},
	"remainder": {{Integer, Scalar, String}, {Integer}}, "round": {{Integer, Float}}, "floor": {{Integer, Float}}, "ceil": {{Integer, Float}},
}

func (c checker) checkPure(e *Expr, args []*Schema) *Schema {
	function, _ := value.Lookup(e.Function)
	if u := c.unitOf(e); !u.legacy() && (!c.checkKinds(e, args, u) || !c.checkOperands(e, args)) {
		return nil
	}
	switch {
	case function.Result != "":
		return primitiveSchema(function.Result)
	case e.Function == "union" || e.Function == "intersection" || e.Function == "concat" && args[0].primitive() == List:
		return primitiveSchema("list")
	case e.Function == "concat" && args[0].primitive() == String:
		return primitiveSchema("string")
	}
	return nil
}

func (c checker) checkKinds(e *Expr, args []*Schema, u *unit) bool {
	kinds := parameterKinds[e.Function]
	if kinds == nil || !u.strict() && e.Function == "concat" {
		return true
	}
	for i, arg := range args {
		if allowed := kinds[min(i, len(kinds)-1)]; allowed != nil && arg.primitive() != Any && !slices.Contains(allowed, arg.primitive()) {
			c.fail(e, e.Args[i].Position, "argument %d of this function cannot be of type %q", i+1, arg.Type.Name)
			return false
		}
	}
	return true
}

// checkOperands checks that a comparison is between values of one type, and
// gives a constant the type of what it is compared with.
func (c checker) checkOperands(e *Expr, args []*Schema) bool {
	switch {
	case e.Function == "matches" && !c.unitOf(e).checkPattern(e.Args[1]):
		*e = *literal(e.Position, true)
		return true
	case e.Function == "valid_values" && e.Args[0].Form != LiteralForm:
		return c.typeOperand(e, e.Args[1], &Schema{Type: primitives()["list"], Entry: args[0].unconstrained()})
	case !hasWord(comparisons, e.Function):
		return true
	}
	for i, arg := range args {
		if e.Function != "equal" && arg.primitive() != Any && !arg.primitive().ordered() {
			c.fail(e, e.Args[i].Position, "values of type %q have no order", arg.Type.Name)
			return false
		}
	}
	numeric := func(s *Schema) bool { return s.primitive() == Integer || s.primitive() == Float }
	switch {
	case numeric(args[1]) && (numeric(args[0]) || args[0].primitive() == Scalar):
		return true
	case e.Args[0].Form != LiteralForm && e.Args[1].Form == LiteralForm:
		return c.typeOperand(e, e.Args[1], args[0].unconstrained())
	case !args[0].accepts(args[1]) && !args[1].accepts(args[0]):
		c.fail(e, e.Position, "this compares a value of type %q with one of type %q", args[0].Type.Name, args[1].Type.Name)
		return false
	}
	return true
}

func (c checker) typeOperand(e, operand *Expr, s *Schema) bool {
	if operand.Form != LiteralForm {
		return true
	}
	if *operand = *c.conformed(operand, s, &c.problems); operand.Invalid {
		*e = *invalid(e.Position)
	}
	return !e.Invalid
}
