package value

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Units describes a scalar type.
type Units struct {
	// Multipliers gives the size of each unit, with its prefix.
	Multipliers map[string]float64
	// Canonical is the unit of computed results.
	Canonical string
	// Integer says that the number must be whole.
	Integer bool
	// AnyCase lets a unit be written in any case where that is unambiguous.
	AnyCase bool
}

// NewUnits joins each prefix to each unit. Without prefixes the units stand
// alone, and an empty canonical unit is the first whose multiplier is one.
func NewUnits(units, prefixes map[string]float64, canonical string) *Units {
	if len(prefixes) == 0 {
		prefixes = map[string]float64{"": 1}
	}
	u := &Units{Multipliers: map[string]float64{}, Canonical: canonical}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		for prefix, factor := range prefixes {
			u.Multipliers[prefix+unit] = factor * units[unit]
		}
	}
	for _, unit := range u.names() {
		if u.Canonical == "" && u.Multipliers[unit] == 1 {
			u.Canonical = unit
		}
	}
	return u
}

// BuiltinUnits returns the units of a scalar-unit type of TOSCA 1.x, or nil.
func BuiltinUnits(typeName string) *Units { return builtinUnits()[typeName] }

var builtinUnits = sync.OnceValue(func() map[string]*Units {
	type sizes = map[string]float64
	prefixes := func(kilo string) sizes {
		return sizes{"": 1, kilo: 1e3, "Ki": 1 << 10, "M": 1e6, "Mi": 1 << 20, "G": 1e9, "Gi": 1 << 30, "T": 1e12, "Ti": 1 << 40}
	}
	types := map[string]*Units{
		"scalar-unit.size":      NewUnits(sizes{"B": 1}, prefixes("k"), ""),
		"scalar-unit.time":      NewUnits(sizes{"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}, nil, ""),
		"scalar-unit.frequency": NewUnits(sizes{"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}, nil, ""),
		"scalar-unit.bitrate":   NewUnits(sizes{"bps": 1, "Bps": 8}, prefixes("K"), ""),
	}
	for _, units := range types {
		units.AnyCase = true
	}
	// Bits and bytes differ only in case, so the usual kilo must be spelt out.
	maps.Copy(types["scalar-unit.bitrate"].Multipliers, sizes{"kbps": 1e3, "kBps": 8e3})
	return types
})

// names lists the units from the smallest up.
func (u *Units) names() []string {
	return slices.SortedFunc(maps.Keys(u.Multipliers), func(a, b string) int {
		return cmp.Or(cmp.Compare(u.Multipliers[a], u.Multipliers[b]), strings.Compare(a, b))
	})
}

func (u *Units) multiplier(unit string) (float64, bool) {
	if size, ok := u.Multipliers[unit]; ok || !u.AnyCase {
		return size, ok
	}
	found, matches := 0.0, 0
	for name, size := range u.Multipliers {
		if strings.EqualFold(name, unit) {
			found, matches = size, matches+1
		}
	}
	return found, matches == 1
}

// A Scalar is a number with a unit.
type Scalar struct {
	// Amount is the number times its unit's multiplier.
	Amount float64
	Units  *Units
	text   string
}

var scalarSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:(0x[0-9a-fA-F]+|0o[0-7]+)\s+|([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*)([^\s\d.]\S*)\s*$`)
})

// Parse reads a number and one of the units, with or without a space between.
func (u *Units) Parse(text string) (Scalar, error) {
	parts := scalarSyntax().FindStringSubmatch(text)
	if parts == nil {
		return Scalar{}, fmt.Errorf("it needs a number and then a unit, one of %s", strings.Join(u.names(), ", "))
	}
	size, ok := u.multiplier(parts[3])
	if !ok {
		return Scalar{}, fmt.Errorf("its unit must be one of %s", strings.Join(u.names(), ", "))
	}
	count, err := strconv.ParseFloat(parts[2], 64)
	if parts[1] != "" {
		var whole int64
		whole, err = strconv.ParseInt(parts[1], 0, 64)
		count = float64(whole)
	}
	if err != nil || math.IsInf(count*size, 0) {
		return Scalar{}, errors.New("its number is too large")
	}
	if u.Integer && count != math.Trunc(count) {
		return Scalar{}, errors.New("its number must be an integer")
	}
	return Scalar{Amount: count * size, Units: u, text: text}, nil
}

// scalar writes a computed amount in the canonical unit.
func (u *Units) scalar(amount float64) (any, error) {
	size := cmp.Or(u.Multipliers[u.Canonical], 1)
	// Fifteen digits drop the error of binary fractions, as in 0.1 + 0.2.
	count, err := strconv.ParseFloat(strconv.FormatFloat(amount/size, 'g', 15, 64), 64)
	if err != nil || math.IsInf(count, 0) || math.IsNaN(count) {
		return nil, errOverflow
	}
	if u.Integer {
		count = math.Trunc(count)
	}
	return Scalar{Amount: count * size, Units: u, text: strconv.FormatFloat(count, 'f', -1, 64) + " " + u.Canonical}, nil
}

// amount reads a Scalar of this type, or a string that would be one.
func (u *Units) amount(v any) (float64, bool) {
	if s, ok := v.(Scalar); ok && s.Units == u {
		return s.Amount, true
	}
	text, _ := String(v)
	s, err := u.Parse(text)
	return s.Amount, err == nil
}

// Data describes the units as a value, for the function AsScalar.
func (u *Units) Data() any {
	multipliers := make(map[string]any, len(u.Multipliers))
	for unit, size := range u.Multipliers {
		multipliers[unit] = size
	}
	return map[string]any{"units": multipliers, "canonical": u.Canonical, "integer": u.Integer, "any_case": u.AnyCase}
}

func unitsFromData(v any) *Units {
	data, _ := v.(map[string]any)
	multipliers, _ := data["units"].(map[string]any)
	u := &Units{Multipliers: map[string]float64{}, Integer: data["integer"] == true, AnyCase: data["any_case"] == true}
	u.Canonical, _ = String(data["canonical"])
	for unit, size := range multipliers {
		u.Multipliers[unit], _ = number(size)
	}
	return u
}

func (s Scalar) String() string { return s.text }

func (s Scalar) bucket() any { return float32(s.Amount) }

func (s Scalar) read(other any) (measure, bool) {
	amount, ok := s.Units.amount(other)
	if !ok {
		amount, ok = number(other) // The standard's own examples bound a scalar by a bare number.
	}
	return Scalar{Amount: amount, Units: s.Units}, ok
}

func (s Scalar) compare(other measure) int {
	amount := other.(Scalar).Amount
	// Multiplying by a unit may be off in the last binary digits.
	if math.Abs(s.Amount-amount) <= 1e-15*math.Abs(s.Amount) {
		return 0
	}
	return cmp.Compare(s.Amount, amount)
}
