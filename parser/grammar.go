package parser

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// A grammar lists the keys of one construct, separated by spaces. Every
// construct also takes description and metadata.
type grammar struct {
	what   string
	common string
	v1     string // only in TOSCA 1.x
	v2     string // only in TOSCA 2.0
}

// keys yields the keys that the grammar allows in this file.
func (u *unit) keys(g grammar) iter.Seq[string] {
	return strings.FieldsSeq(strings.Join(u.keyLists(g), " "))
}

func (u *unit) keyLists(g grammar) []string {
	lists := []string{g.common, "", "", "description metadata"}
	if u.legacy() {
		lists[1] = g.v1
	}
	if u.version == tosca2 {
		lists[2] = g.v2
	}
	return lists
}

func (u *unit) allows(g grammar, key string) bool {
	return slices.ContainsFunc(u.keyLists(g), func(list string) bool { return hasWord(list, key) })
}

func hasWord(words, word string) bool {
	for words != "" {
		var first string
		if first, words, _ = strings.Cut(words, " "); first == word {
			return true
		}
	}
	return false
}

// fields checks that the body of name is a map with only the grammar's keys. An
// empty body counts as a map where that is tolerated.
func (u *unit) fields(name, body *yamldoc.Node, g grammar) bool {
	if !u.expect(name, body, yamldoc.Map) {
		return body.Is(yamldoc.Null) && !u.pedantic()
	}
	for key := range body.Entries() {
		if !u.allows(g, key.Text) {
			u.unknownKey(key, g)
		}
	}
	return true
}

func (u *unit) unknownKey(key *yamldoc.Node, g grammar) {
	problem := u.errorf(key.Position, "%s has no key %q", g.what, key.Text)
	switch successor := successors[key.Text]; {
	case hasWord(g.v2, key.Text):
		problem.Hint("it belongs to TOSCA 2.0, and this file is %s", u.version)
	case hasWord(g.v1, key.Text) && hasWord(g.v2, successor):
		problem.Hint("TOSCA 2.0 has %q in its place", successor)
	case hasWord(g.v1, key.Text):
		problem.Hint("TOSCA 2.0 no longer has it")
	case g.what == repositoryGrammar.what && hasWord("ref revision branch tag commit", key.Text):
		problem.Hint("write it at the end of the url, like git+https://host/repo.git#REF")
	case g.what == fileGrammar.what && hasWord(serviceGrammar.common, key.Text):
		problem.Hint("move it under %q", u.byVersion("topology_template", "service_template"))
	case hasWord(g.common, "operations") && !u.legacy():
		problem.Hint(`if it is an operation, move it under "operations"`).Suggest(key.Text, u.keys(g))
	case len(strings.Fields(key.Text)) > 1 || strings.Contains(key.Text, ":"):
		problem.Hint(`write "key: value", with a plain space after the colon`)
	default:
		problem.Hint("check its indentation; the keys here are %s", strings.Join(slices.Collect(u.keys(g)), ", ")).Suggest(key.Text, u.keys(g))
	}
}

// successors holds the keys of TOSCA 2.0 that replace those of 1.x.
var successors = map[string]string{
	"topology_template": "service_template", "constraints": "validation", "occurrences": "count_range",
	"file": "url", "namespace_prefix": "namespace", "preconditions": "precondition",
	"valid_source_types": "valid_source_node_types", "valid_target_types": "valid_capability_types",
}

func hasAny(body *yamldoc.Node, keys string) bool {
	for key := range body.Entries() {
		if hasWord(keys, key.Text) {
			return true
		}
	}
	return false
}

// expect reports whether the value of key is there and of the given kind, and
// complains if it is of another.
func (u *unit) expect(key, n *yamldoc.Node, kind yamldoc.Kind) bool {
	switch {
	case n == nil:
	case n.Kind == kind:
		return true
	case n.Kind != yamldoc.Null:
		u.errorf(n.Position, "%s must be %s, not %s", describe(key), kind, n.Kind).Remedy = cmp.Or(shapeRemedy(n.Kind, kind), mapRemedy(key, n, kind))
	case u.pedantic():
		u.errorf(key.Position, "%s is empty, but must be %s", describe(key), kind).Hint("fill it in or remove it")
	}
	return false
}

func describe(key *yamldoc.Node) string {
	if !key.IsScalar() {
		return "this entry"
	}
	return `"` + key.Text + `"`
}

func shapeRemedy(got, want yamldoc.Kind) string {
	switch {
	case got == yamldoc.List && want == yamldoc.Map:
		return `write its entries as "name: ...", without dashes`
	case got == yamldoc.Map && want == yamldoc.List:
		return `start each entry with "- "`
	case want == yamldoc.List:
		return "put it in [ ]"
	case want == yamldoc.String && got < yamldoc.String:
		return "put it in quotes"
	case want == yamldoc.Bool:
		return "write true or false"
	}
	return ""
}

// mapRemedy guesses how a scalar came to stand where a map should.
func mapRemedy(key, n *yamldoc.Node, want yamldoc.Kind) string {
	switch {
	case want != yamldoc.Map:
		return ""
	case key.Text == "type":
		return "indent this line further than the name that it belongs to"
	case n.Position.Line > key.Position.Line && strings.Contains(n.Text, ":"):
		return "put a space after the colon"
	}
	return `give it indented "key: value" lines`
}
