package query

import (
	"time"

	"opera/state"
	"opera/workflow/source"
)

// A Version is the source of one revision.
type Version struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	// ID is a git commit or a file's SHA-256, if a daemon fetched it.
	ID string `json:"id,omitempty"`
}

func versionOf(revision *state.Revision) *Version {
	return &Version{Number: revision.Number, Time: revision.Time, Source: revision.Source, ID: source.VersionOf(revision)}
}

// nameVersions makes a summary name the source that is applied, where that is not the one read last.
func (s *Summary) nameVersions(r *state.Reader) error {
	if s.Applied == 0 || s.Applied == s.Attempted && (s.Sourced == 0 || s.Sourced == s.Applied) {
		return nil
	}
	var found [3]*state.Revision
	for i, number := range []int{s.Applied, s.Attempted, s.Sourced} {
		var err error
		if found[i], err = r.Revision(number); err != nil {
			return err
		}
	}
	applied, attempted, sourced := found[0], found[1], found[2]
	if applied == nil || attempted == nil {
		return nil
	}
	if s.Source = applied.Source; !source.Same(applied, attempted) {
		s.Underway = versionOf(attempted)
	}
	if sourced != nil && !source.Same(sourced, attempted) {
		s.RolledBack = versionOf(sourced)
	}
	return nil
}

// Version returns the source of a revision, or nil if that is not kept.
func (q *Queries) Version(number int) (version *Version, err error) {
	err = q.store.View(func(r *state.Reader) error {
		revision, err := r.Revision(number)
		if revision != nil {
			version = versionOf(revision)
		}
		return err
	})
	return version, err
}
