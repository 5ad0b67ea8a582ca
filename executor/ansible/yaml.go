package ansible

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"opera/executor"
	"opera/executor/internal/process"
)

// writeYAML writes variables so that Ansible's YAML 1.1 reads back the same
// types. Unlike JSON, YAML can mark a string as never to be evaluated.
func writeYAML(path string, variables map[string]any) error {
	// Ansible's errors quote the two lines before a value; blank ones show no secret.
	text, err := appendMap([]byte("---\n"), variables, ",\n\n\n ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func appendValue(text []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case nil:
		return append(text, "null"...), nil
	case bool, int, int64:
		return fmt.Append(text, value), nil
	case float64:
		return append(text, formatFloat(value)...), nil
	case string:
		return appendText(text, value), nil
	case executor.Jinja:
		return strconv.AppendQuoteToASCII(text, string(value)), nil
	case []any:
		return appendList(text, value)
	case map[string]any:
		return appendMap(text, value, ", ")
	}
	return nil, fmt.Errorf("a value of type %T cannot be given to a playbook", value)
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

func appendText(text []byte, value string) []byte {
	if !isInert(value) {
		text = append(text, "!unsafe "...)
	}
	return strconv.AppendQuoteToASCII(text, value)
}

// isInert reports whether a string is one word or a timestamp, which can
// neither open Jinja nor call anything. These must go unmarked: from 2.19 on,
// Ansible guesses the type of an !unsafe scalar even if it is quoted.
func isInert(value string) bool {
	value = strings.TrimSuffix(value, "\n")
	return process.OnlyWordsAnd(value, ".-+:/@") || slices.Contains([]string{"~", "=", "<<", "!", "&", "*"}, value) ||
		strings.Trim(value, "0123456789.-+:TtZ \t") == ""
}

// formatFloat always writes a point, without which YAML 1.1 sees no float.
func formatFloat(value float64) string {
	switch {
	case math.IsNaN(value):
		return ".nan"
	case math.IsInf(value, 1):
		return ".inf"
	case math.IsInf(value, -1):
		return "-.inf"
	}
	return fmt.Sprintf("%#.17g", value)
}
