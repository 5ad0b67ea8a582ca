// Package record is a deployment's records in memory, with their meaning.
//
// A record holds a node or relationship as it was applied; a Wanted holds what a
// revision asks for. The package has the order of the lifecycle (lifecycle.go),
// makes every change to a record (attempt.go, marks.go), evaluates expressions
// (view.go), and tells how the applied differs from the wanted (compare.go,
// keep.go). It runs nothing. Records are for one goroutine.
package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/state"
	"opera/workflow/secret"
	"opera/workflow/source/bundle"
)

// A Store is where records and files are found.
type Store interface {
	executor.Contents
	View(func(*state.Reader) error) error
}

// A Record is a node or relationship as it was applied.
type Record struct {
	*state.Entity
	records *Records
	spec    *Spec
	dropped bool
}

// Records are what exists.
type Records struct {
	// Deployment has an empty Status where nothing was ever deployed.
	Deployment state.Deployment
	// Secrets knows the secrets of all that has been looked at.
	Secrets secret.Masker

	// credentials knows those secrets that are not built from anything else.
	credentials secret.Masker
	// vaulted knows those that operations have read from Ansible's vaults.
	vaulted  secret.Masker
	withheld withholding

	store Store
	// live holds the present generation of each entity, and retired the others by node.
	live    map[addr.Entity]*Record
	retired map[addr.Instance][]*Record
	// from and to hold the live relationships by source and by target.
	from, to map[addr.Instance]map[*Record]bool
	// fetch, if set, finds the records that have not been loaded.
	fetch func(addr.Entity) (*state.Entity, error)
	// readers holds those that the running plan has adopted, by what they have seen.
	readers map[addr.Attribute]map[*Record]bool
	// bequests holds what the nodes that this run has deleted had delivered, by the Compute that has it.
	bequests map[addr.Instance]map[addr.Entity]state.Use

	revisions map[int]*state.Revision
	bundles   map[int]*bundle.Bundle
	edits     map[[2]*bundle.Stage][]bundle.FileChange
	// changed holds each key that is to be stored, with nil for one that is to go.
	changed map[state.Key]*Record
	err     error
}

// New returns empty Records.
func New(store Store) *Records {
	return &Records{
		store: store, live: map[addr.Entity]*Record{}, retired: map[addr.Instance][]*Record{}, changed: map[state.Key]*Record{},
		revisions: map[int]*state.Revision{}, bundles: map[int]*bundle.Bundle{}, edits: map[[2]*bundle.Stage][]bundle.FileChange{},
	}
}

// Load reads all of a deployment's records.
func Load(store Store) (*Records, error) {
	r := New(store)
	return r, store.View(func(reader *state.Reader) error {
		if err := r.readDeployment(reader); err != nil {
			return err
		}
		entities, err := reader.Entities()
		r.live = make(map[addr.Entity]*Record, len(entities))
		for _, entity := range entities {
			r.index(entity)
		}
		return err
	})
}

// Peek calls look with Records that read only the entities that they are asked for.
// look must be brief, and must not ask for revisions or files.
func Peek(store Store, look func(*Records) error) error {
	return store.View(func(reader *state.Reader) error {
		r := New(store)
		r.fetch = reader.Entity
		if err := r.readDeployment(reader); err != nil {
			return err
		}
		return cmp.Or(look(r), r.err)
	})
}

func (r *Records) readDeployment(reader *state.Reader) error {
	deployment, err := reader.Deployment()
	if deployment != nil {
		r.Deployment = *deployment
	}
	return err
}

// Err returns the first failure to read a record. What was worked out since
// then must not be acted on.
func (r *Records) Err() error { return r.err }

func (r *Records) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *Records) index(entity *state.Entity) *Record {
	record, id := &Record{Entity: entity, records: r}, entity.Address
	if owner := entity.Retired.Node; !owner.IsZero() {
		r.retired[owner] = append(r.retired[owner], record)
		return record
	}
	if id.IsRelationship() {
		r.unlink(id)
		put2(&r.from, id.Node, record, true)
		put2(&r.to, id.Target, record, true)
	}
	r.live[id] = record
	return record
}

// unlink takes an entity's live record, if it has one, out of from and to.
func (r *Records) unlink(id addr.Entity) {
	if record := r.live[id]; record != nil {
		delete(r.from[id.Node], record)
		delete(r.to[id.Target], record)
	}
}

// drop takes a record out of the state.
func (r *Records) drop(record *Record) {
	id := record.Address
	if owner := record.Retired.Node; !owner.IsZero() {
		if r.retired[owner] = slices.DeleteFunc(slices.Clone(r.retired[owner]), func(other *Record) bool { return other == record }); len(r.retired[owner]) == 0 {
			delete(r.retired, owner)
		}
	} else {
		r.unlink(id)
		delete(r.live, id)
	}
	r.changed[record.Key], record.dropped = nil, true
}

