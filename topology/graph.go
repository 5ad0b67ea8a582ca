package topology

import (
	"strconv"
	"time"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/parser"
)

// A Graph is a service with its inputs bound, its instances made and its
// requirements fulfilled. All that is known before a run is folded into
// constants. What is left refers to attributes by instance, so a Node can be
// stored as JSON and used later without its source.
//
// A Graph is read-only, so its parts may share maps and slices.
type Graph struct {
	// Nodes are in template order, instances of one template by index, which for
	// keyed ones is the order of the keys.
	Nodes     []*Node
	Inputs    []Input
	Outputs   []Output
	Workflows []Workflow
	// Triggers are in the order of their policies.
	Triggers []Trigger
	Policies []Policy
	LateKeys []LateKeys
	// Bounds holds the allowed instance counts of each scalable template.
	Bounds map[string]Bounds
	// OwnCounts holds what each template whose count was overridden asks for itself.
	OwnCounts map[string]int
	// Counts and Gaps are those of the Options that took effect, under the templates' present names.
	Counts map[string]int
	Gaps   map[string][]int
}

// Bounds limits a count. A negative Max means no upper limit.
type Bounds struct{ Min, Max int }

// String gives the bounds as in "from 1 to 5".
func (b Bounds) String() string {
	switch {
	case b.Max < 0:
		return strconv.Itoa(b.Min) + " or more"
	case b.Min == b.Max:
		return "exactly " + strconv.Itoa(b.Min)
	}
	return "from " + strconv.Itoa(b.Min) + " to " + strconv.Itoa(b.Max)
}

// An Input is one of the service's inputs.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Type is the name of the declared type, and Shape what it comes down to.
	Type     string `json:"type,omitempty"`
	Shape    Shape  `json:"shape"`
	Required bool   `json:"required,omitempty"`
	// Given tells a supplied value from a default.
	Given bool `json:"given,omitempty"`
	// Value is constant, and nil where the input has none.
	Value Expr `json:"value"`
	// AsGiven is the supplied value without the defaults of its type, for Options.Kept.
	AsGiven Expr `json:"as_given,omitzero"`
	// Written is set if the supplied value has references. Value then withholds its secrets.
	Written *Written `json:"written,omitempty"`
	// Choices are the only values that it may have, where its definition lists them.
	Choices []any `json:"-"`
	// Definition reads a workflow's input, and Checks are those of its constraints
	// that depend on other values. Both are for BindInputs. A Written input has a Definition too.
	Definition parser.Portable `json:"definition,omitempty"`
	Checks     []Condition     `json:"checks,omitempty"`
}

// Written is an input with references, as an inputs file has it.
type Written struct {
	Raw parser.Raw `json:"raw"`
	// Folder is where its relative paths start, or empty for the top of the source.
	Folder string `json:"folder,omitempty"`
}

// An Output is one of the service's outputs.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Value       Expr   `json:"value"`
}

// An Entity is a node or relationship instance.
//
// The values of a capability stand among its node's, under the key
// "capability/name". Maps hold only what has a value.
type Entity struct {
	// ID is the same for the same instance in every revision.
	ID addr.Entity `json:"id"`
	// Type is the most derived type's name, without a namespace prefix.
	Type       string          `json:"type"`
	Properties map[string]Expr `json:"properties,omitempty"`
	// Attributes holds the values that the template gives. An attribute that
	// no operation has written reads from here, and then from Properties.
	Attributes map[string]Expr `json:"attributes,omitempty"`
	// Shapes lists every attribute and property of the entity itself: the
	// names that a playbook may set without an output mapping.
	Shapes map[string]Shape `json:"shapes,omitempty"`
	// Operations holds the implemented ones, as "Interface.operation". The
	// lifecycle interfaces are always named Standard and Configure here.
	Operations map[string]*Operation `json:"operations,omitempty"`
}

