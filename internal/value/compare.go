package value

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// Equal compares two values deeply and by meaning: 2 equals 2.0, a Jinja equals
// its string, and the scalar 1 h equals "60 m".
func Equal(a, b any) bool {
	switch a := a.(type) {
	case nil, bool:
		return a == b
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	order, err := Compare(a, b)
	return err == nil && order == 0
}

// Compare orders two numbers, strings, versions, timestamps or scalars.
func Compare(a, b any) (int, error) {
	if m, ok := a.(measure); ok {
		other, ok := m.read(b)
		if !ok {
			return 0, incomparable(a, b)
		}
		return m.compare(other), nil
	}
	if _, ok := b.(measure); ok {
		order, err := Compare(b, a)
		return -order, err
	}
	if x, y, ok := both(a, b, integer); ok {
		return cmp.Compare(x, y), nil
	}
	if x, y, ok := both(a, b, bigInteger); ok {
		return x.Cmp(y), nil
	}
	if x, y, ok := both(a, b, number); ok {
		return cmp.Compare(x, y), nil
	}
	if x, y, ok := both(a, b, String); ok {
		return strings.Compare(x, y), nil
	}
	return 0, incomparable(a, b)
}

func incomparable(a, b any) error {
	return fmt.Errorf("%s cannot be compared with %s", Kind(a), Kind(b))
}

// both reads a and b in the same way, and tells whether that suited both.
func both[T any](a, b any, read func(any) (T, bool)) (x, y T, ok bool) {
	if x, ok = read(a); ok {
		y, ok = read(b)
	}
	return x, y, ok
}

func integer(v any) (int64, bool) {
	i, ok := v.(int64)
	return i, ok
}

func bigInteger(v any) (*big.Int, bool) {
	if digits, ok := v.(BigInt); ok {
		return new(big.Int).SetString(string(digits), 10)
	}
	i, ok := integer(v)
	return big.NewInt(i), ok
}

func number(v any) (float64, bool) {
	if i, ok := v.(int64); ok {
		return float64(i), true
	}
	if plain, ok := v.(json.Number); ok {
		f, err := plain.Float64()
		return f, err == nil
	}
	f, ok := v.(float64)
	return f, ok
}

func list(v any) ([]any, bool) {
	entries, ok := v.([]any)
	return entries, ok
}

// Unbounded stands for the missing end of a range.
const Unbounded = "UNBOUNDED"

// ParseRange checks a value of the type range: two integers in order, of which
// the second may be Unbounded.
func ParseRange(v any) ([]any, error) {
	ends, ok := list(v)
	if !ok || len(ends) != 2 {
		return nil, fmt.Errorf("a range is a list of a lower and an upper bound, such as [1, 4] or [1, %s]", Unbounded)
	}
	lower, ok := integer(ends[0])
	if ok && Equal(ends[1], Unbounded) {
		return ends, nil
	}
	upper, isInteger := integer(ends[1])
	if !ok || !isInteger {
		return nil, fmt.Errorf("the bounds of a range are integers, and the upper one may be %s", Unbounded)
	}
	if lower > upper {
		return nil, fmt.Errorf("the lower bound of a range must not be above the upper one")
	}
	return ends, nil
}

// inRange holds for a value between two bounds, and for a range wholly so.
func inRange(args []any) (any, error) {
	bounds, ok := list(args[1])
	if !ok || len(bounds) != 2 {
		return nil, fmt.Errorf("needs a list of two bounds")
	}
	lowest, highest := args[0], args[0]
	if ends, ok := list(args[0]); ok && len(ends) == 2 {
		lowest, highest = ends[0], ends[1]
	}
	if !Equal(bounds[0], Unbounded) {
		if order, err := Compare(lowest, bounds[0]); err != nil || order < 0 {
			return false, err
		}
	}
	if Equal(bounds[1], Unbounded) || Equal(highest, Unbounded) {
		return Equal(bounds[1], Unbounded), nil
	}
	order, err := Compare(highest, bounds[1])
	return order <= 0, err
}
