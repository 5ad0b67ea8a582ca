package parser

import (
	"opera/internal/diag"
	"opera/internal/value"
)

// Inheritance, aliases and copies let a small file stand for a vast model, so
// the memory and the time of one Parse are bounded as a whole.
const (
	maxParts     = 4_000_000 // values, and entries that types and templates inherit
	partsPerType = 32        // a type takes the room of that many values
	partsPerUnit = 8         // and so does a unit of a scalar type

	maxSteps      = 50_000_000 // each about as long as looking at one entry of a type
	stepsPerName  = 50         // to tell whether one name is a misspelling of another
	stepsPerCall  = 10         // for what takes a few look-ups
	stepsPerRegex = 2000       // to compile a pattern
	bytesPerStep  = 16         // of a value or a file that is searched

	// Only diag.MaxShown of each are shown, but some of these are repeats.
	maxWarnings = 2 * diag.MaxShown
	maxProblems = 5 * diag.MaxShown
)

// A budget counts what a Parse has used.
type budget struct{ parts, steps, warnings int }

// overBudget ends a Parse from any depth.
type overBudget struct{}

// spend accounts for parts of the model that are about to be made.
func (p *parser) spend(parts int, at diag.Position) {
	if p.parts += parts; p.parts > maxParts {
		p.giveUp(at, "with all that is inherited, aliased and copied, the service passes the limit of %d values", maxParts)
	}
}

// work accounts for the time of a loop that runs again for each use of something.
func (p *parser) work(steps int, at diag.Position) {
	if p.steps += steps; p.steps > maxSteps {
		p.giveUp(at, "checking the service passes the limit of %d steps, since its types or constraints are so large", maxSteps)
	}
	if len(p.problems) > maxProblems {
		panic(overBudget{})
	}
}

func (p *parser) giveUp(at diag.Position, format string, limit int) {
	// It stays among those that are shown.
	p.problems = p.problems[:min(len(p.problems), diag.MaxShown-1)]
	p.problems.Errorf(at, format, limit).Hint("split it into several services")
	panic(overBudget{})
}

// cloned returns a copy of t that may be changed, and accounts for it.
func cloned[T any](r reader, t Table[T]) Table[T] {
	r.spend(t.Len(), r.header.Position)
	return t.clone()
}

func (p *parser) errorf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	p.work(1, at)
	return p.problems.Errorf(at, format, args...)
}

func (p *parser) warnf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	if p.warnings++; p.warnings > maxWarnings {
		return &diag.Diagnostic{}
	}
	return p.problems.Warnf(at, format, args...)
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

// measure counts the steps of checking one template of a complete type.
func (t *Type) measure() int {
	steps := 1 + t.depth + t.Properties.Len() + t.Attributes.Len() + t.Artifacts.Len() + t.Triggers.Len() + t.Requirements.Len() +
		len(t.ValidSources) + len(t.ValidTargets) + len(t.ValidCapabilities) + len(t.ValidRelationships)
	for c := range t.Capabilities.Values() {
		steps += c.Type.steps
	}
	for i := range t.Interfaces.Values() {
		steps += 1 + i.Inputs.Len() + i.Notifications.Len()
		for o := range i.Operations.Values() {
			steps += 1 + o.Inputs.Len() + o.Outputs.Len()
		}
	}
	return steps
}

// size counts the bytes of e as value.Size does, and stops soon after value.MaxSize.
func (e *Expr) size() int {
	const callSize = 64
	size := callSize + value.Size(e.Literal)
	for _, arg := range e.Args {
		if size += arg.size(); size > value.MaxSize {
			break
		}
	}
	return size
}

// depth counts the levels of calls, lists and maps that are not folded.
func (e *Expr) depth() int {
	deepest := 0
	for _, arg := range e.Args {
		deepest = max(deepest, 1+arg.depth())
	}
	return deepest
}
