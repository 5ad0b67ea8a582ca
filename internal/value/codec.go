package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Values are stored and sent as JSON. A float always has a point or an exponent,
// and what JSON has no form for is an object with one of these keys. A map's own
// key that starts with $ gets a second one.
const (
	jinjaTag    = "$jinja"    // a Jinja, or the list that a Spliced is
	withheldTag = "$withheld" // the call that a Withheld is
	floatTag    = "$float"    // "+Inf", "-Inf" or "NaN"
)

// Encode writes a value as JSON that keeps its types and marks. Equal values of
// the same types give the same bytes.
func Encode(v any) []byte { return Append(nil, v) }

// Append is Encode onto the end of out.
func Append(out []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case string:
		return appendString(out, v)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case Jinja:
		return append(appendString(append(out, `{"`+jinjaTag+`":`...), string(v)), '}')
	case Spliced:
		return append(appendList(append(out, `{"`+jinjaTag+`":`...), v), '}')
	case Withheld:
		return append(append(append(out, `{"`+withheldTag+`":`...), v...), '}')
	case float64:
		if !finite(v) {
			return fmt.Appendf(out, `{"%s":"%v"}`, floatTag, v)
		}
	case []any:
		return appendList(out, v)
	case map[string]any:
		return appendMap(out, v)
	case measure:
		return appendString(out, v.String())
	}
	printed, _ := Print(v)
	return append(out, printed...)
}

func finite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

func appendList[T any](out []byte, entries []T) []byte {
	out = append(out, '[')
	for i, entry := range entries {
		out = Append(appendComma(out, i), entry)
	}
	return append(out, ']')
}

func appendMap(out []byte, entries map[string]any) []byte {
	out = append(out, '{')
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		escaped := key
		if strings.HasPrefix(key, "$") {
			escaped = "$" + key
		}
		out = Append(append(appendString(appendComma(out, i), escaped), ':'), entries[key])
	}
	return append(out, '}')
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

// Decode reads what Encode wrote.
func Decode(data []byte) (any, error) {
	tree, err := FromJSON(data)
	return Untag(tree), err
}

// FromJSON reads anyone's JSON, in which $ means nothing and all strings are text.
func FromJSON(data []byte) (any, error) {
	// Most values are simple strings, for which a decoder costs too much.
	if n := len(data); n >= 2 && data[0] == '"' && bytes.IndexAny(data[1:], `"\`) == n-2 && data[n-1] == '"' {
		return string(data[1 : n-1]), nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	if rest := bytes.TrimSpace(data[decoder.InputOffset():]); len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow the JSON value", len(rest))
	}
	return withNumbers(tree), nil
}

// withNumbers gives the numbers of decoded JSON their types, in place.
func withNumbers(tree any) any {
	switch tree := tree.(type) {
	case json.Number:
		if whole, ok := ParseInteger(tree.String(), 10); ok {
			return whole
		}
		f, _ := tree.Float64() // What is too large becomes infinite.
		return f
	case []any:
		for i, entry := range tree {
			tree[i] = withNumbers(entry)
		}
	case map[string]any:
		for key, entry := range tree {
			tree[key] = withNumbers(entry)
		}
	}
	return tree
}

// Untag is the second half of Decode, for what FromJSON has read.
func Untag(tree any) any {
	switch tree := tree.(type) {
	case []any:
		for i, entry := range tree {
			tree[i] = Untag(entry)
		}
	case map[string]any:
		return untagMap(tree)
	}
	return tree
}

func untagMap(tree map[string]any) any {
	switch tagged := tree[jinjaTag].(type) {
	case string:
		return Jinja(tagged)
	case []any:
		parts := make(Spliced, len(tagged))
		for i, part := range tagged {
			parts[i], _ = part.(string)
		}
		return parts
	}
	if call, ok := tree[withheldTag].([]any); ok {
		return Withheld(Encode(Untag(call)))
	}
	if s, ok := tree[floatTag].(string); ok {
		f, _ := strconv.ParseFloat(s, 64)
		return f
	}
	entries := make(map[string]any, len(tree))
	for key, entry := range tree {
		entries[strings.TrimPrefix(key, "$")] = Untag(entry)
	}
	return entries
}
