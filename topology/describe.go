package topology

import (
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

const hidden = "(sensitive)"

// show writes a folded value for a message, without giving a secret away.
func show(e Expr) string {
	v, constant := constantOf(e)
	switch {
	case e.HasSecret():
		return hidden
	case !constant:
		return "a value that is known only during the run"
	}
	return value.Format(v)
}

// demandOf words what a comparison asks of its first argument.
func demandOf(function string) (string, bool) {
	switch function {
	case "equal":
		return "", true
	case "greater_than":
		return "more than ", true
	case "greater_or_equal":
		return "at least ", true
	case "less_than":
		return "less than ", true
	case "less_or_equal":
		return "at most ", true
	case "valid_values":
		return "one of ", true
	case value.InRange:
		return "in the range ", true
	case "matches", value.Pattern:
		return "a match of ", true
	}
	return "", false
}

// describe words a condition as it was written, such as "degrees is less than 8".
func describe(e *parser.Expr) string {
	if e.Form == parser.LiteralForm {
		return value.Format(e.Literal)
	}
	parts := make([]string, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = describe(arg)
		switch {
		case arg.Calls("and") || arg.Calls("or"):
			parts[i] = "(" + parts[i] + ")"
		case arg.Form == parser.LiteralForm && reads(e):
			parts[i], _ = value.Print(arg.Literal)
		case arg.Form == parser.LiteralForm && slices.ContainsFunc(e.Args, readsSecret):
			parts[i] = hidden
		}
	}
	if e.Form != parser.CallForm {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return describeCall(e, parts)
}

func describeCall(e *parser.Expr, args []string) string {
	if demand, ok := demandOf(e.Function); ok && len(args) == 2 {
		return args[0] + " is " + demand + args[1]
	}
	switch {
	case e.Calls("and") || e.Calls("or"):
		return strings.Join(args, " "+e.Function+" ")
	case e.Calls("value"):
		return strings.Join(append([]string{"the value"}, args...), ".")
	case reads(e):
		return strings.Join(args, ".")
	}
	return e.Function + "(" + strings.Join(args, ", ") + ")"
}

// reads tells whether the arguments of e are the name of a value and its parts.
func reads(e *parser.Expr) bool {
	return e.Calls("get_input") || e.Calls("get_property") || e.Calls("get_attribute") || e.Calls("available_allocation")
}

func readsSecret(e *parser.Expr) bool { return reads(e) && value.SensitiveName(describe(e)) }
