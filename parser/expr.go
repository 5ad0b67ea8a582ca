package parser

import (
	"maps"
	"slices"
	"strings"

	"opera/parser/diag"
	"opera/parser/value"
	"opera/parser/yamldoc"
)

// legacyFunctions are those of TOSCA 1.x, which have no $ to tell them by.
const legacyFunctions = "get_input get_property get_attribute get_artifact get_operation_output get_nodes_of_type concat join token"

// queryFunctions are the built-in functions of TOSCA 2.0 that package value lacks.
const queryFunctions = "get_input get_property get_attribute get_artifact available_allocation node_index relationship_index value"

// arithmetic are the functions that give a scalar when they are given one.
const arithmetic = "sum difference product quotient remainder"

func invalid(at diag.Position) *Expr { return &Expr{Position: at, Invalid: true} }

func literal(at diag.Position, v any) *Expr { return &Expr{Position: at, Literal: v} }

func call(at diag.Position, function string, args ...*Expr) *Expr {
	return &Expr{Position: at, Form: CallForm, Args: args, Detail: &Detail{Function: function}}
}

// name returns the string that e is, or "".
func (e *Expr) name() string {
	if e == nil {
		return ""
	}
	name, _ := e.Literal.(string)
	return name
}

// valueFor reads the value n for a definition.
func (r reader) valueFor(d *Definition, noun string, n *yamldoc.Node) *Expr {
	return r.value(n, &d.Schema, subject{noun: noun, name: d.Name, definition: d})
}

// value reads n and conforms it to a schema.
func (r reader) value(n *yamldoc.Node, s *Schema, of subject) *Expr {
	e := r.expr(n)
	c := conformer{problems: &r.problems, unit: r.unit, subject: of}
	c.conform(e, s)
	r.work(1, n.Position)
	return e
}

// expr reads n as YAML types it, with its lists and maps not yet folded.
func (r reader) expr(n *yamldoc.Node) *Expr {
	r.spend(1, n.Position)
	switch {
	case r.isCall(n):
		return r.call(n)
	case n.Is(yamldoc.String):
		return r.stringExpr(n)
	case !n.Is(yamldoc.Map):
		return treeOf(n, r.expr)
	case isBareJinja(n):
		r.errorf(n.Position, "YAML reads {{ ... }} without quotes as a map within a map").Hint("put it in quotes")
		return invalid(n.Position)
	}
	e := treeOf(n, r.expr)
	if !r.legacy() && !r.readKeys(n, e) {
		return invalid(n.Position)
	}
	if r.legacy() && n.Len() == 1 {
		r.noteMisspeltFunction(&n.Children[0], &n.Children[1])
	}
	for key := range n.Entries() {
		if r.isComputedKey(key) {
			return r.withComputedKeys(n, e)
		}
	}
	return e
}

func isBareJinja(n *yamldoc.Node) bool {
	return n.Len() == 1 && n.Children[0].Is(yamldoc.Map) && n.Children[1].Is(yamldoc.Null) && n.Children[1].Text == ""
}

func (r reader) isComputedKey(key *yamldoc.Node) bool { return key.Is(yamldoc.Map) && r.isCall(key) }

// withComputedKeys turns the map n, read as e, into a call that builds it.
func (r reader) withComputedKeys(n *yamldoc.Node, e *Expr) *Expr {
	built := call(e.Position, value.MakeMap)
	for i, entry := range e.Args {
		written := &n.Children[2*i]
		key := literal(written.Position, e.Keys[i])
		if r.isComputedKey(written) {
			key = r.call(written)
		}
		built.Args = append(built.Args, key, entry)
	}
	return built
}

// noteMisspeltFunction warns of a map that is nearly a call of TOSCA 1.x, and
// would otherwise be passed on as data.
func (r reader) noteMisspeltFunction(key, args *yamldoc.Node) {
	name, dollar := strings.CutPrefix(key.Text, "$")
	if !dollar && !strings.HasPrefix(name, "get") && !args.Is(yamldoc.List) {
		return
	}
	if r.warnings > maxWarnings {
		return
	}
	if meant := diag.Closest(name, strings.FieldsSeq(legacyFunctions)); len(meant) > len("token") || dollar && meant == name {
		r.warnf(key.Position, "%q is no function here, so this is a map", key.Text).Hint("did you mean %q?", meant)
	}
}

