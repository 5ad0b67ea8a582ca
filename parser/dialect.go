package parser

import (
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// A dialect is another orchestrator's variant of TOSCA, which opera does not read.
type dialect struct {
	name string
	// The starts of its tosca_definitions_version or apiVersion, of its types' names and of its imports.
	versions, types, imports string
}

var dialects = []dialect{
	{"Alien4Cloud", "alien_dsl", "alien. org.alien4cloud. yorc.", "tosca-normative-types: alien-base-types: alien-extended-storage-types: yorc-types:"},
	{"Cloudify", "cloudify_dsl", "cloudify.", "plugin: cloudify/types/"},
	{"Unfurl", "unfurl/ tosca_simple_unfurl", "unfurl.", "unfurl: tosca_plugins/"},
}

// dialectOf returns the name of the dialect one of whose marks starts text, or "".
func dialectOf(text string, marks func(dialect) string) string {
	for _, d := range dialects {
		if slices.ContainsFunc(strings.Fields(marks(d)), func(mark string) bool { return strings.HasPrefix(text, mark) }) {
			return d.name
		}
	}
	return ""
}

func versionMarks(d dialect) string { return d.versions }
func typeMarks(d dialect) string    { return d.types }
func importMarks(d dialect) string  { return d.imports }

// refuseDialect reports whether n shows that its file is in a dialect, and says so.
func (p *parser) refuseDialect(n *yamldoc.Node, marks func(dialect) string) bool {
	if !n.IsScalar() {
		return false
	}
	dialect := dialectOf(n.Text, marks)
	if dialect != "" {
		p.errorf(n.Position, "this file is written for %s, whose dialect of TOSCA opera does not read", dialect).
			Hint("deploy it with %s, or rewrite it in TOSCA 1.3 or 2.0 with types that bring their own playbooks or scripts", dialect)
	}
	return dialect != ""
}
