package state

import (
	"encoding/json"
	"time"

	"opera/internal/addr"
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
	// Previous is the one that was applied before that, or zero.
	Previous int `json:"previous,omitempty"`
	// Sourced is the last one that was read from the source, and not from the state.
	Sourced int `json:"sourced,omitempty"`
	// Protected holds the templates whose nodes may not be deleted.
	Protected []addr.Template `json:"protected,omitempty"`
	// Rollout is set from when instances begin to change in batches until all have.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Unfinished names the command whose work a resume would finish.
	Unfinished string `json:"unfinished,omitempty"`
	// Behind says that a run left some of the applied revision's changes for later.
	Behind bool `json:"behind,omitempty"`
	// LastRun is the number of the newest run.
	LastRun int `json:"last_run"`
	// HostKeys holds the trusted SSH host keys, as known_hosts lines.
	HostKeys []string `json:"host_keys,omitempty"`
	// Workers says where the workers are that run its operations, if any do.
	Workers string `json:"workers,omitempty"`
	// Machines holds, by queue, the machine on which they run those with no host.
	Machines map[string]string `json:"machines,omitempty"`
	// Checks holds the attempts at checks that may be running on them.
	Checks []string `json:"checks,omitempty"`
	// Resolved is about the inputs that are looked up for each run.
	Resolved Resolved `json:"resolved,omitzero"`
	// Outputs holds the service's output expressions.
	Outputs json.RawMessage `json:"outputs,omitempty"`
}

// A Rollout is a change that takes the instances of some templates in batches.
type Rollout struct {
	Templates []addr.Template `json:"templates"`
	// Waiting says that the canaries have changed, and the rest wait to be promoted.
	Waiting bool `json:"waiting,omitempty"`
	// Promoted is the revision that needs no canary any more.
	Promoted int `json:"promoted,omitempty"`
	// Target holds the nodes that a promotion is limited to, if it is. The others hold what was asked
	// for the instances that wait: to be replaced, to run again, or to repeat a changed create.
	Target  []addr.Instance `json:"target,omitempty"`
	Replace []addr.Instance `json:"replace,omitempty"`
	Rerun   []addr.Instance `json:"rerun,omitempty"`
	Repeat  []addr.Instance `json:"repeat,omitempty"`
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
	// Gaps holds the indexes that scaling has left out, by template.
	Gaps map[string][]int `json:"gaps,omitempty"`
	// OwnCounts holds what those templates themselves asked for.
	OwnCounts map[string]int `json:"own_counts,omitempty"`
	// Workflows holds the service's workflows and triggers.
	Workflows json.RawMessage `json:"workflows,omitempty"`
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
	Entities   []*Entity
	// Removed lists the entities to drop. It is applied before Entities.
	Removed []Key
}
