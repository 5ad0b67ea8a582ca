package parser

import (
	"slices"

	"opera/parser/yamldoc"
)

// A copier applies the key "copy" to the templates of one section.
type copier struct {
	reader
	section *yamldoc.Node
	bodies  map[string]*yamldoc.Node // by name; copies are replaced by their result
	copies  map[string]bool          // the templates that have the key
	chain   []string                 // the copies being followed
}

// applied returns a template's body over that of the one it copies, or nil for
// an error.
func (c *copier) applied(name, body *yamldoc.Node) *yamldoc.Node {
	source := body.Get("copy")
	if source == nil {
		return body
	}
	if c.bodies == nil {
		c.bodies, c.copies = map[string]*yamldoc.Node{}, map[string]bool{}
		for name, body := range c.section.Entries() {
			c.bodies[name.Text], c.copies[name.Text] = body, body.Get("copy") != nil
		}
	}
	if done := c.bodies[name.Text]; done != body {
		return done
	}
	c.chain = append(c.chain, name.Text)
	base := c.source(source)
	c.chain = c.chain[:len(c.chain)-1]
	c.bodies[name.Text] = nil
	if base != nil {
		c.bodies[name.Text] = c.overlay(base, body, "copy")
	}
	return c.bodies[name.Text]
}

// maxCopies bounds a chain of copies.
const maxCopies = 100

func (c *copier) source(name *yamldoc.Node) *yamldoc.Node {
	if !c.isName(name) {
		return nil
	}
	body, known := c.bodies[name.Text]
	switch at := slices.Index(c.chain, name.Text); {
	case !known:
		c.errorf(name.Position, "this file has no template %q to copy", name.Text).Suggest(name.Text, c.sectionNames)
	case at >= 0:
		c.errorf(name.Position, "%q is a copy of itself: %s", name.Text, cyclePath(c.chain[at:])).Hint("write one of them out")
	case len(c.chain) > maxCopies:
		c.errorf(name.Position, "copies of copies pass the limit of %d", maxCopies).Hint("copy the original instead")
	case c.pedantic() && c.copies[name.Text]:
		c.errorf(name.Position, "%q is itself a copy, so it cannot be copied", name.Text).Hint("copy the original instead")
	case body != nil:
		return c.applied(name, body)
	}
	return nil
}

func (c *copier) sectionNames(yield func(string) bool) {
	for name := range c.section.Entries() {
		if !yield(name.Text) {
			return
		}
	}
}

// overlay merges own into base, map by map, without own's key skipped.
func (c *copier) overlay(base, own *yamldoc.Node, skipped string) *yamldoc.Node {
	if !base.Is(yamldoc.Map) || !own.Is(yamldoc.Map) || c.isCall(base) || c.isCall(own) {
		return own
	}
	c.grow(base.Len(), own.Position)
	merged := *own
	merged.Children = slices.Clone(base.Children)
	places := make(map[string]int, base.Len())
	for i := 0; i < len(base.Children); i += 2 {
		places[base.Children[i].Text] = i
	}
	for key, n := range own.Entries() {
		if i, inherited := places[key.Text]; inherited {
			merged.Children[i], merged.Children[i+1] = *key, *c.overlay(&base.Children[i+1], n, "")
		} else if key.Text != skipped || skipped == "" {
			merged.Children = append(merged.Children, *key, *n)
		}
	}
	return &merged
}
