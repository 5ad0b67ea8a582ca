package world

import (
	"maps"
	"slices"
	"strings"

	"opera/executor"
	"opera/state"
	"opera/topology"
	"opera/workflow/source/bundle"
)

// The operations of the lifecycle.
const (
	// Deliver is opera's own: it copies the artifacts that have a deploy_path.
	Deliver             = "Artifacts.deliver"
	Create              = "Standard.create"
	Configure           = "Standard.configure"
	Start               = "Standard.start"
	Stop                = "Standard.stop"
	Delete              = "Standard.delete"
	PreConfigureSource  = "Configure.pre_configure_source"
	PreConfigureTarget  = "Configure.pre_configure_target"
	PostConfigureSource = "Configure.post_configure_source"
	PostConfigureTarget = "Configure.post_configure_target"
	AddTarget           = "Configure.add_target"
	AddSource           = "Configure.add_source"
	TargetChanged       = "Configure.target_changed"
	RemoveTarget        = "Configure.remove_target"
	RemoveSource        = "Configure.remove_source"
)

// Purpose says why an operation runs, which decides what it sees and what is
// recorded of it.
type Purpose int

// The purposes.
const (
	// Deploying operations see what is wanted, and leave a fingerprint.
	Deploying Purpose = iota
	// TearingDown operations see what was deployed.
	TearingDown
	// Invoked operations were asked for by a user or a trigger.
	Invoked
	// Checking operations run in check mode, and leave no record.
	Checking
)

// A Call is one operation of one node or relationship.
type Call struct {
	*topology.Operation
	// Name is such as "Standard.create".
	Name    string
	Purpose Purpose
	// Node is the one in whose lifecycle it runs, and whose record keeps it
	// under Key.
	Node, Key string
	// Spec defines it. For a relationship's operation that is the source.
	Spec         *Spec
	Relationship *topology.Relationship
	// WorkflowInputs returns the inputs of the workflow that calls it, if any.
	WorkflowInputs func() (map[string]any, error)
}

// Call returns an operation of the node or of one of its relationships, or nil
// if that has no implementation.
func (s *Spec) Call(relationship *topology.Relationship, name string, purpose Purpose) *Call {
	entity := &s.Entity
	if relationship != nil {
		entity = &relationship.Entity
	}
	operation := entity.Operations[name]
	if name == Deliver {
		operation = s.delivery()
	}
	if operation == nil {
		return nil
	}
	call := &Call{Operation: operation, Name: name, Purpose: purpose, Node: s.ID, Key: name, Spec: s, Relationship: relationship}
	if relationship != nil {
		call.Key = relationshipKey(relationship.ID, name)
		if name == PreConfigureTarget || name == PostConfigureTarget {
			call.Node = relationship.Target
		}
	}
	return call
}

func relationshipKey(id, name string) string { return id + " " + name }

func (s *Spec) delivery() *topology.Operation {
	if !slices.ContainsFunc(s.Artifacts, func(a topology.Artifact) bool { return a.DeployPath != "" && !a.External }) {
		return nil
	}
	if s.Compute {
		return &topology.Operation{Kind: string(executor.Delivery), Host: s.ID}
	}
	return &topology.Operation{Kind: string(executor.Delivery), Host: s.Host}
}

// Lifecycle lists the operations that deploy a node, in order.
func (w *Wanted) Lifecycle(spec *Spec, purpose Purpose) []*Call {
	var calls []*Call
	add := func(owner *Spec, relationship *topology.Relationship, name string) {
		if call := owner.Call(relationship, name, purpose); call != nil {
			calls = append(calls, call)
		}
	}
	bothEnds := func(asSource, asTarget string) {
		for _, relationship := range spec.Relationships {
			add(spec, relationship, asSource)
		}
		for _, relationship := range w.incoming[spec.ID] {
			add(w.byID[relationship.Source], relationship, asTarget)
		}
	}
	if !spec.Compute {
		add(spec, nil, Deliver)
	}
	add(spec, nil, Create)
	bothEnds(PreConfigureSource, PreConfigureTarget)
	add(spec, nil, Configure)
	bothEnds(PostConfigureSource, PostConfigureTarget)
	add(spec, nil, Start)
	if spec.Compute {
		// Its artifacts go onto the machine itself, which only now exists.
		add(spec, nil, Deliver)
	}
	for _, relationship := range spec.Relationships {
		add(spec, relationship, AddTarget)
		add(spec, relationship, AddSource)
	}
	return calls
}

// Teardown lists the operations that take a whole node down, in order.
func (s *Spec) Teardown() []*Call {
	var calls []*Call
	for _, relationship := range s.Relationships {
		calls = append(calls, s.Removal(relationship)...)
	}
	return append(calls, implemented(s.Call(nil, Stop, TearingDown), s.Call(nil, Delete, TearingDown))...)
}

// Removal lists the operations that undo a relationship's add operations.
func (s *Spec) Removal(relationship *topology.Relationship) []*Call {
	return implemented(s.Call(relationship, RemoveTarget, TearingDown), s.Call(relationship, RemoveSource, TearingDown))
}

func implemented(calls ...*Call) []*Call {
	return slices.DeleteFunc(calls, func(call *Call) bool { return call == nil })
}

// Entity returns the node or relationship that the operation belongs to.
func (c *Call) Entity() *topology.Entity {
	if c.Relationship != nil {
		return &c.Relationship.Entity
	}
	return &c.Spec.Entity
}

// Adds reports whether it is one of a relationship's add operations.
func (c *Call) Adds() bool { return c.Name == AddTarget || c.Name == AddSource }

// Title is the operation's name for users. nameOf says what to call a node.
func (c *Call) Title(nameOf func(id string) string) string {
	title := c.Name
	if iface, operation, _ := strings.Cut(c.Name, "."); iface == "Standard" || iface == "Configure" || c.Name == Deliver {
		title = operation
	}
	switch {
	case c.Relationship == nil:
		return title
	case c.Node == c.Relationship.Source:
		return title + " (" + c.Relationship.Requirement + " → " + nameOf(c.Relationship.Target) + ")"
	}
	return title + " (" + c.Relationship.Requirement + " ← " + nameOf(c.Relationship.Source) + ")"
}

// Stage lays out the operation's files from a bundle.
func (c *Call) Stage(files *bundle.Bundle) *bundle.Stage {
	if c.Relationship != nil {
		return files.Stage(c.Operation, nil)
	}
	return files.Stage(c.Operation, c.Spec.Artifacts)
}

// usedInputs names the inputs that the operation depends on.
func (c *Call) usedInputs(use state.Use) []string {
	if c.Kind != string(executor.Playbook) && c.Name != Create {
		return slices.Sorted(maps.Keys(c.Inputs))
	}
	values := map[string]any{}
	for name, input := range c.Inputs {
		var parts []any
		input.Walk(func(part topology.Expr) { parts = append(parts, part.Value) })
		values[name] = parts
	}
	names := c.Stage(c.Spec.Bundle()).Inputs(use, values)
	if c.Kind == string(executor.Playbook) {
		return names
	}
	// A script's input that no later operation gets must be meant for a program that it starts.
	for _, later := range implemented(c.Spec.Call(nil, Configure, c.Purpose), c.Spec.Call(nil, Start, c.Purpose)) {
		maps.DeleteFunc(values, func(name string, _ any) bool { _, gets := later.Inputs[name]; return gets })
	}
	names = slices.AppendSeq(names, maps.Keys(values))
	slices.Sort(names)
	return slices.Compact(names)
}
