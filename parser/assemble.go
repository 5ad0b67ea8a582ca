package parser

import (
	"cmp"
	"slices"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

var serviceGrammar = grammar{"a service template",
	"inputs outputs node_templates relationship_templates groups policies workflows substitution_mappings", "", "functions"}

// An assembly is a Service being put together from the files that it spans.
type assembly struct {
	*Service
	*parser
	// declared holds where each name was defined, also of what is left out.
	declared map[templateName]diag.Position
	reach    map[*unit]map[*unit]bool // see sees
	bodies   []func()                 // read once all names are known
}

type templateName struct{ noun, name string }

// The nouns of what a service template names.
const (
	nodeNoun         = "node template"
	relationshipNoun = "relationship template"
	groupNoun        = "group"
	policyNoun       = "policy"
	workflowNoun     = "workflow"
)

// A serviceReader reads one file's part of a service.
type serviceReader struct {
	reader
	service *assembly
}

func (r serviceReader) about(self Kind) serviceReader {
	r.self = self
	return r
}

func (u *unit) serviceTemplate() (key, body *yamldoc.Node) {
	if key, body = u.root.Entry("service_template"); body == nil || u.version != tosca2 {
		key, body = u.root.Entry("topology_template")
	}
	return key, body
}

// standsAlone reports whether a file's service template is kept apart from
// those of the files that import it.
func (u *unit) standsAlone() bool {
	_, body := u.serviceTemplate()
	return u == u.entry || body != nil && (u.options.Standard || body.Get("substitution_mappings") != nil)
}

// assemble reads the entry file's service, and then each that stands alone.
func (p *parser) assemble() []*assembly {
	var services []*assembly
	for _, u := range slices.Clone(p.units) {
		if u.standsAlone() {
			services = append(services, p.assembleService(u))
		}
	}
	p.runPending()
	return services
}

func (p *parser) assembleService(root *unit) *assembly {
	a := &assembly{
		Service: &Service{Header: root.header}, parser: p,
		declared: map[templateName]diag.Position{}, reach: map[*unit]map[*unit]bool{},
	}
	for _, u := range root.fragments() {
		key, body := u.serviceTemplate()
		if body != nil && u.fields(key, body, serviceGrammar) {
			serviceReader{u.about(NodeKind), a}.declareTemplates(key, body)
		}
	}
	for _, read := range a.bodies {
		read()
	}
	a.bodies = nil
	a.Incomplete = a.Incomplete || p.missingImport
	a.checkInlining()
	a.assignKeys()
	if _, body := root.serviceTemplate(); body.Is(yamldoc.Map) {
		a.Header = root.headerOf(&yamldoc.Node{Text: root.location, Position: body.Position}, body, root.header)
		serviceReader{root.about(NodeKind), a}.readSubstitution(body.Entry("substitution_mappings"))
	}
	return a
}

// fragments returns u and the files whose service templates merge into its own,
// each before those that it imports.
func (u *unit) fragments() []*unit {
	var all []*unit
	seen := map[*unit]bool{}
	var visit func(*unit)
	visit = func(next *unit) {
		seen[next], all = true, append(all, next)
		for _, imported := range next.imports {
			if !seen[imported.unit] && !imported.standsAlone() {
				visit(imported.unit)
			}
		}
	}
	visit(u)
	return all
}

// sees reports whether a file may name what is defined at a position, which it
// may if it defines or imports it.
func (a *assembly) sees(from *unit, at diag.Position) bool {
	owner := a.byFile[at.File]
	if owner == nil || from == owner || from.location == a.Name {
		return true
	}
	if a.reach[from] == nil {
		a.reach[from] = map[*unit]bool{}
		for _, u := range from.fragments() {
			a.reach[from][u] = true
		}
	}
	return a.reach[from][owner]
}

// isDeclared reports whether the service has a template of that name, whole or
// not, and complains if from may not name it.
func (a *assembly) isDeclared(from *unit, noun, name string, at diag.Position) bool {
	where, declared := a.declared[templateName{noun, name}]
	if declared && !a.sees(from, where) {
		a.errorf(at, "%s names the %s %q, which it neither defines nor imports", from.location, noun, name).
			Hint("each file must be valid alone: move the %s to a file that this one imports", noun).See(where, "defined here")
	}
	return declared
}

func (r serviceReader) has(noun string, name *yamldoc.Node) bool {
	return r.service.isDeclared(r.unit, noun, name.Text, name.Position)
}

// unknown reports a name that the service lacks, unless an import is missing.
func (a *assembly) unknown(noun, name string, at diag.Position) *diag.Diagnostic {
	if a.missingImport {
		return &diag.Diagnostic{}
	}
	return a.errorf(at, "there is no %s %q", noun, name)
}

// node returns the node template that name names, or nil.
func (r serviceReader) node(name *yamldoc.Node) *NodeTemplate {
	if !r.isName(name) {
		return nil
	}
	if !r.has(nodeNoun, name) {
		r.service.unknown(nodeNoun, name.Text, name.Position).Suggest(name.Text, r.service.Nodes.Names())
	}
	return r.service.Nodes.Get(name.Text)
}

// claim enters a name, and reports whether it was still free.
func (r serviceReader) claim(noun string, name *yamldoc.Node) bool {
	key := templateName{noun, name.Text}
	if first, taken := r.service.declared[key]; taken {
		r.errorf(name.Position, "the %s %q is defined twice", noun, name.Text).Hint("rename one of them").See(first, "also defined here")
		r.service.declared[key] = diag.Position{} // either file may name it now
		return false
	}
	r.service.declared[key] = name.Position
	return true
}

func (r serviceReader) then(read func()) { r.service.bodies = append(r.service.bodies, read) }

func (r serviceReader) declareTemplates(key, body *yamldoc.Node) {
	if r.pedantic() && body.Get("node_templates") == nil {
		r.require(key, body, "node_templates")
	}
	r.declareParameters(body, "inputs", &r.service.Inputs, inputUse)
	r.about(RelationshipKind).declareRelationships(body)
	r.declareNodes(body)
	r.about(GroupKind).declareGroups(body)
	r.about(PolicyKind).declarePolicies(body)
	r.declareWorkflows(body)
	r.declareParameters(body, "outputs", &r.service.Outputs, outputUse)
}

func (r serviceReader) declareParameters(parent *yamldoc.Node, key string, into *Table[*Definition], as use) {
	for name, body := range r.section(parent, key) {
		if r.claim(as.noun, name) {
			into.set(name.Text, r.serviceParameter(name, body, as))
		}
	}
}

// serviceParameter reads an input or output of a service or a workflow. An
// input's bare value is its default.
func (r reader) serviceParameter(name, body *yamldoc.Node, as use) *Definition {
	if as.noun == outputUse.noun {
		d := r.definition(name, body, nil, as)
		if d.Expr() == nil && d.Mapping != nil {
			d.Value = d.Mapping
		}
		return d
	}
	as.fromOutside = true
	if r.pedantic() && body.Is(yamldoc.List) {
		return &Definition{Header: r.headerOf(name, nil, Header{}), Required: true, Mapping: r.mapping(body)}
	}
	if r.pedantic() && !r.expect(name, body, yamldoc.Map) {
		return &Definition{Header: r.headerOf(name, nil, Header{})}
	}
	d := r.definition(name, body, nil, as)
	if body.Is(yamldoc.Map) && !r.isDefinition(body, &Definition{}, as) {
		r.fields(name, body, as.grammar)
	}
	d.Default, d.Value = cmp.Or(d.Value, d.Default), nil
	return d
}

// entity starts a template, and reports whether it is whole enough to go on.
// Its body is nil if it is a copy that failed.
func (r serviceReader) entity(name, body *yamldoc.Node, g grammar, kind Kind) (Entity, bool) {
	var t *Type
	if body != nil && r.fields(name, body, g) {
		t = r.typeNamed(r.require(name, body, "type"), kind).complete()
	}
	t.markUsed()
	settings := ""
	if kind == NodeKind {
		settings = settingsOf(t)
	}
	whole := t != nil && !t.broken
	if whole {
		r.onTime(name.Position)
	}
	r.service.Incomplete = r.service.Incomplete || !whole
	return Entity{Header: r.headerWith(settings, name, body, Header{}), Type: t}, whole
}
