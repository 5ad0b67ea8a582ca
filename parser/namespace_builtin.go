package parser

import (
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// builtinHint says how to write the built-in type that an unknown name
// seems to mean, or returns "".
func (u *unit) builtinHint(s symbol) string {
	if u.strict() {
		return ""
	}
	meant := diag.Closest(s.name, slices.Values(u.builtinNames()[s.kind]))
	isLastName := func(name string) bool { return strings.EqualFold(name[strings.LastIndex(name, ".")+1:], s.name) }
	if meant == "" || !strings.HasPrefix(s.name, libraryName+".") && !isLastName(meant) {
		return ""
	}
	// A type that the service has already is the likelier one.
	if known := diag.Closest(s.name, u.namesOf(s.kind)); known != meant && isLastName(known) {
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

// builtinNames lists the built-in types without importing them.
func (p *parser) builtinNames() map[Kind][]string {
	if p.libraryNames != nil {
		return p.libraryNames
	}
	p.libraryNames = map[Kind][]string{}
	if content, err := p.files.Open(libraryLocation); err == nil {
		defer content.Close()
		root, _ := yamldoc.Read(libraryLocation, content)
		for kind, section := range map[Kind]string{NodeKind: "node_types", InterfaceKind: "interface_types", PolicyKind: "policy_types"} {
			for name := range root.Get(section).Entries() {
				p.libraryNames[kind] = append(p.libraryNames[kind], name.Text)
			}
		}
	}
	return p.libraryNames
}
