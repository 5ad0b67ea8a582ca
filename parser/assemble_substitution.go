package parser

import (
	"cmp"
	"slices"

	"opera/parser/yamldoc"
)

var (
	substitutionGrammar = grammar{what: "a substitution mapping",
		common: "node_type substitution_filter properties attributes capabilities requirements interfaces"}
	longMappingGrammar = grammar{what: "a mapping", common: "mapping value properties attributes"}
)

func (r serviceReader) readSubstitution(key, body *yamldoc.Node) {
	if body == nil || body.Is(yamldoc.Null) && !r.pedantic() || !r.fields(key, body, substitutionGrammar) {
		return
	}
	t := r.typeNamed(r.require(key, body, "node_type"), NodeKind).complete()
	if t == nil || t.broken {
		return
	}
	s := &Substitution{Position: key.Position, Type: t, Filter: r.nodeFilter(body, "substitution_filter", t)}
	r.service.Substitution = s
	s.Properties = r.valueMappings(body, "properties")
	s.Attributes = r.valueMappings(body, "attributes")
	for name, n := range r.section(body, "capabilities") {
		if mapping := r.capabilityMapping(name, n); mapping != nil {
			s.Capabilities.set(name.Text, mapping)
		}
	}
	r.readRequirementMappings(s, body)
	for name, n := range r.section(body, "interfaces") {
		r.readInterfaceMapping(s, name, n)
	}
	r.checkInputsMapped(s)
}

func (r serviceReader) valueMappings(parent *yamldoc.Node, key string) []*ValueMapping {
	title, body := parent.Entry(key)
	if !r.expect(title, body, yamldoc.Map) {
		return nil
	}
	var mappings []*ValueMapping
	for name, n := range body.Entries() {
		m := &ValueMapping{Position: name.Position}
		if d := r.mappedDefinition(m, name, key); d != nil && r.readMappedValue(m, d, n, key) {
			mappings = append(mappings, m)
		}
	}
	return mappings
}

// mappedDefinition finds the property or attribute that a mapping's key names.
func (r serviceReader) mappedDefinition(m *ValueMapping, name *yamldoc.Node, key string) *Definition {
	read := call(name.Position, "get_property", literal(name.Position, Self))
	if key == "attributes" {
		read.Function = "get_attribute"
	}
	if name.IsScalar() {
		read.Args = append(read.Args, literal(name.Position, name.Text))
	}
	for item := range name.Items() {
		read.Args = append(read.Args, dataOf(item))
	}
	if !r.readPath(read, true) {
		return nil
	}
	m.Name, m.Steps = read.Args[0].name(), read.Path.Steps
	c := checker{parser: r.parser, service: r.service, from: r.unit, self: &place{t: r.service.Substitution.Type, kind: NodeKind, exact: true}}
	s := c.check(read)
	if read.Invalid {
		return nil
	}
	d := &Definition{Header: Header{Name: m.Name}}
	if s != nil {
		d.Schema = *s
	}
	return d
}

func (r serviceReader) readMappedValue(m *ValueMapping, d *Definition, n *yamldoc.Node, key string) bool {
	noun, parameters := inputUse.noun, r.service.Inputs
	if key == "attributes" {
		noun, parameters = outputUse.noun, r.service.Outputs
	}
	if r.legacy() && hasAny(n, "mapping value") && r.fields(n, n, longMappingGrammar) {
		if n.Get("mapping") == nil {
			m.Value = r.valueFor(d, propertyUse.noun, n.Get("value"))
			return true
		}
		n = n.Get("mapping")
	}
	if n.Is(yamldoc.List) && n.Len() == 1 {
		n = &n.Children[0]
	} else if r.legacy() && n.Is(yamldoc.List) && n.Len() > 1 && r.has(nodeNoun, &n.Children[0]) {
		return r.mapToNode(m, d, n, key)
	} else if r.legacy() && !parameters.Has(n.Text) && key == "properties" {
		return r.mapToConstant(m, d, n)
	}
	if !r.isName(n) {
		return false
	}
	parameter := parameters.Get(n.Text)
	if parameter == nil {
		r.service.unknown(noun, n.Text, n.Position).Suggest(n.Text, parameters.Names())
		return false
	}
	m.Parameter = n.Text
	if key == "properties" && !parameter.accepts(&d.Schema) || key == "attributes" && !d.accepts(&parameter.Schema) {
		r.refinementf(n.Position, "%q is of type %q, but the %s %q is of type %q", d.Name, d.Type.Name, noun, n.Text, parameter.Type.Name)
	}
	return true
}

