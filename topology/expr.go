package topology

import (
	"iter"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
)

// An Expr is a value, or what is left of a function once all that is known
// before a run has been worked out. The zero Expr is the constant nil.
//
// Values are those of package value. Versions, timestamps and scalars are
// strings, as they were written.
type Expr struct {
	// Value is the constant, where neither Ref nor Func is set.
	Value any
	Ref   *Ref
	// Func is applied to Args. It also builds lists and maps whose parts are
	// not all constant, and picks nested parts.
	Func string
	Args []Expr
	// Secret marks a sensitive value, and one built from it. A list or map is
	// not secret as a whole for having a secret part: it is then built by Func,
	// so that the part keeps its mark.
	Secret bool
}

// A Shape is as much of a TOSCA type as is needed to store a result.
type Shape = value.Shape

// A Ref names an attribute of an Entity.
type Ref = addr.Attribute

// WorkflowInputs stands as the Entity of a Ref to the running workflow's input.
var WorkflowInputs addr.Entity

// A Lookup returns an attribute's value, or nil if it has none yet.
type Lookup func(Ref) (any, error)

// Eval works out the value. A function of an attribute that has no value yet
// has none either, so that no half-built string gets out. Lists and maps hold
// nil in its place, and "and" and "or" decide without it where they can.
func (e Expr) Eval(lookup Lookup) (any, error) {
	v, err := e.eval(lookup)
	if builds(e.Func) && value.Size(v) > value.MaxSize {
		return nil, value.ErrTooLarge
	}
	if e.Func != "" {
		v = value.Settled(v)
	}
	return v, err
}

// eval is Eval, but leaves versions, timestamps and scalars as such.
func (e Expr) eval(lookup Lookup) (any, error) {
	switch {
	case e.Ref != nil:
		return lookup(*e.Ref)
	case e.Func == "":
		return e.Value, nil
	case e.Func == unknownFunc:
		return nil, nil
	}
	args := make([]any, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = arg.eval(lookup); err != nil {
			return nil, err
		}
		if decides(e.Func, args[i]) {
			return args[i], nil
		}
	}
	return apply(e.Func, args, value.CallOrDefer)
}

// decides tells whether one argument settles the function's result.
func decides(function string, arg any) bool {
	return function == "and" && arg == false || function == "or" && arg == true || function == firstFunc && arg != nil
}

// apply calls a function of package value, unless it lacks an argument.
func apply(function string, args []any, call func(string, ...any) (any, error)) (any, error) {
	isNil := func(v any) bool { return v == nil }
	switch function {
	case value.MakeList, value.MakeMap:
		return call(function, args...)
	case holdsFunc:
		if len(args) == 1 && value.IsWithheld(args[0]) {
			return args[0], nil
		}
		return len(args) == 1 && args[0] == true, nil
	case firstFunc:
		return nil, nil // An argument with a value would have decided.
	case "join":
		if len(args) > 0 {
			if parts, _ := args[0].([]any); slices.ContainsFunc(parts, isNil) {
				return nil, nil
			}
		}
	}
	if slices.ContainsFunc(args, isNil) {
		return nil, nil
	}
	return call(function, args...)
}

// The functions that package value does not have.
const (
	// unknownFunc stands for what cannot be known, such as an input that
	// validation was not given. It evaluates to nil.
	unknownFunc = "unknown"
	// holdsFunc makes false of a comparison with an attribute that has no value.
	holdsFunc = "holds"
	// firstFunc gives the first of its arguments that has a value.
	firstFunc = "first"
)

// Unknown returns what stands for a value that will be known only later.
func Unknown() Expr { return unknown() }

// TakenApart returns a constant list or map as the call that builds it, and any other expression as it is.
func (e Expr) TakenApart() Expr {
	parts := takeApart(e)
	parts.Secret = e.Secret
	return parts
}

// Walk calls visit for e and each expression within it, outermost first.
func (e Expr) Walk(visit func(Expr)) {
	e.contains(func(part Expr) bool {
		visit(part)
		return false
	})
}

func (e Expr) withSettledConstants() Expr {
	e.Value, e.Args = value.Settled(e.Value), slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = arg.withSettledConstants()
	}
	return e
}

// settled drops the marks that can no longer matter. The parts of a string that
// is built during the run keep theirs, if one of them may open Jinja.
func (e Expr) settled() Expr {
	opens := func(v any) bool {
		text, _ := value.String(v)
		return value.Evaluates(v) || strings.HasSuffix(text, "{")
	}
	if e.Func != "" && !isConstant(e) && e.contains(func(part Expr) bool { return value.Any(part.Value, opens) }) {
		return e
	}
	return e.withSettledConstants()
}

// Refs yields the attributes that e reads, as often as it names them.
func (e Expr) Refs() iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		e.contains(func(part Expr) bool { return part.Ref != nil && !yield(*part.Ref) })
	}
}

// HasSecret tells whether e or any part of it is Secret.
func (e Expr) HasSecret() bool {
	return e.contains(func(part Expr) bool { return part.Secret })
}

func (e Expr) contains(match func(Expr) bool) bool {
	if match(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.contains(match) {
			return true
		}
	}
	return false
}
