package bench

import (
	"fmt"
	"strings"
)

// growthRows do one piece of work at two sizes, the second ten times the first.
func growthRows() (all []row) {
	for _, growth := range []struct {
		name, title  string
		small, limit int
		work         func(n int) func(*trial)
	}{
		{"filters", "`validate`, %d `node_filter`s of five kinds", 300, 15, filters},
		{"reading-chain", "`update`, a chain of %d nodes that read each other's results", 40, 12, readingChain},
		{"passwords", "`deploy`, %d nodes that each return a password", 100, 12, passwords},
	} {
		large := 10 * growth.small
		all = append(all,
			row{name: growth.name, title: fmt.Sprintf(growth.title, growth.small), alone: true, work: growth.work(growth.small)},
			row{
				name: growth.name + "-10x", title: fmt.Sprintf(growth.title, large), alone: true, work: growth.work(large),
				target: fmt.Sprintf("at most %dx the row above", growth.limit),
			})
	}
	return all
}

// filters has each of n nodes look for the one among n others that fits.
func filters(n int) func(*trial) {
	kinds := []string{
		"size: { greater_or_equal: %d }", "size: { in_range: [ %d, %[1]d ] }", "label: { valid_values: [ none, host-%d ] }",
		`label: { pattern: "[a-z]+-%d" }`, "tags: { equal: [ all, t%d ] }",
	}
	return func(t *trial) {
		var text strings.Builder
		text.WriteString(header + `node_types:
  Room:
    derived_from: tosca.nodes.Root
    properties: { size: { type: integer }, label: { type: string }, tags: { type: list, entry_schema: string } }
topology_template:
  node_templates:
`)
		for i := range n {
			fmt.Fprintf(&text, "    room%d: { type: Room, properties: { size: %[1]d, label: host-%[1]d, tags: [ all, t%[1]d ] } }\n", i)
			fmt.Fprintf(&text, "    guest%d: { type: tosca.nodes.Root, requirements: [ dependency: { node: Room, node_filter: { properties: [ %s ] } } ] }\n",
				i, fmt.Sprintf(kinds[i%len(kinds)], i))
		}
		t.write("service.yaml", text.String())
		t.timed("validate", "service.yaml")
	}
}

// scripted writes n nodes whose configure returns an attribute. input gives each one's value of $given.
func scripted(t *trial, n int, attribute, script string, input func(i int) string) {
	var text strings.Builder
	fmt.Fprintf(&text, header+`node_types:
  Step: { derived_from: tosca.nodes.Root, attributes: { %s: { type: string } } }
topology_template:
  inputs: { first: { type: string, default: old } }
  outputs: { last: { value: { get_attribute: [ n%d, %[1]s ] } } }
  node_templates:
`, attribute, n-1)
	for i := range n {
		fmt.Fprintf(&text, "    n%d: { type: Step, interfaces: { Standard: { operations: { configure: "+
			"{ implementation: step.sh, inputs: { given: %s }, outputs: { MADE: [ SELF, %s ] } } } } } }\n", i, input(i), attribute)
	}
	t.write("step.sh", script)
	t.write("service.yaml", text.String())
}

func readingChain(n int) func(*trial) {
	return func(t *trial) {
		scripted(t, n, "word", "export MADE=$given\n", func(i int) string {
			if i == 0 {
				return "{ get_input: first }"
			}
			return fmt.Sprintf("{ get_attribute: [ n%d, word ] }", i-1)
		})
		t.run("deploy", "service.yaml")
		t.timed("update", "--input", "first=new")
		t.expect(t.outputs(), "last", "new")
	}
}

func passwords(n int) func(*trial) {
	return func(t *trial) {
		scripted(t, n, "password", "export MADE=made-for-$given\necho \"it is $MADE\"\n", func(i int) string { return fmt.Sprint("n", i) })
		t.timed("deploy", "service.yaml")
		t.expect(t.outputs(), "last", fmt.Sprint("made-for-n", n-1))
	}
}
