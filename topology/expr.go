package topology

// An Expr is a value, or what is left of a function once all that is known
// before a run has been worked out. The zero Expr is the constant nil.
//
// Values are nil, bool, int64, float64, string, Text, []any and map[string]any.
// Versions, timestamps and scalars are strings, as they were written.
type Expr struct {
	// Value is the constant, where neither Ref nor Func is set.
	Value any
	Ref   *Ref
	// Func is applied to Args. It also builds lists and maps whose parts are
	// not all constant, and picks nested parts.
	Func string
	Args []Expr
	// Secret marks a sensitive value, and one built from it. A list or map is
	// not secret as a whole for having a secret part: it is then built by Func,
	// so that the part keeps its mark.
	Secret bool
}

// Text is a string that Ansible must never evaluate: a result, a value from
// someone who may not bring templates, or a string built from either.
type Text string

// A Ref names an attribute of an Entity.
type Ref struct {
	// Entity is an ID, or WorkflowInputs.
	Entity string `json:"entity"`
	Name   string `json:"name"`
}

// WorkflowInputs stands as the Entity of a Ref to the running workflow's input.
const WorkflowInputs = ""

// A Lookup returns an attribute's value, or nil if it has none yet.
type Lookup func(Ref) (any, error)
