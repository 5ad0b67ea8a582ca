package topology_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"opera/topology"
)

// Among many candidates a filter goes through a sieve first, which "xor" keeps it from.
func TestASieveChangesNoChoice(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for kind, written := range map[string]string{"integer": "%d", "string": "k%d", "list": "[ k%d ]", "version": "'1.%d'", "float": "%d.5"} {
		draw := func() string { return fmt.Sprintf(written, random.IntN(30)) }
		clause := func() string {
			read := "{ $get_property: [ SELF, TARGET, " + []string{"a", "b"}[random.IntN(2)] + " ] }"
			if random.IntN(6) == 0 {
				return fmt.Sprintf("«{ $valid_values: [ %s, [ %s, %s ] ] }»", read, draw(), draw())
			}
			functions := []string{"greater_than", "greater_or_equal", "less_than", "less_or_equal", "equal"}
			forms := []string{"«{ $%s: [ %s, %s ] }»", "«{ $%[1]s: [ %[3]s, %[2]s ] }»", "{ $not: [ «{ $%s: [ %s, %s ] }» ] }"}
			if kind == "string" && random.IntN(2) == 0 {
				functions, forms = []string{"has_prefix", "has_suffix", "contains", "matches"}, forms[:1]
			} else if kind == "list" {
				functions, forms = []string{"has_prefix", "contains", "has_all_entries", "has_any_entry", "equal"}, forms[:1]
			}
			if kind == "integer" && random.IntN(3) == 0 {
				read = fmt.Sprintf("{ $%s: [ %s, %d ] }", []string{"sum", "difference"}[random.IntN(2)], read, random.IntN(9))
			}
			function, operand := functions[random.IntN(len(functions))], draw()
			if function == "matches" {
				operand = fmt.Sprintf([]string{"'(?i)^K%d$'", "'%d|2[0-3]'", "'k(%d)+x?'", "'k(%d)*$'", "'^(?!k1)k%d'"}[random.IntN(5)], random.IntN(30))
			}
			return fmt.Sprintf(forms[random.IntN(len(forms))], function, read, operand)
		}
		text := strings.Replace(limitTypes, "text: {", "a: { type: "+kind+" }, b: { type: "+kind+", required: false }, text: {", 1)
		for i := range 60 {
			text += fmt.Sprintf("    room%d: { type: Thing, properties: { a: %s%s } }\n", i, draw(), []string{"", ", b: " + draw()}[min(i%4, 1)])
		}
		for i := range 60 {
			text += fmt.Sprintf("    guest%d: { type: Thing, properties: { a: %s }, requirements: [ uses: "+
				"{ optional: true, count: 2, node_filter: %s } ] }\n", i, draw(),
				fmt.Sprintf([]string{"{ $and: [ %s, %s ] }", "{ $or: [ %s, %s ] }", "{ $not: [ $and: [ %s, %s ] ] }", "{ $not: [ $or: [ %s, %s ] ] }"}[i%4], clause(), clause()))
		}
		var choices [2][]string
		for i, frame := range []*strings.Replacer{strings.NewReplacer("«", "", "»", ""), strings.NewReplacer("«", "{ $xor: [ false, ", "»", " ] }")} {
			graph, problems := topology.Build(parseText(t, t.TempDir(), frame.Replace(text)), topology.Options{})
			if problems.HasErrors() {
				t.Fatalf("%.500s", problems.Error())
			}
			for _, n := range graph.Nodes {
				for _, r := range n.Relationships {
					choices[i] = append(choices[i], r.ID.String())
				}
			}
		}
		if len(choices[0]) < 30 || !slices.Equal(choices[0], choices[1]) {
			t.Errorf("of type %s, the sieve chose\n%v, and the filter\n%v", kind, choices[0], choices[1])
		}
	}
}
