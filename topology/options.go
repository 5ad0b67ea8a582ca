package topology

import (
	"opera/internal/addr"
	"opera/parser"
)

// Options is all that a Graph depends on besides the templates.
type Options struct {
	// Inputs are the given values. They are plain data, never function calls.
	Inputs map[string]Given
	// Kept holds what KeptInputs gives for the last revision. One is used, and
	// checked again, where the input still exists and is not given anew.
	Kept map[string]Expr
	// UnknownInputs takes a missing input for one that will be given later, so
	// that neither it nor what depends on it is an error. Such a Graph is only
	// good for looking at.
	UnknownInputs bool
	// Guard is nil but for a template that nobody has reviewed.
	Guard *Guard
	// Counts overrides the number of instances, by template. A template
	// that is gone, or no longer scales, is passed over.
	Counts map[string]int
	// Gaps holds the indexes that a template leaves out: with a count of 2 and the
	// gap 0 it has the instances 1 and 2. It is passed over when Counts is.
	Gaps map[string][]int
	// OwnCounts is the Graph's from when Counts were set. A template that now asks
	// for another number gets that.
	OwnCounts map[string]int
	// Chosen holds the targets of the existing Automatic
	// relationships, in order. They stay for as long as they fit.
	Chosen map[Choice][]addr.Instance
	// Keys holds, by policy, what LateKeys come to. Without those, DeployedKeys gives a template's present ones.
	Keys         map[string][]any
	DeployedKeys func(template string) []any
	// Members lists the instances of a Roll. It is false if it cannot, and has said why.
	Members func(Roll) ([]Member, bool)
}

// Given is a value for an input.
type Given struct {
	Raw parser.Raw
	// Untrusted says that it comes from someone who may not bring templates, so
	// that even a file's strings are text.
	Untrusted bool
}

func (g Given) raw() parser.Raw {
	if g.Untrusted {
		return g.Raw.Verbatim()
	}
	return g.Raw
}

// A Choice names a requirement of a node instance.
type Choice struct {
	Node        addr.Instance
	Requirement string
}
