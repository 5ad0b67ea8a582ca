// Package value holds TOSCA's values and the built-in functions that need
// nothing but their arguments.
//
// A value is nil, bool, int64, float64, string, Text, []any or map[string]any.
// A Version, Timestamp or Scalar may stand in for the string it was parsed
// from, so that it is compared by what it means. A string that meets one of
// them in a function is read as the same type, and Bare turns them back into
// strings. Values are never changed in place, so they may share parts.
package value

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Text is a string that must never be evaluated as Jinja. Any string that a
// function builds from a Text is a Text.
type Text string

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
	case Text:
		return string(v), true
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
	case string, Text:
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
	case int64:
		return "an integer"
	case float64:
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

// Bare replaces each version, timestamp and scalar in v with its string.
func Bare(v any) any {
	if !hasMeasure(v) {
		return v // so that all who have it go on sharing it
	}
	return Transform(v, func(part any) any {
		if m, ok := part.(measure); ok {
			return m.String()
		}
		return part
	})
}

func hasMeasure(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, hasMeasure)
	case map[string]any:
		for _, entry := range v {
			if hasMeasure(entry) {
				return true
			}
		}
	}
	_, is := v.(measure)
	return is
}

// AsText marks each string in v as Text.
func AsText(v any) any {
	return Transform(v, func(part any) any {
		if s, ok := part.(string); ok {
			return Text(s)
		}
		return part
	})
}

// like returns s as a Text if any of the values it was built from is one.
func like(s string, sources ...any) any {
	for _, source := range sources {
		if _, ok := source.(Text); ok {
			return Text(s)
		}
	}
	return s
}
