package topology_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"opera/topology"
)

const limitTypes = `
tosca_definitions_version: tosca_2_0
capability_types: { Room: { properties: { size: { type: integer, default: 1 } } } }
relationship_types: { Uses: {} }
node_types:
  Thing:
    properties: { text: { type: string, default: x } }
    capabilities: { room: Room }
    requirements: [ uses: { capability: Room, relationship: Uses } ]
service_template:
  node_templates:
`

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestAbsurdServicesNameTheirLimit(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	next := "[ a, { $sum: [ $node_index, 1 ] }"
	for _, c := range []struct{ name, nodes, want string }{
		{"each reads all", "a: { type: Thing, count: 20000, properties: { text: { $length: [ $get_property: [ a, ALL, CAPABILITY, room, size ] ] } } }",
			"working this out passes the limit of"},
		{"long texts are thrown away", "a: { type: Thing, count: 20000, properties: { text: { $length: [ $concat: [ " + strings.Repeat(long, 20) + ", $node_index ] ] } } }",
			"working this out passes the limit of"},
		{"long texts are kept", "a: { type: Thing, count: 20000, properties: { text: " + long + " } }",
			"together pass the limit of 512 MiB"},
		{"values wait", "a: { type: Thing, count: 30000, properties: { text: { $get_property: " + next + ", text ] } } }",
			`limit of 20000: property "text" of "a_0" → property "text" of "a_1"`},
		{"calls wait", "a: { type: Thing, count: 3000, properties: { text: " + strings.Repeat("{ $concat: [ ", 20) +
			"{ $get_property: " + next + ", text ] }" + strings.Repeat(" ] }", 20) + " } }",
			"functions wait for each other in a chain longer than the limit of 40000"},
		{"patterns backtrack", "a: { type: Thing, count: 1000, requirements: [ uses: { node_filter: { $matches: [ { $concat: [ " +
			strings.Repeat("a", 18) + ", $node_index ] }, '(?=a)(a+)+b' ] } } ] }",
			"working this out passes the limit of"},
		{"one too many for the room", "a: { type: Thing, count: 30 }\n    b: { type: Thing, count: 31, requirements: [ uses: { node: a, allocation: { size: 1 } } ] }",
			"looking for other choices of targets passed the limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			definitions := parseText(t, t.TempDir(), limitTypes+"    "+c.nodes)
			if strings.HasPrefix(c.want, "working this out") {
				definitions.TimeLimit = 100 * time.Millisecond
			}
			_, problems := topology.Build(definitions, topology.Options{})
			if !strings.Contains(problems.Error(), c.want) {
				t.Errorf("got %.500s", problems.Error())
			}
		})
	}
}

func TestNodesThatAreWrittenOutMayEachSearchTheOthers(t *testing.T) {
	t.Parallel()
	const pairs = 1400
	graph, problems := topology.Build(parseText(t, t.TempDir(), limitTypes+
		numbered(pairs, "    room%d: { type: Thing, capabilities: { room: { properties: { size: %[1]d } } } }\n")+
		numbered(pairs, "    guest%d: { type: Thing, requirements: [ uses: { node_filter: "+
			"{ $greater_or_equal: [ $get_property: [ SELF, CAPABILITY, size ], %[1]d ] } } ] }\n")), topology.Options{})
	if len(problems) > 0 {
		t.Fatalf("%.500s", problems.Error())
	}
	if got := graph.Nodes[2*pairs-1].Relationships[0].ID.Target; got.String() != "room1399_0" {
		t.Errorf("the last guest is in %s", got)
	}
}

func TestATypeThatHoldsItselfManyTimesHasASmallShape(t *testing.T) {
	graph, problems := topology.Build(parseText(t, t.TempDir(), `
tosca_definitions_version: tosca_2_0
service_template:
  inputs: { tree: { type: Tree, required: false } }
  node_templates: {}
data_types:
  Tree:
    properties:
`+numbered(50, "      branch%d: { type: Tree, required: false }\n")), topology.Options{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if twig := graph.Inputs[0].Shape.Fields["branch0"].Fields["branch1"]; twig.Kind != "map" || twig.Fields != nil {
		t.Errorf("the second level is %.200s", asJSON(twig))
	}
}
