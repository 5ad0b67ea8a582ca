package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"opera/internal/disk"
)

// Format 1 had a record for each node, which held its relationships too, and
// named both by text. This file reads and replaces it, and format1_upgrade.go
// gives its records today's form.

const formerNodeTable table = "nodes"

var formerTables = []table{deploymentTable, formerNodeTable, revisionTable, runTable, specTable}

type formerNode struct {
	ID    string `json:"id"`
	State string `json:"state"`
	// Finished says that no step of its lifecycle was left to take.
	Finished bool `json:"finished"`
	Exists   bool `json:"exists"`
	Up       bool `json:"up"`
	Order    int  `json:"order"`
	Revision int  `json:"revision"`
	// Spec stands here in an export, and in specTable in a database.
	Spec []byte `json:"spec"`
	// Links holds the relationships that had been begun, and Notices those that
	// were owed a target_changed.
	Links   map[string]formerLink `json:"links"`
	Notices map[string]bool       `json:"notices"`
	// Operations holds those of its lifecycle, whichever entity they belong to.
	Operations map[string]formerOperation `json:"operations"`
	// Results, and what its teardown had Seen, are by entity and attribute.
	Results map[string]map[string]formerResult    `json:"results"`
	Seen    map[string]map[string]json.RawMessage `json:"seen"`
}

type formerLink struct {
	Target string `json:"target"`
	// Added says that the remove operations were owed.
	Added bool `json:"added"`
	// TargetValues is a digest of the target's values as the source last knew them.
	TargetValues string `json:"target_values"`
}

type formerOperation struct {
	Outcome Outcome `json:"outcome"`
	Run     int     `json:"run"`
	Attempt string  `json:"attempt"`
	Place   string  `json:"place"`
	// Fingerprint is what it used when it ran.
	Fingerprint struct {
		Files  map[string]string          `json:"files"`
		Inputs map[string]json.RawMessage `json:"inputs"`
		Reads  []formerRead               `json:"reads"`
	} `json:"fingerprint"`
}

type formerRead struct {
	Entity string          `json:"entity"`
	Name   string          `json:"name"`
	Value  json.RawMessage `json:"value"`
	// Later is what the same run wrote there afterwards.
	Later json.RawMessage `json:"later"`
}

type formerResult struct {
	Value     json.RawMessage `json:"value"`
	Entity    string          `json:"entity"`
	Operation string          `json:"operation"`
}

// migrate replaces a database of format 1 after a backup. That is one rename, so
// a crash leaves a whole state of one format.
func (w *Writer) migrate() error {
	s := w.store
	var all *snapshot
	var codec disk.Codec
	err := s.database.View(func(tx *bolt.Tx) error {
		t, err := s.openTables(tx, w.codec)
		if err != nil || t.header.format != 1 {
			return err
		}
		upgraded, err := t.upgrade()
		all, codec = &upgraded, t.codec
		return err
	})
	if errors.Is(err, disk.ErrNoDatabase) {
		return nil
	}
	if err != nil || all == nil {
		return err
	}
	if err := w.writeEncrypted(s.backupStem()+"-format-1.tar", s.writeRawArchive); err != nil {
		return err
	}
	s.lastUpgrade.Store(nil)
	// The database stays as plain as it was: that is how Lock tells an encryption that a crash cut short.
	create := func(tx *bolt.Tx, _ disk.Codec) (*tables, error) { return s.createTables(tx, codec) }
	return s.database.Replace(w.editing(create, all.writeTo))
}

// upgrade returns the records of a format-1 database in today's form.
func (t *tables) upgrade() (all snapshot, err error) {
	r := &Reader{store: t.store, tables: t}
	if all.deployment, err = r.Deployment(); err != nil {
		return all, err
	}
	if all.revisions, err = r.Revisions(); err != nil {
		return all, err
	}
	if all.runs, err = r.Runs(); err != nil {
		return all, err
	}
	nodes, err := listRecords[formerNode](r, formerNodeTable)
	if err != nil {
		return all, err
	}
	for _, node := range nodes {
		if node.Spec, err = t.get(specTable, t.codec.Conceal(node.ID)); err != nil {
			return all, err
		}
	}
	if all, err = upgradeRecords(all, nodes); err != nil {
		return all, t.store.damaged("%v", err)
	}
	return all, nil
}

// upgradeExport is upgrade for the records of an archive, of which all but the nodes have been read.
func upgradeExport(all snapshot, data []byte) (snapshot, error) {
	var records struct {
		Nodes []*formerNode `json:"nodes"`
	}
	if err := json.Unmarshal(data, &records); err != nil {
		return all, err
	}
	if slices.Contains(records.Nodes, nil) {
		return all, errors.New("a node is missing")
	}
	return upgradeRecords(all, records.Nodes)
}

// upgradedTables holds records by table and key, as a migration would store them.
type upgradedTables map[table]map[string][]byte

type cachedUpgrade struct {
	commit string
	tables upgradedTables
}

// showUpgraded makes a format-1 database read as if it had been migrated.
func (t *tables) showUpgraded() error {
	deployment, err := t.get(deploymentTable, deploymentKey)
	if err != nil {
		return err
	}
	// A database that was replaced counts its transactions anew.
	commit := fmt.Sprintf("%d %t %s", t.tx.ID(), t.header.Encrypted, deployment)
	cached := t.store.lastUpgrade.Load()
	if cached == nil || cached.commit != commit {
		all, err := t.upgrade()
		if err != nil {
			return err
		}
		cached = &cachedUpgrade{commit: commit}
		if cached.tables, err = all.asTables(t.codec); err != nil {
			return err
		}
		t.store.lastUpgrade.Store(cached)
	}
	t.upgraded = cached.tables
	return nil
}

func (all snapshot) asTables(c disk.Codec) (upgraded upgradedTables, err error) {
	upgraded = upgradedTables{deploymentTable: {}, entityTable: {}, revisionTable: {}, specTable: {}}
	put := func(name table, key string, record any) {
		data, marshalErr := marshal(record)
		upgraded[name][key], err = data, errors.Join(err, marshalErr)
	}
	if all.deployment != nil {
		put(deploymentTable, deploymentKey, all.deployment)
	}
	for _, revision := range all.revisions {
		put(revisionTable, numberKey(revision.Number), revision)
	}
	for _, entity := range all.entities {
		key := c.Conceal(entity.text())
		put(entityTable, key, entity)
		upgraded[specTable][key] = entity.Spec
	}
	return upgraded, err
}

func (u upgradedTables) each(name table, visit func(key string, data []byte) error) error {
	for _, key := range slices.Sorted(maps.Keys(u[name])) {
		if err := visit(key, u[name][key]); err != nil {
			return err
		}
	}
	return nil
}
