package parser

import (
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

// legacyFunctions are those of TOSCA 1.x, which have no $ to tell them by.
const legacyFunctions = "get_input get_property get_attribute get_artifact get_operation_output get_nodes_of_type concat join token"

// queryFunctions are the built-in functions of TOSCA 2.0 that package value lacks.
const queryFunctions = "get_input get_property get_attribute get_artifact available_allocation node_index relationship_index value"

// arithmetic are the functions that give a scalar when they are given one.
const arithmetic = "sum difference product quotient remainder"

func isDollarName(text string) bool {
	return len(text) > 1 && text[0] == '$' && text[1] != '$'
}

// isCall reports whether n is written as a call of a function.
func (r reader) isCall(n *yamldoc.Node) bool {
	name := n
	if n.Is(yamldoc.Map) && (n.Len() == 1 || r.isUnbracketedOutput(n)) {
		name = &n.Children[0]
		if r.legacy() && hasWord(legacyFunctions, name.Text) {
			// A map may well have a key called token.
			return strings.HasPrefix(name.Text, "get_") || n.Children[1].Is(yamldoc.List)
		}
	}
	if r.version != tosca2 || !name.Is(yamldoc.String) || !isDollarName(name.Text) {
		return false
	}
	return !r.draft || isBuiltInFunction(name.Text[1:])
}

// isUnbracketedOutput recognises Winery's { get_operation_output: a, b, c, d }.
func (r reader) isUnbracketedOutput(n *yamldoc.Node) bool {
	return n.Len() == 4 && n.Children[0].Text == "get_operation_output" && n.Children[1].IsScalar() && !r.strict()
}

func isBuiltInFunction(name string) bool {
	function, known := value.Lookup(name)
	return known && !function.Internal || hasWord(queryFunctions, name)
}

// arguments returns the name of the function that n calls, and what it is given.
func arguments(n *yamldoc.Node) (name *yamldoc.Node, args []yamldoc.Node) {
	switch {
	case !n.Is(yamldoc.Map):
		return n, nil
	case n.Len() > 1:
		return &n.Children[0], []yamldoc.Node{n.Children[1], n.Children[2], n.Children[4], n.Children[6]}
	case n.Children[1].Is(yamldoc.List):
		return &n.Children[0], n.Children[1].Children
	case n.Children[1].Is(yamldoc.Null):
		return &n.Children[0], nil
	}
	return &n.Children[0], n.Children[1:]
}

func (r reader) call(n *yamldoc.Node) *Expr {
	name, args := arguments(n)
	function, modern := strings.CutPrefix(name.Text, "$")
	function, _, _ = strings.Cut(function, "$") // a suffix only keeps a map's keys apart
	e := call(name.Position, function)
	for i := range args {
		e.Args = append(e.Args, r.value(&args[i], nil, subject{noun: "argument"}))
	}
	if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Invalid }) {
		return invalid(e.Position)
	}
	var ok bool
	switch {
	case modern && !r.isBuiltIn(e):
		ok = r.bindDeclared(e, name, n.Is(yamldoc.String))
	case strings.HasPrefix(function, "get_") || hasWord(queryFunctions, function):
		ok = r.readQuery(e, modern)
	default:
		ok = r.checkPure(e, modern)
	}
	if !ok {
		return invalid(e.Position)
	}
	return e
}

// isBuiltIn reports whether a $ function is one of the language's. The
// standard's examples use $in_range, though its text has dropped it.
func (r reader) isBuiltIn(e *Expr) bool {
	return isBuiltInFunction(e.Function) || !r.strict() && (e.Function == value.InRange || e.Function == "get_operation_output")
}

// checkPure checks a call of a function of its arguments alone, by making it
// where they are all known.
func (r reader) checkPure(e *Expr, modern bool) bool {
	function, _ := value.Lookup(e.Function)
	if r.pedantic() && hasWord("and or", e.Function) {
		function.MinArgs = 2
	}
	if len(e.Args) < function.MinArgs || len(e.Args) > function.MaxArgs {
		r.errorf(e.Position, "the function %q takes %s, not %d", e.Function, function.Arity(), len(e.Args)).Hint("give its arguments as a list in [ ]")
		return false
	}
	if modern && e.Function == "token" {
		e.Function = value.TokenSet
	}
	r.onTime(e.Position)
	if _, err := evaluate(e, nil); err != nil && !isUnknown(err) && !e.awaitsTypes() {
		r.errorf(e.Position, "%v", err)
		return false
	}
	return true
}

// awaitsTypes reports whether a call may work once its strings have been given
// a type, as scalars are by the place of the call.
func (e *Expr) awaitsTypes() (awaits bool) {
	e.Walk(func(inner *Expr) {
		awaits = awaits || inner.Form == CallForm && hasWord(comparisons+" "+arithmetic, inner.Function)
	})
	return awaits
}
