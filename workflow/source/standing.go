package source

import "opera/state"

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
