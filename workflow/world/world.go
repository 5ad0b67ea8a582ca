// Package world is a deployment's records in memory, with their meaning.
//
// It evaluates expressions against what operations have returned, tells whether
// an operation would now run differently, and makes every change to a node's
// record. It keeps track of those changes until they are committed, and does
// not run anything. A World is for one goroutine.
package world

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/state"
	"opera/topology"
	"opera/workflow/secret"
	"opera/workflow/source/bundle"
)

// A Store is where a World finds its records and files.
type Store interface {
	executor.Contents
	View(func(*state.Reader) error) error
}

// A World is what exists.
type World struct {
	// Deployment has an empty Status where nothing was ever deployed.
	Deployment state.Deployment
	// Secrets knows the secrets of all that has been looked at.
	Secrets secret.Masker

	store   Store
	records map[string]*state.Node
	// fetch, if set, finds the records that have not been loaded.
	fetch     func(id string) (*state.Node, error)
	specs     map[string]*Spec
	revisions map[int]*state.Revision
	bundles   map[int]*bundle.Bundle
	changed   map[string]bool
	removed   map[string]bool
	err       error
}

// New returns an empty World.
func New(store Store) *World {
	return &World{
		store: store, records: map[string]*state.Node{}, specs: map[string]*Spec{},
		revisions: map[int]*state.Revision{}, bundles: map[int]*bundle.Bundle{},
		changed: map[string]bool{}, removed: map[string]bool{},
	}
}

// Load reads all of a deployment's nodes.
func Load(store Store) (*World, error) {
	w := New(store)
	return w, store.View(func(r *state.Reader) error {
		if err := w.readDeployment(r); err != nil {
			return err
		}
		nodes, err := r.Nodes()
		for _, node := range nodes {
			w.records[node.ID] = node
		}
		return err
	})
}

// Peek calls look with a World that reads only the nodes that it is asked for.
// look must be brief, and must not ask for revisions or files.
func Peek(store Store, look func(*World) error) error {
	return store.View(func(r *state.Reader) error {
		w := New(store)
		w.fetch = r.Node
		if err := w.readDeployment(r); err != nil {
			return err
		}
		return cmp.Or(look(w), w.err)
	})
}

func (w *World) readDeployment(r *state.Reader) error {
	deployment, err := r.Deployment()
	if deployment != nil {
		w.Deployment = *deployment
	}
	return err
}

// Err returns the first failure to read a record. What was worked out since
// then must not be acted on.
func (w *World) Err() error { return w.err }

func (w *World) fail(err error) { w.err = cmp.Or(w.err, err) }

// Record returns a node's record, or nil.
func (w *World) Record(id string) *state.Node {
	record, known := w.records[id]
	if !known && w.fetch != nil {
		var err error
		record, err = w.fetch(id)
		w.fail(err)
		w.records[id] = record
	}
	return record
}

// Records returns all records in template order.
func (w *World) Records() []*state.Node {
	return slices.SortedFunc(maps.Values(w.records), func(a, b *state.Node) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), strings.Compare(a.ID, b.ID))
	})
}

// IDs returns a new set of all the nodes.
func (w *World) IDs() map[string]bool {
	ids := make(map[string]bool, len(w.records))
	for id := range w.records {
		ids[id] = true
	}
	return ids
}

// Len counts the nodes.
func (w *World) Len() int { return len(w.records) }

// Deployed returns a node as it was deployed, or nil.
func (w *World) Deployed(id string) *Spec {
	record := w.Record(id)
	if record == nil {
		return nil
	}
	if w.specs[id] == nil {
		spec := &Spec{Node: &topology.Node{}, encoded: record.Spec, order: record.Order}
		if err := json.Unmarshal(record.Spec, spec); err != nil {
			w.fail(fmt.Errorf("the record of %s is %w: %w", id, state.ErrDamaged, err))
		}
		spec.files = func() *bundle.Bundle { return w.Bundle(spec.revision) }
		spec.revision = record.Revision
		w.specs[id] = spec
		w.learn(spec)
	}
	return w.specs[id]
}

// Revision returns a stored revision, or nil.
func (w *World) Revision(number int) *state.Revision {
	if _, known := w.revisions[number]; !known && number != 0 {
		w.fail(w.store.View(func(r *state.Reader) (err error) {
			w.revisions[number], err = r.Revision(number)
			return err
		}))
	}
	return w.revisions[number]
}

// LastRevision returns the revision that the last run aimed for, or nil.
func (w *World) LastRevision() *state.Revision { return w.Revision(w.Deployment.Attempted) }

// Bundle returns the files of a stored revision.
func (w *World) Bundle(number int) *bundle.Bundle {
	if w.bundles[number] == nil {
		var files []state.File
		if revision := w.Revision(number); revision != nil {
			files = revision.Files
		} else {
			w.fail(fmt.Errorf("the state is %w: revision %d is missing", state.ErrDamaged, number))
		}
		w.bundles[number] = bundle.New(files, w.store)
	}
	return w.bundles[number]
}

// edit returns a record that is about to change.
func (w *World) edit(id string) *state.Node {
	w.changed[id] = true
	return w.records[id]
}

// Changes returns the changes to nodes since the last call of Committed.
func (w *World) Changes() state.Change {
	change := state.Change{Removed: slices.Collect(maps.Keys(w.removed))}
	for id := range w.changed {
		if record := w.records[id]; record != nil {
			change.Nodes = append(change.Nodes, record)
		}
	}
	return change
}

// Committed says that the Changes are stored.
func (w *World) Committed() {
	w.changed, w.removed = map[string]bool{}, map[string]bool{}
}

// ShortName returns what to call an instance: its template's name if it is the
// only one. exists tells whether there is an instance with a given ID.
func ShortName(id string, exists func(string) bool) string {
	if template, isFirst := strings.CutSuffix(id, "_0"); isFirst && !exists(template+"_1") {
		return template
	}
	return id
}

// Template returns the name of the template that a node ID was made from.
func Template(id string) string { return id[:max(0, strings.LastIndex(id, "_"))] }
