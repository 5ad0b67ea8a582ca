package parser

import (
	"slices"

	"opera/internal/diag"
)

// A Service is a service template, merged with those that its file imports.
// Templates that could not be read are left out.
type Service struct {
	Header        // its Name is the location of its file
	Inputs        Table[*Definition]
	Outputs       Table[*Definition]
	Nodes         Table[*NodeTemplate]
	Relationships Table[*RelationshipTemplate]
	Groups        Table[*Group]
	Policies      Table[*Policy]
	Workflows     Table[*Workflow]
	Substitution  *Substitution // nil unless it can stand in for a node
	// Incomplete says that a template or an import was left out for an error, so
	// that nothing is to be concluded from the absence of a node.
	Incomplete bool
}

// An Entity is what all templates have. Its assignments hold only what the
// template wrote, or copied; the rest is in its Type.
type Entity struct {
	Header
	Type       *Type
	Properties Table[*Expr]
	Attributes Table[*Expr]
}

// Assign gives a property a constant, as if the template had written it.
func (e *Entity) Assign(name string, literal any) {
	e.Properties = e.Properties.clone()
	e.Properties.set(name, &Expr{Position: e.Position, Literal: literal})
}

// Property returns what the template or else its type gives a property, or nil.
func (e *Entity) Property(name string) *Expr {
	if assigned := e.Properties.Get(name); assigned != nil {
		return assigned
	}
	return e.Type.Properties.Get(name).Expr()
}

// Attribute returns the first value of an attribute, from the template or else
// its type, or nil. It does not fall back on a property of that name.
func (e *Entity) Attribute(name string) *Expr {
	if assigned := e.Attributes.Get(name); assigned != nil {
		return assigned
	}
	return e.Type.Attributes.Get(name).Expr()
}

// A NodeTemplate is a part of a service.
type NodeTemplate struct {
	Entity
	Directives   []string
	Count        *Expr   // nil unless written; see also the Scalable role
	Keys         *Policy // the opera.policies.Keys that targets it or its NamedHost, or nil
	Filter       *Expr   // boolean; SELF is the candidate node
	Capabilities Table[*CapabilityAssignment]
	Requirements []*RequirementAssignment // only those written, in order
	Interfaces   Table[*Interface]        // complete: the type's, with the template's merged in
	Artifacts    Table[*Artifact]         // complete
	// Incomplete marks a template of which a requirement was left out for an
	// error, so that nothing is to be concluded from its absence.
	Incomplete bool
}

// Selects reports whether the template stands for a node that exists already.
func (n *NodeTemplate) Selects() bool {
	return slices.Contains(n.Directives, "select") || slices.Contains(n.Directives, "selectable")
}

// Abstract reports whether the template asks to be replaced by a Substitution.
func (n *NodeTemplate) Abstract() bool {
	return slices.Contains(n.Directives, "substitute") || slices.Contains(n.Directives, "substitutable")
}

// Capability returns a capability of the node, whether or not the template
// assigns anything to it, or nil if its type has none of that name.
func (n *NodeTemplate) Capability(name string) *CapabilityAssignment {
	if assigned := n.Capabilities.Get(name); assigned != nil {
		return assigned
	}
	definition := n.Type.Capabilities.Get(name)
	if definition == nil {
		return nil
	}
	return &CapabilityAssignment{Entity: Entity{Header: Header{Name: name, Position: n.Position}, Type: definition.Type}}
}

// A CapabilityAssignment gives values to a capability of a node.
type CapabilityAssignment struct {
	Entity
	Directives []string
}

// A RequirementAssignment asks for relationships to other nodes. All that it
// leaves open is taken from its Definition.
type RequirementAssignment struct {
	Name       string
	Position   diag.Position
	Definition *RequirementDefinition

	Target      *NodeTemplate // nil if the requirement is open
	TargetIndex *Expr         // the index or key of an instance of Target; nil unless written
	AllTargets  bool          // ALL stands in place of the index
	NodeType    *Type         // set if a type was named in place of a template
	// Capability is the name of the target's capability. With a Target, Parse has
	// chosen it; it is empty only where a mismatch is tolerated.
	Capability     string
	CapabilityType *Type // set if a type was named
	// Relationship is a template of the service, or an unnamed one that was
	// written in place; nil if the assignment says nothing.
	Relationship *RelationshipTemplate

	// Filter is boolean. SELF is the relationship that would be made, so that
	// TARGET leads to the candidate node and CAPABILITY to its capability.
	Filter     *Expr
	Count      *Expr // how many relationships; nil for one
	Optional   bool
	Allocation Table[*Expr] // by property of the target capability
	Directives []string
}

// A RelationshipTemplate describes relationships between nodes.
type RelationshipTemplate struct {
	Entity
	Interfaces Table[*Interface] // complete
}

// A Group names a set of nodes.
type Group struct {
	Entity
	Members    []*NodeTemplate   // once each, with those of the groups among them
	Interfaces Table[*Interface] // complete; only before TOSCA 1.3

	readMembers func(within []*Group) // nil once that has begun
}

// A Policy applies rules to nodes. One without Nodes and Groups applies to all.
type Policy struct {
	Entity
	Nodes    []*NodeTemplate
	Groups   []*Group
	Triggers Table[*Trigger] // complete: the type's, then its own
	// Roll is set for one that only stands for the keys which that template has from outside the service.
	Roll *NodeTemplate

	untargeted bool // no target is written, right or wrong
}

// A Substitution says how a service stands in for a node of a type.
type Substitution struct {
	Position diag.Position
	Type     *Type
	Filter   *Expr // boolean; SELF is the abstract node

	Properties   []*ValueMapping // to inputs
	Attributes   []*ValueMapping // from outputs
	Capabilities Table[*CapabilityMapping]
	Requirements []*RequirementMapping
	Operations   []*OperationMapping
}

// A ValueMapping links a property of the abstract node to an input of the
// service, or an attribute to an output.
type ValueMapping struct {
	Position diag.Position
	Name     string
	// Steps lead from the abstract node to the capability or relationship that
	// has the property or attribute; mostly there are none.
	Steps     []Step
	Parameter string // the input or output; empty if Value is set
	// Value is, for a property, the constant that the abstract node must have for
	// the service to match (TOSCA 1.x); for an attribute, what it reads.
	Value *Expr
}

// A CapabilityMapping exposes a capability of an inner node. Node is nil for
// one that TOSCA 1.x gives as constant values instead.
type CapabilityMapping struct {
	Position   diag.Position
	Node       *NodeTemplate
	Capability string
	Properties Table[*Expr]
	Attributes Table[*Expr]
}

// A RequirementMapping hands the abstract node's assignments of a requirement,
// in order, to inner nodes.
type RequirementMapping struct {
	Position diag.Position
	Name     string
	Count    int // how many assignments it takes; Unbounded for all that are left
	Targets  []RequirementTarget
}

// A RequirementTarget is a requirement of an inner node. Without a Requirement,
// Node is a "select" template that stands for the target of the mapped one.
type RequirementTarget struct {
	Node        *NodeTemplate
	Requirement string
}

// An OperationMapping implements an operation of the abstract node by a workflow.
type OperationMapping struct {
	Position             diag.Position
	Interface, Operation string
	Workflow             *Workflow
}
