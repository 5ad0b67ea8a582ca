// Package value is the one model of values, with their conversion by type, their
// codec, and the built-in functions that need nothing but their arguments.
//
// A value is nil, bool, int64, BigInt, float64, string, []any or map[string]any.
// A string is text, which Ansible never evaluates, unless it bears the mark Jinja
// or Spliced. A Version, Timestamp or Scalar may stand in for the string it was
// parsed from, so that it is compared by what it means. A string that meets one
// of them in a function is read as the same type. Values are never changed in
// place, so they may share parts.
package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A BigInt is the decimal digits of an integer that needs over 64 bits.
type BigInt string

// MarshalJSON writes a number.
func (b BigInt) MarshalJSON() ([]byte, error) { return []byte(b), nil }

// maxDigits spares the quadratic reading of a number too long to be meant as one.
const maxDigits = 4300

// ParseInteger returns an int64 or a BigInt. The base is as for strconv.ParseInt.
func ParseInteger(digits string, base int) (any, bool) {
	i, err := strconv.ParseInt(digits, base, 64)
	if !errors.Is(err, strconv.ErrRange) || len(digits) > maxDigits {
		return i, err == nil
	}
	large, ok := new(big.Int).SetString(digits, base)
	return BigInt(large.String()), ok
}

// A measure is a string with an order of its own.
type measure interface {
	fmt.Stringer
	// read takes another value, such as a string, as one of the receiver's type.
	read(other any) (measure, bool)
	// compare orders the receiver against what read has returned.
	compare(other measure) int
	// bucket returns a map key that it shares with its equals.
	bucket() any
}

// String returns the characters of a value that is written as a string.
func String(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case Jinja:
		return string(v), true
	case Spliced:
		return v.String(), true
	case measure:
		return v.String(), true
	}
	return "", false
}

// Print returns a string, number or boolean as it reads inside a string.
func Print(v any) (string, bool) {
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case BigInt, json.Number:
		return fmt.Sprint(v), true
	case float64:
		return printFloat(v), true
	}
	return String(v)
}

// printFloat keeps the decimal point of a whole number, so that 2.0 stays 2.0.
func printFloat(f float64) string {
	if f == math.Trunc(f) && math.Abs(f) < 1e21 {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	if size := math.Abs(f); size >= 1e-6 && size < 1e21 {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return strconv.FormatFloat(f, 'g', -1, 64)
}

// Format writes a value on one line for a message, cutting a long one short.
func Format(v any) string {
	const maxEntries, maxCharacters = 12, 80
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case string, Jinja, Spliced:
		s, _ := String(v)
		if len(s) > maxCharacters {
			return fmt.Sprintf("%.*q…", maxCharacters, s)
		}
		return strconv.Quote(s)
	case []any:
		for _, entry := range v[:min(len(v), maxEntries)] {
			parts = append(parts, Format(entry))
		}
		return "[" + listed(parts, len(v)) + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), maxEntries)] {
			parts = append(parts, key+": "+Format(v[key]))
		}
		return "{" + listed(parts, len(v)) + "}"
	}
	s, _ := Print(v)
	return s
}

func listed(parts []string, total int) string {
	if total > len(parts) {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// Kind names the sort of a value for a message, such as "an integer". Errors
// in this package name kinds rather than values, which may be secret.
func Kind(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case int64, BigInt:
		return "an integer"
	case float64, json.Number:
		return "a float"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case Version:
		return "a version"
	case Timestamp:
		return "a timestamp"
	case Scalar:
		return "a number with a unit"
	}
	return "a string"
}

// Transform returns a copy of v in which change has replaced every part that
// is not a list or map.
func Transform(v any, change func(any) any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, entry := range v {
			list[i] = Transform(entry, change)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, entry := range v {
			entries[key] = Transform(entry, change)
		}
		return entries
	}
	return change(v)
}

// Any tells whether match holds for a part of v that is not a list or map.
func Any(v any, match func(any) bool) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(entry any) bool { return Any(entry, match) })
	case map[string]any:
		for _, entry := range v {
			if Any(entry, match) {
				return true
			}
		}
		return false
	}
	return match(v)
}

// asStrings replaces the parts of v that match with their characters.
func asStrings(v any, match func(any) bool) any {
	if !Any(v, match) {
		return v // so that all who have it go on sharing it
	}
	return Transform(v, func(part any) any {
		if match(part) {
			return fmt.Sprint(part)
		}
		return part
	})
}

func isMeasure(v any) bool {
	_, is := v.(measure)
	return is
}

func isMarked(v any) bool {
	switch v.(type) {
	case Jinja, Spliced:
		return true
	}
	return false
}

// Bare replaces each version, timestamp and scalar in v with its string.
func Bare(v any) any { return asStrings(v, isMeasure) }

// Verbatim makes text of all the Jinja in v.
func Verbatim(v any) any { return asStrings(v, isMarked) }

// Settled is Bare for a value from which no more strings will be built: it also
// drops the mark from those that have nothing to evaluate.
func Settled(v any) any {
	return asStrings(v, func(part any) bool { return isMeasure(part) || isMarked(part) && !Evaluates(part) })
}

// Plain returns v without marks, to be compared, shown or given to encoding/json.
// For that, a whole float becomes a json.Number that keeps its point, and
// infinities and NaN become strings.
func Plain(v any) any {
	isOdd := func(part any) bool {
		f, isFloat := part.(float64)
		return isFloat && (f == math.Trunc(f) || math.IsNaN(f))
	}
	if v = Bare(Verbatim(v)); !Any(v, isOdd) {
		return v
	}
	return Transform(v, func(part any) any {
		switch f, _ := part.(float64); {
		case !isOdd(part):
			return part
		case finite(f):
			return json.Number(printFloat(f))
		}
		return fmt.Sprint(part)
	})
}
