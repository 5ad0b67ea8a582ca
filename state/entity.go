package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"opera/internal/addr"
)

// A Key names the record of an entity.
type Key struct {
	Address addr.Entity `json:"address"`
	// Retired is set if the record belongs to an earlier generation of a node.
	Retired addr.Generation `json:"retired,omitzero"`
}

func (k Key) text() string {
	address, _ := k.Address.MarshalJSON() // an address always encodes
	if k.Retired.Node.IsZero() {
		return string(address)
	}
	return fmt.Sprintf("%s %q %d", address, k.Retired.Node, k.Retired.Number)
}

// An Entity is the record of one node or relationship, as it was applied. Each
// operation that is Done ran with its Spec and its Seen.
type Entity struct {
	Key
	// State is a TOSCA node state, such as initial, started or error.
	State string `json:"state,omitempty"`
	// Generation counts the things that a node's create has made or begun.
	Generation int `json:"generation,omitempty"`
	// Exists says that a node is owed a delete, or that a relationship has been
	// begun. Up says that a stop or the remove operations are owed. Each is set
	// before the operation that makes it so, which may fail half-way.
	Exists bool `json:"exists,omitempty"`
	Up     bool `json:"up,omitempty"`
	// Whole says that this generation was once fully created, so it may hold data.
	Whole bool `json:"whole,omitempty"`
	// Superseded says of a retired generation that it is to go once the live one serves.
	Superseded bool `json:"superseded,omitempty"`
	// Former holds the addresses that a node had before it was moved.
	Former []addr.Instance `json:"former,omitempty"`
	// Imported says that the user declared it to be there.
	Imported bool `json:"imported,omitempty"`
	// Order is its place in the template, or among its source's relationships.
	Order int `json:"order"`
	// Revision is the one whose files Spec names. Pinned holds an earlier one for
	// each operation whose changed files were kept from it.
	Revision int            `json:"revision"`
	Pinned   map[string]int `json:"pinned,omitempty"`
	// Spec is a topology.Node without its relationships, or a
	// topology.Relationship. It is stored apart, since it is large and seldom changes.
	Spec []byte `json:"-"`
	// Seen holds what it read from other entities, in order of attribute.
	Seen []Seen `json:"seen,omitempty"`
	// Operations holds the last attempt at each operation of its life so far.
	Operations map[string]Operation `json:"operations,omitempty"`
	// Steps names the steps of a deploy or undeploy workflow that it has been through.
	Steps []string `json:"steps,omitempty"`
	// Results holds what operations returned, by attribute.
	Results map[string]Result `json:"results,omitempty"`
	// Folder is the id of its own folder, if it has one.
	Folder string `json:"folder,omitempty"`
	// Kept holds the differences from what is wanted that the user has accepted.
	Kept []Kept `json:"kept,omitempty"`
	// Needs holds the nodes that a retired generation must go before.
	Needs []addr.Instance `json:"needs,omitempty"`
}

// revisions lists those whose files the entity runs from.
func (e *Entity) revisions() []int { return append(slices.Collect(maps.Values(e.Pinned)), e.Revision) }

// Seen is the value that another entity's attribute had.
type Seen struct {
	addr.Attribute
	Value json.RawMessage `json:"value"`
	// Fixed says that the template gave the value, and no operation.
	Fixed bool `json:"fixed,omitempty"`
}

// An Operation is the record of an attempt at one operation.
type Operation struct {
	Outcome Outcome `json:"outcome"`
	Run     int     `json:"run,omitempty"`
	// Attempt is the ID under which an executor ran it, Place is set if that
	// executor outlives opera, and Step is the workflow's step that called it.
	// They are kept only until the attempt's end is recorded.
	Attempt string `json:"attempt,omitempty"`
	Place   string `json:"place,omitempty"`
	Step    string `json:"step,omitempty"`
	// Apart is set if it did not run with the record's Spec: to the revision that
	// it ran with instead, or else to Stray.
	Apart int `json:"apart,omitempty"`
	Use   Use `json:"use,omitzero"`
}

// Stray marks an operation that ran with values that no revision has.
const Stray = -1

// Due is the Outcome of an operation that has to run, or to run again.
const Due Outcome = "due"

// A Result is an attribute's value as an operation returned it.
type Result struct {
	Value json.RawMessage `json:"value"`
	By    addr.Operation  `json:"by"`
	// Generation is the one that By's node was in.
	Generation int `json:"generation,omitempty"`
	// Secrets holds the parts of Value that show something from one of Ansible's vaults.
	Secrets []string `json:"secrets,omitempty"`
}

// Kept is a difference that stands for as long as what is wanted there stays the same.
type Kept struct {
	Part      Part   `json:"part"`
	Operation string `json:"operation,omitempty"`
	Name      string `json:"name,omitempty"`
	// Of is the entity whose attribute was Read.
	Of addr.Entity `json:"of,omitzero"`
	// Wanted is the expression that was wanted, with its secrets blanked, or else a digest.
	Wanted string `json:"wanted,omitempty"`
}

// A Part is something in which an entity can differ from what is wanted.
type Part string

// The parts.
const (
	// PartShape is its type, host, requirements or set of operations.
	PartShape Part = "shape"
	// PartDropped is that the template no longer has it.
	PartDropped   Part = "dropped"
	PartProperty  Part = "property"
	PartAttribute Part = "attribute"
	PartRead      Part = "read"
	PartHost      Part = "host"
	PartInput     Part = "input"
	PartSecret    Part = "secret"
	PartFile      Part = "file"
)
