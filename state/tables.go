package state

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"

	"opera/internal/disk"
)

// A table is a bbolt bucket of records.
type table string

const (
	deploymentTable table = "deployment"
	entityTable     table = "entities"
	revisionTable   table = "revisions"
	runTable        table = "runs"
	specTable       table = "specs"
)

var allTables = []table{deploymentTable, entityTable, revisionTable, runTable, specTable}

const (
	// metaBucket holds formatKey and headerKey, which are never encrypted.
	metaBucket    = "meta"
	formatKey     = "format"
	headerKey     = "header"
	deploymentKey = "deployment"
)

// A header describes the tables.
type header struct {
	Encrypted bool `json:"encrypted"`
	// Counts tells a record that damage has hidden from one that never was.
	Counts map[table]int `json:"counts"`

	format int
}

// tables gives checked access to the records in one transaction. A nil
// *tables reads as empty.
type tables struct {
	store   *Store
	tx      *bolt.Tx
	codec   disk.Codec
	header  header
	buckets map[table]*bolt.Bucket
	// whole holds the tables in which every record was found intact.
	whole map[table]bool
	// upgraded answers in place of the buckets of a format-1 database.
	upgraded upgradedTables
}

func numberKey(n int) string { return string(binary.BigEndian.AppendUint64(nil, uint64(n))) }

func (s *Store) createTables(tx *bolt.Tx, c disk.Codec) (*tables, error) {
	for _, name := range allTables {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return nil, err
		}
	}
	meta, err := tx.CreateBucket([]byte(metaBucket))
	if err != nil {
		return nil, err
	}
	if err := meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))); err != nil {
		return nil, err
	}
	if err := writeHeader(tx, header{Encrypted: c.Encrypts(), Counts: map[table]int{}}); err != nil {
		return nil, err
	}
	return s.openTables(tx, c)
}

