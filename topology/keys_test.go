package topology_test

import (
	"fmt"
	"strings"
	"testing"

	"opera/internal/addr"
	"opera/parser"
	"opera/topology"
)

// balanced has a balancer over keyed instances, each on its own machine.
const balanced = `
tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
relationship_types:
  Member:
    derived_from: ConnectsTo
    interfaces:
      Configure:
        operations:
          add_target:
            implementation: add.sh
            inputs: { member: { get_attribute: [ TARGET, address ] }, first: { get_attribute: [ SOURCE, uses, tosca_name ] } }
node_types:
  App:
    derived_from: SoftwareComponent
    attributes: { address: { type: string } }
    capabilities: { web: Endpoint }
    requirements: [ uses: { capability: Endpoint, relationship: Member, occurrences: [ 0, UNBOUNDED ] } ]
    interfaces: { Standard: { operations: { create: { implementation: a.sh, inputs: { id: { get_attribute: [ SELF, tosca_id ] } } } } } }
topology_template:
  inputs:
    addresses: { type: list, entry_schema: string }
  node_templates:
    main: { type: opera.nodes.Host, properties: { public_address: localhost } }
    database: { type: App, requirements: [ host: main ] }
    vm: { type: opera.nodes.Host, properties: { public_address: { get_attribute: [ SELF, instance_key ] } } }
    agent: { type: App, requirements: [ host: vm ] }
    app:
      type: App
      requirements: [ host: vm, uses: agent, uses: database ]
      interfaces: { Standard: { inputs: { agent: { get_attribute: [ agent, address ] } } } }
    balancer:
      type: App
      requirements: [ host: main, uses: app ]
      interfaces: { Standard: { inputs: { members: { get_attribute: [ SELF, uses, ALL, address ] }, machines: { get_attribute: [ vm, ALL, public_address ] } } } }
  policies:
    - machines: { type: opera.policies.Keys, targets: [ vm ], properties: { keys: { get_input: addresses } } }
`

func buildBalanced(t testing.TB, definitions *parser.Definitions, keys ...string) *topology.Graph {
	given := topology.Given{Raw: parser.RawText("[" + strings.Join(keys, ",") + "]")}
	graph, problems := topology.Build(definitions, topology.Options{Inputs: map[string]topology.Given{"addresses": given}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return graph
}

func TestOtherKeysLeaveAnInstanceAsItIs(t *testing.T) {
	definitions := parseText(t, t.TempDir(), balanced)
	before := map[addr.Entity]string{}
	for _, n := range buildBalanced(t, definitions, "a", "b", "c").Nodes {
		before[n.ID] = asJSON(n)
	}
	for _, keys := range [][]string{{"b", "c"}, {"c", "a", "b"}, {"c"}, {}} {
		nodes := buildBalanced(t, definitions, keys...).Nodes
		if want := 3 + 3*len(keys); len(nodes) != want {
			t.Errorf("%v gives %d nodes, want %d", keys, len(nodes), want)
		}
		for _, n := range nodes {
			if changed := asJSON(n) != before[n.ID]; changed != (n.ID.Node.Template == "balancer") {
				t.Errorf("with %v, %s is\n%s\nand it was\n%s", keys, n.ID, asJSON(n), before[n.ID])
			}
		}
	}
}

func BenchmarkBalancer(b *testing.B) {
	definitions := parseText(b, b.TempDir(), balanced)
	for _, size := range []int{1000, 10_000} {
		keys := make([]string, size)
		for i := range keys {
			keys[i] = fmt.Sprint("host", i)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				buildBalanced(b, definitions, keys...)
			}
		})
	}
}