// A Node is an instance of a node template.
type Node struct {
	Entity
	// Metadata is the template's own, such as Winery's x, y and displayName.
	Metadata map[string]string `json:"metadata,omitempty"`
	Compute  bool              `json:"compute,omitempty"`
	// Repeatable says whether create may run again on an existing instance. It is
	// nil where the type does not say.
	Repeatable *bool `json:"repeatable,omitempty"`
	// Reload says that a changed configure runs with no stop and start.
	Reload bool `json:"reload,omitempty"`
	// MovedFrom is the name that its template had: by opera.moved_from or, inside a
	// substitution, because the abstract node was renamed or given a key. It is not stored.
	MovedFrom addr.Template `json:"-"`
	// HostedOn is the node that directly hosts this one.
	HostedOn addr.Instance `json:"hosted_on,omitzero"`
	// Host is the nearest Compute below this node, if there is one.
	Host addr.Instance `json:"host,omitzero"`
	// Relationships are the outgoing ones, in the order of the requirements.
	Relationships []*Relationship `json:"relationships,omitempty"`
	// After lists the other nodes that this one waits for because it reads
	// their attributes. With the relationships it forms no cycle.
	After     []addr.Instance `json:"after,omitempty"`
	Artifacts []Artifact      `json:"artifacts,omitempty"`
	// Origin is not stored, so only a node that was just built has one.
	Origin *Origin `json:"-"`
}

// MayRepeat tells whether the node's type says that create may run again.
func (n *Node) MayRepeat() bool { return n.Repeatable != nil && *n.Repeatable }

// A Relationship fulfils one requirement of a node.
type Relationship struct {
	Entity
	Capability string `json:"capability,omitempty"`
	// Automatic says that the template did not name the target.
	Automatic bool `json:"automatic,omitempty"`
}

// An Operation is an implemented operation of a node or relationship.
type Operation struct {
	// Kind is "playbook", "shell" or "python"; or empty, and then Unsupported
	// says why the operation cannot be run.
	Kind         string          `json:"kind"`
	Unsupported  string          `json:"unsupported,omitempty"`
	Primary      File            `json:"primary"`
	Dependencies []File          `json:"dependencies,omitempty"`
	Inputs       map[string]Expr `json:"inputs,omitempty"`
	// Definitions read the values that Override is given. An input has none if
	// its type is that of its constant.
	Definitions map[string]parser.Portable `json:"definitions,omitempty"`
	// UnsetSecrets names the inputs that have a value only if the caller gives
	// one, and are sensitive though their names do not say so.
	UnsetSecrets []string  `json:"unset_secrets,omitempty"`
	Outputs      []Mapping `json:"outputs,omitempty"`
	// Host is the Compute to run on, or zero for this machine.
	Host    addr.Instance `json:"host,omitzero"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// Play is filled in after the graph is built.
	Play Play `json:"play,omitzero"`
}

// A Mapping says where one of an operation's outputs is stored.
type Mapping struct {
	Name  string `json:"name"`
	To    Ref    `json:"to"`
	Shape Shape  `json:"shape"`
	// Optional outputs need not be returned. Those that only
	// get_operation_output asks for are optional, and go to the attribute
	// named "Interface.operation:name".
	Optional bool `json:"optional,omitempty"`
}

// A File is a file or folder that the template names.
type File struct {
	// Location is as csar.Files takes it.
	Location string `json:"location"`
	// Apart says that another file has its base name, so that get_artifact names
	// it by PathApart.
	Apart bool `json:"apart,omitempty"`
	// At is where the template names it. It is not stored.
	At diag.Position `json:"-"`
}

// An Artifact is a file that belongs to a node, from its type or template.
type Artifact struct {
	Name string `json:"name"`
	File
	// External artifacts, such as container images, are names rather than
	// files that opera can read.
	External          bool   `json:"external,omitempty"`
	DeployPath        string `json:"deploy_path,omitempty"`
	Checksum          string `json:"checksum,omitempty"`
	ChecksumAlgorithm string `json:"checksum_algorithm,omitempty"`
}
