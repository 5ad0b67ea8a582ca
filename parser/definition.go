package parser

import (
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

// A use is the kind of thing that a Definition declares.
type use struct {
	noun    string
	grammar grammar
	// parameter needs no type, and may be a bare value or mapping at once.
	parameter bool
	// incoming is mapped to an attribute instead of given a value.
	incoming bool
	// closed only refines what is already defined.
	closed bool
	// fromOutside marks the inputs of a service or a workflow.
	fromOutside bool
}

const (
	attributeKeys = "type default status key_schema entry_schema"
	propertyKeys  = attributeKeys + " required value"
	legacyKeys    = "constraints external-schema external_schema"
)

var (
	propertyUse  = use{noun: "property", grammar: grammar{"a property definition", propertyKeys, legacyKeys, "validation"}}
	attributeUse = use{noun: "attribute", grammar: grammar{"an attribute definition", attributeKeys, legacyKeys + " required", "validation"}}

	parameterGrammar = grammar{"a parameter definition", propertyKeys + " mapping", legacyKeys, "validation"}
	inputUse         = use{noun: "input", grammar: parameterGrammar, parameter: true}
	outputUse        = use{noun: "output", grammar: parameterGrammar, parameter: true}
	resultUse        = use{noun: "output", grammar: parameterGrammar, parameter: true, incoming: true}
)

func (u use) refining() use {
	u.closed = true
	return u
}

// ofPart returns a definition for item or entry i of e, which is a value of d.
func (d *Definition) ofPart(e *Expr, i int) *Definition {
	part := Definition{Header: Header{Name: d.Name}}
	if e.Form == MapForm {
		part.Name = e.Keys[i]
	}
	if d.primitive() == Object && d.Type.Properties.Has(part.Name) {
		return d.Type.Properties.Get(part.Name)
	}
	if entry := d.entry(); entry != nil {
		part.Schema = *entry
	}
	return &part
}

// definitions reads the section at key over the inherited definitions.
func (r reader) definitions(parent *yamldoc.Node, key string, inherited Table[*Definition], as use) Table[*Definition] {
	if parent.Get(key) == nil {
		return inherited
	}
	all := cloned(r, inherited)
	for name, body := range r.section(parent, key) {
		if as.closed && !inherited.Has(name.Text) {
			r.refinementf(name.Position, "the type has no %s %q to refine", as.noun, name.Text).Suggest(name.Text, inherited.Names())
		}
		all.set(name.Text, r.definition(name, body, inherited.Get(name.Text), as))
	}
	return all
}

// definition reads one definition, which refines inherited unless that is nil.
func (r reader) definition(name, body *yamldoc.Node, inherited *Definition, as use) *Definition {
	d := &Definition{Required: as.noun != attributeUse.noun, fromOutside: as.fromOutside}
	d.exact = name.Position.File.Location == libraryLocation || r.builtIn && hasWord(readByOpera, name.Text) || hasWord(hostSettings, name.Text)
	// The built-in types take shell commands and the like, in which braces are common.
	d.verbatim = as.noun == propertyUse.noun && name.Position.File.Location == libraryLocation && name.Text != "variables"
	if inherited != nil {
		*d = *inherited
		if d.fixed && !r.legacy() && !r.onlyDescribes(body) {
			r.errorf(name.Position, "the %s %q is fixed, so it cannot be refined", as.noun, name.Text).See(inherited.Position, "fixed here")
			return d
		}
	}
	if (inherited != nil || as.parameter) && !r.isDefinition(body, d, as) {
		d.Header = r.headerOf(name, nil, d.Header)
		r.shortDefinition(d, body, as)
		return d
	}
	d.Header = r.headerOf(name, body, d.Header)
	if body.IsScalar() {
		r.errorf(body.Position, "a type declares its %s %q with a map, not %s", as.noun, name.Text, body.Kind).Hint("write it like { type: string, default: ... }")
	}
	if body.IsScalar() || !r.fields(name, body, as.grammar) {
		d.Required = false
		return d
	}
	if inherited == nil && !as.parameter && !as.closed && !body.Get("type").Is(yamldoc.String) && (body.Get("type") == nil || body.Get("type").Text == "") {
		r.require(name, body, "type")
	}
	if !r.retype(&d.Schema, body.Get("type")) {
		d.Default, d.Value = nil, nil
	}
	r.refineSchema(&d.Schema, body)
	r.readRequired(d, body, inherited)
	if n := body.Get("status"); n != nil && r.strict() && !hasWord("supported unsupported experimental deprecated", strings.ToLower(n.Text)) {
		r.choice(n, "status", "supported unsupported experimental deprecated")
	}
	r.readValues(d, body, as)
	return d
}

func (r reader) onlyDescribes(body *yamldoc.Node) bool {
	for key := range body.Entries() {
		if !r.allows(grammar{}, key.Text) {
			return false
		}
	}
	return body.Is(yamldoc.Map)
}

// isDefinition tells the long form of a definition from a bare value.
func (r reader) isDefinition(body *yamldoc.Node, d *Definition, as use) bool {
	if !body.Is(yamldoc.Map) || r.isCall(body) {
		return body.Is(yamldoc.Null) && d.primitive() != Nil
	}
	known := 0
	for key := range body.Entries() {
		if hasWord(as.grammar.common, key.Text) || hasWord("description metadata constraints validation", key.Text) {
			known++
		}
	}
	switch d.primitive() {
	case Map, Object:
		return known == body.Len()
	case Any:
		return known == body.Len() || body.Get("type").IsScalar() || body.Get("value") != nil || body.Get("default") != nil
	}
	return true
}

func (r reader) shortDefinition(d *Definition, body *yamldoc.Node, as use) {
	switch {
	case as.incoming:
		d.Mapping, d.fixed = r.mapping(body), true
	case as.noun == attributeUse.noun || as.noun == propertyUse.noun && r.version < "1.3":
		d.Default = r.defaultFor(d, as, body)
	default:
		d.Value, d.fixed = r.valueFor(d, as.noun, body), true
	}
}

func (r reader) readRequired(d *Definition, body *yamldoc.Node, inherited *Definition) {
	d.Required = r.boolean(body, "required", d.Required)
	if inherited != nil && inherited.Required && !d.Required {
		r.refinementf(body.Get("required").Position, "%q is required by the parent type, so it cannot become optional", d.Name).Hint("give it a default instead")
	}
}

func (r reader) readValues(d *Definition, body *yamldoc.Node, as use) {
	given := func(key string) *yamldoc.Node {
		if n := body.Get(key); n != nil && (!n.Is(yamldoc.Null) || r.pedantic() || d.primitive() == Nil) {
			return n
		}
		return nil
	}
	if n := given("default"); n != nil {
		d.Default = r.defaultFor(d, as, n)
		if r.legacy() && as.parameter {
			d.Value = nil // xOpera's inputs take either key, and the derived type's wins
		}
	} else if d.Default != nil && d.Default.Form == LiteralForm && !d.Default.Invalid && d.Default.leeway&reportedShape == 0 && given("value") == nil {
		r.recheckDefault(d, as)
	}
	fixed, mapping := given("value"), given("mapping")
	switch {
	case fixed != nil && mapping != nil:
		r.errorf(mapping.Position, `a parameter takes "value" or "mapping", not both`).Hint("remove one of them")
	case mapping != nil:
		d.Mapping, d.fixed = r.mapping(mapping), true
	case fixed != nil && as.incoming && r.legacy():
		d.Mapping = r.mapping(fixed)
	case fixed != nil && as.noun == propertyUse.noun && r.version < "1.3":
		key, _ := body.Entry("value")
		r.slipf(slipStrayValue, key.Position, `a property has a fixed "value" only since TOSCA 1.3, and this file is %s`, r.version).Hint(`write "default"`)
		if d.Default == nil {
			d.Default = r.defaultFor(d, as, fixed)
		}
	case fixed != nil:
		d.Value, d.fixed = r.valueFor(d, as.noun, fixed), true
	}
}

// defaultFor reads a default. Those of data types are filled into one another,
// so that a few lines could stand for a vast value.
func (r reader) defaultFor(d *Definition, as use, n *yamldoc.Node) *Expr {
	if empty := r.misfitDefault(d, as, n); empty != nil {
		return empty
	}
	e := r.valueFor(d, as.noun, n)
	if e.size() > value.MaxSize {
		r.errorf(n.Position, "with the defaults of its type, %v", value.ErrTooLarge).Hint("nest fewer defaults")
		return invalid(n.Position)
	}
	return e
}

// recheckDefault drops an inherited default that a refinement no longer allows,
// so that templates must give a value.
func (r reader) recheckDefault(d *Definition, as use) {
	converted, problems := d.Convert(d.Default.Literal, as.noun, d.Default.Position)
	if !problems.HasErrors() {
		d.Default = &Expr{Position: d.Default.Position, Literal: converted}
		return
	}
	r.refinementf(d.Position, "the inherited default of %q does not fit this refinement", d.Name).Hint("give it a new default").See(d.Default.Position, "inherited from here")
	d.Default = nil
}
