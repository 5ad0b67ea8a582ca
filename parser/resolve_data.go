package parser

import (
	"slices"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

var schemaGrammar = grammar{"a schema", "type key_schema entry_schema", "constraints required default status", "validation"}

// shape sets what a schema takes from a data type. Its properties wait for
// complete, since they may refer back to it.
func (t *Type) shape() {
	if t.stage != linked || t.Kind != DataKind {
		return
	}
	t.stage = shaping
	if parent := t.Parent; parent != nil {
		parent.shape()
		t.Primitive, t.Units, t.Schema, t.scale = parent.Primitive, parent.Units, parent.Schema, parent.scale
		t.broken = t.broken || parent.broken
	}
	t.Schema.Type = t
	r := t.unit.about(NodeKind)
	if !t.broken {
		r.readScale(t, t.body)
		r.refineSchema(&t.Schema, t.body)
	}
	t.stage = shaped
}

func (r reader) checkDataType(t *Type, body *yamldoc.Node) {
	key, properties := body.Entry("properties")
	switch {
	case t.broken:
	case t.Primitive != Object && properties.Len() > 0:
		r.errorf(key.Position, "%q derives from a built-in type, so it cannot have properties", t.Name).Hint("remove them, or its derived_from")
	case !r.strict() || t.Normative():
	case properties.Is(yamldoc.Map) && properties.Len() == 0:
		r.errorf(key.Position, `"properties" of a data type may not be empty`).Hint("add a property, or remove the key")
	case properties == nil && t.Parent == nil:
		r.errorf(t.Position, "the data type %q needs derived_from or properties", t.Name)
	case (t.Primitive == List || t.Primitive == Map) && t.Schema.Entry == nil && r.pedantic():
		r.errorf(t.Position, "the data type %q needs an entry_schema", t.Name).Hint("say what type its entries have")
	}
}

// schema reads a schema definition in its long or short form.
func (r reader) schema(key, n *yamldoc.Node, inherited *Schema) *Schema {
	var s Schema
	if inherited != nil {
		s = *inherited
	}
	if n.IsScalar() {
		r.retype(&s, n)
	} else if r.fields(key, n, schemaGrammar) {
		r.checkHeader(n)
		if inherited == nil && (!r.legacy() || n.Get("constraints") == nil) {
			r.require(key, n, "type")
		}
		r.retype(&s, n.Get("type"))
		r.refineSchema(&s, n)
	}
	return &s
}

// retype gives s the data type that named names, keeping what s had added to
// its former type. It reports whether the new type derives from the old.
func (r reader) retype(s *Schema, named *yamldoc.Node) bool {
	if named == nil || named.Is(yamldoc.Null) && named.Text == "" {
		return true
	}
	if named.Is(yamldoc.Null) {
		named = &yamldoc.Node{Kind: yamldoc.String, Text: named.Text, Position: named.Position}
	}
	if r.excusesAbsentType(named) {
		return true
	}
	t := r.typeNamed(named, DataKind)
	if t != nil {
		t.shape()
	}
	switch {
	case t == nil || t.broken:
		*s = Schema{broken: true}
	case t.Primitive == Scalar && t.Units == nil:
		r.errorf(named.Position, "%q has no units, so no value can be of this type", t.Name).Hint("derive a data type with units from it")
		*s = Schema{broken: true}
	case !r.checkRefines(named, t, s.Type):
		*s = t.Schema
		return false
	case t != s.Type:
		former := *s
		*s = t.Schema
		for _, clause := range former.Validation {
			if !slices.Contains(s.Validation, clause) {
				s.Validation = append(slices.Clip(s.Validation), clause)
			}
		}
		if s.Key == nil {
			s.Key = former.Key
		}
		if s.Entry == nil {
			s.Entry = former.Entry
		}
	}
	return true
}

// refineSchema adds the key and entry schemas and the constraints in body.
func (r reader) refineSchema(s *Schema, body *yamldoc.Node) {
	if key, n := body.Entry("key_schema"); n != nil && r.takes(s, key, Map) {
		s.Key = r.schema(key, n, s.Key)
		if !r.legacy() && s.Key.primitive() != String && s.Key.primitive() != Any {
			r.errorf(n.Position, "the keys of a map must be strings, not of type %q", s.Key.Type.Name).Hint("use string or a type derived from it")
			s.Key = nil
		}
	}
	if key, n := body.Entry("entry_schema"); n != nil && r.takes(s, key, List, Map) {
		s.Entry = r.schema(key, n, s.Entry)
	}
	if r.legacy() {
		s.Validation = append(slices.Clip(s.Validation), r.constraints(body, s)...)
	}
	if n := body.Get("validation"); n != nil && r.version == tosca2 {
		s.Validation = append(slices.Clip(s.Validation), r.validation(n, *s))
	}
}

// takes reports whether the schema's type is one that may have the key.
func (r reader) takes(s *Schema, key *yamldoc.Node, allowed ...Primitive) bool {
	if s.primitive() == Any || slices.Contains(allowed, s.primitive()) {
		return true
	}
	r.refinementf(key.Position, "%s has no meaning for the type %q", key.Text, s.Type.Name).Hint("remove it: only a map has keys, and only a list or map has entries")
	return false
}

func (s *Schema) primitive() Primitive {
	if s == nil || s.Type == nil {
		return Any
	}
	return s.Type.Primitive
}

// entry returns the schema of a list's or map's entries. A type that contains
// itself has it only on its own Schema.
func (s *Schema) entry() *Schema {
	switch {
	case s == nil:
		return nil
	case s.Entry == nil && s.Type != nil:
		return s.Type.Schema.Entry
	}
	return s.Entry
}

// excusesAbsentType warns of an unknown type in the input of an operation that has no
// implementation. A misspelt name stays an error, since it may be that of a secret's type.
func (r reader) excusesAbsentType(named *yamldoc.Node) bool {
	name := named.Text
	if !r.idle || !r.lenient() || r.missingImport || !named.Is(yamldoc.String) ||
		r.primitive(name) != nil || r.findType(DataKind, name) != nil || len(r.declarations[symbol{DataKind, name}]) > 0 {
		return false
	}
	r.onTime(named.Position)
	if diag.Closest(name, r.namesOf(DataKind)) != "" {
		return false
	}
	r.advisef(slipIdleInput, named.Position, "there is no data type %q, so this input takes any value", name).
		Hint("define it, or import the file that does")
	return true
}
