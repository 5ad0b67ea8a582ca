package xmlconvert

import (
	"cmp"
	"fmt"
)

const toscaVersion = "tosca_simple_yaml_1_3"

// convertService returns the entry file. For a file without a ServiceTemplate it converts the types alone.
func (c *converter) convertService() (object, error) {
	service := c.library.entry.child("ServiceTemplate")
	topology, err := c.convertTopology(service)
	if err != nil {
		return nil, err
	}
	if service == nil {
		c.convertLoneTypes()
	}
	c.noteIdleConnectionScripts()
	for _, plan := range service.all("Plans", "Plan") {
		plan.parent.skip()
		c.note(plan, "%s (%s) is left out: opera works out the order from the relationships, and runs no BPEL or BPMN",
			plan, cmp.Or(plan.attr("planLanguage"), "no language given"))
	}
	metadata := object{{"template_name", cmp.Or(service.attr("name"), service.attr("id"))}}
	if service != nil {
		metadata = append(metadata, field{"targetNamespace", nameOf(service).space})
	}
	return object{
		{"tosca_definitions_version", toscaVersion},
		{"description", cmp.Or(documentation(service), documentation(c.library.entry))},
		{"metadata", withTags(metadata, service)},
		{"imports", []string{typesFile}},
		{"topology_template", topology},
	}, nil
}

func (c *converter) convertLoneTypes() {
	for _, kind := range []kind{nodeKind, relationshipKind, capabilityKind, artifactKind, policyKind} {
		for _, definition := range c.library.entry.all(kind.element) {
			c.define(kind, nameOf(definition), definition)
		}
	}
}

func (c *converter) convertTopology(service *element) (object, error) {
	topology := service.child("TopologyTemplate")
	for _, e := range topology.all("NodeTemplate") {
		name := e.attr("id")
		if name == "" || c.nodes.has(name) {
			return nil, fmt.Errorf("%s:%d: every NodeTemplate needs an id of its own", c.library.files.Display(e.file), e.line)
		}
		c.nodes.set(name, &node{name: name, template: e, nodeType: c.define(nodeKind, e.ref("type"), e)})
	}
	for _, name := range c.nodes.names {
		c.fillNode(c.nodes.get(name))
	}
	for _, r := range c.readRelationships(topology) {
		c.addRequirement(r)
	}
	var logins object
	for _, name := range c.nodes.names {
		logins = append(logins, c.placeScripts(c.nodes.get(name))...)
	}
	nodes := append(c.nodes.render(c.nodeYAML), logins...)
	policies := c.policies(service.child("BoundaryDefinitions"))
	outputs := c.outputs(service.child("BoundaryDefinitions"))
	return object{
		{"description", documentation(topology)},
		{"inputs", c.inputs.render(func(valueType *valueType) any { return object{{"type", valueType}} })},
		{"node_templates", nodes},
		{"relationship_templates", c.relationships.object()},
		{"policies", policies},
		{"outputs", outputs},
	}, nil
}

func (c *converter) policies(boundary *element) []object {
	var policies []object
	taken := map[string]bool{}
	add := func(holder *element, targets ...string) {
		for _, e := range holder.all("Policies", "Policy") {
			policyType := c.define(policyKind, e.ref("policyType"), e)
			properties := c.values(policyType, e)
			if reference := e.ref("policyRef"); reference.name != "" {
				template := c.library.find("PolicyTemplate", reference)
				if template.attr("type"); template == nil {
					c.note(e, "the PolicyTemplate %q is not in the source, so %s lacks its properties", reference.name, e)
				} else if isEmpty(properties) {
					properties = c.values(policyType, template)
				}
			}
			name := cmp.Or(e.attr("name"), policyType.name)
			if taken[name] {
				name = freeName(name+"_"+holder.attr("id"), func(name string) bool { return taken[name] })
			}
			taken[name] = true
			policies = append(policies, object{{name, object{{"type", policyType.name}, {"properties", properties}, {"targets", targets}}}})
		}
	}
	add(boundary)
	for _, name := range c.nodes.names {
		add(c.nodes.get(name).template, name)
	}
	return policies
}
