package state

import (
	"encoding/json"
	"time"
)

// A Deployment is the record of the whole.
type Deployment struct {
	Status Status `json:"status"`
	// Source is the service as the user last named it, and Path where it was read.
	Source string `json:"source,omitempty"`
	Path   string `json:"path,omitempty"`
	// Attempted is the revision that the last run aimed for, and Applied the
	// last one that was reached in full, or zero.
	Attempted int `json:"attempted"`
	Applied   int `json:"applied"`
	// Unfinished names the command whose work a resume would finish.
	Unfinished string `json:"unfinished,omitempty"`
	// Behind says that a run left some of the applied revision's changes for later.
	Behind bool `json:"behind,omitempty"`
	// LastRun is the number of the newest run.
	LastRun int `json:"last_run"`
	// HostKeys holds the trusted SSH host keys, as known_hosts lines.
	HostKeys []string `json:"host_keys,omitempty"`
	// Outputs holds the service's output expressions.
	Outputs json.RawMessage `json:"outputs,omitempty"`
}

// Status is a deployment's status, in xOpera's words.
type Status string

// The statuses. Deploying and Undeploying also stand after an interrupted run.
const (
	Deploying   Status = "deploying"
	Deployed    Status = "deployed"
	Undeploying Status = "undeploying"
	Undeployed  Status = "undeployed"
	Errored     Status = "error"
)

// A Revision is one version of the source with one set of inputs. It does not
// change once it is stored.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Digest is the same for revisions that say the same.
	Digest string `json:"digest"`
	// Source is as the user named it.
	Source string `json:"source"`
	// Files is a copy of all that was read from the source.
	Files []File `json:"files"`
	// Reading holds the entry file, metadata and options it was read with.
	Reading json.RawMessage `json:"reading"`
	// Inputs holds the service's inputs with their values.
	Inputs json.RawMessage `json:"inputs"`
	// Counts holds the instance counts set by scaling, by template.
	Counts map[string]int `json:"counts,omitempty"`
	// OwnCounts holds what those templates themselves asked for.
	OwnCounts map[string]int `json:"own_counts,omitempty"`
	// Workflows holds the service's workflows and triggers.
	Workflows json.RawMessage `json:"workflows,omitempty"`
}

// A Node is the record of one instance and its outgoing relationships.
type Node struct {
	ID string `json:"id"`
	// State is a TOSCA node state, such as initial, started or error.
	State string `json:"state"`
	// Exists says that a delete is owed, and Up that a stop is. Each is set
	// before the operation that makes it so, which may fail half-way.
	Exists bool `json:"exists,omitempty"`
	Up     bool `json:"up,omitempty"`
	// Finished says that no step of the node's lifecycle is left to take.
	Finished bool `json:"finished,omitempty"`
	// Order is the node's place in the template.
	Order int `json:"order"`
	// Revision is the one whose files Spec names.
	Revision int `json:"revision"`
	// Spec is the node as it was deployed. It is stored apart, since it is
	// large and seldom changes.
	Spec []byte `json:"-"`
	// Links holds the relationships that have been begun, by their ID.
	Links map[string]Link `json:"links,omitempty"`
	// Notices holds the IDs of the relationships that are owed a target_changed
	// because their target was replaced.
	Notices map[string]bool `json:"notices,omitempty"`
	// Operations holds the last attempt at each operation that is part of the
	// node's life so far.
	Operations map[string]Operation `json:"operations,omitempty"`
	// Results holds what operations returned, by entity and attribute.
	Results map[string]map[string]Result `json:"results,omitempty"`
	// Seen holds what the teardown operations read from other nodes when this
	// one was deployed, by entity and attribute.
	Seen map[string]map[string]json.RawMessage `json:"seen,omitempty"`
}

// A Link is a relationship that has been begun.
type Link struct {
	Target string `json:"target"`
	// Automatic says that opera chose the target.
	Automatic bool `json:"automatic,omitempty"`
	// Added says that the remove operations are owed.
	Added bool `json:"added,omitempty"`
	// TargetValues is a digest of the target's values as the source last knew them.
	TargetValues string `json:"target_values,omitempty"`
}

// An Operation is the record of an attempt at one operation.
type Operation struct {
	Outcome Outcome `json:"outcome"`
	Run     int     `json:"run"`
	// Attempt is the ID under which an executor ran it.
	// Place is set if that executor outlives opera. Both are kept only until the
	// attempt's end is recorded.
	Attempt     string      `json:"attempt,omitempty"`
	Place       string      `json:"place,omitempty"`
	Fingerprint Fingerprint `json:"fingerprint,omitzero"`
}

// A Fingerprint holds what an operation used when it ran.
type Fingerprint struct {
	Host   string                     `json:"host,omitempty"`
	Use    Use                        `json:"use,omitzero"`
	Inputs map[string]json.RawMessage `json:"inputs,omitempty"`
	Reads  []Read                     `json:"reads,omitempty"`
	// Settled says that the Reads have been given their Later values.
	Settled bool `json:"settled,omitempty"`
}

// A Read is an attribute that went into a Fingerprint.
type Read struct {
	Entity string          `json:"entity"`
	Name   string          `json:"name"`
	Value  json.RawMessage `json:"value"`
	// Later is what another operation of the same run wrote there afterwards.
	// It does not count as a change, or a plan would never settle.
	Later json.RawMessage `json:"later,omitempty"`
}

// A Result is an attribute's value as an operation returned it.
type Result struct {
	Value json.RawMessage `json:"value"`
	// Entity and Operation name what returned it.
	Entity    string `json:"entity"`
	Operation string `json:"operation"`
}

// Outcome is how far an operation or a run has come.
type Outcome string

// The outcomes. Whatever is Running when its process dies is Interrupted.
const (
	Running     Outcome = "running"
	Done        Outcome = "done"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
)

// A Change is a set of records that are stored together or not at all. What
// it leaves nil stays as it is.
type Change struct {
	Deployment *Deployment
	Revision   *Revision
	Run        *Run
	Nodes      []*Node
	// Removed lists the IDs of nodes to drop. It is applied before Nodes.
	Removed []string
}
