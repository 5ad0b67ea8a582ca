package parser

import "opera/parser/diag"

// Inheritance, aliases and copies let a small file stand for a vast model, so
// the work of one Parse is bounded as a whole.
const (
	maxParts     = 4_000_000 // values, and entries that types and templates inherit
	partsPerType = 16        // a type takes the room of that many values
	maxProblems  = 20_000
)

// overBudget ends a Parse from any depth.
type overBudget struct{}

// spend accounts for parts of the model that are about to be made.
func (p *parser) spend(parts int, at diag.Position) {
	if p.parts += parts; p.parts > maxParts {
		p.problems = nil
		p.problems.Errorf(at, "with all that is inherited, aliased and copied, the service passes the limit of %d values", maxParts).
			Hint("split it into several services")
		panic(overBudget{})
	}
}

// cloned returns a copy of t that may be changed, and accounts for it.
func cloned[T any](r reader, t Table[T]) Table[T] {
	r.spend(t.Len(), r.header.Position)
	return t.clone()
}

func (p *parser) errorf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	if len(p.problems) > maxProblems && p.problems.HasErrors() {
		panic(overBudget{})
	}
	return p.problems.Errorf(at, format, args...)
}

// withinBudget runs phases until they end or pass a limit.
func withinBudget(phases func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (overBudget{}) {
			panic(cause)
		}
	}()
	phases()
}
