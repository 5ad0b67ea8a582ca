package xmlconvert

import (
	"cmp"
	"slices"
	"strings"
)

const (
	standard  = "Standard"
	configure = "Configure"
	// connections holds a node type's connectTo and its like, which YAML puts on the relationship.
	connections = "connections"
)

// An operation joins what XML keeps apart: the declaration in a type, and the
// artifact in an implementation of that type.
type operation struct {
	interfaceName, name string // as in YAML
	declaration         *element
	artifact            *element
	// owner is the type in which the operation is written.
	owner *entityType
	// script is nil unless opera can run the artifact.
	script *script
}

// A slot says where an XML operation stands.
type slot struct {
	// list is the element around the interface: Interfaces, SourceInterfaces or TargetInterfaces.
	list, interfaceName, name string
}

func (c *converter) defineOperations(t *entityType) {
	if t.parent != nil {
		for _, name := range t.parent.operations.names {
			t.operations.set(name, t.parent.operations.get(name))
		}
	}
	for _, definition := range slices.Backward(t.own) {
		for _, declaration := range declarations(definition) {
			c.override(t, slotOf(declaration)).declaration = declaration
		}
		for _, implementation := range slices.Backward(c.implementationsOf(t.kind, definition)) {
			c.bindArtifacts(t, implementation)
		}
	}
	for _, name := range t.operations.names {
		if op := t.operations.get(name); op.owner == t {
			c.finishOperation(op)
		}
	}
}

func declarations(definitions ...*element) []*element {
	var found []*element
	for _, definition := range definitions {
		for _, list := range []string{"Interfaces", "SourceInterfaces", "TargetInterfaces"} {
			found = append(found, definition.all(list, "Interface", "Operation")...)
		}
	}
	return found
}

func slotOf(declaration *element) slot {
	return slot{declaration.parent.parent.name, declaration.parent.attr("name"), declaration.attr("name")}
}

// override returns t's own copy of the operation in a slot.
func (c *converter) override(t *entityType, s slot) *operation {
	op := &operation{}
	op.interfaceName, op.name = t.yamlName(s)
	id := op.interfaceName + "." + op.name
	if op.interfaceName == connections {
		id += " of " + s.interfaceName
	} else if old := t.operations.get(id); old != nil && old.isOtherThan(s, t) {
		op.interfaceName, op.name = customInterface(s), s.name
		id = op.interfaceName + "." + op.name
	}
	if old := t.operations.get(id); old != nil {
		*op = *old
	}
	op.owner = t
	t.operations.set(id, op)
	return op
}

// isOtherThan tells apart two XML operations that have one name in YAML: install
// and create, say, or the start of each of two interfaces that t implements.
func (op *operation) isOtherThan(s slot, t *entityType) bool {
	if op.declaration == nil {
		return false
	}
	implemented := cmp.Or(op.artifact.attr("interfaceName"), s.interfaceName)
	return op.declaration.attr("name") != s.name || op.owner == t && len(t.own) == 1 && implemented != s.interfaceName
}

// implementationsOf picks a type's implementation, and returns it with those that it derives from.
func (c *converter) implementationsOf(kind kind, definition *element) []*element {
	name := nameOf(definition)
	candidates := slices.Concat(c.library.implementations[key{kind.element, name}], c.library.implementations[key{kind.element, qname{name: name.name}}])
	if len(candidates) == 0 {
		return nil
	}
	best := slices.MaxFunc(candidates, func(a, b *element) int { return cmp.Compare(usefulness(a), usefulness(b)) })
	lineage, base := c.library.lineage(best.name, nameOf(best))
	if base.name != "" {
		c.note(best, "%s derives from %q, which is not in the source", best, base.name)
	}
	for _, other := range candidates {
		other.attr("final")
		if !slices.Contains(lineage, other) {
			other.skip()
			c.note(other, "%s is left out: a YAML type has one implementation, and %s was taken", other, best)
		}
	}
	return lineage
}

