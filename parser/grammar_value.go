package parser

import (
	"iter"
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// require returns the value of a key that name's body must have, or nil.
func (u *unit) require(name, body *yamldoc.Node, key string) *yamldoc.Node {
	n := body.Get(key)
	if n == nil || n.Is(yamldoc.Null) {
		u.errorf(name.Position, "%s needs %q", describe(name), key).Hint("add a line %q to it", key+": ...")
		return nil
	}
	return n
}

// textOf returns the string n, which is the value of key, or "".
func (u *unit) textOf(key, n *yamldoc.Node) string {
	if n.IsScalar() && !u.pedantic() || u.expect(key, n, yamldoc.String) {
		return n.Text
	}
	return ""
}

func (u *unit) text(parent *yamldoc.Node, key string) string {
	return u.textOf(parent.Entry(key))
}

// isName reports whether n can be a name, and complains if not.
func (u *unit) isName(n *yamldoc.Node) bool {
	switch {
	case n == nil:
	case n.Is(yamldoc.Null) || n.IsScalar() && n.Text == "":
		u.errorf(n.Position, "a name is missing here")
	case !n.IsScalar() || n.Kind != yamldoc.String && u.pedantic():
		u.errorf(n.Position, "a name must be a string, not %s", n.Kind).Remedy = shapeRemedy(n.Kind, yamldoc.String)
	default:
		return true
	}
	return false
}

func (u *unit) boolean(parent *yamldoc.Node, key string, fallback bool) bool {
	name, n := parent.Entry(key)
	if n.Is(yamldoc.String) && u.legacy() && yamldoc.KindOf(n.Text) == yamldoc.Bool {
		u.slipf(slipScalar, n.Position, "%q must be a boolean, not a string", key).Hint("remove the quotes")
		return n.Bool()
	}
	// The 1.x standards write "required: no" themselves.
	if n.Is(yamldoc.String) && u.legacy() && hasWord("yes no", n.Text) {
		u.advisef(slipGrammar, n.Position, "%q is a string in YAML 1.2, but is taken for a boolean here", n.Text).Hint("write true or false")
		return n.Text == "yes"
	}
	if !u.expect(name, n, yamldoc.Bool) {
		return fallback
	}
	return n.Bool()
}

// choice returns the text n if it is one of the space-separated words, or "".
func (u *unit) choice(n *yamldoc.Node, what, words string) string {
	if !u.isName(n) {
		return ""
	}
	if !hasWord(words, n.Text) {
		u.errorf(n.Position, "%q is not a known %s", n.Text, what).Suggest(n.Text, slices.Values(strings.Fields(words)))
		return ""
	}
	return n.Text
}

// section yields the named entries of the map at key.
func (u *unit) section(parent *yamldoc.Node, key string) iter.Seq2[*yamldoc.Node, *yamldoc.Node] {
	return func(yield func(name, body *yamldoc.Node) bool) {
		title, n := parent.Entry(key)
		if !u.expect(title, n, yamldoc.Map) {
			return
		}
		for name, body := range n.Entries() {
			if u.isName(name) && !yield(name, body) {
				return
			}
		}
	}
}

// list returns the items of the list at key.
func (u *unit) list(parent *yamldoc.Node, key string) []yamldoc.Node {
	if title, n := parent.Entry(key); u.expect(title, n, yamldoc.List) {
		return n.Children
	}
	return nil
}

// names returns the names in the list at key.
func (u *unit) names(parent *yamldoc.Node, key string) []*yamldoc.Node {
	var names []*yamldoc.Node
	items := u.list(parent, key)
	for i := range items {
		if u.isName(&items[i]) {
			names = append(names, &items[i])
		}
	}
	return names
}

// sequence yields the entries of the list at key, whose items are maps of one key.
func (u *unit) sequence(parent *yamldoc.Node, key string) iter.Seq2[*yamldoc.Node, *yamldoc.Node] {
	return func(yield func(name, body *yamldoc.Node) bool) {
		for _, item := range u.list(parent, key) {
			if !item.Is(yamldoc.Map) || item.Len() != 1 {
				u.errorf(item.Position, "each entry of %q must be one name with its value", key).
					Hint(`write "- name: ...", and indent what belongs to it further than the name`)
			} else if !yield(&item.Children[0], &item.Children[1]) {
				return
			}
		}
	}
}

// sectionOrSequence is for the keys that TOSCA 1.x writes in either way.
func (u *unit) sectionOrSequence(parent *yamldoc.Node, key string) iter.Seq2[*yamldoc.Node, *yamldoc.Node] {
	if u.legacy() && parent.Get(key).Is(yamldoc.Map) {
		return u.section(parent, key)
	}
	return u.sequence(parent, key)
}

// headerOf reads the keys that all constructs share, over those inherited.
func (u *unit) headerOf(name, body *yamldoc.Node, inherited Header) Header {
	return u.headerWith("", name, body, inherited)
}

// headerWith is headerOf for a construct whose metadata may hold some of opera's settings.
func (u *unit) headerWith(settings string, name, body *yamldoc.Node, inherited Header) Header {
	h := inherited
	h.Name, h.Position = name.Text, name.Position
	if key, n := body.Entry("description"); u.strict() && u.legacy() && n.IsScalar() {
		u.expect(key, n, yamldoc.String)
	}
	if description := u.text(body, "description"); description != "" {
		h.Description = description
	}
	if key, n := body.Entry("metadata"); u.expect(key, n, yamldoc.Map) {
		u.checkSettings(n, settings)
		h.Metadata = make(Metadata, n.Len())
		for key, entry := range n.Entries() {
			if u.isName(key) && entry.IsScalar() {
				h.Metadata[key.Text] = entry.Text
			} else if u.strict() && u.legacy() {
				u.expect(key, entry, yamldoc.String) // only 2.0 takes any YAML here
			}
		}
		// A refinement cannot make a secret public.
		if inherited.Metadata[sensitiveKey] != "" {
			h.Metadata[sensitiveKey] = inherited.Metadata[sensitiveKey]
		}
	}
	return h
}

// checkHeader is headerOf for a construct whose header is not kept.
func (u *unit) checkHeader(body *yamldoc.Node) {
	if u.strict() {
		u.headerOf(body, body, Header{})
	}
	u.checkSettings(body.Get("metadata"), "")
}

// bounds reads a range of counts.
func (u *unit) bounds(key, n *yamldoc.Node) (b Bounds, ok bool) {
	if !u.expect(key, n, yamldoc.List) {
		return b, false
	}
	if n.Len() == 2 {
		low, lowOK := u.count(&n.Children[0])
		high, highOK := u.count(&n.Children[1])
		if lowOK && highOK && low <= high && low != Unbounded {
			return Bounds{low, high}, true
		}
	}
	u.errorf(n.Position, "%q must be two counts, the smaller first", key.Text).Hint("write it like [ 0, 1 ] or [ 1, UNBOUNDED ]")
	return b, false
}

// count reads a whole number from zero up, or UNBOUNDED.
func (u *unit) count(n *yamldoc.Node) (int, bool) {
	if n.Text == "UNBOUNDED" {
		return Unbounded, true
	}
	number, ok := n.Int()
	return int(number), ok && number >= 0 && (n.Is(yamldoc.Int) || !u.strict())
}