// mapToConstant reads the 1.x forms that give a value, or get_input of one.
func (r serviceReader) mapToConstant(m *ValueMapping, d *Definition, n *yamldoc.Node) bool {
	m.Value = r.valueFor(d, propertyUse.noun, n)
	if m.Value.Calls("get_input") && r.service.Inputs.Has(m.Value.Args[0].name()) {
		m.Parameter, m.Value = m.Value.Args[0].name(), nil
	}
	return true
}

// mapToNode reads the 1.x form that names a property or attribute of an inner
// node. A property gets there through an input made for it.
func (r serviceReader) mapToNode(m *ValueMapping, d *Definition, n *yamldoc.Node, key string) bool {
	if key == "attributes" {
		m.Value = r.mapping(n)
		return true
	}
	node := r.node(&n.Children[0])
	if node == nil {
		return false
	}
	owner, name := &node.Entity, &n.Children[len(n.Children)-1]
	if c := node.Capability(n.Children[1].Text); c != nil && n.Len() == 3 {
		node.Capabilities.set(c.Name, c)
		owner = &c.Entity
	}
	if !owner.Type.Properties.Has(name.Text) {
		r.unknownAssignment(name, propertyUse.noun, owner.Type)
		return false
	}
	m.Parameter = r.service.Substitution.Type.Name + "." + m.Name
	d.Name, d.Position, d.Default = m.Parameter, m.Position, owner.Property(name.Text)
	r.service.Inputs.set(d.Name, d)
	r.service.declared[templateName{inputUse.noun, d.Name}] = node.Position
	owner.Properties.set(name.Text, call(name.Position, "get_input", literal(name.Position, d.Name)))
	return true
}

func (r serviceReader) checkInputsMapped(s *Substitution) {
	if !r.pedantic() || r.problems.HasErrors() {
		return
	}
	for name, input := range r.service.Inputs.All() {
		if input.Required && input.Expr() == nil && !slices.ContainsFunc(s.Properties, func(m *ValueMapping) bool { return m.Parameter == name }) {
			r.errorf(input.Position, "no property is mapped to the required input %q", name).Hint("map one, or give the input a default")
		}
	}
}

// pair reads [ node template, name ].
func (r serviceReader) pair(n *yamldoc.Node, noun string) (*NodeTemplate, *yamldoc.Node) {
	if !n.Is(yamldoc.List) || n.Len() != 2 {
		r.errorf(n.Position, "this mapping must name a node template and its %s", noun).Hint("write it like [ node, %s ]", noun)
		return nil, nil
	}
	if !r.isName(&n.Children[1]) {
		return nil, nil
	}
	return r.node(&n.Children[0]), &n.Children[1]
}

