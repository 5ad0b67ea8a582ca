package topology_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"opera/parser"
	"opera/topology"
)

func TestBindInputs(t *testing.T) {
	graph, problems := topology.Build(parseText(t, t.TempDir(), `
tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  workflows:
    grow:
      inputs:
        by: { type: integer, constraints: [ in_range: [ 1, 5 ] ] }
        release: { type: version, default: "1.9", constraints: [ greater_or_equal: "1.9" ] }
        room: { type: scalar-unit.size, required: false }
        ports: { type: list, entry_schema: PortDef, required: false }
        note: { type: string, required: false }
`), topology.Options{})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	var stored []topology.Input
	if err := json.Unmarshal([]byte(asJSON(graph.Workflows[0].Inputs)), &stored); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]any{
		"by=2":                     map[string]any{"by": int64(2), "release": "1.9"},
		"by=2 release=1.10 note=7": map[string]any{"by": int64(2), "release": "1.10", "note": "7"},
		"":                         `the required input "by" has no value`,
		"by=x":                     `input "by" must be an integer`,
		"by=6":                     `input "by" must be in the range [1, 5], but is 6`,
		"by=1 release=1.2":         `input "release" must be at least`,
		"by=1 room=banana":         `input "room" is not a value of type "scalar-unit.size"`,
		"by=1 ports=[80,0]":        `item 2 of input "ports" must be in the range [1, 65535]`,
		"by=1 nose=1":              `no input "nose" (did you mean "note"?)`,
	} {
		inputs := map[string]topology.Given{}
		for pair := range strings.FieldsSeq(given) {
			name, text, _ := strings.Cut(pair, "=")
			inputs[name] = topology.Given{Raw: parser.RawText(text), Untrusted: true}
		}
		got, err := topology.BindInputs(stored, inputs)
		if message, fails := want.(string); fails != (err != nil) || fails && !strings.Contains(err.Error(), message) || !fails && !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v; want %v", given, got, err, want)
		}
	}
}

// chain is a service in which each node stands on the next, takes its value, and
// finds the one after that by a filter.
func chain(length int) string {
	var text strings.Builder
	text.WriteString(`
tosca_definitions_version: tosca_2_0
capability_types: { Any: {} }
relationship_types: { HostedOn: {}, Uses: {} }
node_types:
  Link:
    properties: { number: { type: integer }, depth: { type: integer, default: 0 } }
    capabilities: { any: Any }
    requirements:
      - host: { capability: Any, relationship: HostedOn }
      - uses: { capability: Any, relationship: Uses }
service_template:
  node_templates:
`)
	for i := range length - 2 {
		fmt.Fprintf(&text, "    n%d: { type: Link, properties: { number: %[1]d, depth: { $sum: [ 1, { $get_property: [ n%d, depth ] } ] } },"+
			" requirements: [ host: n%[2]d, uses: { node_filter: { $equal: [ { $get_property: [ SELF, TARGET, number ] }, %d ] } } ] }\n", i, i+1, i+2)
	}
	for i := length - 2; i < length; i++ {
		fmt.Fprintf(&text, "    n%d: { type: Link, properties: { number: %[1]d } }\n", i)
	}
	return text.String()
}

// The chain is longer than values may nest, and a search through all candidates
// would pass the time limit.
func TestLongChain(t *testing.T) {
	const length = 21_000
	graph, problems := topology.Build(parseText(t, t.TempDir(), chain(length)), topology.Options{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	first := graph.Nodes[0]
	if depth := first.Properties["depth"].Value; depth != int64(length-2) || first.HostedOn.String() != "n1_0" || first.Relationships[1].ID.Target.String() != "n2_0" {
		t.Errorf("the first node is %s", asJSON(first))
	}
}

func BenchmarkBuild(b *testing.B) {
	definitions := parseText(b, b.TempDir(), chain(10_000))
	b.ReportAllocs()
	for b.Loop() {
		if _, problems := topology.Build(definitions, topology.Options{}); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}
