package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"opera/parser"
)

func TestSmallFilesCannotTakeMuchMemoryOrTime(t *testing.T) {
	repeat := func(count int, line func(i int) string) string {
		var all strings.Builder
		for i := 1; i <= count; i++ {
			all.WriteString(line(i) + "\n")
		}
		return all.String()
	}
	for want, text := range map[string]string{
		"more ancestors than the limit of 2000": "node_types:\n  T0: {}\n" +
			repeat(2100, func(i int) string { return fmt.Sprintf("  T%d: { derived_from: T%d }", i, i-1) }),
		"larger than the limit of 16 MiB": "data_types:\n  D0: { properties: { a: { type: string, default: x } } }\n" +
			repeat(60, func(i int) string {
				return fmt.Sprintf("  D%d: { properties: { a: &a { type: D%d, default: {} }, b: *a } }", i, i-1)
			}),
		"passes the limit of 4000000 values": "node_types:\n  T: { properties: { p: { type: list } } }\ntopology_template:\n  node_templates:\n" +
			"    a: { type: T, properties: { p: [" + strings.Repeat("x,", 10_000) + "] } }\n" +
			repeat(1000, func(i int) string { return fmt.Sprintf("    n%d: { copy: a }", i) }),
		`"U1" has more ancestors`: "node_types:\n" +
			repeat(2100, func(i int) string { return fmt.Sprintf("  U%d: { derived_from: U%d }", i, i+1) }),
		"checking the service passes the limit of": "topology_template:\n  inputs:\n    a:\n      type: list\n      default: [" + strings.Repeat("1,", 50_000) + "]\n" +
			"      entry_schema: { type: integer, constraints: [ valid_values: [" + strings.Repeat("2,", 50_000) + "1 ] ] }",
		"more errors, past the limit of 200": "topology_template:\n  inputs:\n" +
			"    a: { type: list, entry_schema: integer, default: [" + strings.Repeat("x,", 10_000) + "] }",
		"limit of 10000 files": "imports: [" + strings.Repeat("a,", 10_001) + "]",
	} {
		_, problems := parser.Parse(memory{"a": "tosca_definitions_version: tosca_simple_yaml_1_3\n" + text}, "a", parser.Options{})
		if !strings.Contains(problems.Error(), want) {
			t.Errorf("got %.300q, want %q", problems.Error(), want)
		}
	}
}