func (r serviceReader) capabilityMapping(name, body *yamldoc.Node) *CapabilityMapping {
	t := r.service.Substitution.Type
	outer := t.Capabilities.Get(name.Text)
	if outer == nil {
		r.errorf(name.Position, "the node type %q has no capability %q", t.Name, name.Text).Suggest(name.Text, t.Capabilities.Names())
		return nil
	}
	m := &CapabilityMapping{Position: name.Position}
	if r.legacy() && body.Is(yamldoc.Map) && r.fields(name, body, longMappingGrammar) {
		m.Properties, m.Attributes = r.assignments(body, "properties", outer.Type), r.assignments(body, "attributes", outer.Type)
		if body = body.Get("mapping"); body == nil {
			return m
		}
	}
	node, named := r.pair(body, "capability")
	if node == nil {
		return nil
	}
	inner := node.Type.Capabilities.Get(named.Text)
	if inner == nil {
		r.errorf(named.Position, "%q has no capability %q", node.Name, named.Text).Suggest(named.Text, node.Type.Capabilities.Names())
		return nil
	}
	if !inner.Type.DerivesFrom(outer.Type.original()) {
		r.errorf(named.Position, "the capability %q is of type %q, but %q of %q is of type %q", outer.Name, outer.Type.Name, inner.Name, node.Name, inner.Type.Name).
			Hint("map it to a capability of the same type")
	}
	m.Node, m.Capability = node, inner.Name
	return m
}

func (r serviceReader) readInterfaceMapping(s *Substitution, name, body *yamldoc.Node) {
	i := s.Type.Interfaces.Get(name.Text)
	if i == nil {
		r.errorf(name.Position, "the node type %q has no interface %q", s.Type.Name, name.Text).Suggest(name.Text, s.Type.Interfaces.Names())
		return
	}
	if body.Is(yamldoc.List) && r.legacy() {
		r.mapInterfaceToNode(s, i, body)
		return
	}
	if !r.expect(name, body, yamldoc.Map) {
		return
	}
	for operation, n := range cmp.Or(body.Get("operations"), body).Entries() {
		switch {
		case !i.Operations.Has(operation.Text) && !i.Notifications.Has(operation.Text):
			r.errorf(operation.Position, "the interface %q has no operation %q", i.Name, operation.Text).Suggest(operation.Text, i.Operations.Names())
		case !r.isName(n):
		case !r.has(workflowNoun, n):
			r.service.unknown(workflowNoun, n.Text, n.Position).Suggest(n.Text, r.service.Workflows.Names())
		case r.service.Workflows.Has(n.Text):
			s.Operations = append(s.Operations, &OperationMapping{operation.Position, i.Name, operation.Text, r.service.Workflows.Get(n.Text)})
		}
	}
}

// mapInterfaceToNode reads [ node, interface ], which hands each operation to
// that node. Its lifecycle runs anyway, as part of the service.
func (r serviceReader) mapInterfaceToNode(s *Substitution, outer *Interface, body *yamldoc.Node) {
	node, named := r.pair(body, "interface")
	if node == nil {
		return
	}
	inner := node.Interfaces.Get(named.Text)
	if inner == nil {
		r.errorf(named.Position, "%q has no interface %q", node.Name, named.Text).Suggest(named.Text, node.Interfaces.Names())
		return
	}
	for name := range outer.Operations.Names() {
		if inner.Operations.Has(name) && !inner.Type.Is(StandardInterface) {
			w := &Workflow{Header: Header{Name: outer.Name + "." + name, Position: body.Position}}
			activity := &Activity{Position: body.Position, Interface: inner.Name, Name: name}
			w.Steps.set(name, &WorkflowStep{Header: w.Header, Subject: Subject{Node: node}, Activities: []*Activity{activity}})
			s.Operations = append(s.Operations, &OperationMapping{body.Position, outer.Name, name, w})
		}
	}
}

// markImplicitlyAbstract gives directives to the nodes that are abstract before
// TOSCA 1.3: those that nothing creates, and for which there is a substitute.
func (a *assembly) markImplicitlyAbstract(substitutes []*Service) {
	for n := range a.Nodes.Values() {
		standard := n.Interfaces.Get("Standard")
		if a.byFile[n.Position.File].version >= "1.3" || n.Directives != nil || standard != nil && standard.implements("create") {
			continue
		}
		if slices.ContainsFunc(substitutes, func(s *Service) bool { return s != a.Service && s.Substitution.Type == n.Type }) {
			n.Directives = []string{"substitute", "create"}
		}
	}
}

func (i *Interface) implements(operation string) bool {
	o := i.Operations.Get(operation)
	return o != nil && o.Implementation != nil
}
