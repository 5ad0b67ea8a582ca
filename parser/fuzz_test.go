package parser_test

import (
	"fmt"
	"maps"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"opera/parser"
)

// survive parses a service in both modes, and walks all that comes of it.
func survive(files memory) {
	for _, standard := range []bool{false, true} {
		definitions, problems := parser.Parse(files, "service.yaml", parser.Options{Standard: standard, Winery: true})
		dump(definitions)
		problems.Reports()
	}
}

func FuzzTemplate(f *testing.F) {
	for _, g := range goldenCases(f) {
		f.Add(g.files["service.yaml"])
	}
	f.Fuzz(func(_ *testing.T, text string) { survive(memory{"service.yaml": text}) })
}

func FuzzFunction(f *testing.F) {
	f.Add(`{ $get_property: [ SELF, RELATIONSHIP, peer, 0, TARGET, CAPABILITY, feature, x ] }`)
	f.Add(`{ $and: [ { $matches: [ $value, "a+" ] }, { $less_than: [ { $length: $value }, 3 ] } ] }`)
	f.Add(`{ concat: [ { get_input: [ a, 0 ] }, { get_attribute: [ SELF, peer, p ] }, { token: [ a, b, 1 ] } ] }`)
	f.Fuzz(func(_ *testing.T, function string) {
		const service = `tosca_definitions_version: %s
capability_types: { Feature: {} }
node_types:
  Peer:
    properties: { p: { type: string, %s } }
    capabilities: { feature: Feature }
    requirements: [ peer: Feature ]
%s_template:
  inputs: { a: { type: list } }
  node_templates:
    a: { type: Peer, properties: { p: %[4]s }, requirements: [ peer: { node_filter: %[4]s } ] }
`
		survive(memory{"service.yaml": fmt.Sprintf(service, "tosca_2_0", "validation: "+function, "service", function)})
		survive(memory{"service.yaml": fmt.Sprintf(service, "tosca_simple_yaml_1_3", "constraints: ["+function+"]", "topology", function)})
	})
}

// Random bytes rarely get past the YAML reader, so this swaps whole words.
func TestMangledTemplatesAreSafeToWalk(t *testing.T) {
	word := regexp.MustCompile(`[\w.$-]*\w[\w.$-]*|\[[^\[\]\n]*\]|\{[^{}\n]*\}`)
	cases := goldenCases(t)
	rapid.Check(t, func(t *rapid.T) {
		g := cases[spread(t, len(cases))]
		text := g.files["service.yaml"]
		for range rapid.IntRange(1, 3).Draw(t, "swaps") {
			places := word.FindAllStringIndex(text, -1)
			at := places[spread(t, len(places))]
			with := rapid.OneOf(
				rapid.SampledFrom([]string{"", "~", "[]", "{}", "1", "[ a, b ]", "{ a: b }", "[ [] ]", "[ {} ]", "$value", "true"}),
				rapid.SampledFrom(word.FindAllString(text, -1)),
			).Draw(t, "with")
			text = text[:at[0]] + with + text[at[1]:]
		}
		files := maps.Clone(g.files)
		files["service.yaml"] = text
		survive(files)
	})
}

// spread draws an index without rapid's liking for small ones.
func spread(t *rapid.T, n int) int {
	return int(rapid.Uint32().Draw(t, "index")*2654435761>>8) % n
}
