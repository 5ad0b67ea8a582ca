package parser

import (
	"maps"
	"math"
	"slices"
	"strings"

	"opera/parser/value"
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
	case !r.pedantic():
	case properties.Is(yamldoc.Map) && properties.Len() == 0:
		r.errorf(key.Position, `"properties" of a data type may not be empty`).Hint("add a property, or remove the key")
	case properties == nil && t.Parent == nil:
		r.errorf(t.Position, "the data type %q needs derived_from or properties", t.Name)
	case (t.Primitive == List || t.Primitive == Map) && t.Schema.Entry == nil:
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
		r.headerOf(key, n, Header{})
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
	t := r.typeNamed(named, DataKind)
	if t != nil {
		t.shape()
	}
	switch {
	case t == nil || t.broken:
		*s = Schema{}
	case t.Primitive == Scalar && t.Units == nil:
		r.errorf(named.Position, "%q has no units, so no value can be of this type", t.Name).Hint("derive a data type with units from it")
		*s = Schema{}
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
	r.refinementf(key.Position, "the type %q takes no %s", s.Type.Name, key.Text).Hint("remove it, or make the type a list or a map")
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

// A scale is the definition of a scalar type of TOSCA 2.0.
type scale struct {
	number          *Type // of the number before the unit
	units, prefixes map[string]float64
	canonical       string
}

// maxUnits bounds the product of a scalar type's units and prefixes.
const maxUnits = 10_000

func (r reader) readScale(t *Type, body *yamldoc.Node) {
	defines := false
	for key := range body.Entries() {
		if hasWord("data_type units prefixes canonical_unit", key.Text) && r.version == tosca2 {
			if defines = true; t.Primitive != Scalar || t.scale == nil && t.Units != nil {
				r.errorf(key.Position, "only a type derived from scalar takes %q", key.Text).Hint("add %q", "derived_from: scalar")
				return
			}
		}
	}
	if t.Primitive != Scalar || !defines && t.Units != nil {
		return
	}
	before := len(r.problems)
	s := r.scale(t, body)
	if !r.problems[before:].HasErrors() {
		r.checkScale(t, s, body)
	}
	if t.broken = r.problems[before:].HasErrors(); !t.broken {
		t.scale, t.Units = s, value.NewUnits(s.units, s.prefixes, s.canonical)
		t.Units.Integer = s.number.Primitive == Integer
	}
}

// scale reads a scalar type's keys over those that it inherits.
func (r reader) scale(t *Type, body *yamldoc.Node) *scale {
	s := scale{number: primitives()["float"]}
	if t.scale != nil {
		s = *t.scale
	} else {
		r.require(t.name, body, "units")
	}
	named := body.Get("data_type")
	if number := r.typeNamed(named, DataKind); number != nil {
		switch number.shape(); {
		case number.Primitive != Integer && number.Primitive != Float:
			r.errorf(named.Position, "the number of a scalar cannot be of type %q", number.Name).Hint("use integer, float or a type derived from them")
		case t.scale != nil && number != s.number:
			r.errorf(named.Position, "a derived scalar type cannot change its data_type").Hint("remove this line")
		}
		s.number = number
	}
	if canonical := r.text(body, "canonical_unit"); canonical != "" {
		if t.scale != nil && canonical != s.canonical {
			r.errorf(body.Get("canonical_unit").Position, "a derived scalar type cannot add or change its canonical_unit").Hint("remove this line")
		}
		s.canonical = canonical
	}
	s.units = r.multipliers(body, "units", s.units, s.number)
	s.prefixes = r.multipliers(body, "prefixes", s.prefixes, s.number)
	return &s
}

func (r reader) multipliers(body *yamldoc.Node, key string, inherited map[string]float64, number *Type) map[string]float64 {
	title, n := body.Entry(key)
	if !r.expect(title, n, yamldoc.Map) {
		return inherited
	}
	if n.Len() == 0 {
		r.errorf(title.Position, "%q needs at least one entry", key)
	}
	all := map[string]float64{}
	maps.Copy(all, inherited)
	for name, size := range n.Entries() {
		former, known := inherited[name.Text]
		switch {
		case !name.Is(yamldoc.String) || strings.ContainsAny(name.Text, " \t") || name.Text == "" && key == "units":
			r.errorf(name.Position, "the names in %q must be strings without spaces", key)
		case !size.Is(yamldoc.Int) && !size.Is(yamldoc.Float) || !(size.Float() > 0):
			r.errorf(size.Position, "the multiplier of %q must be a number above zero", name.Text)
		case number.Primitive == Integer && (key == "units" && !size.Is(yamldoc.Int) || size.Float() != math.Trunc(size.Float())):
			r.errorf(size.Position, "the multiplier of %q must be an integer, as the data_type is", name.Text)
		case known && former != size.Float():
			r.errorf(size.Position, "a derived scalar type cannot change the multiplier of %q", name.Text)
		}
		all[name.Text] = size.Float()
	}
	return all
}

func (r reader) checkScale(t *Type, s *scale, body *yamldoc.Node) {
	if len(s.units)*max(1, len(s.prefixes)) > maxUnits {
		r.errorf(t.Position, "%q has more than the limit of %d units", t.Name, maxUnits)
		return
	}
	if len(s.prefixes) > 0 && len(s.units) > 1 && t.scale == nil {
		r.slipf(slipGrammar, t.Position, "%q has prefixes, so it may have only one unit", t.Name).Hint("list each prefixed unit under units instead")
	}
	var ones []string
	sizes := value.NewUnits(s.units, s.prefixes, "").Multipliers
	for _, unit := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[unit] == 1 {
			ones = append(ones, unit)
		}
	}
	canonical := body.Get("canonical_unit")
	switch {
	case len(ones) == 0 || !slices.Contains(slices.Collect(maps.Values(s.units)), 1):
		r.errorf(t.Position, "%q needs a unit, and a prefix if it has any, whose multiplier is 1", t.Name)
	case canonical != nil && !slices.Contains(ones, s.canonical):
		r.errorf(canonical.Position, "the canonical unit must be a unit whose multiplier is 1, and %q is not", s.canonical).Hint("use %s", strings.Join(ones, " or "))
	case len(ones) > 1 && s.canonical == "" && t.scale == nil:
		r.errorf(t.Position, "%q has several units whose multiplier is 1, so it needs a canonical_unit", t.Name).Hint("use %s", strings.Join(ones, " or "))
	}
}
