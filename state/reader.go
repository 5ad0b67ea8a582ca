package state

import (
	"bytes"
	"encoding/json"
	"errors"

	bolt "go.etcd.io/bbolt"

	"opera/internal/addr"
	"opera/internal/disk"
)

// A Reader sees the records as one commit left them. It is for one goroutine,
// and what it returns stays valid after View. An absent record is nil.
type Reader struct {
	store  *Store
	tables *tables
	// abandoned is set when no run holds the lock, so nothing can be running.
	abandoned bool
}

// View calls read with the database open. It works during a run and on a
// read-only disk, and creates nothing. Commits wait for it, so read must be
// brief and must not call View or a Writer.
func (s *Store) View(read func(*Reader) error) error {
	err := s.database.View(func(tx *bolt.Tx) error {
		c, err := s.dataKey.Codec()
		if err != nil {
			return err
		}
		t, err := s.openTables(tx, c)
		if err == nil && t.header.format == 1 {
			err = t.showUpgraded()
		}
		if err != nil {
			return err
		}
		// Asked while the database is held, so no run can have committed since.
		holder, err := s.Holder()
		if err != nil {
			return err
		}
		return read(&Reader{store: s, tables: t, abandoned: holder == nil})
	})
	if !errors.Is(err, disk.ErrNoDatabase) {
		return err
	}
	// Logs follow the first commit, so a run that is just starting has none.
	if logs, _ := disk.ReadDir(s.path(logsName)); len(logs) > 0 && !disk.Exists(s.databasePath()) {
		return s.damaged("%s is missing, though operations have run here", databaseName)
	}
	return read(&Reader{store: s})
}

// Deployment returns the record of the whole.
func (r *Reader) Deployment() (*Deployment, error) {
	return getRecord[Deployment](r, deploymentTable, deploymentKey)
}

// Entity returns the live record of an entity, with its Spec.
func (r *Reader) Entity(id addr.Entity) (*Entity, error) {
	if r.tables == nil {
		return nil, nil
	}
	key := r.tables.codec.Conceal(Key{Address: id}.text())
	entity, err := getRecord[Entity](r, entityTable, key)
	if entity == nil {
		return nil, err
	}
	if entity.Spec, err = r.tables.get(specTable, key); err != nil {
		return nil, err
	}
	return entity, nil
}

// Entities returns all entities with their Specs, in no order.
func (r *Reader) Entities() ([]*Entity, error) {
	specs := map[string][]byte{}
	err := r.tables.each(specTable, func(key string, data []byte) error {
		specs[key] = bytes.Clone(data)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var entities []*Entity
	err = r.tables.each(entityTable, func(key string, data []byte) error {
		entity, err := decodeRecord[Entity](r, entityTable, data)
		if err == nil {
			entity.Spec, entities = specs[key], append(entities, entity)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return entities, nil
}

// Revision returns one revision.
func (r *Reader) Revision(number int) (*Revision, error) {
	return getRecord[Revision](r, revisionTable, numberKey(number))
}

// Revisions returns the kept revisions, oldest first.
func (r *Reader) Revisions() ([]*Revision, error) { return listRecords[Revision](r, revisionTable) }

func getRecord[T any](r *Reader, name table, key string) (*T, error) {
	data, err := r.tables.get(name, key)
	if err != nil || data == nil {
		return nil, err
	}
	return decodeRecord[T](r, name, data)
}

func listRecords[T any](r *Reader, name table) ([]*T, error) {
	var records []*T
	err := r.tables.each(name, func(_ string, data []byte) error {
		record, err := decodeRecord[T](r, name, data)
		records = append(records, record)
		return err
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

func decodeRecord[T any](r *Reader, name table, data []byte) (*T, error) {
	record := new(T)
	if err := json.Unmarshal(data, record); err != nil {
		return nil, r.store.damaged("a record in %q cannot be read (%v)", name, err)
	}
	if running, ok := any(record).(interface{ interrupt() bool }); ok && r.abandoned {
		running.interrupt()
	}
	return record, nil
}

// interrupt marks Running operations as Interrupted, and reports whether there were any.
func (e *Entity) interrupt() (found bool) {
	for name, operation := range e.Operations {
		if operation.Outcome == Running {
			operation.Outcome = Interrupted
			e.Operations[name] = operation
			found = true
		}
	}
	return found
}
