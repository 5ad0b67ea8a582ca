package xmlconvert

import (
	"slices"
	"strings"
)

// interfaceSet gathers operations under their interfaces.
type interfaceSet struct{ ordered[object] }

func (s *interfaceSet) add(interfaceName, operationName string, operation object) {
	s.set(interfaceName, append(s.get(interfaceName), field{operationName, operation}))
}

func (s *interfaceSet) yaml() object {
	return s.render(func(operations object) any { return object{{"operations", operations}} })
}

// interfacesYAML writes the operations that t itself defines. An input that a
// node's own property feeds is the same for every node, so it is written here.
func (t *entityType) interfacesYAML() object {
	var set interfaceSet
	for _, name := range t.operations.names {
		op := t.operations.get(name)
		if op.owner != t || op.interfaceName == connections {
			continue
		}
		var inputs object
		for _, p := range op.ownParameters() {
			if held := t.holdsParameter(p.name); held != "" {
				inputs = append(inputs, field{p.name, object{
					{"type", t.holds(held).valueType}, {"required", false}, {"default", call("get_attribute", "SELF", held)},
				}})
			}
		}
		set.add(op.interfaceName, op.name, op.yaml(inputs, "SELF"))
	}
	interfaces := set.yaml()
	for i, f := range interfaces {
		if f.name != standard && f.name != configure {
			interfaces[i].value = append(object{{"type", f.name}}, f.value.(object)...)
		}
	}
	return interfaces
}

// ownParameters adds to the inputs those outputs that are properties too, so
// that one which the script does not print keeps its value.
func (op *operation) ownParameters() []parameter {
	parameters := op.parameters("Input")
	for _, output := range op.parameters("Output") {
		_, isProperty := inherited(op.owner, output.name, propertiesOf)
		if isProperty && !slices.ContainsFunc(parameters, func(p parameter) bool { return p.name == output.name }) {
			parameters = append(parameters, output)
		}
	}
	return parameters
}

// yaml writes an operation whose results go to the attributes of entity.
func (op *operation) yaml(inputs object, entity string) object {
	if op.script == nil {
		return nil
	}
	var outputs object
	for _, name := range op.script.outputs {
		outputs = append(outputs, field{name, []string{entity, name}})
	}
	return object{
		{"description", documentation(op.declaration)},
		{"implementation", op.script.yaml()},
		{"inputs", inputs},
		{"outputs", outputs},
	}
}

// assignInputs feeds the inputs that t's own properties do not, from the nodes that search returns.
func (c *converter) assignInputs(set *interfaceSet, t *entityType, extra object, search func(string) any) {
	for _, name := range t.operations.names {
		op := t.operations.get(name)
		if op.script == nil || op.interfaceName == connections {
			continue
		}
		parameters := slices.DeleteFunc(op.parameters("Input"), func(p parameter) bool {
			return op.owner.holdsParameter(p.name) != "" || slices.ContainsFunc(extra, func(f field) bool { return f.name == p.name })
		})
		set.add(op.interfaceName, op.name, object{{"inputs", append(c.feed(op, parameters, search), extra...)}})
	}
}

// feed finds each parameter's value. A required one that no property
// feeds becomes an input of the service.
func (c *converter) feed(op *operation, parameters []parameter, search func(string) any) object {
	var inputs object
	for _, p := range parameters {
		value := search(p.name)
		if value == nil && p.required && op.runsByItself() {
			c.note(op.declaration, "%s of %s: no property feeds the parameter %q, so it is an input of the service",
				op.declaration, op.owner.name, p.name)
			value = c.input(p.name, &valueType{name: "string"})
		}
		inputs = append(inputs, field{p.name, value})
	}
	return inputs
}

// search looks for a parameter's value in a node and then beneath it.
func (n *node) search(parameter string) any {
	for _, below := range n.beneath() {
		if held := below.nodeType.holdsParameter(parameter); held != "" {
			return call("get_attribute", below.name, held)
		}
	}
	return nil
}

// search looks in the relationship and then in its ends, first in the one that
// the script does not run on. SOURCE_ or TARGET_ before the name picks an end.
func (r *relationship) search(onTarget bool) func(string) any {
	near, far := r.source, r.target
	if onTarget {
		near, far = far, near
	}
	return func(parameter string) any {
		if name, found := strings.CutPrefix(parameter, "SOURCE_"); found {
			return r.source.search(name)
		}
		if name, found := strings.CutPrefix(parameter, "TARGET_"); found {
			return r.target.search(name)
		}
		if r.ownType.holds(parameter) != nil {
			return call("get_attribute", "SELF", parameter)
		}
		if value := far.search(parameter); value != nil {
			return value
		}
		return near.search(parameter)
	}
}
