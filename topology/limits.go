package topology

import (
	"time"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

// Counts, substitutions and functions multiply each other, so a file of ten
// lines can ask for years of work. These limits lie far above real use.
const (
	maxNodes         = 250_000
	maxRelationships = 1_000_000
	maxNesting       = 50 // of substitutions
	// maxCandidates is for all the searches that excuseSearch lets pass.
	maxCandidates = 5_000_000
	// maxValueDepth is how many values may wait for each other at one time, and
	// maxCallDepth how many calls.
	maxValueDepth = 20_000
	maxCallDepth  = 40_000
	// maxBytes is the size of all that is made.
	maxBytes = 512 << 20
)

// A step is about a tenth of a microsecond of work. Each node, requirement and
// relationship that is done earns more of them, and no more than maxSteps can be
// saved up. So a large service takes as long as it needs, while one that does
// much for each node is stopped after its first few.
const (
	maxSteps             = 15_000_000
	stepsPerNode         = 2_000 // also per requirement
	stepsPerRelationship = 100
)

// The work of a pattern cannot be foreseen, so it is timed, and earned likewise.
const (
	maxPatternTime = 1500 * time.Millisecond
	timePerPattern = 200 * time.Microsecond
)

// The steps that things take beyond those of their parts, as measured.
const (
	callSteps      = 2
	entrySteps     = 2 // of a list or map, each time that it is gone through
	candidateSteps = 3
	templateSteps  = 8
	problemSteps   = 20
)

// The bytes that things take besides their names and values, as measured.
const (
	nodeBytes         = 500
	relationshipBytes = 350
	entryBytes        = 64 // of a map in the graph
	exprBytes         = 32
	recordBytes       = 160 // an artifact, an operation, a step or an activity
)

// usage is what a builder has taken of the limits.
type usage struct {
	relationships, candidates, bytes, callDepth int
	// steps counts all, and unearned those that count against maxSteps.
	steps, unearned int
	patternTime     time.Duration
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

func (b *builder) spend(steps int) {
	b.used.steps += steps
	if b.used.unearned += steps; b.used.unearned > maxSteps {
		b.exceed(b.used.at, "name the targets of its requirements, or lower the counts and the sizes of its values",
			"working this out passes the limit of %d steps", maxSteps)
	}
}

func (b *builder) earn(steps int) { b.used.unearned = max(0, b.used.unearned-steps) }

// excuseSearch takes back the steps since before, of a search that found its
// targets for a node that is written out. A few thousand nodes with filters of
// their own are slow to match, but no count has multiplied them.
func (b *builder) excuseSearch(before, candidates int) {
	b.used.unearned = min(b.used.unearned, before)
	if b.used.candidates += candidates; b.used.candidates > maxCandidates {
		b.exceed(b.used.at, "name the targets of more requirements", "choosing targets passes the limit of %d candidates", maxCandidates)
	}
}

// begin turns to the next node or requirement.
func (b *builder) begin(at diag.Position) {
	b.used.at = at
	b.earn(stepsPerNode)
}

// keep accounts for bytes that the graph will hold.
func (b *builder) keep(bytes int) {
	b.foresee(bytes)
	b.used.bytes += bytes
}

// foresee stops the build if that many more bytes would not fit.
func (b *builder) foresee(bytes int) {
	if b.used.bytes+bytes > maxBytes {
		b.exceed(b.used.at, lowerCounts, "the service's nodes and values together pass the limit of %d MiB", maxBytes>>20)
	}
}

// weighed notes what one of a family's members took. Once that is known of many,
// there is no need to fill the memory to see that the rest will not fit.
func (b *builder) weighed(f *family, bytes int) {
	const many, much = 10, 1 << 20
	if f.weighed++; f.weighed == 1 || bytes < f.lightest {
		f.lightest = bytes
	}
	if f.weighed >= many && f.weighed*f.lightest >= much {
		b.foresee((len(f.members) - f.weighed) * f.lightest)
	}
}

// countRelationships applies the limit before any of them is made.
func (b *builder) countRelationships(more int, at diag.Position) {
	if b.used.relationships += more; b.used.relationships > maxRelationships {
		b.exceed(at, lowerCounts, "the service would pass the limit of %d relationships", maxRelationships)
	}
}

// matched accounts for patterns that have been matched since start. It counts
// no more than one match may take, since the machine may have stood still.
func (b *builder) matched(start time.Time) {
	b.used.patternTime = max(0, b.used.patternTime+min(time.Since(start), time.Second)-timePerPattern)
	if b.used.patternTime > maxPatternTime {
		b.exceed(b.used.at, "nest fewer repetitions in them", "matching the patterns passes the limit of %v", maxPatternTime)
	}
}

// hasPattern tells whether checking a value may match a pattern.
func (b *builder) hasPattern(schema *parser.Schema) bool {
	found, known := b.shared.patterned[schema]
	if known || schema == nil {
		return found
	}
	b.shared.patterned[schema] = false // A data type may hold itself.
	for _, clause := range schema.Validation {
		clause.Walk(func(e *parser.Expr) { found = found || e.Form == parser.CallForm && matchesPattern(e.Function) })
	}
	found = found || b.hasPattern(schema.Key) || b.hasPattern(schema.Entry)
	if schema.Type != nil {
		for field := range schema.Type.Properties.Values() {
			found = found || b.hasPattern(&field.Schema)
		}
	}
	b.shared.patterned[schema] = found
	return found
}

func matchesPattern(function string) bool {
	return function == "matches" || function == value.Pattern || function == value.Schema
}

// bounded counts a value against the limits.
func (b *builder) bounded(e Expr, at diag.Position) Expr {
	size := b.measure(e)
	if size > value.MaxSize {
		b.errorf(at, "%v", value.ErrTooLarge)
		return unknown()
	}
	b.keep(entryBytes + size)
	return e
}

// measure returns the size of e, as far as value.MaxSize, and spends the steps
// of going through it.
func (b *builder) measure(e Expr) (size int) {
	e.contains(func(part Expr) bool {
		bytes, entries := value.Measure(part.Value)
		b.spend(1 + entries*entrySteps)
		size += exprBytes + bytes
		return size > value.MaxSize
	})
	return size
}
