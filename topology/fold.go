package topology

import (
	"slices"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

// A context is where an expression stands.
type context struct {
	self place
	mode mode
	// scope is where names are looked up, if that is not the scope of self.
	scope *scope
	// at is the place of the innermost call.
	at diag.Position
	// Each of these is set within the part of a template that it is named for.
	operation *Operation
	workflow  *parser.Workflow
	policy    *parser.Entity
	// validated is what the function "value" gives.
	validated *Expr
	// comparing says that a version, timestamp or scalar is wanted as such.
	comparing bool
}

func (c context) names() *scope {
	if c.scope != nil {
		return c.scope
	}
	return c.self.scope
}

// A mode says what becomes of a name that leads nowhere.
type mode uint8

const (
	// strict makes it an error.
	strict mode = iota
	// filtering makes it unset, as it does any failing function. It also reads
	// attributes as they are before a run.
	filtering
	// watching makes it unknown: a trigger may name what only a monitor sees.
	watching
)

func (m mode) absent() Expr {
	if m == filtering {
		return Expr{}
	}
	return unknown()
}

// missing returns the value of something that is not there.
func (b *builder) missing(c context, at diag.Position, format string, args ...any) Expr {
	if c.mode == strict {
		b.errorf(at, format, args...)
	}
	return c.mode.absent()
}

func unknown() Expr { return Expr{Func: unknownFunc} }

func isUnknown(e Expr) bool {
	return e.contains(func(part Expr) bool { return part.Func == unknownFunc })
}

func isNil(e Expr) bool { return e.Value == nil && e.Ref == nil && e.Func == "" }

// IsConstant tells whether the value is known before a run.
func (e Expr) IsConstant() bool { return isConstant(e) }

// isConstant also holds for a list or map that is built only to mark its secrets.
func isConstant(e Expr) bool {
	return !e.contains(func(part Expr) bool { return part.Ref != nil || part.Func != "" && !builds(part.Func) })
}

func builds(function string) bool { return function == value.MakeList || function == value.MakeMap }

func constantOf(e Expr) (any, bool) {
	if !isConstant(e) {
		return nil, false
	}
	v, err := e.eval(nil)
	return v, err == nil
}

// definedCall returns the call of a template's own function that e needs, if any.
func definedCall(e Expr) (call *parser.Expr) {
	e.contains(func(part Expr) bool {
		call, _ = part.Value.(*parser.Expr)
		return call != nil
	})
	return call
}

// unavailable tells whether a value that is needed is unknown. That is an error
// where it comes from a function that the template defines.
func (b *builder) unavailable(e Expr) bool {
	if call := definedCall(e); call != nil {
		b.errorf(call.Position, "%s", cannotCall(call)).Hint("use the built-in functions, or work the value out in an operation")
	}
	return isUnknown(e)
}

func cannotCall(call *parser.Expr) string {
	return "opera cannot run the function $" + call.Function + ", which is not built in"
}

// fold works out as much of an expression as is known before a run.
func (b *builder) fold(c context, e *parser.Expr) Expr {
	b.onTime()
	switch {
	case e.Invalid:
		return unknown()
	case e.Form == parser.LiteralForm:
		return Expr{Value: e.Literal}
	case e.Form == parser.ListForm:
		return b.call(c, e, value.MakeList, b.foldAll(c, e.Args)...)
	case e.Form == parser.MapForm:
		pairs := make([]Expr, 0, 2*len(e.Args))
		for i, entry := range e.Args {
			pairs = append(pairs, Expr{Value: e.Keys[i]}, b.fold(c, entry))
		}
		return b.call(c, e, value.MakeMap, pairs...)
	case e.Declared != nil:
		return Expr{Func: unknownFunc, Value: e}
	}
	c.at = e.Position
	if b.used.callDepth++; b.used.callDepth > maxCallDepth {
		b.exceed(e.Position, breakChain, "functions wait for each other in a chain longer than the limit of %d", maxCallDepth)
	}
	folded := b.foldCall(c, e)
	b.used.callDepth--
	return folded
}

func (b *builder) foldAll(c context, exprs []*parser.Expr) []Expr {
	folded := make([]Expr, len(exprs))
	for i, e := range exprs {
		folded[i] = b.fold(c, e)
	}
	return folded
}

func (b *builder) foldCall(c context, e *parser.Expr) Expr {
	inner := c
	inner.comparing = compares(e.Function)
	args := b.foldAll(inner, e.Args)
	if b.options.Guard.names(e.Function, args) {
		return b.refusePrying(c, e)
	}
	switch e.Function {
	case "get_input":
		return b.readInput(c, e, args)
	case "get_property", "get_attribute":
		return b.read(c, e, args)
	case "get_artifact":
		return b.artifact(c, e, args)
	case "get_operation_output":
		return b.operationOutput(c, e, args)
	case "get_nodes_of_type":
		return b.nodesOfType(c.names(), e.Path.Type)
	case "available_allocation":
		return b.gather(b.resolve(c, e.Path), func(p place) Expr { return b.available(p, nameOf(args[0])) })
	case parser.VaultFunction:
		return Expr{Value: e.Secret, Secret: true}
	case "node_index", "relationship_index":
		return b.index(c, e)
	case "value":
		if c.validated == nil {
			return unknown()
		}
		return b.pick(c, e, *c.validated, args)
	case value.MakeMap:
		built := b.call(c, e, e.Function, args...)
		for pair := range slices.Chunk(args, 2) {
			built.Secret = built.Secret || pair[0].HasSecret() // a key has no mask of its own
		}
		return built
	}
	return b.call(c, e, e.Function, args...)
}

// compares tells whether a function takes versions, timestamps or scalars by
// what they mean.
func compares(function string) bool {
	_, isComparison := demandOf(function)
	return isComparison || slices.Contains([]string{
		"sum", "difference", "product", "quotient", "remainder", "has_entry", "has_all_entries", "has_any_entry", "union", "intersection",
	}, function)
}

func (b *builder) index(c context, e *parser.Expr) Expr {
	n, r := c.self.owner(), c.self.relationship
	switch {
	case e.Function == "relationship_index" && r != nil:
		return Expr{Value: int64(r.index)}
	case e.Function == "relationship_index" || n == nil:
		return b.missing(c, e.Position, "$%s has no value in %s", e.Function, c.self)
	case n.uncertain:
		return unknown()
	}
	return Expr{Value: int64(n.index)}
}

func (b *builder) readInput(c context, call *parser.Expr, args []Expr) Expr {
	if len(args) == 0 || isUnknown(args[0]) {
		return unknown()
	}
	name, s := nameOf(args[0]), c.names()
	if c.workflow != nil && c.workflow.Inputs.Has(name) {
		return b.pick(c, call, b.workflowInput(c.workflow.Inputs.Get(name), c.comparing && len(args) == 1), args[1:])
	}
	if input := s.service.Inputs.Get(name); input != nil {
		return b.pick(c, call, b.input(s, input), args[1:])
	}
	if s.service.Incomplete {
		return unknown()
	}
	// A type's functions are only now seen together with a service.
	b.errorf(call.Position, "the service has no input %q", name).Suggest(name, s.service.Inputs.Names())
	return unknown()
}
