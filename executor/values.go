package executor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Values maps names to nil, bool, int64, float64, string, Jinja, []any or
// map[string]any. Its JSON form keeps those types apart: a float always has a
// point or an exponent, Jinja is {"$jinja": text}, a float that JSON lacks is
// {"$float": "NaN"}, and a key that starts with $ gets a second one.
type Values map[string]any

// Jinja is a string that Ansible may evaluate. A plain string never is.
type Jinja string

const (
	tagPrefix = "$"
	jinjaTag  = tagPrefix + "jinja"
	floatTag  = tagPrefix + "float"
)

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	return json.Marshal(tagged(map[string]any(v)))
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var object map[string]any
	if err := decoder.Decode(&object); err != nil || object == nil {
		return err
	}
	values, ok := untagged(object).(map[string]any)
	if !ok {
		return fmt.Errorf("expected named values, found a single %T", untagged(object))
	}
	*v = values
	return nil
}

func tagged(value any) any {
	switch value := value.(type) {
	case Jinja:
		return map[string]any{jinjaTag: string(value)}
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return map[string]any{floatTag: text}
		}
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return json.Number(text)
	case []any:
		return mapItems(value, tagged)
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			if strings.HasPrefix(key, tagPrefix) {
				key = tagPrefix + key
			}
			object[key] = tagged(item)
		}
		return object
	}
	return value
}

func untagged(value any) any {
	switch value := value.(type) {
	case json.Number:
		return number(value)
	case []any:
		return mapItems(value, untagged)
	case map[string]any:
		if text, ok := value[jinjaTag].(string); ok {
			return Jinja(text)
		}
		if text, ok := value[floatTag].(string); ok {
			if float, err := strconv.ParseFloat(text, 64); err == nil {
				return float
			}
		}
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[strings.TrimPrefix(key, tagPrefix)] = untagged(item)
		}
		return object
	}
	return value
}

// number keeps as text what fits neither type, so that no digit is lost.
func number(n json.Number) any {
	if strings.ContainsAny(n.String(), ".eE") {
		if float, err := n.Float64(); err == nil {
			return float
		}
	} else if integer, err := n.Int64(); err == nil {
		return integer
	}
	return n.String()
}

func mapItems(items []any, convert func(any) any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
