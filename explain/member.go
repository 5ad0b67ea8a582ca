package explain

import (
	"slices"
	"strings"

	"opera/workflow"
)

// A member is a property or attribute of a built-in type.
type member struct{ name, owner, summary, description string }

// builtinMembers gives each member once, under the type that declares it.
func builtinMembers() []member {
	var all []member
	for _, t := range library().Types {
		for name, d := range t.Properties.All() {
			if summary, description := property(d); !t.Parent.Properties.Has(name) {
				all = append(all, member{name, t.Name, "a property (what you set): " + summary, description})
			}
		}
		for name, d := range t.Attributes.All() {
			if summary, description := attribute(d); !t.Parent.Attributes.Has(name) {
				all = append(all, member{name, t.Name, "an attribute (what it reports): " + summary, description})
			}
		}
	}
	return all
}

// Member explains a property or attribute in each built-in type that has it, or returns "".
func Member(word string) string {
	var rows [][]string
	for _, m := range builtinMembers() {
		if m.name == word {
			rows = append(rows, []string{m.owner, m.summary}, []string{"", m.description})
		}
	}
	var p page
	p.section(word+", in these built-in types and those derived from them:", rows)
	return strings.TrimPrefix(p.String(), "\n")
}

// Members returns every name that Member knows.
func Members() []string {
	var names []string
	for _, m := range builtinMembers() {
		names = append(names, m.name)
	}
	return names
}

// Input explains the input of a service that word names, or returns "".
func Input(word string, service *workflow.Service) string {
	i := slices.IndexFunc(service.Inputs, func(input workflow.Input) bool { return input.Name == word })
	if i < 0 {
		return ""
	}
	var p page
	p.line("%s is an input of this service. Give it with --input %[1]s=VALUE.", word)
	if description := strings.TrimSpace(service.Inputs[i].Description); description != "" {
		p.line("%s", description)
	}
	return p.String()
}
