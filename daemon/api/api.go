// Package api declares what travels between the daemon and its clients: the
// resources of the REST API, their pages and their errors. It does no I/O.
package api

import (
	"time"

	"opera/workflow"
)

// Prefix starts the path of every route but /healthz and /metrics.
const Prefix = "/api/v1"

// Local names the deployment in the folder where the daemon was started.
const Local = "local"

// A Page is one part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass this as after to get the next page. The last page has none."`
}

// A Deployment is a named deployment in brief.
type Deployment struct {
	Name          string            `json:"name"`
	Status        string            `json:"status" doc:"Empty where nothing was ever deployed."`
	Running       string            `json:"running,omitempty" doc:"Who holds the lock, and since when."`
	Unfinished    workflow.Command  `json:"unfinished,omitempty" doc:"The kind of run that has begun and not reached its end."`
	Rollout       *workflow.Rollout `json:"rollout,omitempty"`
	Source        Source            `json:"source,omitzero"`
	LastRun       *workflow.Report  `json:"last_run,omitempty"`
	LastAttempted *Attempt          `json:"last_attempted,omitempty"`
	LastApplied   *Attempt          `json:"last_applied,omitempty"`
	Reads         []workflow.Read   `json:"reads,omitempty" doc:"The outputs of other deployments that its inputs are resolved from."`
	PendingChange bool              `json:"pending_change,omitempty" doc:"One of those outputs has moved, and an update would apply it."`
	RolledBack    *Attempt          `json:"rolled_back,omitempty" doc:"The version that a rollback has left, and that no schedule brings back."`
	Settings
	Approvals []string `json:"approvals,omitempty" doc:"The IDs of the changes that wait for approval."`
	Hook      bool     `json:"hook,omitempty" doc:"It has a push hook."`
	Error     string   `json:"error,omitempty" doc:"Why its state cannot be read."`
}

// FailedAttempt returns the last attempt if it failed, unless the last run is that one and tells of it.
func (d Deployment) FailedAttempt() *Attempt {
	tried, last := d.LastAttempted, d.LastRun
	if tried == nil || tried.Error == "" || last != nil && last.Started.After(tried.Time) && last.Outcome != string(Done) && last.Command != workflow.Invoke {
		return nil
	}
	return tried
}

// An Attempt is one try at deploying a revision of a source.
type Attempt struct {
	Time     time.Time `json:"time"`
	Source   string    `json:"source,omitempty"`
	Revision string    `json:"revision,omitempty" doc:"A git commit, or a file's SHA-256."`
	Error    string    `json:"error,omitempty"`
}

// A Source says where a service comes from: one of Upload, URL and Git.
type Source struct {
	Upload  string `json:"upload,omitempty" doc:"The ID of an upload."`
	URL     string `json:"url,omitempty" doc:"The HTTP or HTTPS URL of a CSAR."`
	Git     string `json:"git,omitempty" doc:"The URL of a git repository."`
	Ref     string `json:"ref,omitempty" doc:"A branch, tag or commit. The default is the repository's HEAD. Alone, it is one of the deployment's own repository."`
	Path    string `json:"path,omitempty" doc:"A folder, template or CSAR in the repository."`
	Name    string `json:"name,omitempty" maxLength:"1000" doc:"What to call an upload."`
	Offline bool   `json:"offline,omitempty" doc:"Refuse the URLs that the service imports."`
}

// An Upload is a CSAR or template that the daemon holds.
type Upload struct {
	ID   string `json:"id"`
	Size int64  `json:"size"`
}

// A Reading asks about a source that need not be deployed.
type Reading struct {
	Source Source           `json:"source"`
	Inputs *workflow.Inputs `json:"inputs,omitempty"`
	Node   string           `json:"node,omitempty" doc:"For describe: the node to show in full."`
}

// A Validity is the answer about a source that has no errors.
type Validity struct {
	Warnings []workflow.Problem `json:"warnings"`
}
