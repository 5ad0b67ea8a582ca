package parser

import (
	"strings"

	"opera/internal/diag"
	"opera/parser/csar"
	"opera/parser/yamldoc"
)

// A version is that of a file's grammar, spelt as package normative does.
type version string

const tosca2 version = "2.0"

// A unit is one TOSCA file.
type unit struct {
	*parser
	location string
	root     *yamldoc.Node
	header   Header
	version  version
	// draft marks xOpera's dialect of 2.0, which keeps the keys and functions of 1.3.
	draft bool
	// builtIn marks a file of normative types.
	builtIn bool
	imports []importation

	found     map[symbol][]*declaration // results of visible
	sorted    map[Kind][]string         // see namesOf
	distances map[*unit]int             // see distanceTo
}

// legacy reports whether the file may use the grammar of TOSCA 1.x.
func (u *unit) legacy() bool { return u.version != tosca2 || u.draft }

// strict reports whether the file is judged by the standard alone.
func (u *unit) strict() bool { return u.options.Standard && !u.builtIn }

// lenient reports whether what working 1.x templates get wrong harmlessly is only a warning.
func (u *unit) lenient() bool { return u.legacy() && !u.options.Standard }

// pedantic reports whether the file is judged by the letter of TOSCA 2.0. The
// 1.x texts contradict their own examples too often to be held to theirs.
func (u *unit) pedantic() bool { return u.strict() && !u.legacy() }

// byVersion picks the wording for the file's version.
func (u *unit) byVersion(v1, v2 string) string {
	if u.version == tosca2 {
		return v2
	}
	return v1
}

// A reader reads the grammar of a unit.
type reader struct {
	*unit
	// self is what SELF stands for, which decides how a TOSCA path reads.
	self Kind
	// idle is set in the inputs of an operation that has no implementation.
	idle bool
}

func (u *unit) about(self Kind) reader { return reader{unit: u, self: self} }

// A slip is a kind of harmless mistake, of which a working template may hold
// hundreds. Each kind is reported once, with a count.
type slip uint8

const (
	slipScalar slip = iota
	slipRefinement
	slipConstraint
	slipSource
	slipTarget
	slipQuotedFunction
	slipInputType
	slipRestatedInterface
	slipUnitType
	slipUndeclaredInterface
	slipAttributeDefault
	slipGrammar
	slipEmptyDefault
	slipShape
	slipOneEntry
	slipCapability
	slipAbsentType
	slipOtherVersion
	slipStrayValue
	slipIdleInput
)

type tally struct {
	first  *diag.Diagnostic
	places map[diag.Position]bool
}

// slipf reports a slip: an error by the standard, and otherwise a warning.
func (u *unit) slipf(kind slip, at diag.Position, format string, args ...any) *diag.Diagnostic {
	if u.strict() {
		return u.errorf(at, format, args...)
	}
	return u.advisef(kind, at, format, args...)
}

// refinementf reports a derived type that breaks its parent's promise. That is
// an error in TOSCA 2.0, but the 1.x standards do it in their own types.
func (u *unit) refinementf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	if u.legacy() {
		return u.advisef(slipRefinement, at, format, args...)
	}
	return u.errorf(at, format, args...)
}

// advisef reports a slip that is only ever a warning.
func (u *unit) advisef(kind slip, at diag.Position, format string, args ...any) *diag.Diagnostic {
	if u.builtIn || strings.HasPrefix(u.location, csar.BuiltinRoot) {
		return &diag.Diagnostic{}
	}
	if known := u.slips[kind]; known != nil {
		known.places[at] = true
		return &diag.Diagnostic{}
	}
	first := u.problems.Warnf(at, format, args...)
	u.slips[kind] = &tally{first, map[diag.Position]bool{at: true}}
	return first
}

func (p *parser) countSlips() {
	for _, known := range p.slips {
		known.first.CountAlike(len(known.places) - 1)
	}
}
