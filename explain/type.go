package explain

import (
	"fmt"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// typePage explains a type with all that it inherits.
func typePage(t *parser.Type) string {
	var p page
	p.line("%s is %s.", t.Name, kindOf(t))
	if description := strings.TrimSpace(t.Description); description != "" {
		p.line("%s", description)
	}
	var ancestors []string
	for parent := t.Parent; parent != nil; parent = parent.Parent {
		ancestors = append(ancestors, parent.Name)
	}
	if len(ancestors) > 0 {
		p.line("It inherits from %s.", strings.Join(ancestors, ", which inherits from "))
	}
	p.section("Properties (what you set):", members(t, func(t *parser.Type) parser.Table[*parser.Definition] { return t.Properties }, property))
	p.section("Attributes (what it reports once deployed):", members(t, func(t *parser.Type) parser.Table[*parser.Definition] { return t.Attributes }, attribute))
	p.section("Requirements (what it needs):", members(t, func(t *parser.Type) parser.Table[*parser.RequirementDefinition] { return t.Requirements }, requirement))
	p.section("Capabilities (what it offers):", members(t, func(t *parser.Type) parser.Table[*parser.CapabilityDefinition] { return t.Capabilities }, capability))
	p.section("Artifacts (its files):", members(t, func(t *parser.Type) parser.Table[*parser.Artifact] { return t.Artifacts }, artifact))
	p.section("Operations (what can be run):", operations(t))
	p.section("Limits on its use:", limits(t))
	return p.String()
}

func kindOf(t *parser.Type) string {
	kind := "a " + t.Kind.String() + " type"
	if t.Kind == parser.ArtifactKind || t.Kind == parser.InterfaceKind {
		kind = "an " + t.Kind.String() + " type"
	}
	if t.Normative() {
		kind += " that the TOSCA standard defines"
	}
	return kind
}

// members lists one table of a type, and names the ancestor that each entry comes from.
func members[T any](t *parser.Type, table func(*parser.Type) parser.Table[T], describe func(T) (summary, description string)) [][]string {
	var rows [][]string
	for name, member := range table(t).All() {
		origin := t
		for origin.Parent != nil && table(origin.Parent).Has(name) {
			origin = origin.Parent
		}
		summary, description := describe(member)
		if origin != t {
			summary += " (from " + origin.Name + ")"
		}
		rows = append(rows, []string{name, summary})
		if description != "" {
			rows = append(rows, []string{"", description})
		}
	}
	return rows
}

func property(d *parser.Definition) (summary, description string) {
	switch {
	case d.Value != nil:
		summary = "always " + spell(d, d.Value)
	case d.Default != nil:
		summary = "default " + spell(d, d.Default)
	case d.Required:
		summary = "required"
	default:
		summary = "optional"
	}
	return schemaName(&d.Schema) + ", " + summary, d.Description
}

func attribute(d *parser.Definition) (summary, description string) {
	return schemaName(&d.Schema), d.Description
}

func spell(d *parser.Definition, e *parser.Expr) string {
	switch {
	case d.Sensitive():
		return "hidden"
	case e.Form != parser.LiteralForm:
		return "computed"
	}
	return value.Format(e.Literal)
}

func schemaName(s *parser.Schema) string {
	switch {
	case s.Type == nil:
		return "any value"
	case s.Entry != nil && s.Entry.Type != nil:
		return s.Type.Name + " of " + s.Entry.Type.Name
	}
	return s.Type.Name
}

func requirement(r *parser.RequirementDefinition) (summary, description string) {
	summary = howMany(r.Count) + " node"
	if r.Count.Max != 1 {
		summary += "s"
	}
	if r.Node != nil {
		summary += " of type " + r.Node.Name
	}
	if r.Capability != nil {
		summary += " offering " + r.Capability.Name
	} else if r.CapabilityName != "" {
		summary += " offering " + r.CapabilityName
	}
	return summary, r.Description
}

func howMany(count parser.Bounds) string {
	switch {
	case count.Min == count.Max:
		return fmt.Sprint(count.Min)
	case count.Min == 0 && count.Max != parser.Unbounded:
		return fmt.Sprintf("at most %d", count.Max)
	case count.Max != parser.Unbounded:
		return fmt.Sprintf("%d to %d", count.Min, count.Max)
	case count.Min == 0:
		return "any number of"
	}
	return fmt.Sprintf("%d or more", count.Min)
}

func capability(c *parser.CapabilityDefinition) (summary, description string) {
	return typeNames([]*parser.Type{c.Type}), c.Description
}

func artifact(a *parser.Artifact) (summary, description string) {
	return a.File.Location, a.Description
}

// operations gives each implemented operation a row, and the others of an interface one together.
func operations(t *parser.Type) [][]string {
	var rows [][]string
	for name, set := range t.Interfaces.All() {
		var empty []string
		for operationName, operation := range set.Operations.All() {
			if run := operation.Implementation; run != nil && run.Primary != nil {
				rows = append(rows, []string{name + "." + operationName, "runs " + run.Primary.File.Location})
			} else {
				empty = append(empty, operationName)
			}
		}
		if len(empty) > 0 {
			rows = append(rows, []string{name, "nothing runs for " + strings.Join(empty, ", ")})
		}
	}
	if t.Interface != nil {
		for name, operation := range t.Interface.Operations.All() {
			rows = append(rows, []string{name, operation.Description})
		}
	}
	return rows
}

func limits(t *parser.Type) [][]string {
	var rows [][]string
	for _, limit := range [][]string{
		{"source nodes", typeNames(t.ValidSources)},
		{"target nodes", typeNames(t.ValidTargets)},
		{"target capabilities", typeNames(t.ValidCapabilities)},
		{"relationships", typeNames(t.ValidRelationships)},
		{"members or targets", typeNames(t.Members)},
		{"file extensions", strings.Join(t.Extensions, ", ")},
	} {
		if limit[1] != "" {
			rows = append(rows, limit)
		}
	}
	return rows
}

func typeNames(types []*parser.Type) string {
	var names []string
	for _, t := range types {
		if t != nil {
			names = append(names, t.Name)
		}
	}
	return strings.Join(names, ", ")
}
