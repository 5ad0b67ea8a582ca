package parser

import (
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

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
	name, _ := value.String(e.Literal)
	return name
}

// valueFor reads the value n for a definition.
func (r reader) valueFor(d *Definition, noun string, n *yamldoc.Node) *Expr {
	e := r.value(n, &d.Schema, subject{noun: noun, name: d.Name, definition: d})
	if d.verbatim {
		return e.verbatim()
	}
	return e
}

// verbatim returns e with all that is written in it as text.
func (e *Expr) verbatim() *Expr {
	text := *e
	text.Literal, text.Args = value.Verbatim(e.Literal), slices.Clone(e.Args)
	for i, arg := range e.Args {
		text.Args[i] = arg.verbatim()
	}
	return &text
}

// value reads n and conforms it to a schema.
func (r reader) value(n *yamldoc.Node, s *Schema, of subject) *Expr {
	e := r.expr(n)
	c := conformer{problems: &r.problems, unit: r.unit, subject: of, lenient: r.tolerates(of.definition) && !of.definition.fromOutside}
	if c.conform(e, s); c.lenient {
		e.leeway |= anotherShape
	}
	if c.reportedShape {
		e.leeway |= reportedShape
		s.misshapen = true
	}
	return e
}

// expr reads n as YAML types it, with its lists and maps not yet folded.
func (r reader) expr(n *yamldoc.Node) *Expr {
	r.grow(1, n.Position)
	switch {
	case n.Tag != yamldoc.Untagged && r.strict() && (r.pedantic() || n.Tag != yamldoc.Binary && n.Tag != yamldoc.Timestamp):
		r.errorf(n.Position, "TOSCA takes only the core types of YAML").Hint("remove the ! tag")
		return invalid(n.Position)
	case n.Tag == yamldoc.Vault:
		return r.vaultExpr(n)
	case n.Tag != yamldoc.Untagged && n.IsScalar():
		return dataOf(n)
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
	e := &Expr{Position: n.Position, Literal: n.Scalar(), text: n.Text, binary: n.Tag == yamldoc.Binary}
	switch n.Kind {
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
	case !r.legacy() && strings.HasPrefix(n.Text, "$$"):
		return literal(n.Position, value.Jinja(n.Text[1:]))
	case r.options.Winery && r.legacy() && strings.HasPrefix(n.Text, "{") && !strings.HasPrefix(n.Text, "{{"):
		if quoted, _ := yamldoc.Parse(&diag.File{Text: n.Text}); quoted.Is(yamldoc.Map) && r.isCall(quoted) {
			r.slipf(slipQuotedFunction, n.Position, "this function is in quotes, but is evaluated since Winery writes it so")
			return r.call(quoted.At(n.Position))
		}
	}
	return literal(n.Position, value.Jinja(n.Text))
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
