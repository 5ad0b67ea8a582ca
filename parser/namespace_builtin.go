package parser

import (
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// builtinHint says how to write the built-in node type that an unknown name
// seems to mean, or returns "".
func (u *unit) builtinHint(s symbol) string {
	if s.kind != NodeKind || u.strict() {
		return ""
	}
	meant := diag.Closest(s.name, slices.Values(u.builtinNames()))
	isLastName := func(name string) bool { return strings.EqualFold(name[strings.LastIndex(name, ".")+1:], s.name) }
	if meant == "" || !strings.HasPrefix(s.name, libraryName+".") && !isLastName(meant) {
		return ""
	}
	// A type that the service has already is the likelier one.
	if known := diag.Closest(s.name, u.namesOf(NodeKind)); known != meant && isLastName(known) {
		return ""
	}
	line := `add the line "imports: [ opera ]" below ` + versionKey
	if len(u.imports) > 0 {
		line = `add "opera" to this file's imports`
	}
	switch {
	case u.byLocation[libraryLocation] != nil:
		return `did you mean "` + meant + `"?`
	case meant == s.name:
		return line
	}
	return `write "` + meant + `", and ` + line
}

// builtinNames lists the built-in node types without importing them.
func (p *parser) builtinNames() []string {
	if p.libraryNames != nil {
		return p.libraryNames
	}
	p.libraryNames = []string{}
	if content, err := p.files.Open(libraryLocation); err == nil {
		defer content.Close()
		root, _ := yamldoc.Read(libraryLocation, content)
		for name := range root.Get("node_types").Entries() {
			p.libraryNames = append(p.libraryNames, name.Text)
		}
	}
	return p.libraryNames
}
