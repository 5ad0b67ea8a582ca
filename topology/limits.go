package topology

import (
	"time"

	"opera/internal/diag"
	"opera/internal/value"
)

// Counts, substitutions and functions multiply each other, so a file of ten
// lines can ask for years of work. These limits lie far above real use.
const (
	maxNodes         = 250_000
	maxRelationships = 1_000_000
	maxNesting       = 50 // of substitutions
	// maxValueDepth is how many values may wait for each other at one time, and
	// maxCallDepth how many calls.
	maxValueDepth = 20_000
	maxCallDepth  = 40_000
	// maxBytes is the size of all that is made.
	maxBytes = 512 << 20
)

// A count asks for work that is not written out, so the deadline gives time back for each
// node or requirement that is turned to, and for each byte that is made.
const (
	timePerStep = 50 * time.Microsecond
	timePerByte = 10 * time.Nanosecond
)

// What things count as against maxBytes, besides their names and values.
const (
	nodeBytes         = 500
	relationshipBytes = 350
	recordBytes       = 160 // an artifact, an operation, a step or an activity
	entryBytes        = 64  // of a map in the graph
	exprBytes         = 32
)

// usage is what a builder has taken of the limits.
type usage struct {
	relationships, candidates, bytes, callDepth int
	// at is the template or requirement that is being worked on.
	at diag.Position
}

// overLimit ends a phase from any depth.
type overLimit struct{}

// exceed reports a limit that was passed, and does not return.
func (b *builder) exceed(at diag.Position, hint, format string, args ...any) {
	b.problems.Errorf(at, format, args...).Hint("%s", hint)
	panic(overLimit{})
}

// withinLimits runs a phase, and tells whether it came to its end.
func withinLimits(phase func()) (finished bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (overLimit{}) {
			panic(cause)
		}
	}()
	phase()
	return true
}

const lowerCounts = "lower the counts, or split the service"

// onTime returns only if the build may go on.
func (b *builder) onTime() {
	if b.deadline.Passed() {
		b.exceed(b.used.at, "name the targets of its requirements, simplify its patterns, or lower the counts and the sizes of its values",
			"working this out passes the limit of %v", b.deadline.Limit())
	}
}

// begin turns to the next node or requirement.
func (b *builder) begin(at diag.Position) {
	b.used.at = at
	b.deadline.Refund(timePerStep)
	b.onTime()
}

// grow counts bytes that the graph will hold.
func (b *builder) grow(bytes int) {
	if b.used.bytes += bytes; b.used.bytes > maxBytes {
		b.exceed(b.used.at, lowerCounts, "the service's nodes and values together pass the limit of %d MiB", maxBytes>>20)
	}
	b.deadline.Refund(time.Duration(bytes) * timePerByte)
	b.onTime()
}

// countRelationships applies the limit before any of them is made.
func (b *builder) countRelationships(more int, at diag.Position) {
	if b.used.relationships += more; b.used.relationships > maxRelationships {
		b.exceed(at, lowerCounts, "the service would pass the limit of %d relationships", maxRelationships)
	}
}

// bounded counts a value against the limits.
func (b *builder) bounded(e Expr, at diag.Position) Expr {
	size := 0
	if e.contains(func(part Expr) bool {
		size += exprBytes + value.Size(part.Value)
		return size > value.MaxSize
	}) {
		b.errorf(at, "%v", value.ErrTooLarge)
		return unknown()
	}
	b.grow(entryBytes + size)
	return e
}
