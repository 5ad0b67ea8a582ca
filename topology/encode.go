package topology

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"opera/internal/value"
)

// Values and expressions are stored as JSON. A float always has a point or an
// exponent, and what JSON has no form for is an object with one of these keys.
// A map's own key that starts with $ gets a second one.
const (
	textTag   = "$text"   // a Text
	floatTag  = "$float"  // "+Inf", "-Inf" or "NaN"
	refTag    = "$ref"    // [entity, name]
	callTag   = "$call"   // [function, arguments...]
	secretTag = "$secret" // an expression
)

// AsText marks each string in v as Text.
func AsText(v any) any { return value.AsText(v) }

// Plain returns v as encoding/json and YAML take it: Text as a string, and so
// also infinities and NaN, which JSON has no number for.
func Plain(v any) any {
	return value.Transform(v, func(part any) any {
		if f, ok := part.(float64); ok && !finite(f) {
			return fmt.Sprint(f)
		}
		if s, ok := value.String(part); ok {
			return s
		}
		return part
	})
}

func finite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// EncodeValue writes a value as JSON that keeps its types. Equal values of the
// same types give the same bytes.
func EncodeValue(v any) []byte { return appendValue(nil, v) }

// DecodeValue reads what EncodeValue wrote.
func DecodeValue(data []byte) (any, error) {
	tree, err := readJSON(data)
	if err != nil {
		return nil, err
	}
	return revive(tree, true), nil
}

// MarshalJSON writes a constant as EncodeValue does, and the rest under tags.
func (e Expr) MarshalJSON() ([]byte, error) { return appendExpr(make([]byte, 0, 64), e), nil }

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Expr) UnmarshalJSON(data []byte) error {
	tree, err := readJSON(data)
	if err == nil {
		*e = reviveExpr(tree)
	}
	return err
}

func appendExpr(out []byte, e Expr) []byte {
	switch {
	case e.Secret:
		e.Secret = false
		return append(appendExpr(appendTag(out, secretTag), e), '}')
	case e.Ref != nil:
		out = appendString(append(appendTag(out, refTag), '['), e.Ref.Entity)
		return append(appendString(append(out, ','), e.Ref.Name), "]}"...)
	case e.Func != "":
		out = appendString(append(appendTag(out, callTag), '['), e.Func)
		for _, arg := range e.Args {
			out = appendExpr(append(out, ','), arg)
		}
		return append(out, "]}"...)
	}
	return appendValue(out, e.Value)
}

func appendValue(out []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case Text:
		return append(appendString(appendTag(out, textTag), string(v)), '}')
	case float64:
		if !finite(v) {
			return append(appendString(appendTag(out, floatTag), fmt.Sprint(v)), '}')
		}
	case []any:
		out = append(out, '[')
		for i, entry := range v {
			out = appendValue(appendComma(out, i), entry)
		}
		return append(out, ']')
	case map[string]any:
		return appendMap(out, v)
	}
	if s, ok := value.String(v); ok {
		return appendString(out, s)
	}
	printed, _ := value.Print(v)
	return append(out, printed...)
}

func appendMap(out []byte, entries map[string]any) []byte {
	out = append(out, '{')
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		escaped := key
		if strings.HasPrefix(key, "$") {
			escaped = "$" + key
		}
		out = appendValue(append(appendString(appendComma(out, i), escaped), ':'), entries[key])
	}
	return append(out, '}')
}

func appendTag(out []byte, tag string) []byte {
	return append(appendString(append(out, '{'), tag), ':')
}

func appendComma(out []byte, position int) []byte {
	if position > 0 {
		return append(out, ',')
	}
	return out
}

func appendString(out []byte, s string) []byte {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		quoted, _ := json.Marshal(s) // A string always marshals.
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), s...), '"')
}

// readJSON decodes a whole document, leaving numbers as they were written.
func readJSON(data []byte) (tree any, err error) {
	// Most values are simple strings, for which a decoder costs too much.
	if n := len(data); n >= 2 && data[0] == '"' && bytes.IndexAny(data[1:], `"\`) == n-2 && data[n-1] == '"' {
		return string(data[1 : n-1]), nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	if rest := bytes.TrimSpace(data[decoder.InputOffset():]); len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow the JSON value", len(rest))
	}
	return tree, nil
}

// revive turns decoded JSON into a value, in place. Without tagged it is
// anyone's JSON, in which $ means nothing.
func revive(tree any, tagged bool) any {
	switch tree := tree.(type) {
	case json.Number:
		if i, err := tree.Int64(); err == nil {
			return i
		}
		f, _ := tree.Float64() // What is too large becomes infinite.
		return f
	case []any:
		for i, entry := range tree {
			tree[i] = revive(entry, tagged)
		}
	case map[string]any:
		return reviveMap(tree, tagged)
	}
	return tree
}

func reviveMap(tree map[string]any, tagged bool) any {
	if s, ok := tree[textTag].(string); ok && tagged {
		return Text(s)
	}
	if s, ok := tree[floatTag].(string); ok && tagged {
		f, _ := strconv.ParseFloat(s, 64)
		return f
	}
	entries := make(map[string]any, len(tree))
	for key, entry := range tree {
		if tagged {
			key = strings.TrimPrefix(key, "$")
		}
		entries[key] = revive(entry, tagged)
	}
	return entries
}

func reviveExpr(tree any) Expr {
	tags, _ := tree.(map[string]any)
	if inner, ok := tags[secretTag]; ok {
		e := reviveExpr(inner)
		e.Secret = true
		return e
	}
	if parts, _ := tags[refTag].([]any); len(parts) == 2 {
		entity, _ := parts[0].(string)
		name, _ := parts[1].(string)
		return Expr{Ref: &Ref{Entity: entity, Name: name}}
	}
	if parts, _ := tags[callTag].([]any); len(parts) > 0 {
		function, _ := parts[0].(string)
		e := Expr{Func: function}
		for _, arg := range parts[1:] {
			e.Args = append(e.Args, reviveExpr(arg))
		}
		return e
	}
	return Expr{Value: revive(tree, true)}
}
