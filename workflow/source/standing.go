package source

import (
	"encoding/json"
	"slices"

	"opera/state"
	"opera/topology"
	"opera/workflow/record"
)

// A Standing says how far the user has asked for a source, which counts after a rollback.
type Standing string

// The standings of a source.
const (
	// Named is one that the user has pointed at, and is deployed as it is.
	Named Standing = ""
	// Followed is one that is read anew for a user who names none. An update brings back what was
	// rolled back, but a change of an input or a heal does not.
	Followed Standing = "followed"
	// Unasked is one that is deployed only if it is not what was rolled back.
	Unasked Standing = "unasked"
)

// VersionOf returns the Version of the source that a revision was made from, or "".
func VersionOf(revision *state.Revision) string {
	reading, _ := readingOf(revision) // Whoever needs the rest of it reports a damaged one.
	return reading.Version
}

// Same reports whether two revisions were made from the same source. A file that only a
// reference reads is among the files of neither, so a new Version with new values counts as another.
func Same(a, b *state.Revision) bool {
	return record.SameFiles(a, b) && (VersionOf(a) == VersionOf(b) || SameResolved(a, b))
}

// SameResolved reports whether references gave two revisions the same values, secrets aside.
func SameResolved(a, b *state.Revision) bool {
	var inputs, others []topology.Input
	_, _ = json.Unmarshal(a.Inputs, &inputs), json.Unmarshal(b.Inputs, &others) // Whoever applies them reports damaged ones.
	return !slices.ContainsFunc(inputs, func(input topology.Input) bool {
		other := named(others, input.Name)
		return input.Written != nil && other.Written != nil && !input.Value.HasSecret() && !sameValue(input, other)
	})
}
