package yamldoc

import (
	"math"
	"slices"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"opera/internal/diag"
)

// A builder turns the library's nodes into ours.
type builder struct {
	file     *diag.File
	problems diag.List
	anchors  map[*yaml.Node]anchored
	aliased  int  // values that aliases have stood for so far
	json     bool // the text is JSON
	refused  bool // a limit was passed
	// disguised and markedAnchors say that the library reads a changed text.
	disguised, markedAnchors bool
}

// An extent measures a node as if its aliases were written out.
type extent struct{ values, depth int }

type anchored struct {
	node Node
	extent
}

func (b *builder) build(node *Node, from *yaml.Node, depth int) extent {
	size := extent{values: 1 + len(from.Value)/bytesPerValue}
	from.Value = b.revealed(from.Value, from.Style&yaml.DoubleQuotedStyle != 0)
	node.Position = b.position(from)
	switch {
	case b.stopped():
	case depth > maxDepth:
		b.tooDeep(node.Position)
	case from.Kind == yaml.MappingNode && len(from.Content) > 2*maxEntries:
		b.tooWide(node.Position)
	case from.Kind == yaml.AliasNode:
		return b.alias(node, from, depth)
	case from.Kind == yaml.ScalarNode:
		node.Text = from.Value
		node.Kind, node.Quoted = scalarKind(from)
		node.Explicit = b.json || from.Style != 0
	default:
		size = b.collection(node, from, depth)
	}
	if node.Tag = tagOf(from, node.Kind); node.Tag == Unsafe {
		node.passOnUnsafe()
	}
	if node.Anchored = from.Anchor != ""; node.Anchored {
		if b.anchors == nil {
			b.anchors = map[*yaml.Node]anchored{}
		}
		b.anchors[from] = anchored{*node, size}
	}
	return size
}

func (b *builder) collection(node *Node, from *yaml.Node, depth int) extent {
	size := extent{values: 1}
	node.Kind = List
	node.Children = make([]Node, len(from.Content))
	for i, child := range from.Content {
		inner := b.build(&node.Children[i], child, depth+1)
		size = extent{size.values + inner.values, max(size.depth, inner.depth+1)}
		from.Content[i] = nil // lets the library's much larger tree go as ours grows
	}
	if from.Kind == yaml.MappingNode && !b.stopped() {
		node.Kind = Map
		node.Children = b.merge(b.withoutDuplicates(node.Children))
	}
	return size
}

func (b *builder) alias(node *Node, from *yaml.Node, depth int) extent {
	target, complete := b.anchors[from.Alias]
	b.aliased += target.values
	switch {
	case !complete:
		b.refused = true
		b.problems.Errorf(node.Position, "the anchor %q contains itself", from.Value).Hint("remove this alias")
	case b.aliased > maxAliased:
		b.refused = true
		b.problems.Errorf(node.Position, "aliases expand to more than the limit of %d values", maxAliased).
			Hint("use fewer aliases within aliases")
	case depth+target.depth > maxDepth:
		b.tooDeep(node.Position)
	default:
		*node = target.node
	}
	return target.extent
}

const firstWritten = "first written here"

// FirstOfRepeatedKey returns the place of the key that was kept, if d says that one appears twice.
func FirstOfRepeatedKey(d *diag.Diagnostic) (at diag.Position, repeats bool) {
	if len(d.Related) != 1 || d.Related[0].Note != firstWritten {
		return at, false
	}
	return d.Related[0].Position, true
}

// withoutDuplicates reports and drops the entries whose key came before.
func (b *builder) withoutDuplicates(entries []Node) []Node {
	kept := keySet{entries: entries[:0]}
	for i := 0; i < len(entries) && !b.stopped(); i += 2 {
		key := &entries[i]
		if key.Tag == Vault || key.Tag.IsReference() {
			key.Tag = Unknown // A key is read as it is written.
		}
		if first := kept.find(key); first != nil {
			b.problems.Errorf(key.Position, "the key %q appears twice", key.Text).
				Hint("remove or rename one of them").See(first.Position, firstWritten)
			continue
		}
		kept.add(entries[i : i+2])
	}
	return kept.entries
}

// merge replaces a << key by the entries that it names and the map lacks.
func (b *builder) merge(entries []Node) []Node {
	at := 0
	for at < len(entries) && (entries[at].Text != "<<" || entries[at].Quoted) {
		at += 2
	}
	if at == len(entries) {
		return entries
	}
	sources := entries[at+1 : at+2]
	if sources[0].Kind == List {
		sources = sources[0].Children
	}
	var all keySet
	for entry := range slices.Chunk(slices.Concat(entries[:at], entries[at+2:]), 2) {
		all.add(entry)
	}
	own := len(all.entries)
	for _, source := range sources {
		if source.Kind != Map {
			b.problems.Errorf(entries[at].Position, "<< merges maps, but was given %s", source.Kind).
				Hint("give it an alias of a map, such as *defaults")
			continue
		}
		for entry := range slices.Chunk(source.Children, 2) {
			if all.find(&entry[0]) == nil {
				all.add(entry)
			}
		}
	}
	return slices.Concat(all.entries[:at], all.entries[own:], all.entries[at:own])
}

// A keySet holds a map's entries, indexed once they are many.
type keySet struct {
	entries []Node
	index   map[string]int
}

const maxUnindexed = 32

func (s *keySet) find(key *Node) *Node {
	if key.Kind >= List {
		return nil
	}
	if s.index != nil {
		if i, ok := s.index[key.Text]; ok {
			return &s.entries[i]
		}
		return nil
	}
	first, _ := (&Node{Kind: Map, Children: s.entries}).Entry(key.Text)
	return first
}

func (s *keySet) add(entry []Node) {
	s.entries = append(s.entries, entry...)
	if len(s.entries) <= maxUnindexed {
		return
	}
	from := len(s.entries) - 2
	if s.index == nil {
		s.index, from = make(map[string]int, cap(s.entries)/2), 0
	}
	for i := from; i < len(s.entries); i += 2 {
		s.index[s.entries[i].Text] = i
	}
}

func (b *builder) position(from *yaml.Node) diag.Position {
	at := diag.Position{File: b.file, Line: int32(from.Line), Length: 1}
	if from.Column <= math.MaxUint16 {
		at.Column = uint16(from.Column)
	}
	if from.Kind == yaml.ScalarNode && from.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		length := utf8.RuneCountInString(from.Value)
		if from.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			length += 2
		}
		at.Length = uint16(min(length, math.MaxUint16))
	}
	return at
}
