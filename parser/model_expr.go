package parser

import "opera/internal/diag"

// Form is the shape of an expression.
type Form uint8

// The forms. A list or map without any call inside is a LiteralForm, and a map
// with a call among its keys is a call of value.MakeMap.
const (
	LiteralForm Form = iota
	ListForm
	MapForm
	CallForm
)

// An Expr is a value as a template gives it.
//
// A literal has been converted by its schema and checked, with the defaults of
// data types filled in. The result of any other form is still to be passed
// through Definition.Convert.
//
// Functions have their TOSCA 2.0 names, without the $. The constraints, node
// filters and conditions of TOSCA 1.x are rewritten as calls of these. Those
// that read the topology are:
//
//	get_input             Args: name, keys and indexes...
//	get_property          Path; Args: name, keys and indexes...
//	get_attribute         the same
//	get_artifact          Path; Args: name, [location, [remove]]
//	get_operation_output  Path; Args: interface, operation, output
//	get_nodes_of_type     Path, with only a Type
//	available_allocation  Path; Args: property name
//	node_index            no arguments
//	relationship_index    no arguments
//	value                 Args: keys and indexes...; only in Schema.Validation
//
// VaultFunction has no arguments either. The others are in package value, unless Declared is set.
type Expr struct {
	Position diag.Position
	Form     Form
	// Invalid marks a literal nil that stands in for a reported error.
	Invalid bool
	// binary marks a !!binary, and ambiguous a given scalar that YAML 1.1 reads otherwise.
	binary, ambiguous bool
	leeway            leeway
	Literal           any     // a value of package value
	Args              []*Expr // a call's arguments, a list's items or a map's values
	*Detail                   // nil for a literal or a list

	text string // a number or boolean as it was written
}

// Detail is the part of an Expr that only maps and calls have.
type Detail struct {
	Keys     []string // of a map, in step with Args
	Function string
	Path     *Path
	Secret   string    // the text of a VaultFunction
	Declared *Function // the definition of a function that is not built in
}

// The keywords that a Path may start with.
const (
	Self   = "SELF"
	Host   = "HOST"
	Source = "SOURCE"
	Target = "TARGET"
)

// A Path leads to the node, relationship or capability that a function reads.
type Path struct {
	Position diag.Position
	// Start is a keyword, or the name of a node template, a relationship
	// template, a group or a policy. If it is none of these, Type is set: xOpera
	// reads the first node, relationship or applied policy of a type.
	Start string
	Type  *Type
	Index Index // which instance of a node template
	Steps []Step
	// Loose marks the arguments of TOSCA 1.x, which have no Steps: if the call
	// has several Args, the first may name a capability or a requirement of
	// Start, and the next what to read there.
	Loose bool
}

// An Index picks among instances or relationships. Its zero value means that
// none was written.
type Index struct {
	All  bool
	Expr *Expr
}

// StepKind is a move along a Path.
type StepKind uint8

// The moves.
const (
	// ToRelationship goes from a node to the relationships of its requirement
	// Name, or from a capability to those that target it.
	ToRelationship StepKind = iota
	// ToCapability goes from a node to its capability Name (or, in a 1.x node
	// filter, to the first of Type), or from a relationship to the one it targets.
	ToCapability
	ToSource // from a relationship to its source node
	ToTarget // from a relationship to its target node
)

// A Step is one move along a Path.
type Step struct {
	Kind  StepKind
	Name  string
	Type  *Type
	Index Index
}

// Walk calls visit for e and every expression within it, outermost first.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	if e.Form == CallForm && e.Path != nil {
		e.Path.Index.Expr.Walk(visit)
		for _, step := range e.Path.Steps {
			step.Index.Expr.Walk(visit)
		}
	}
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Calls reports whether e is a call of the built-in function of that name.
func (e *Expr) Calls(function string) bool {
	return e != nil && e.Form == CallForm && e.Function == function && e.Declared == nil
}