// treeOf makes an Expr of n, reading its parts with read.
func treeOf(n *yamldoc.Node, read func(*yamldoc.Node) *Expr) *Expr {
	e := &Expr{Position: n.Position, text: n.Text}
	switch n.Kind {
	case yamldoc.Null:
	case yamldoc.Bool:
		e.Literal = n.Bool()
	case yamldoc.String:
		e.Literal = n.Text
	case yamldoc.Int, yamldoc.Float:
		if whole, ok := n.Int(); ok && n.Kind == yamldoc.Int {
			e.Literal = whole
		} else {
			e.Literal = n.Float()
		}
	case yamldoc.List:
		e.Form, e.Args = ListForm, make([]*Expr, 0, n.Len())
		for item := range n.Items() {
			e.Args = append(e.Args, read(item))
		}
	case yamldoc.Map:
		e.Form, e.Detail = MapForm, &Detail{}
		for key, entry := range n.Entries() {
			e.Keys, e.Args = append(e.Keys, keyText(key)), append(e.Args, read(entry))
		}
	}
	return e
}

func keyText(key *yamldoc.Node) string {
	if key.Kind < yamldoc.List {
		return key.Text
	}
	return key.Flow()
}

// dataOf makes an Expr of n in which nothing is a call.
func dataOf(n *yamldoc.Node) *Expr { return treeOf(n, dataOf) }

// exprOf makes an Expr of a value, with its lists and maps not yet folded.
func exprOf(v any, at diag.Position) *Expr {
	e := &Expr{Position: at}
	switch v := v.(type) {
	case []any:
		e.Form = ListForm
		for _, item := range v {
			e.Args = append(e.Args, exprOf(item, at))
		}
	case map[string]any:
		e.Form, e.Detail = MapForm, &Detail{Keys: slices.Sorted(maps.Keys(v))}
		for _, key := range e.Keys {
			e.Args = append(e.Args, exprOf(v[key], at))
		}
	default:
		e.Literal = v
	}
	return e
}

func (r reader) stringExpr(n *yamldoc.Node) *Expr {
	switch {
	case n.Foreign && r.pedantic():
		r.errorf(n.Position, "TOSCA takes only the core types of YAML").Hint("remove the ! tag")
		return invalid(n.Position)
	case !r.legacy() && strings.HasPrefix(n.Text, "$$"):
		return literal(n.Position, n.Text[1:])
	case r.options.Winery && r.legacy() && strings.HasPrefix(n.Text, "{") && !strings.HasPrefix(n.Text, "{{"):
		if quoted, _ := yamldoc.Parse(&diag.File{Text: n.Text}); quoted.Is(yamldoc.Map) && r.isCall(quoted) {
			r.slipf(slipQuotedFunction, n.Position, "this function is in quotes, but is evaluated since Winery writes it so")
			return r.call(quoted.At(n.Position))
		}
	}
	return literal(n.Position, n.Text)
}

// readKeys applies the rules of TOSCA 2.0 to the keys of the map n, read as e.
func (r reader) readKeys(n *yamldoc.Node, e *Expr) bool {
	for i := range e.Keys {
		switch key := &n.Children[2*i]; {
		case r.isComputedKey(key):
		case !key.Is(yamldoc.String) && r.strict():
			r.errorf(key.Position, "the keys of a map must be strings, and this is %s", key.Kind).Remedy = shapeRemedy(key.Kind, yamldoc.String)
			return false
		case strings.HasPrefix(key.Text, "$$"):
			e.Keys[i] = key.Text[1:]
		case isDollarName(key.Text):
			r.errorf(key.Position, "the function %s must be the only key of its map", key.Text).Hint("for a key that starts with $, write $%s", key.Text)
			return false
		case n.Len() == 1 && strings.HasPrefix(key.Text, "get_") && hasWord(legacyFunctions, key.Text):
			r.warnf(key.Position, "in TOSCA 2.0 this is a map, not a function").Hint("did you mean $%s?", key.Text)
		}
	}
	return true
}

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
	r.work(e.size()/bytesPerStep*e.depth(), e.Position) // each call within it is made again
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
