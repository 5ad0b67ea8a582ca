package parser_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// A dumper writes out a model, and so also walks all of it as its users do.
type dumper struct{ strings.Builder }

func dump(definitions *parser.Definitions) string {
	var d dumper
	d.service(definitions.Service)
	for _, s := range definitions.Substitutes {
		d.line("substitute %s", s.Name)
		d.service(s)
	}
	return d.String()
}

func (d *dumper) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *dumper) optional(label string, e *parser.Expr) {
	if e != nil {
		d.line("%s = %s", label, spell(e))
	}
}

func (d *dumper) service(s *parser.Service) {
	for name, input := range s.Inputs.All() {
		d.line("input %s = %s", name, spell(input.Expr()))
	}
	for n := range s.Nodes.Values() {
		d.node(n)
	}
	for g := range s.Groups.Values() {
		d.entity("group ", &g.Entity)
		for _, member := range g.Members {
			d.line("  member %s", member.Name)
		}
	}
	for p := range s.Policies.Values() {
		d.entity("policy ", &p.Entity)
		for t := range p.Triggers.Values() {
			d.line("  trigger %s on %s if %s", t.Name, t.Event, spell(t.Condition))
			d.activities(t.Actions)
		}
	}
	for w := range s.Workflows.Values() {
		d.workflow(w)
	}
	for name, output := range s.Outputs.All() {
		d.line("output %s = %s", name, spell(output.Expr()))
	}
	if s.Substitution != nil {
		d.substitution(s.Substitution)
	}
}

func (d *dumper) entity(label string, e *parser.Entity) {
	d.line("%s%s: %s", label, e.Name, e.Type.Name)
	indent := label[:len(label)-len(strings.TrimLeft(label, " "))] + "  "
	for name := range e.Type.Properties.Names() {
		d.optional(indent+name, e.Property(name))
	}
	for name, e := range e.Attributes.All() {
		d.optional(indent+"attribute "+name, e)
	}
}

func (d *dumper) node(n *parser.NodeTemplate) {
	d.entity("node ", &n.Entity)
	if n.Directives != nil {
		d.line("  directives %v", n.Directives)
	}
	d.optional("  count", n.Count)
	d.optional("  filter", n.Filter)
	for c := range n.Capabilities.Values() {
		d.entity("  capability ", &c.Entity)
	}
	for _, a := range n.Requirements {
		target := "open"
		if a.Target != nil {
			target = a.Target.Name + "." + a.Capability
		}
		d.line("  requirement %s: %s", a.Name, target)
		d.optional("    index", a.TargetIndex)
		d.optional("    count", a.Count)
		d.optional("    filter", a.Filter)
		if a.Relationship != nil {
			d.entity("    relationship ", &a.Relationship.Entity)
			d.interfaces("      ", a.Relationship.Interfaces)
		}
	}
	d.interfaces("  ", n.Interfaces)
}

func (d *dumper) interfaces(indent string, interfaces parser.Table[*parser.Interface]) {
	for i := range interfaces.Values() {
		for o := range i.Operations.Values() {
			if o.Implementation == nil || o.Implementation.Primary == nil {
				continue
			}
			primary := o.Implementation.Primary
			d.line("%s%s.%s: %s (%s)", indent, i.Name, o.Name, primary.File.Location, []string{"other", "playbook", "shell", "python"}[primary.Language])
			for _, dependency := range o.Implementation.Dependencies {
				d.line("%s  with %s", indent, dependency.File.Location)
			}
			for name, input := range i.InputsOf(o).All() {
				d.optional(indent+"  input "+name, input.Expr())
			}
			for name, output := range o.Outputs.All() {
				d.optional(indent+"  output "+name, output.Mapping)
			}
		}
	}
}

func (d *dumper) workflow(w *parser.Workflow) {
	d.line("workflow %s", w.Name)
	for _, precondition := range w.Preconditions {
		d.optional("  precondition", precondition.Condition)
	}
	for step := range w.Steps.Values() {
		d.line("  step %s: %d next, if %s", step.Name, len(step.OnSuccess), spell(step.Filter))
		d.activities(step.Activities)
	}
}

func (d *dumper) activities(activities []*parser.Activity) {
	for _, a := range activities {
		d.line("    %s %s", []string{"call " + a.Interface, "set_state", "delegate", "inline"}[a.Kind], a.Name)
	}
}

func (d *dumper) substitution(s *parser.Substitution) {
	d.line("substitutes %s if %s", s.Type.Name, spell(s.Filter))
	for _, m := range append(s.Properties, s.Attributes...) {
		d.line("  %s%s: %q %s", steps(m.Steps), m.Name, m.Parameter, spell(m.Value))
	}
	for _, m := range s.Requirements {
		for _, target := range m.Targets {
			d.line("  requirement %s (%d): %s.%s", m.Name, min(m.Count, 99), target.Node.Name, target.Requirement)
		}
	}
	for _, m := range s.Operations {
		d.line("  %s.%s: %s", m.Interface, m.Operation, m.Workflow.Name)
	}
}

func spell(e *parser.Expr) string {
	switch {
	case e == nil:
		return "-"
	case e.Invalid:
		return "invalid"
	case e.Form == parser.LiteralForm:
		text, _ := json.Marshal(value.Bare(e.Literal))
		return string(text)
	}
	var parts []string
	if e.Form == parser.CallForm && e.Path != nil {
		parts = append(parts, strings.TrimSpace(e.Path.Start+index(e.Path.Index)+" "+steps(e.Path.Steps)))
	}
	for i, arg := range e.Args {
		parts = append(parts, spell(arg))
		if e.Form == parser.MapForm {
			parts[i] = e.Keys[i] + ": " + parts[i]
		}
	}
	switch joined := strings.Join(parts, ", "); e.Form {
	case parser.ListForm:
		return "[" + joined + "]"
	case parser.MapForm:
		return "{" + joined + "}"
	default:
		return e.Function + "(" + joined + ")"
	}
}

func steps(all []parser.Step) (text string) {
	for _, step := range all {
		text += []string{"relationship:", "capability:", "source", "target"}[step.Kind] + step.Name + index(step.Index) + " "
	}
	return text
}

func index(i parser.Index) string {
	switch {
	case i.All:
		return "[all]"
	case i.Expr != nil:
		return "[" + spell(i.Expr) + "]"
	}
	return ""
}