// Get returns an entity's live record, or nil.
func (r *Records) Get(id addr.Entity) *Record {
	if r.fetch != nil && r.live[id] == nil {
		entity, err := r.fetch(id)
		if r.fail(err); entity != nil {
			r.index(entity)
		}
	}
	return r.live[id]
}

// Node is Get for a node.
func (r *Records) Node(node addr.Instance) *Record { return r.Get(node.Entity()) }

// Find returns a live or retired record, or nil.
func (r *Records) Find(key state.Key) *Record {
	if key.Retired.Node.IsZero() {
		return r.Get(key.Address)
	}
	all := r.retired[key.Retired.Node]
	if i := slices.IndexFunc(all, func(record *Record) bool { return record.Key == key }); i >= 0 {
		return all[i]
	}
	return nil
}

// Nodes returns the live nodes in template order.
func (r *Records) Nodes() []*Record {
	nodes := make([]*Record, 0, len(r.live))
	for id, record := range r.live {
		if !id.IsRelationship() {
			nodes = append(nodes, record)
		}
	}
	slices.SortFunc(nodes, byOrder)
	return nodes
}

// From returns a node's relationships in the order of its requirements.
func (r *Records) From(node addr.Instance) []*Record { return sorted(r.from[node]) }

// To returns the relationships that lead to a node.
func (r *Records) To(node addr.Instance) []*Record { return sorted(r.to[node]) }

// LeftOver returns the retired generations of all nodes, without their relationships.
func (r *Records) LeftOver() (generations []*Record) {
	for _, records := range r.retired {
		for _, record := range records {
			if !record.Address.IsRelationship() {
				generations = append(generations, record)
			}
		}
	}
	slices.SortFunc(generations, byOrder)
	return generations
}

// All returns every record, in an order that depends only on the records.
func (r *Records) All() []*Record {
	all := slices.Collect(maps.Values(r.live))
	for _, records := range r.retired {
		all = append(all, records...)
	}
	slices.SortFunc(all, byOrder)
	return all
}

// Empty reports whether nothing is recorded.
func (r *Records) Empty() bool { return len(r.live)+len(r.retired) == 0 }

func sorted(records map[*Record]bool) []*Record {
	if len(records) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(records), byOrder)
}

func byOrder(a, b *Record) int {
	if a.Order != b.Order {
		return a.Order - b.Order
	}
	return cmp.Or(a.Address.Compare(b.Address), a.Retired.Node.Compare(b.Retired.Node), a.Retired.Number-b.Retired.Number)
}

// Revision returns a stored revision, or nil.
func (r *Records) Revision(number int) *state.Revision {
	if _, known := r.revisions[number]; !known && number != 0 {
		r.fail(r.store.View(func(reader *state.Reader) (err error) {
			r.revisions[number], err = reader.Revision(number)
			return err
		}))
	}
	return r.revisions[number]
}

// LastRevision returns the revision that the last run aimed for, or nil.
func (r *Records) LastRevision() *state.Revision { return r.Revision(r.Deployment.Attempted) }

// Aim makes a revision the one that the deployment is on its way to.
func (r *Records) Aim(revision *state.Revision) {
	r.Deployment.Attempted, r.revisions[revision.Number] = revision.Number, revision
}

// Bundle returns the files of a stored revision.
func (r *Records) Bundle(number int) *bundle.Bundle {
	if r.bundles[number] == nil {
		var files []state.File
		if revision := r.Revision(number); revision != nil {
			files = revision.Files
		} else {
			r.fail(fmt.Errorf("the state is %w: revision %d is missing", state.ErrDamaged, number))
		}
		r.bundles[number] = bundle.New(files, r.store)
	}
	return r.bundles[number]
}

// edit returns a record that is about to change.
func (e *Record) edit() *Record {
	if !e.dropped {
		e.records.changed[e.Key] = e
	}
	return e
}

// Changes returns the changes to entities since the last call of Committed.
func (r *Records) Changes() (change state.Change) {
	for key, record := range r.changed {
		if record == nil {
			change.Removed = append(change.Removed, key)
		} else {
			change.Entities = append(change.Entities, record.Entity)
		}
	}
	return change
}

// Committed says that the Changes are stored.
func (r *Records) Committed() { r.changed = map[state.Key]*Record{} }

// put sets an entry of a map that may be nil.
func put[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}

// put2 sets an entry of a map of maps that may be nil.
func put2[K, L comparable, V any](entries *map[K]map[L]V, outer K, inner L, value V) {
	if nested := (*entries)[outer]; nested != nil {
		nested[inner] = value
		return
	}
	put(entries, outer, map[L]V{inner: value})
}

// IsLive reports whether something is deployed, or a run has begun to deploy it.
func (r *Records) IsLive() bool {
	return r.Deployment.Status != "" && r.Deployment.Status != state.Undeployed
}
