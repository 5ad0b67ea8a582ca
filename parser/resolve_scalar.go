package parser

import (
	"maps"
	"math"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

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
	r.grow(partsPerUnit*len(s.units)*max(1, len(s.prefixes)), t.Position)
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
