package xmlconvert

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A valueType is the type of the properties and inputs that pass a value
// between them. It falls back to string if one of them does not fit, which may
// turn up late, so values stay text until they are written.
type valueType struct {
	name   string
	sameAs *valueType
}

func (v *valueType) root() *valueType {
	for v.sameAs != nil {
		v = v.sameAs
	}
	return v
}

func (v *valueType) join(other *valueType) {
	if v, other = v.root(), other.root(); v != other {
		if v.name != other.name {
			v.name = "string"
		}
		other.sameAs = v
	}
}

// MarshalJSON implements json.Marshaler.
func (v *valueType) MarshalJSON() ([]byte, error) { return json.Marshal(v.root().name) }

func (v *valueType) parse(text string) (value any, fits bool) {
	var err error
	switch v.root().name {
	case "integer":
		value, err = strconv.ParseInt(text, 10, 64)
	case "boolean":
		value, err = strconv.ParseBool(text)
	case "float":
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
	default:
		return text, true
	}
	return value, err == nil
}

func typeForXSD(name string) *valueType {
	switch strings.ToLower(name[strings.LastIndex(name, ":")+1:]) {
	case "integer", "int", "long", "short", "positiveinteger", "nonnegativeinteger", "unsignedint", "unsignedshort":
		return &valueType{name: "integer"}
	case "float", "double", "decimal":
		return &valueType{name: "float"}
	case "boolean":
		return &valueType{name: "boolean"}
	}
	return &valueType{name: "string"}
}

// A literal is text that is written as a value of its type.
type literal struct {
	text      string
	valueType *valueType
}

// MarshalJSON implements json.Marshaler.
func (l literal) MarshalJSON() ([]byte, error) {
	value, _ := l.valueType.parse(l.text)
	return json.Marshal(value)
}

type property struct {
	valueType    *valueType
	description  string
	defaultValue any
}

// yaml makes every property optional, as an XML template may leave any of them empty.
func (p *property) yaml() any {
	return object{{"type", p.valueType}, {"description", p.description}, {"required", false}, {"default", p.defaultValue}}
}

func propertiesOf(t *entityType) *ordered[*property] { return &t.properties }

func attributesOf(t *entityType) *ordered[*property] { return &t.attributes }

// holds returns the property or attribute of that name, or nil.
func (t *entityType) holds(name string) *property {
	if p, found := inherited(t, name, propertiesOf); found {
		return p
	}
	p, _ := inherited(t, name, attributesOf)
	return p
}

// defineProperties reads Winery's list of keys and types.
func (c *converter) defineProperties(t *entityType, definition *element) {
	for _, list := range definition.all("PropertiesDefinition") {
		list.attr("elementname")
		list.attr("namespace")
		if schema := list.attr("element") + list.attr("type"); schema != "" && len(definition.all("PropertiesDefinition", "properties")) == 0 {
			c.note(list, "%s: the XML schema %s is not read; the properties that templates set are declared as strings", definition, schema)
		}
		for _, e := range list.all("properties") {
			c.defineProperty(t, e)
		}
	}
}

func (c *converter) defineProperty(t *entityType, e *element) {
	for _, bookkeeping := range []string{"required", "derivedFromStatus", "derivedFromType"} {
		e.child(bookkeeping).skip()
	}
	name := e.child("key").content()
	p := &property{valueType: typeForXSD(e.child("type").content()), description: e.child("description").content()}
	if value := e.child("defaultValue"); value.content() != "" {
		p.defaultValue = c.literal(value, p.valueType)
	}
	old := t.holds(name)
	if old != nil {
		old.valueType.join(p.valueType)
	}
	if name != "" && (old == nil || p.defaultValue != nil || p.description != "") {
		t.properties.set(name, p)
	}
}

func (c *converter) literal(e *element, valueType *valueType) literal {
	if _, fits := valueType.parse(e.content()); !fits {
		c.note(e, "%s does not hold a valid %s, so the property is declared as a string", e.name, valueType.root().name)
		valueType.root().name = "string"
	}
	return literal{e.content(), valueType}
}

// values converts the Properties of a template, declaring in t those that it lacks.
func (c *converter) values(t *entityType, template *element) object {
	var values ordered[any]
	for _, e := range propertyElements(template) {
		if e.isEmpty() && e.parent.parent == template {
			continue // a wrapper with nothing in it
		}
		p, found := inherited(t, e.name, propertiesOf)
		if !found {
			p = t.declare(e)
		}
		switch {
		case e.isEmpty():
		case values.has(e.name), (len(e.children) > 0) != (p.valueType.root().name == "map"):
			e.read = false
		case len(e.children) > 0:
			values.set(e.name, nested(e))
		default:
			values.set(e.name, c.value(e, p.valueType))
		}
	}
	return values.object()
}

// propertyElements returns the values below Properties, which usually wraps them in one more element.
func propertyElements(template *element) []*element {
	var values []*element
	for _, wrapper := range template.all("Properties", "*") {
		if len(wrapper.children) == 0 {
			values = append(values, wrapper)
		}
		values = append(values, wrapper.all("*")...)
	}
	return values
}

func (t *entityType) declare(value *element) *property {
	p := t.holds(value.name)
	switch {
	case p != nil:
	case len(value.children) > 0:
		p = &property{valueType: &valueType{name: "map"}}
	default:
		p = &property{valueType: &valueType{name: "string"}}
	}
	t.properties.set(value.name, p)
	return p
}

func nested(e *element) any {
	if len(e.children) == 0 {
		return e.content()
	}
	var lists ordered[[]any]
	for _, child := range e.all("*") {
		lists.set(child.name, append(lists.get(child.name), nested(child)))
	}
	return lists.render(func(list []any) any {
		if len(list) == 1 {
			return kept{list[0]}
		}
		return list
	})
}

// value converts OpenTOSCA's "get_input: name" and "get_property: node name", or else plain text.
func (c *converter) value(e *element, valueType *valueType) any {
	function, rest, _ := strings.Cut(e.content(), ":")
	arguments := strings.Fields(rest)
	switch {
	case function == "get_input" && len(arguments) > 0:
		return c.input(strings.TrimSpace(rest), valueType)
	case function == "get_property" && len(arguments) == 2:
		if read, source := c.read(arguments[0], arguments[1]); source != nil {
			valueType.join(source.valueType)
			return read
		}
		c.note(e, "%s: there is no node %q with a property %q, so the text is kept as it is", e.name, arguments[0], arguments[1])
	}
	return c.literal(e, valueType)
}

func (c *converter) input(name string, valueType *valueType) object {
	if c.inputs.has(name) {
		c.inputs.get(name).join(valueType)
	} else {
		c.inputs.set(name, valueType)
	}
	return call("get_input", name)
}

// read returns a call that reads a node's property, and that property, or nil if there is none.
func (c *converter) read(nodeName, propertyName string) (object, *property) {
	n := c.nodes.get(nodeName)
	if n == nil {
		return nil, nil
	}
	return call("get_attribute", nodeName, propertyName), n.nodeType.holds(propertyName)
}

// holdsParameter returns the name under which t holds the value for an
// operation's parameter, or "". The names for an address stand for each other.
func (t *entityType) holdsParameter(name string) string {
	if slices.Contains(addressNames, name) && t.holds(name) == nil {
		return t.firstHeld(addressNames)
	}
	return t.firstHeld([]string{name})
}

func (t *entityType) firstHeld(names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return t.holds(name) != nil }); i >= 0 {
		return names[i]
	}
	return ""
}
