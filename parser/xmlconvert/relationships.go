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

// readRelationships also sets each node's host.
func (c *converter) readRelationships(topology *element) []relationship {
	// An end may be a node, or one of its requirements or capabilities.
	owners := map[string]*node{}
	for _, name := range c.nodes.names {
		n := c.nodes.get(name)
		owners[name] = n
		for _, e := range append(n.template.all("Requirements", "Requirement"), n.template.all("Capabilities", "Capability")...) {
			owners[e.attr("id")] = cmp.Or(owners[e.attr("id")], n)
		}
	}
	var relationships []relationship
	joined := map[string]bool{}
	for _, e := range topology.all("RelationshipTemplate") {
		source, target := e.child("SourceElement").attr("ref"), e.child("TargetElement").attr("ref")
		r := relationship{template: e, source: owners[source], target: owners[target]}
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
func (c *converter) addRequirement(r relationship) {
	var interfaces interfaceSet
	var properties object
	typeName, ownName := r.base, ""
	if r.ownType != nil {
		typeName, ownName, properties = r.ownType.name, r.ownType.name, c.values(r.ownType, r.template)
		c.assignInputs(&interfaces, r.ownType, nil, searchEnds(r.source, r.target, false))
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

// addConnectionScripts moves connectTo and its like from the source node, or else the target, to the relationship.
func (c *converter) addConnectionScripts(interfaces *interfaceSet, r relationship) {
	for _, verb := range []string{"add", "remove"} {
		name, entity := verb+"_target", "SOURCE"
		op := r.source.nodeType.operations.get(connections + "." + verb)
		if op == nil || op.script == nil {
			name, entity = verb+"_source", "TARGET"
			op = r.target.nodeType.operations.get(connections + "." + verb)
		}
		switch {
		case op == nil || op.script == nil:
		case r.ownType != nil && r.ownType.implements(configure+"."+name):
			c.note(r.template, "%s: the node's %s is left out, since the relationship's type implements %s", r.template, op.artifact, name)
		default:
			op.script.isConnected = true
			inputs := c.feed(op, op.parameters("Input"), searchEnds(r.source, r.target, entity == "TARGET"))
			interfaces.add(configure, name, op.yaml(inputs, entity))
		}
	}
}

func (t *entityType) implements(id string) bool {
	return t.operations.has(id) && t.operations.get(id).script != nil
}

// noteIdleConnectionScripts reports the connectTo scripts that found no relationship to go to.
func (c *converter) noteIdleConnectionScripts() {
	for _, t := range c.typeOrder {
		for _, name := range t.operations.names {
			if op := t.operations.get(name); op.interfaceName == connections && op.script != nil && !op.script.isConnected {
				c.note(op.artifact, "no relationship runs %s; it is kept as %s", op.artifact, op.script.primary)
			}
		}
	}
}
