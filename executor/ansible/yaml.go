package ansible

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"opera/executor/internal/process"
	"opera/internal/value"
)

// writeYAML writes variables so that Ansible's YAML 1.1 reads back the same
// types. Unlike JSON, YAML can mark a string as never to be evaluated.
func writeYAML(path string, variables map[string]any) error {
	variables, err := withoutSplices(variables)
	if err != nil {
		return err
	}
	// Ansible's errors quote the two lines before a value; blank ones show no secret.
	text, err := appendMap([]byte("---\n"), variables, ",\n\n\n ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// withoutSplices moves the text of each spliced string to a variable of its own.
// Ansible then never evaluates it, nor what it makes from it.
func withoutSplices(variables map[string]any) (map[string]any, error) {
	all, texts := map[string]any{}, 0
	bind := func(text string) string {
		texts++
		name := "opera_text_" + strconv.Itoa(texts)
		all[name] = text
		return name
	}
	var failure error
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		all[name] = value.Transform(variables[name], func(part any) any {
			spliced, ok := part.(value.Spliced)
			if !ok {
				return part
			}
			template, err := spliced.Template(bind)
			if err != nil {
				failure = fmt.Errorf("the input %q cannot be given to a playbook: %w", name, err)
			}
			return template
		})
	}
	return all, failure
}

func appendValue(text []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(text, "null"...), nil
	case bool, int, int64, value.BigInt:
		return fmt.Append(text, v), nil
	case float64:
		return append(text, formatFloat(v)...), nil
	case string:
		return appendText(text, v), nil
	case value.Jinja:
		return strconv.AppendQuoteToASCII(text, string(v)), nil
	case []any:
		return appendList(text, v)
	case map[string]any:
		return appendMap(text, v, ", ")
	}
	return nil, fmt.Errorf("a value of type %T cannot be given to a playbook", v)
}

func appendList(text []byte, items []any) (_ []byte, err error) {
	text = append(text, '[')
	for _, item := range items {
		if text, err = appendValue(text, item); err != nil {
			return nil, err
		}
		text = append(text, ", "...)
	}
	return append(text, ']'), nil
}

func appendMap(text []byte, entries map[string]any, separator string) (_ []byte, err error) {
	text = append(text, '{')
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		// Without the question mark a key may have at most 1024 characters.
		text = append(appendText(append(text, "? "...), key), " : "...)
		if text, err = appendValue(text, entries[key]); err != nil {
			return nil, err
		}
		text = append(text, separator...)
	}
	return append(text, '}'), nil
}

func appendText(text []byte, v string) []byte {
	if !isInert(v) {
		text = append(text, "!unsafe "...)
	}
	return strconv.AppendQuoteToASCII(text, v)
}

// isInert reports whether a string is one word or a timestamp, which can
// neither open Jinja nor call anything. These must go unmarked: from 2.19 on,
// Ansible guesses the type of an !unsafe scalar even if it is quoted.
func isInert(v string) bool {
	v = strings.TrimSuffix(v, "\n")
	return process.OnlyWordsAnd(v, ".-+:/@") || slices.Contains([]string{"~", "=", "<<", "!", "&", "*"}, v) ||
		strings.Trim(v, "0123456789.-+:TtZ \t") == ""
}

// formatFloat always writes a point, without which YAML 1.1 sees no float.
func formatFloat(v float64) string {
	switch {
	case math.IsNaN(v):
		return ".nan"
	case math.IsInf(v, 1):
		return ".inf"
	case math.IsInf(v, -1):
		return "-.inf"
	}
	return fmt.Sprintf("%#.17g", v)
}
