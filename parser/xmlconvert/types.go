package xmlconvert

import (
	"cmp"
	"slices"
	"strings"
)

// A kind is a kind of type, as each edition spells it.
type kind struct{ element, section, root string }

var (
	artifactKind     = kind{"ArtifactType", "artifact_types", "tosca.artifacts.Deployment"}
	capabilityKind   = kind{"CapabilityType", "capability_types", "tosca.capabilities.Root"}
	relationshipKind = kind{"RelationshipType", "relationship_types", dependsOn}
	nodeKind         = kind{"NodeType", "node_types", baseNode}
	policyKind       = kind{"PolicyType", "policy_types", "tosca.policies.Root"}
)

// An entityType is a type of any kind on its way to YAML.
type entityType struct {
	kind kind
	name string
	// lineage is the XML type and its ancestors, nearest first, and own the
	// part of it that is written into this type and not inherited from parent.
	lineage, own []*element
	parent       *entityType
	// base is the YAML type that the topmost parent derives from.
	base string

	description  string
	metadata     object
	properties   ordered[*property]
	attributes   ordered[*property]
	capabilities ordered[capability]
	requirements ordered[object]
	artifacts    ordered[artifact]
	// operations includes the inherited ones.
	operations ordered[*operation]
}

// define returns the type that from refers to by name, converting it the first time.
func (c *converter) define(kind kind, name qname, from *element) *entityType {
	lineage, base := c.library.lineage(kind.element, name)
	if len(lineage) > 0 {
		name = nameOf(lineage[0])
	}
	if t := c.types[key{kind.element, name}]; t != nil {
		return t
	}
	t := &entityType{kind: kind, name: c.typeName(kind, name), lineage: lineage, own: lineage, base: baseOf(kind, lineage, base)}
	c.types[key{kind.element, name}] = t
	if len(lineage) > 0 {
		from = lineage[len(lineage)-1]
	}
	if base.name != "" && !isStandard(base) {
		c.note(from, "the %s %q is not in the source, so it brings no properties or operations", kind.element, base.name)
	}
	if len(lineage) > 0 && base.name == "" && parentName(from).name != "" {
		c.note(from, "%s derives from itself, or through more than %d types; the chain is cut there", from, maxDepth)
	} else if len(lineage) > 1 && baseOf(kind, lineage[1:], base) == t.base {
		// Otherwise the parent is folded in, since YAML allows only one.
		t.parent, t.own = c.define(kind, nameOf(lineage[1]), from), lineage[:1]
	}
	c.typeOrder = append(c.typeOrder, t)
	c.fill(t)
	return t
}

func (c *converter) fill(t *entityType) {
	if len(t.own) > 0 {
		t.description, t.metadata = documentation(t.own[0]), t.readMetadata()
	}
	for _, definition := range slices.Backward(t.own) {
		definition.attr("abstract")
		definition.attr("final")
		c.defineProperties(t, definition)
		c.defineCapabilities(t, definition)
		c.defineRequirements(t, definition)
	}
	if t.kind == nodeKind || t.kind == relationshipKind {
		c.defineOperations(t)
	}
}

// isStandard reports whether a type is one of those that OpenTOSCA borrowed from OASIS.
func isStandard(name qname) bool {
	return strings.Contains(name.space, "docs.oasis-open.org/tosca")
}

func (c *converter) typeName(kind kind, name qname) string {
	wanted := cmp.Or(name.name, "Unnamed")
	if isStandard(name) {
		wanted = "xml." + wanted
	}
	free := freeName(wanted, func(name string) bool {
		return c.typeNames[kind.section+name] || name == baseNode || name == baseMachine
	})
	c.typeNames[kind.section+free] = true
	return free
}

// baseOf picks the YAML type that gives an XML type its meaning.
func baseOf(kind kind, lineage []*element, base qname) string {
	var names []qname
	for _, definition := range lineage {
		names = append(names, nameOf(definition))
	}
	names = append(names, base)
	switch {
	case kind == nodeKind && (slices.ContainsFunc(lineage, runsScripts) || slices.ContainsFunc(names, isMachineName)):
		return baseMachine
	case kind == relationshipKind:
		for _, name := range names {
			if normative := normativeRelationship(name); normative != "" {
				return normative
			}
		}
	}
	return kind.root
}

func (t *entityType) readMetadata() object {
	definition := t.own[0]
	metadata := object{{"targetNamespace", nameOf(definition).space}}
	if t.parent == nil {
		metadata = append(metadata, field{"xmlDerivedFrom", parentName(definition).name})
	}
	for _, name := range []string{"abstract", "final", "bordercolor", "color"} {
		if value := definition.attr(name); value != "no" {
			metadata = append(metadata, field{name, value})
		}
	}
	return withTags(metadata, definition)
}

func withTags(metadata object, e *element) object {
	var all ordered[any]
	for _, f := range metadata {
		all.set(f.name, f.value)
	}
	for _, tag := range e.all("Tags", "Tag") {
		all.set(freeName(tag.attr("name"), all.has), kept{tag.attr("value")})
	}
	return all.object()
}

func documentation(e *element) string {
	var paragraphs []string
	for _, text := range e.all("documentation") {
		text.attr("lang")
		paragraphs = append(paragraphs, strings.Join(strings.Fields(text.content()), " "))
	}
	return strings.Join(paragraphs, "\n")
}

// inherited looks for a name in t and then in its ancestors.
func inherited[V any](t *entityType, name string, table func(*entityType) *ordered[V]) (value V, found bool) {
	for ; t != nil; t = t.parent {
		if table(t).has(name) {
			return table(t).get(name), true
		}
	}
	return value, false
}

func (t *entityType) yaml() object {
	parent := t.base
	if t.parent != nil {
		parent = t.parent.name
	}
	var requirements []object
	for _, name := range t.requirements.names {
		requirements = append(requirements, object{{name, t.requirements.get(name)}})
	}
	return object{
		{"derived_from", parent},
		{"description", t.description},
		{"metadata", t.metadata},
		{"properties", t.properties.render((*property).yaml)},
		{"attributes", t.attributes.render(func(p *property) any { return object{{"type", p.valueType}} })},
		{"capabilities", t.capabilities.render(capability.yaml)},
		{"requirements", requirements},
		{"artifacts", t.artifacts.render(artifact.yaml)},
		{"interfaces", t.interfacesYAML()},
	}
}

func (c *converter) typesDocument() object {
	sections := map[kind]object{nodeKind: c.baseNodeTypes()}
	for _, t := range c.typeOrder {
		sections[t.kind] = append(sections[t.kind], field{t.name, t.yaml()})
	}
	document := object{{"tosca_definitions_version", toscaVersion}}
	for _, kind := range []kind{nodeKind, relationshipKind, capabilityKind, artifactKind, policyKind} {
		document = append(document, field{kind.section, sections[kind]})
	}
	return append(document, field{"interface_types", c.interfaces.render(func(operations *ordered[object]) any {
		return object{{"derived_from", "tosca.interfaces.Root"}, {"operations", operations.object()}}
	})})
}
