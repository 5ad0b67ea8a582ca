package parser

import (
	"opera/internal/diag"
	"opera/internal/value"
)

// Kind tells the kinds of type apart.
type Kind uint8

// The kinds of type.
const (
	DataKind Kind = iota
	ArtifactKind
	CapabilityKind
	InterfaceKind
	RelationshipKind
	NodeKind
	GroupKind
	PolicyKind
	kindCount
)

// String returns the kind as in "node type".
func (k Kind) String() string {
	return [...]string{"data", "artifact", "capability", "interface", "relationship", "node", "group", "policy"}[k]
}

// A Type is a type of any kind. All that it inherits is already in its fields,
// with its own refinements applied; only the Header is its own alone.
type Type struct {
	Header
	Kind   Kind
	Parent *Type

	Properties Table[*Definition]
	Attributes Table[*Definition] // without the properties, which may be read as attributes too

	// Node types; relationship and group types have Interfaces too.
	Capabilities Table[*CapabilityDefinition]
	Requirements Table[*RequirementDefinition]
	Interfaces   Table[*Interface]
	Artifacts    Table[*Artifact]

	// What may stand at the ends of a relationship, for capability and
	// relationship types. An empty list allows all; see Type.DerivesFromAny.
	ValidSources       []*Type // node types
	ValidTargets       []*Type // node types
	ValidCapabilities  []*Type
	ValidRelationships []*Type

	Members  []*Type         // what a group type may hold, or a policy type may target
	Triggers Table[*Trigger] // policy types

	Interface *Interface // interface types: their inputs and operations

	Extensions []string // artifact types: file extensions, without the dot
	MIMEType   string

	// Data types.
	Primitive Primitive
	Units     *value.Units // of a Scalar
	Schema    Schema       // the key and entry schemas and validation clauses; its Type is this one

	resolution
}

// DerivesFrom reports whether t is ancestor or derives from it. A normative
// type is the same type in every version. Every type derives from nil.
func (t *Type) DerivesFrom(ancestor *Type) bool {
	if ancestor == nil {
		return true
	}
	for ; t != nil; t = t.Parent {
		if t == ancestor || ancestor.role != "" && (t.role == ancestor.role || t.formerRole == ancestor.role) {
			return true
		}
	}
	return false
}

// DerivesFromAny reports whether t derives from one of the allowed types, or
// there is no restriction.
func (t *Type) DerivesFromAny(allowed []*Type) bool {
	for _, ancestor := range allowed {
		if t.DerivesFrom(ancestor) {
			return true
		}
	}
	return len(allowed) == 0
}

// A Role names a normative type whatever the version and its spelling.
type Role string

// The roles that give a type meaning to an orchestrator.
const (
	Compute            Role = "node Compute"
	HostedOn           Role = "relationship HostedOn"
	DependsOn          Role = "relationship DependsOn"
	Scalable           Role = "capability Scalable"
	Endpoint           Role = "capability Endpoint"
	Credential         Role = "data Credential"
	StandardInterface  Role = "interface Standard"
	ConfigureInterface Role = "interface Configure"
)

// Is reports whether t is, or derives from, the normative type with that role.
func (t *Type) Is(role Role) bool {
	for ; t != nil; t = t.Parent {
		if t.role == role {
			return true
		}
	}
	return false
}

// Normative reports whether the standard defines t.
func (t *Type) Normative() bool { return t.role != "" }

// Meta returns a metadata entry of t, or of the nearest ancestor that has it.
func (t *Type) Meta(key string) string {
	for ; t != nil; t = t.Parent {
		if text, ok := t.Metadata[key]; ok {
			return text
		}
	}
	return ""
}

// Primitive is the built-in type at the root of a data type.
type Primitive uint8

// The primitives.
const (
	Object Primitive = iota // a data type made of properties
	String
	Integer
	Float
	Boolean
	Bytes
	Nil
	Timestamp
	Version
	Range
	Scalar // a number with a unit
	List
	Map
	Any
)

// A Schema says which values are allowed. A nil Schema, or one without a Type,
// allows all.
type Schema struct {
	Type       *Type
	Key, Entry *Schema // of a map or list; those of the Type unless refined
	// Validation holds boolean expressions over the function "value". It
	// includes the clauses of the Type.
	Validation []*Expr

	broken bool // its type is missing for a reported error
	misfits
}

// A Definition declares a property, an attribute, an input or an output.
type Definition struct {
	Header
	Schema
	Required bool
	Default  *Expr
	// Value is a fixed value, the value of an output, or what a template
	// assigns to an operation's input. It wins over Default.
	Value *Expr
	// Mapping is the attribute that receives an output of an operation or a
	// workflow: a call of get_attribute that reads it.
	Mapping *Expr

	fixed       bool // Value may not be changed
	assigned    bool // by a template rather than a type
	verbatim    bool // what is written for it is text, not Jinja
	exact       bool // opera or a built-in type acts on its value, which may never misfit
	fromOutside bool // it is an input of a service or a workflow
	discretion
}

// Expr returns the definition's Value, or else its Default, or else nil.
func (d *Definition) Expr() *Expr {
	switch {
	case d == nil:
		return nil
	case d.Value != nil:
		return d.Value
	}
	return d.Default
}

// A CapabilityDefinition is a capability that a node type offers.
type CapabilityDefinition struct {
	Header
	// Type is the capability type with this definition's refinements applied
	// (Properties, Attributes, ValidSources, ValidRelationships). If there are
	// any, it is a type of the same name derived from the one that was named.
	Type        *Type
	Occurrences Bounds // how many relationships may target it
}

// A RequirementDefinition is a need of a node type.
type RequirementDefinition struct {
	Header
	Capability     *Type  // nil if the capability is known only by name
	CapabilityName string // set if a capability of Node was named instead of a type
	Node           *Type  // nil for any
	// Relationship is nil if none was named. As for a capability, refinements
	// make it a derived type of the same name.
	Relationship *Type
	Filter       *Expr // see RequirementAssignment.Filter
	Count        Bounds

	// looseNode marks a Node that a 1.x type inherited while restating the rest.
	// xOpera and Winery take such a definition to replace the inherited one.
	looseNode bool
}

// A File is a reference to a file or a folder.
type File struct {
	Location string // for csar.Files
	Position diag.Position
}
