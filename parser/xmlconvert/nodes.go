package xmlconvert

import (
	"cmp"
	"slices"
	"strconv"
)

// A node is a NodeTemplate on its way to YAML.
type node struct {
	name     string
	template *element
	nodeType *entityType
	host     *node
	outgoing []*relationship

	properties   object
	capabilities object
	requirements []object
	artifacts    ordered[artifact]
}

// stack returns the node and those that host it, from the top down.
func (n *node) stack() []*node {
	var stack []*node
	for ; n != nil && len(stack) < maxDepth; n = n.host {
		stack = append(stack, n)
	}
	return stack
}

// beneath returns the stack and then the stacks of what that depends on, nearest
// first. There OpenTOSCA looks for a parameter's value and for a machine.
func (n *node) beneath() []*node {
	nodes := n.stack()
	for i := 0; i < len(nodes) && len(nodes) < maxDepth; i++ {
		for _, r := range nodes[i].outgoing {
			if r.base == dependsOn && !slices.Contains(nodes, r.target) {
				nodes = append(nodes, r.target.stack()...)
			}
		}
	}
	return nodes
}

func (c *converter) fillNode(n *node) {
	n.properties = c.values(n.nodeType, n.template)
	c.addDeploymentArtifacts(&n.artifacts, n.template)
	n.capabilities = object{{"scalable", object{{"properties", c.instanceCounts(n.template)}}}}
	for _, e := range n.template.all("Capabilities", "Capability") {
		name := memberName(e.attr("name"))
		definition, found := inherited(n.nodeType, name, capabilitiesOf)
		if typeName := e.ref("type"); !found {
			definition = capability{capabilityType: c.define(capabilityKind, typeName, e)}
			n.nodeType.capabilities.set(name, definition)
		}
		if values := c.values(definition.capabilityType, e); !slices.ContainsFunc(n.capabilities, func(f field) bool { return f.name == name }) {
			n.capabilities = append(n.capabilities, field{name, object{{"properties", values}}})
		} else if !isEmpty(values) {
			c.note(e, "%s is given twice; the properties of the first are kept", e)
		}
	}
}

func (c *converter) instanceCounts(template *element) object {
	least, err := strconv.Atoi(template.attr("minInstances"))
	if err != nil || least < 0 {
		least = 1
	}
	most, err := strconv.Atoi(cmp.Or(template.attr("maxInstances"), "1"))
	if err != nil {
		c.note(template, "%s: max_instances cannot be unbounded; raise it when you need more", template)
	}
	most = max(most, least, 1)
	if least == 1 && most == 1 {
		return nil
	}
	return object{{"min_instances", least}, {"max_instances", most}, {"default_instances", max(least, 1)}}
}

// nodeYAML needs every relationship in place, since hosts feed a node's operations.
func (c *converter) nodeYAML(n *node) any {
	var interfaces interfaceSet
	var extra object
	if variable := deploymentVariable(n); variable != "" {
		extra = object{{"DAs", variable}}
	}
	c.assignInputs(&interfaces, n.nodeType, extra, n.search)
	c.noteProvisioning(n)

	metadata := object{{"displayName", n.template.attr("name")}, {"x", n.template.attr("x")}, {"y", n.template.attr("y")}}
	if location := n.template.attr("location"); location != "undefined" {
		metadata = append(metadata, field{"location", location})
	}
	return object{
		{"type", n.nodeType.name},
		{"description", documentation(n.template)},
		{"metadata", metadata},
		{"properties", n.properties},
		{"attributes", n.login("SELF")},
		{"capabilities", n.capabilities},
		{"requirements", n.requirements},
		{"artifacts", n.artifacts.render(artifact.yaml)},
		{"interfaces", interfaces.yaml()},
	}
}
