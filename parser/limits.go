package parser

import (
	"time"

	"opera/internal/deadline"
	"opera/internal/diag"
	"opera/internal/value"
)

// Inheritance, aliases and copies let a small file stand for a vast model, so
// the size and the time of one Parse are bounded as a whole.
const (
	maxWritten   = 5_000_000 // values in all files
	maxParts     = 4_000_000 // values, and entries that types and templates inherit
	partsPerType = 32        // a type takes the room of that many values
	partsPerUnit = 8         // and so does a unit of a scalar type

	// TimeLimit is the processor time that a small service may take to be read,
	// and again to be built. A large one gets timePerValue more for each that is written.
	TimeLimit    = time.Second
	timePerValue = 10 * time.Microsecond

	// Only diag.MaxShown of each are shown, but some of these are repeats.
	maxWarnings = 2 * diag.MaxShown
	maxProblems = 5 * diag.MaxShown
)

// usage is what a Parse has taken of the limits.
type usage struct {
	written, parts, warnings int
	deadline                 *deadline.Deadline
}

// overLimit ends a Parse from any depth.
type overLimit struct{}

// grow counts parts of the model that are about to be made.
func (p *parser) grow(parts int, at diag.Position) {
	if p.parts += parts; p.parts > maxParts {
		p.giveUp(at, "with all that is inherited, aliased and copied, the service passes the limit of %d values", maxParts)
	}
	p.onTime(at)
}

// onTime returns only if the Parse may go on.
func (p *parser) onTime(at diag.Position) {
	if p.deadline.Passed() {
		p.giveUp(at, "checking the service passes the limit of %v, since its types or constraints are so large", p.deadline.Limit())
	}
	if len(p.problems) > maxProblems {
		panic(overLimit{})
	}
}

func (p *parser) giveUp(at diag.Position, format string, limit any) {
	// It stays among those that are shown.
	p.problems = p.problems[:min(len(p.problems), diag.MaxShown-1)]
	p.problems.Errorf(at, format, limit).Hint("split it into several services")
	panic(overLimit{})
}

// cloned returns a copy of t that may be changed, and counts its entries.
func cloned[T any](r reader, t Table[T]) Table[T] {
	r.grow(t.Len(), r.header.Position)
	return t.clone()
}

func (p *parser) errorf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	p.onTime(at)
	return p.problems.Errorf(at, format, args...)
}

func (p *parser) warnf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	if p.warnings++; p.warnings > maxWarnings {
		return &diag.Diagnostic{}
	}
	return p.problems.Warnf(at, format, args...)
}

// withinLimits runs phases until they end or pass a limit.
func withinLimits(phases func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (overLimit{}) {
			panic(cause)
		}
	}()
	phases()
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
