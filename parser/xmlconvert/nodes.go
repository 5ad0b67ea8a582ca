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

func (n *node) isMachine() bool { return n.nodeType.base == baseMachine }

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
	c.assignInputs(&interfaces, n.nodeType, extra, n.searchStack)
	c.noteWhereScriptsRun(n)

	metadata := object{{"displayName", n.template.attr("name")}, {"x", n.template.attr("x")}, {"y", n.template.attr("y")}}
	if location := n.template.attr("location"); location != "undefined" {
		metadata = append(metadata, field{"location", location})
	}
	return object{
		{"type", n.nodeType.name},
		{"description", documentation(n.template)},
		{"metadata", metadata},
		{"properties", n.properties},
		{"attributes", object{{"public_address", c.address(n)}}},
		{"capabilities", n.capabilities},
		{"requirements", n.requirements},
		{"artifacts", n.artifacts.render(artifact.yaml)},
		{"interfaces", interfaces.yaml()},
	}
}

// address gives a machine the public_address at which opera reaches it.
func (c *converter) address(n *node) any {
	if !n.isMachine() {
		return nil
	}
	held := n.nodeType.holdsParameter(addressNames[0])
	if held == "" {
		c.note(n.template, "%s is a machine without an address; set its attribute public_address", n.template)
		return nil
	}
	c.note(n.template, "%s is a machine: opera logs in by SSH at its %s, with your SSH settings, so make sure that it exists and that this is set",
		n.template, held)
	return call("get_attribute", "SELF", held)
}

func (c *converter) noteWhereScriptsRun(n *node) {
	hasScripts := slices.ContainsFunc(n.nodeType.operations.names, n.nodeType.implements)
	if hasScripts && !slices.ContainsFunc(n.stack()[1:], (*node).isMachine) {
		c.note(n.template, "no machine hosts %s, so its scripts run where opera runs; read them before you deploy", n.template)
	}
}
