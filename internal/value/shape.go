package value

import (
	"math"
	"strconv"
	"strings"
)

// A Shape is as much of a TOSCA type as is needed to convert a value.
type Shape struct {
	// Kind is string, integer, float, boolean, list or map, or empty for any.
	// Versions, timestamps and scalars are strings; complex types are maps.
	Kind   string           `json:"kind,omitempty"`
	Entry  *Shape           `json:"entry,omitempty"`
	Fields map[string]Shape `json:"fields,omitempty"`
	Secret bool             `json:"secret,omitempty"`
}

// Convert returns v in this shape where that loses nothing: "2" and 2 become
// each other, and a JSON string a list, but "007" is no integer. Otherwise it
// returns v unchanged, and false. Nil fits every shape.
func (s Shape) Convert(v any) (any, bool) {
	if converted, ok := s.convert(v); ok {
		return converted, true
	}
	return v, false
}

func (s Shape) convert(v any) (any, bool) {
	if v == nil {
		return nil, true
	}
	switch s.Kind {
	case "string":
		if _, ok := String(v); ok {
			return Bare(v), true
		}
		return Print(v)
	case "integer":
		return toInteger(v)
	case "float":
		return toFloat(v)
	case "boolean":
		text, _ := Print(v)
		return strings.EqualFold(text, "true"), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case "list":
		return s.toList(unquoted(v))
	case "map":
		return s.toMap(unquoted(v))
	}
	return v, true
}

// exactFloat is the size up to which a float holds every integer.
const exactFloat = 1 << 53

func toInteger(v any) (any, bool) {
	if f, ok := v.(float64); ok {
		return int64(f), f == math.Trunc(f) && math.Abs(f) <= exactFloat
	}
	text, _ := Print(v)
	i, err := strconv.ParseInt(text, 10, 64)
	return i, err == nil && strconv.FormatInt(i, 10) == text
}

func toFloat(v any) (any, bool) {
	switch v := unquoted(v).(type) {
	case float64:
		return v, true
	case int64:
		return float64(v), -exactFloat <= v && v <= exactFloat
	}
	return nil, false
}

// unquoted reads a string that holds JSON.
func unquoted(v any) any {
	text, ok := String(v)
	if !ok {
		return v
	}
	if held, err := FromJSON([]byte(text)); err == nil {
		return held
	}
	return v
}

func (s Shape) toList(v any) (any, bool) {
	entries, ok := v.([]any)
	converted := make([]any, len(entries))
	for i := 0; ok && i < len(entries); i++ {
		converted[i], ok = s.Part("").convert(entries[i])
	}
	return converted, ok
}

func (s Shape) toMap(v any) (any, bool) {
	entries, ok := v.(map[string]any)
	converted := make(map[string]any, len(entries))
	for key, entry := range entries {
		if converted[key], ok = s.Part(key).convert(entry); !ok {
			break
		}
	}
	return converted, ok
}

// Part returns the shape of the field or entry under key.
func (s Shape) Part(key string) Shape {
	if field, ok := s.Fields[key]; ok || s.Entry == nil {
		return field
	}
	return *s.Entry
}

// HasSecret tells whether the shape or any part of it is Secret.
func (s Shape) HasSecret() bool {
	for _, field := range s.Fields {
		if field.HasSecret() {
			return true
		}
	}
	return s.Secret || s.Entry != nil && s.Entry.HasSecret()
}
