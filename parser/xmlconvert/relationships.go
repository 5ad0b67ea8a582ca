package xmlconvert

import (
	"cmp"
	"strings"
)

const (
	dependsOn  = "tosca.relationships.DependsOn"
	hostedOn   = "tosca.relationships.HostedOn"
	connectsTo = "tosca.relationships.ConnectsTo"
)

// normativeRelationship goes by the name alone, as OpenTOSCA's types have moved between namespaces.
func normativeRelationship(name qname) string {
	switch strings.ToLower(name.name) {
	case "hostedon", "deployedon":
		return hostedOn
	case "connectsto":
		return connectsTo
	case "dependson":
		return dependsOn
	}
	return ""
}

// requirementFor names the requirement and capability that the base node types declare for a kind of relationship.
func requirementFor(relationship string) (requirement, capability string) {
	switch relationship {
	case hostedOn:
		return "host", "hosting"
	case connectsTo:
		return "connects_to", "connection"
	}
	return "dependency", "feature"
}

// A relationship is a RelationshipTemplate on its way to YAML.
type relationship struct {
	template       *element
	source, target *node
	// base is the normative type, and ownType is nil if that says it all.
	base    string
	ownType *entityType
}

// readRelationships also sets each node's host and outgoing.
func (c *converter) readRelationships(topology *element) []*relationship {
	// An end may be a node, or one of its requirements or capabilities.
	owners := map[string]*node{}
	for _, name := range c.nodes.names {
		n := c.nodes.get(name)
		owners[name] = n
		for _, e := range append(n.template.all("Requirements", "Requirement"), n.template.all("Capabilities", "Capability")...) {
			owners[e.attr("id")] = cmp.Or(owners[e.attr("id")], n)
		}
	}
	var relationships []*relationship
	joined := map[string]bool{}
	for _, e := range topology.all("RelationshipTemplate") {
		source, target := e.child("SourceElement").attr("ref"), e.child("TargetElement").attr("ref")
		r := &relationship{template: e, source: owners[source], target: owners[target]}
		if r.source == nil || r.target == nil {
			e.skip()
			c.note(e, "%s joins %q and %q, which are not both in the topology, and is left out", e, source, target)
			continue
		}
		joined[source] = true
		r.base, r.ownType = c.relationshipType(e)
		if r.base == hostedOn && r.source.host == nil {
			r.source.host = r.target
		}
		r.source.outgoing = append(r.source.outgoing, r)
		relationships = append(relationships, r)
	}
	c.noteOpenRequirements(topology, joined)
	return relationships
}

func (c *converter) noteOpenRequirements(topology *element, joined map[string]bool) {
	for _, e := range topology.all("NodeTemplate", "Requirements", "Requirement") {
		c.library.find("RequirementType", e.ref("type"))
		if !joined[e.attr("id")] {
			c.note(e, "no relationship starts at %s; if it is still open, add a requirement to the node", e)
		}
	}
}

func (c *converter) relationshipType(template *element) (base string, own *entityType) {
	name := template.ref("type")
	normative := normativeRelationship(name)
	hasValues := false
	for _, value := range propertyElements(template) {
		hasValues = hasValues || !value.isEmpty()
	}
	if normative != "" && !hasValues && c.library.find(relationshipKind.element, name) == nil {
		return normative, nil
	}
	own = c.define(relationshipKind, name, template)
	return own.base, own
}

// addRequirement writes a relationship into its source, with a template of its own if it needs one.
func (c *converter) addRequirement(r *relationship) {
	var interfaces interfaceSet
	var properties object
	typeName, ownName := r.base, ""
	if r.ownType != nil {
		typeName, ownName, properties = r.ownType.name, r.ownType.name, c.values(r.ownType, r.template)
		c.assignInputs(&interfaces, r.ownType, nil, r.search(false))
	}
	if r.base == connectsTo {
		c.addConnectionScripts(&interfaces, r)
	}
	details := object{{"description", documentation(r.template)}, {"properties", properties}, {"interfaces", interfaces.yaml()}}
	if !isEmpty(details) {
		ownName = freeName(cmp.Or(r.template.attr("id"), "relationship"), func(name string) bool { return c.relationships.has(name) || c.nodes.has(name) })
		c.relationships.set(ownName, append(object{{"type", typeName}}, details...))
	}
	requirement, capability := requirementFor(r.base)
	r.source.requirements = append(r.source.requirements,
		object{{requirement, object{{"node", r.target.name}, {"capability", capability}, {"relationship", ownName}}}})
}