func usefulness(implementation *element) int {
	if implementation.attr("abstract") == "yes" {
		return -1
	}
	scripts := 0
	for _, artifact := range implementation.all("ImplementationArtifacts", "ImplementationArtifact") {
		if isScriptType(artifact.ref("artifactType")) {
			scripts++
		}
	}
	return scripts
}

// bindArtifacts gives each artifact to its operation or, if it names none, to all of its interface.
func (c *converter) bindArtifacts(t *entityType, implementation *element) {
	implementation.attr("abstract")
	implementation.attr("final")
	artifacts := implementation.all("ImplementationArtifacts", "ImplementationArtifact")
	slices.SortStableFunc(artifacts, func(a, b *element) int { return cmp.Compare(a.attr("operationName"), b.attr("operationName")) })
	for _, artifact := range artifacts {
		slots := t.slotsFor(artifact)
		if len(slots) == 0 {
			artifact.skip()
			c.note(artifact, "%s implements no operation of %s and is left out", artifact, t.name)
		}
		for _, s := range slots {
			op := c.override(t, s)
			if old := op.artifact; old != nil && old != artifact && old.parent == artifact.parent && old.attr("operationName") != "" {
				old.skip()
				c.note(old, "%s is left out, since %s implements the same operation", old, artifact)
			}
			op.artifact = artifact
		}
	}
	if t.kind == nodeKind {
		c.addDeploymentArtifacts(&t.artifacts, implementation)
	}
}

func (t *entityType) slotsFor(artifact *element) []slot {
	wanted := slot{interfaceName: artifact.attr("interfaceName"), name: artifact.attr("operationName")}
	var slots []slot
	for _, declaration := range declarations(t.lineage...) {
		s := slotOf(declaration)
		if cmp.Or(wanted.interfaceName, s.interfaceName) == s.interfaceName && cmp.Or(wanted.name, s.name) == s.name {
			slots = append(slots, s)
		}
	}
	if len(slots) == 0 && wanted.name != "" {
		return []slot{wanted}
	}
	return slots
}

func (c *converter) finishOperation(op *operation) {
	if !op.runsByItself() {
		if !c.interfaces.has(op.interfaceName) {
			c.interfaces.set(op.interfaceName, &ordered[object]{})
		}
		c.interfaces.get(op.interfaceName).set(op.name, object{{"description", cmp.Or(documentation(op.declaration), op.signature())}})
	}
	// Other nodes may read what an operation returns, even if it has to be written anew.
	for _, output := range op.parameters("Output") {
		if op.artifact != nil && op.owner.holds(output.name) == nil {
			op.owner.attributes.set(output.name, &property{valueType: &valueType{name: "string"}})
		}
	}
	op.parameters("Input")
	if op.artifact != nil {
		op.script = c.script(op)
	}
}

type parameter struct {
	name     string
	required bool
}

// parameters returns the Input or Output parameters. Their types are those of the properties that feed them.
func (op *operation) parameters(direction string) []parameter {
	var parameters ordered[parameter]
	for _, e := range op.declaration.all(direction+"Parameters", direction+"Parameter") {
		e.attr("type")
		parameters.set(e.attr("name"), parameter{e.attr("name"), e.attr("required") != "no"})
	}
	list := make([]parameter, len(parameters.names))
	for i, name := range parameters.names {
		list[i] = parameters.get(name)
	}
	return list
}

func (op *operation) signature() string {
	names := func(direction string) string {
		var names []string
		for _, p := range op.parameters(direction) {
			names = append(names, p.name)
		}
		return cmp.Or(strings.Join(names, ", "), "nothing")
	}
	return "Takes " + names("Input") + "; returns " + names("Output") + "."
}

func (op *operation) xmlName() string {
	return cmp.Or(op.declaration.attr("name"), op.artifact.attr("operationName"), op.name)
}

func (t *entityType) implements(id string) bool {
	return t.operations.has(id) && t.operations.get(id).script != nil
}

// runsByItself reports whether a deploy or an undeploy runs the operation.
func (op *operation) runsByItself() bool {
	return op.interfaceName == standard || op.interfaceName == configure || op.interfaceName == connections
}
