package workflow

import "time"

// An Output is one of a service's outputs.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Value       any    `json:"value"`
	// Error says why the value could not be worked out.
	Error string `json:"error,omitempty"`
}

// Info is xOpera's description of a deployment or CSAR, in its order of keys.
type Info struct {
	ServiceTemplate  *string        `json:"service_template"`
	ContentRoot      *string        `json:"content_root"`
	Inputs           map[string]any `json:"inputs"`
	Status           *string        `json:"status"`
	CSARMetadata     any            `json:"csar_metadata"`
	TemplateMetadata any            `json:"service_template_metadata"`
	CSARValid        *bool          `json:"csar_valid"`
}

// A Summary is the short status of a deployment.
type Summary struct {
	// Status is empty where nothing was ever deployed.
	Status string `json:"status"`
	// Source is as the user named it, and Path where it lies on this machine.
	Source    string `json:"source,omitempty"`
	Path      string `json:"-"`
	Attempted int    `json:"attempted_revision"`
	Applied   int    `json:"applied_revision"`
	// Running says who holds the lock and since when, if anyone does.
	Running string `json:"running,omitempty"`
	// LastRun has no Operations.
	LastRun *Report `json:"last_run,omitempty"`
}

// A Service is a template or a deployment as a user sees it. Secrets in it are
// masked.
type Service struct {
	Summary
	Nodes     []Node   `json:"nodes"`
	Inputs    []Input  `json:"inputs,omitempty"`
	Workflows []string `json:"workflows,omitempty"`
	Triggers  []string `json:"triggers,omitempty"`
	// Warnings are a template's.
	Warnings []Problem `json:"warnings,omitempty"`
}

// An Input is one of a service's inputs.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	// Kind is string, integer, float, boolean, list or map, or empty for any.
	Kind     string `json:"kind,omitempty"`
	Required bool   `json:"required,omitempty"`
	Secret   bool   `json:"secret,omitempty"`
	// Given says that a user gave Value, which later changes then keep.
	Given bool `json:"given,omitempty"`
	// Value is the one in use, or the default.
	Value any `json:"value"`
}

// A Node is one instance.
type Node struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Template string `json:"template"`
	Type     string `json:"type"`
	// State is empty in a template.
	State string `json:"state,omitempty"`
	// Trouble names the operation that failed or was interrupted.
	Trouble string `json:"trouble,omitempty"`
	// Host is where its operations run.
	Host string `json:"host"`
	// Metadata is the template's own, such as Winery's x, y and displayName.
	Metadata     map[string]string `json:"metadata,omitempty"`
	Requirements []Requirement     `json:"requirements,omitempty"`

	// The rest is filled in only for a node that was asked for by name.

	Values   []Value            `json:"values,omitempty"`
	Deploy   []PlannedOperation `json:"deploy,omitempty"`
	Undeploy []PlannedOperation `json:"undeploy,omitempty"`
}

// A Requirement is a node's need, and the node that meets it.
type Requirement struct {
	Name string `json:"name"`
	// Target is an instance's ID, and TargetName what to call it.
	Target       string `json:"target"`
	TargetName   string `json:"target_name"`
	Capability   string `json:"capability,omitempty"`
	Relationship string `json:"relationship"`
	Hosts        bool   `json:"hosts,omitempty"`
	Automatic    bool   `json:"automatic,omitempty"`
}

// A Value is what the template wanted beside what the operations returned.
type Value struct {
	Name   string `json:"name"`
	Wanted any    `json:"wanted"`
	Got    any    `json:"got"`
}

// History lists the runs and revisions that are kept, oldest first.
type History struct {
	// Runs have no Operations.
	Runs      []Report   `json:"runs"`
	Revisions []Revision `json:"revisions"`
}

// A Revision is one version of the source with one set of inputs.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	// Applied marks the last one that was reached in full.
	Applied bool `json:"applied,omitempty"`
}

// A Log is all that one attempt at an operation printed.
type Log struct {
	Run       int    `json:"run"`
	Node      string `json:"node"`
	Name      string `json:"name"`
	Operation string `json:"operation"`
	Text      string `json:"text"`
}
