package explain

import (
	"strings"
	"testing"
)

func TestEachConceptHasAnExampleAndLeadsToOthers(t *testing.T) {
	for _, c := range allConcepts() {
		body, related, _ := strings.Cut(c.text, "\n\nSee also: ")
		if !strings.Contains(body, "\n\n    ") {
			t.Errorf("%s has no example", c.names[0])
		}
		for word := range strings.SplitSeq(related, ", ") {
			if Concept(word) == "" {
				t.Errorf("%s points to %q, which is not explained", c.names[0], word)
			}
		}
	}
}

func TestNoWordHasTwoConcepts(t *testing.T) {
	for _, c := range allConcepts() {
		for _, name := range c.names {
			if !strings.HasPrefix(Concept(name), c.names[0]+"\n") {
				t.Errorf("%q does not lead to %s", name, c.names[0])
			}
		}
	}
}

func TestKeysOfATemplateAreWords(t *testing.T) {
	for _, key := range []string{
		"node_templates", "topology_template", "capabilities", "properties", "policies", "substitution_mappings",
		"$get_input", "HostedOn", "scalar-unit", "node_filter", "dependencies", "imports", "data_types", "csar",
	} {
		if Concept(key) == "" {
			t.Errorf("%s is not explained", key)
		}
	}
}
