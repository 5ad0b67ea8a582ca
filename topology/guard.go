package topology

import (
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// A Guard keeps a template that nobody has reviewed from learning about the deployed
// secrets. It may pass one on whole, but nothing that a plan shows depends on its
// content: no constraint or filter looks at it, and any other function is refused.
type Guard struct {
	// Inputs holds the deployed inputs, whose marks stay whatever the template now declares.
	Inputs map[string]Expr
	// IsSecret reports whether an attribute holds one now.
	IsSecret func(Ref) bool
}

// covers reports whether a guard, which may be nil, has to keep e's content to itself.
func (g *Guard) covers(e Expr) bool {
	return g != nil && (e.HasSecret() || e.contains(func(part Expr) bool { return part.Ref != nil && g.IsSecret(*part.Ref) }))
}

// mark returns a kept input with the marks that it was deployed with.
func (g *Guard) mark(name string, kept Expr) Expr {
	if g == nil || !g.Inputs[name].HasSecret() {
		return kept
	}
	if v, constant := constantOf(kept); constant {
		return withMarks(v, g.Inputs[name])
	}
	return kept
}

// pries reports whether a call looks into a secret.
func (g *Guard) pries(call Expr) bool {
	switch call.Func {
	case value.MakeList, value.MakeMap, "concat", "join", firstFunc, value.AsVersion, value.AsTimestamp, value.AsScalar:
		return false
	case value.Pick:
		return slices.ContainsFunc(call.Args[1:], g.covers)
	}
	return g.covers(call)
}

// names reports whether a function would look something up by a secret, which it names if that fails.
func (g *Guard) names(function string, args []Expr) bool {
	return (strings.HasPrefix(function, "get_") || function == "available_allocation") && slices.ContainsFunc(args, g.covers)
}

// refusePrying leaves the result of a call that pries unknown, which only a condition can do with.
func (b *builder) refusePrying(c context, source *parser.Expr) Expr {
	if c.mode == strict && source != nil {
		b.errorf(source.Position, "the plan of an unreviewed branch cannot work anything out from a secret").Hint("have an admin make the plan")
	}
	return unknown()
}
