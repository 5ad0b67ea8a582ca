package topology_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"opera/topology"
)

// Among many candidates a filter goes through a sieve first, which "or" keeps it from.
func TestASieveChangesNoChoice(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for kind, written := range map[string]string{"integer": "%d", "string": "'%d'", "version": "'1.%d'", "float": "%d.5"} {
		draw := func() string { return fmt.Sprintf(written, random.IntN(30)) }
		clause := func() string {
			read := "{ $get_property: [ SELF, TARGET, " + []string{"a", "b"}[random.IntN(2)] + " ] }"
			if random.IntN(6) == 0 {
				return fmt.Sprintf("{ $valid_values: [ %s, [ %s, %s ] ] }", read, draw(), draw())
			}
			functions := []string{"greater_than", "greater_or_equal", "less_than", "less_or_equal", "equal"}
			return fmt.Sprintf("{ $%s: [ %s, %s ] }", functions[random.IntN(len(functions))], read, draw())
		}
		text := strings.Replace(limitTypes, "text: {", "a: { type: "+kind+" }, b: { type: "+kind+", required: false }, text: {", 1)
		for i := range 60 {
			text += fmt.Sprintf("    room%d: { type: Thing, properties: { a: %s%s } }\n", i, draw(), []string{"", ", b: " + draw()}[min(i%4, 1)])
		}
		for i := range 60 {
			text += fmt.Sprintf("    guest%d: { type: Thing, properties: { a: %s }, requirements: [ uses: "+
				"{ optional: true, count: 2, node_filter: «{ $and: [ %s, %s ] }» } ] }\n", i, draw(), clause(), clause())
		}
		var choices [2][]string
		for i, frame := range []*strings.Replacer{strings.NewReplacer("«", "", "»", ""), strings.NewReplacer("«", "{ $or: [ false, ", "»", " ] }")} {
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
