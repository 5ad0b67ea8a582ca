package parser

import (
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
)

func (c checker) checkDeclared(e *Expr, args []*Schema) *Schema {
	for _, signature := range e.Declared.Signatures {
		c.onTime(e.Position)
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
	of := conformer{problems: problems, unit: c.unitOf(e), subject: subject{noun: "the argument"}}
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
	case e.Function == value.MakeMap:
		return primitiveSchema("map")
	case e.Function == "union" || e.Function == "intersection" || e.Function == "concat" && args[0].primitive() == List:
		return primitiveSchema("list")
	case e.Function == "concat" && args[0].primitive() == String:
		return primitiveSchema("string")
	case hasWord(arithmetic, e.Function) && c.unitOf(e).pedantic():
		return numberFrom(e.Function, args)
	}
	return nil
}

// numberFrom returns what arithmetic on plain numbers gives, and nil for other arguments.
func numberFrom(function string, args []*Schema) *Schema {
	isOther := func(s *Schema) bool { return !s.isNumber() }
	isFloat := func(s *Schema) bool { return s.primitive() == Float }
	switch {
	case slices.ContainsFunc(args, isOther):
		return nil
	case function == "quotient" || slices.ContainsFunc(args, isFloat):
		return primitiveSchema("float")
	}
	return primitiveSchema("integer")
}

func (s *Schema) isNumber() bool { return s.primitive() == Integer || s.primitive() == Float }

func (c checker) checkKinds(e *Expr, args []*Schema, u *unit) bool {
	kinds := parameterKinds[e.Function]
	if kinds == nil || !u.strict() && e.Function == "concat" {
		return true
	}
	for i, arg := range args {
		if allowed := kinds[min(i, len(kinds)-1)]; allowed != nil && arg.primitive() != Any && !slices.Contains(allowed, arg.primitive()) {
			c.fail(e, e.Args[i].Position, "argument %d of $%s cannot be of type %q", i+1, strings.Replace(e.Function, value.TokenSet, "token", 1), arg.Type.Name)
			return false
		}
		if hasWord("concat has_prefix has_suffix contains", e.Function) && arg.isCollection() != args[0].isCollection() && arg.primitive() != Any && args[0].primitive() != Any {
			c.fail(e, e.Args[i].Position, "$%s takes only strings or only lists, not both", e.Function)
			return false
		}
	}
	return true
}

// meansLength reports a string that is ordered against a number, as the
// standard's examples write a limit on its length. Only a data type's own
// clause is forbidden to, so elsewhere the standard lets it pass.
func (c checker) meansLength(e *Expr, args []*Schema) bool {
	if !hasWord(orderings, e.Function) || !e.Args[0].Calls("value") || args[0].primitive() != String || args[1].primitive() != Integer {
		return false
	}
	const message, remedy = "this compares a string with a number", "to limit its length, write { $length: [ $value ] } in place of $value"
	if c.options.Standard && c.value.Type.stage != shaping {
		c.warnf(e.Position, message).Hint(remedy)
		*e = *invalid(e.Position)
	} else {
		c.fail(e, e.Position, message).Hint(remedy)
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
	case c.meansLength(e, args):
		return false
	}
	for i, arg := range args {
		if e.Function != "equal" && arg.primitive() != Any && !arg.primitive().ordered() {
			c.fail(e, e.Args[i].Position, "values of type %q have no order", arg.Type.Name)
			return false
		}
	}
	switch {
	case args[1].isNumber() && (args[0].isNumber() || args[0].primitive() == Scalar):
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