func (s *Store) openTables(tx *bolt.Tx, c disk.Codec) (*tables, error) {
	t := &tables{store: s, tx: tx, buckets: map[table]*bolt.Bucket{}, whole: map[table]bool{}}
	err := s.database.Guard(func() error {
		if err := t.readHeader(); err != nil {
			return err
		}
		names := allTables
		if t.header.format == 1 {
			names = formerTables
		}
		for _, name := range names {
			if t.buckets[name] = tx.Bucket([]byte(name)); t.buckets[name] == nil {
				return s.damaged("its %s are missing", name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if t.header.Encrypted {
		if !c.Encrypts() {
			return nil, s.damaged("%s is missing", s.path(keyName))
		}
		t.codec = c
	}
	return t, nil
}

func (t *tables) readHeader() error {
	meta := t.tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return t.store.damaged("%s was not written by opera", databaseName)
	}
	format, _ := strconv.Atoi(string(meta.Get([]byte(formatKey))))
	if format > Format {
		return newer("the state in "+t.store.dir, format)
	}
	data, ok := disk.Codec{}.Open(meta.Get([]byte(headerKey)), headerKey)
	if format < 1 || !ok || json.Unmarshal(data, &t.header) != nil {
		return t.store.damaged("its format cannot be told")
	}
	t.header.format = format
	return nil
}

func writeHeader(tx *bolt.Tx, h header) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return tx.Bucket([]byte(metaBucket)).Put([]byte(headerKey), disk.Codec{}.Seal(data, headerKey))
}

// unseal checks a stored value against its place. The result may point into
// the database's memory.
func (t *tables) unseal(name table, key string, stored []byte) ([]byte, error) {
	data, ok := t.codec.Open(stored, string(name)+key)
	if !ok {
		return nil, t.store.damaged("a record in %q fails its checksum", name)
	}
	return data, nil
}

// get returns a copy of a record, or nil if there is none.
func (t *tables) get(name table, key string) (data []byte, err error) {
	if t == nil {
		return nil, nil
	}
	if records, isUpgraded := t.upgraded[name]; isUpgraded {
		return bytes.Clone(records[key]), nil
	}
	err = t.store.database.Guard(func() error {
		stored := t.buckets[name].Get([]byte(key))
		if stored == nil {
			return t.verify(name)
		}
		data, err = t.unseal(name, key, stored)
		data = append([]byte{}, data...)
		return err
	})
	return data, err
}

// each visits the records of a table by key. data is valid during the call.
func (t *tables) each(name table, visit func(key string, data []byte) error) error {
	if t == nil {
		return nil
	}
	if _, isUpgraded := t.upgraded[name]; isUpgraded {
		return t.upgraded.each(name, visit)
	}
	return t.store.database.Guard(func() error {
		left := t.header.Counts[name]
		cursor := t.buckets[name].Cursor()
		var previous []byte
		for key, stored := cursor.First(); key != nil && left >= 0; key, stored = cursor.Next() {
			// A changed offset can show one intact record in the place of another.
			if len(key) > bolt.MaxKeySize || bytes.Compare(key, previous) <= 0 {
				break
			}
			previous = key
			data, err := t.unseal(name, string(key), stored)
			if err != nil {
				return err
			}
			if err := visit(string(key), data); err != nil {
				return err
			}
			left--
		}
		if left != 0 {
			return t.store.damaged("%q does not hold the %d records that it should", name, t.header.Counts[name])
		}
		return nil
	})
}

// verify checks that a table holds all its records, intact and where a search
// finds them.
func (t *tables) verify(name table) error {
	if t.whole[name] {
		return nil
	}
	err := t.each(name, func(key string, _ []byte) error {
		if t.buckets[name].Get([]byte(key)) == nil {
			return t.store.damaged("the index of %q is broken", name)
		}
		return nil
	})
	t.whole[name] = err == nil
	return err
}

// edit runs the writes of one transaction.
func (t *tables) edit(write func(*tables) error) error {
	return t.store.database.Guard(func() error {
		if err := write(t); err != nil {
			return err
		}
		return writeHeader(t.tx, t.header)
	})
}

// put stores a record, unless it is there already.
func (t *tables) put(name table, key string, data []byte) error {
	if stored := t.buckets[name].Get([]byte(key)); stored == nil {
		t.header.Counts[name]++
	} else if old, err := t.unseal(name, key, stored); err != nil || bytes.Equal(old, data) {
		return err
	}
	return t.buckets[name].Put([]byte(key), t.codec.Seal(data, string(name)+key))
}

func (t *tables) putJSON(name table, key string, record any) error {
	data, err := marshal(record)
	if err != nil {
		return fmt.Errorf("cannot store a record in %q: %w", name, err)
	}
	return t.put(name, key, data)
}

func (t *tables) remove(name table, key string) error {
	if t.buckets[name].Get([]byte(key)) == nil {
		return nil
	}
	t.header.Counts[name]--
	return t.buckets[name].Delete([]byte(key))
}

// marshal leaves the text of a json.RawMessage as it is, white space apart.
func marshal(record any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(record)
	return buffer.Bytes(), err
}

func (t *tables) apply(change Change) error {
	if change.Deployment != nil {
		if err := t.putJSON(deploymentTable, deploymentKey, change.Deployment); err != nil {
			return err
		}
	}
	if change.Revision != nil {
		if err := t.putJSON(revisionTable, numberKey(change.Revision.Number), change.Revision); err != nil {
			return err
		}
	}
	if change.Run != nil {
		if err := t.putJSON(runTable, numberKey(change.Run.Number), change.Run); err != nil {
			return err
		}
	}
	for _, key := range change.Removed {
		for _, name := range []table{entityTable, specTable} {
			if err := t.remove(name, t.codec.Conceal(key.text())); err != nil {
				return err
			}
		}
	}
	return t.putEntities(change.Entities)
}

// putEntities inserts by key: bbolt splits pages only at commit, so any other
// order is quadratic.
func (t *tables) putEntities(entities []*Entity) error {
	type keyed struct {
		key string
		*Entity
	}
	sorted := make([]keyed, len(entities))
	for i, entity := range entities {
		sorted[i] = keyed{t.codec.Conceal(entity.text()), entity}
	}
	slices.SortStableFunc(sorted, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for _, entity := range sorted {
		if err := t.putJSON(entityTable, entity.key, entity.Entity); err != nil {
			return err
		}
		if entity.Spec != nil {
			if err := t.put(specTable, entity.key, entity.Spec); err != nil {
				return err
			}
		}
	}
	return nil
}
