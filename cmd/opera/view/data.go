package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"opera/parser/yamldoc"
	"opera/workflow"
)

// The formats of a result.
const (
	Text = "text"
	YAML = "yaml"
	JSON = "json"
)

// Encode returns v as a YAML or JSON document, with its keys in their order.
func Encode(format string, v any) ([]byte, error) {
	if format == JSON {
		return encodeJSON(v, "  ")
	}
	var out bytes.Buffer
	err := yamldoc.Encode(&out, v)
	return out.Bytes(), err
}

func encodeJSON(v any, indent string) ([]byte, error) {
	var raw, out bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	// JSON itself escapes only the control characters below the space.
	for _, r := range raw.String() {
		if r > ' ' && steersTerminal(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes(), nil
}

// inline spells a value for one line of a table.
func inline(v any) string {
	data, err := encodeJSON(v, "")
	if v == nil || err != nil {
		return "-"
	}
	return strings.TrimSpace(string(data))
}

// Outputs encodes as xOpera's map of outputs, in the template's order.
type Outputs []workflow.Output

// MarshalJSON implements json.Marshaler.
func (o Outputs) MarshalJSON() ([]byte, error) {
	type entry struct {
		Description string `json:"description"`
		Value       any    `json:"value"`
	}
	entries := make([][]byte, len(o))
	for i, output := range o {
		data, err := encodeJSON(map[string]entry{output.Name: {output.Description, output.Value}}, "")
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.Name, err)
		}
		entries[i] = data[len("{") : len(data)-len("}\n")]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(entries, []byte(","))), nil
}
