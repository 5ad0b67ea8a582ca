package state

import "errors"

// A snapshot holds all the records.
type snapshot struct {
	deployment *Deployment
	revisions  []*Revision
	runs       []*Run
	entities   []*Entity
}

func (r *Reader) snapshot() (all snapshot, err error) {
	if all.deployment, err = r.Deployment(); err != nil {
		return all, err
	}
	if all.revisions, err = r.Revisions(); err != nil {
		return all, err
	}
	if all.runs, err = r.Runs(); err != nil {
		return all, err
	}
	all.entities, err = r.Entities()
	return all, err
}

func (s *Store) snapshot() (all snapshot, err error) {
	err = s.View(func(r *Reader) error {
		all, err = r.snapshot()
		return err
	})
	return all, err
}

func (all snapshot) writeTo(t *tables) error {
	err := t.apply(Change{Deployment: all.deployment, Entities: all.entities})
	for _, revision := range all.revisions {
		err = errors.Join(err, t.apply(Change{Revision: revision}))
	}
	for _, run := range all.runs {
		err = errors.Join(err, t.apply(Change{Run: run}))
	}
	return err
}

// contentSizes returns the size of each file that the revisions list, by digest.
func contentSizes(revisions []*Revision) map[string]int64 {
	sizes := map[string]int64{}
	for _, revision := range revisions {
		for _, file := range revision.Files {
			sizes[file.Digest] = file.Size
		}
	}
	return sizes
}
