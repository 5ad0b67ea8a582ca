package parser

import (
	"cmp"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
)

// sensitiveKey is the metadata entry that marks a secret.
const sensitiveKey = "sensitive"

// Sensitive reports whether the definition holds a secret, going by its name,
// its metadata, its type and whether its own value is encrypted.
func (d *Definition) Sensitive() bool {
	return d != nil && (strings.EqualFold(d.Metadata[sensitiveKey], "true") || value.SensitiveName(d.Name) || d.holdsSecrets() ||
		d.Expr().Calls(VaultFunction))
}

func (s *Schema) holdsSecrets() bool {
	return s != nil && (s.Type.Is(Credential) || strings.EqualFold(s.Type.Meta(sensitiveKey), "true"))
}

// discretion keeps the value of a harmless input out of messages, once it turns
// out that a secret is made from it.
type discretion struct {
	// feedsSecret holds the keys under which those parts lie, or "" for all.
	feedsSecret map[string]bool
	// reported holds what was said of its default before that was known.
	reported diag.List
}

// The words that put a value into a message.
const (
	butIs = ", but is "
	itIs  = ": it is "
)

func (d *discretion) hide(key string) {
	if d.feedsSecret == nil {
		d.feedsSecret = map[string]bool{}
	}
	d.feedsSecret[key] = true
	for _, problem := range d.reported {
		problem.Sensitive = true
		problem.Summary, _, _ = strings.Cut(problem.Summary, butIs)
		problem.Summary, _, _ = strings.Cut(problem.Summary, itIs)
	}
	d.reported = nil
}

// hideSources hides the inputs from which the secret parts of e, a value of d, are made.
func (c checker) hideSources(e *Expr, d *Definition) {
	switch {
	case e.Form == LiteralForm:
	case d.Sensitive() && d.primitive() != Boolean:
		c.hideInputs(e, map[*Expr]bool{})
	case e.Form != CallForm:
		for i, part := range e.Args {
			c.hideSources(part, d.ofPart(e, i))
		}
	}
}

// hideInputs hides the inputs that e reads, also by way of a node's properties.
func (c checker) hideInputs(e *Expr, seen map[*Expr]bool) {
	e.Walk(func(read *Expr) {
		if seen[read] || read.Form != CallForm {
			return
		}
		seen[read] = true
		c.onTime(read.Position)
		if read.Calls("get_input") {
			if input := c.service.Inputs.Get(read.Args[0].name()); input != nil {
				var key string
				if len(read.Args) > 1 {
					key = read.Args[1].name()
				}
				input.hide(key)
			}
		} else if n := c.nodeReadBy(read); n != nil {
			name := read.Args[0].name()
			c.at(nodePlace(n)).hideInputs(cmp.Or(n.Attribute(name), n.Property(name)), seen)
		}
	})
}

// nodeReadBy returns the node template whose own value a call reads, or nil.
func (c checker) nodeReadBy(e *Expr) *NodeTemplate {
	switch {
	case !e.Calls("get_property") && !e.Calls("get_attribute") || e.Path.Steps != nil:
		return nil
	case e.Path.Start == Self && c.self != nil && c.self.kind == NodeKind:
		return c.self.node
	}
	return c.service.Nodes.Get(e.Path.Start)
}
