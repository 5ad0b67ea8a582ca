package xmlconvert

import (
	"cmp"
	"slices"
	"strconv"
)

// In XML any node may be joined to any other, while in YAML a node type must
// declare what it needs and offers. These two parents declare it for all.
const (
	baseNode    = "xml.Node"
	baseMachine = "xml.Machine"
)

// reservedNames are the capabilities and requirements of the two parents.
var reservedNames = []string{
	"hosting", "connection", "scalable", "host", "connects_to",
	"feature", "dependency", "os", "endpoint", "binding", "local_storage",
}

func (c *converter) baseNodeTypes() object {
	var types object
	text := object{{"type", "string"}}
	for _, base := range []struct {
		name, parent, description string
		attributes                object
	}{
		{baseNode, "tosca.nodes.Root", "A node that can host, be hosted on and connect to any other.", nil},
		{
			baseMachine, "tosca.nodes.Compute", "A machine; the scripts of the nodes on it run at its public_address.",
			object{{"ssh_user", text}, {"ssh_key_file", text}, {"ssh_port", object{{"type", "integer"}}}},
		},
	} {
		if !slices.ContainsFunc(c.typeOrder, func(t *entityType) bool { return t.base == base.name }) {
			continue
		}
		types = append(types, field{base.name, object{
			{"derived_from", base.parent},
			{"description", base.description},
			{"attributes", base.attributes},
			{"capabilities", object{
				{"hosting", "tosca.capabilities.Container"},
				{"connection", "tosca.capabilities.Endpoint"},
				{"scalable", "tosca.capabilities.Scalable"},
			}},
			{"requirements", []object{
				{{"host", object{{"capability", "tosca.capabilities.Container"}, {"relationship", hostedOn}, {"occurrences", anyNumber}}}},
				{{"connects_to", object{{"capability", "tosca.capabilities.Endpoint"}, {"relationship", connectsTo}, {"occurrences", anyNumber}}}},
			}},
		}})
	}
	return types
}

var anyNumber = []any{0, "UNBOUNDED"}

type capability struct {
	capabilityType *entityType
	occurrences    []any
}

func (c capability) yaml() any {
	return object{{"type", c.capabilityType.name}, {"occurrences", c.occurrences}}
}

func capabilitiesOf(t *entityType) *ordered[capability] { return &t.capabilities }

func requirementsOf(t *entityType) *ordered[object] { return &t.requirements }

// memberName keeps an XML capability or requirement clear of those that the parents declare.
func memberName(name string) string {
	if slices.Contains(reservedNames, name) {
		return "xml_" + name
	}
	return name
}

func (c *converter) defineCapabilities(t *entityType, definition *element) {
	for _, e := range definition.all("CapabilityDefinitions", "CapabilityDefinition") {
		name := memberName(e.attr("name"))
		converted := capability{c.define(capabilityKind, e.ref("capabilityType"), e), occurrences(e)}
		if old, found := inherited(t, name, capabilitiesOf); !found {
			t.capabilities.set(name, converted)
		} else if old.capabilityType != converted.capabilityType {
			c.note(e, "%s keeps its inherited type, %s", e, old.capabilityType.name)
		}
	}
}

func (c *converter) defineRequirements(t *entityType, definition *element) {
	for _, e := range definition.all("RequirementDefinitions", "RequirementDefinition") {
		name := memberName(e.attr("name"))
		converted := object{
			{"description", "Of the XML requirement type " + e.ref("requirementType").name + "."},
			{"capability", c.requiredCapability(e)},
			{"occurrences", occurrences(e)},
		}
		if _, found := inherited(t, name, requirementsOf); !found {
			t.requirements.set(name, converted)
		}
	}
}

func (c *converter) requiredCapability(requirement *element) string {
	lineage, _ := c.library.lineage("RequirementType", requirement.ref("requirementType"))
	var required qname
	for _, definition := range lineage {
		definition.attr("abstract")
		definition.attr("final")
		required = cmp.Or(required, definition.ref("requiredCapabilityType"))
	}
	if required.name == "" {
		return "tosca.capabilities.Node"
	}
	return c.define(capabilityKind, required, requirement).name
}

// occurrences keeps the upper bound. A lower one would make opera add
// relationships of its own to those that were drawn.
func occurrences(e *element) []any {
	e.attr("lowerBound")
	if upper, err := strconv.Atoi(cmp.Or(e.attr("upperBound"), "1")); err == nil && upper > 0 {
		return []any{0, upper}
	}
	return anyNumber
}
