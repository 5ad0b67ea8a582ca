package xmlconvert

import (
	"regexp"
	"strings"
	"sync"
)

// outputs turns the service's own properties, and their mappings, into outputs.
func (c *converter) outputs(boundary *element) object {
	var outputs ordered[object]
	for _, mapping := range boundary.all("Properties", "PropertyMappings", "PropertyMapping") {
		name := lastStep(mapping.attr("serviceTemplatePropertyRef"))
		if value := c.mappedValue(mapping.attr("targetObjectRef"), mapping.attr("targetPropertyRef")); value != nil && name != "" {
			outputs.set(name, object{{"value", value}})
		} else {
			c.note(mapping, "the mapping of %q to %q is not understood and is left out; write it as an output", name, mapping.attr("targetPropertyRef"))
		}
	}
	for _, e := range propertyElements(boundary) {
		if e.parent.name != "PropertyMappings" && !outputs.has(e.name) && !e.isEmpty() {
			outputs.set(e.name, object{{"value", nested(e)}})
		}
	}
	return outputs.object()
}

// mappedValue reads an XPath to a node's property, or OpenTOSCA's concat('text', Node.Properties.Name).
func (c *converter) mappedValue(nodeName, reference string) any {
	arguments, isConcat := strings.CutPrefix(strings.TrimSpace(reference), "concat(")
	if !isConcat {
		if read, source := c.read(nodeName, lastStep(reference)); source != nil {
			return read
		}
		return nil
	}
	var parts []any
	for _, argument := range concatArgument().FindAllString(strings.TrimSuffix(arguments, ")"), -1) {
		if argument[0] == '\'' || argument[0] == '"' {
			parts = append(parts, argument[1:len(argument)-1])
			continue
		}
		nodeName, propertyName, _ := strings.Cut(argument, ".Properties.")
		read, source := c.read(nodeName, propertyName)
		if source == nil {
			return nil
		}
		parts = append(parts, read)
	}
	if len(parts) == 0 {
		return nil
	}
	return object{{"concat", parts}}
}

var concatArgument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|"[^"]*"|[^\s,'"]+`) })

// lastStep returns the name that an XPath ends in, written as /ns:Name or as /*[local-name()='Name'].
func lastStep(xpath string) string {
	if i := strings.LastIndex(xpath, "local-name()"); i >= 0 {
		name, _, _ := strings.Cut(strings.TrimLeft(xpath[i+len("local-name()"):], ` ='"`), "]")
		return strings.TrimRight(name, ` '"`)
	}
	return strings.TrimSpace(xpath[strings.LastIndexAny(xpath, "/:")+1:])
}
