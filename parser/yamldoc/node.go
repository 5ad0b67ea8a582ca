// Package yamldoc reads YAML 1.2 and JSON into a tree that keeps each scalar's
// source text and position, and writes block YAML. It is the only user of the
// YAML library, and adds the guards that the library's node API lacks:
// duplicate keys, alias explosions, and limits on size and nesting. Aliases and
// merge keys are resolved, so that readers of the tree never meet them.
package yamldoc

import (
	"iter"

	"opera/internal/diag"
)

// Kind is what a node holds, by the core schema of YAML 1.2.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Map
)

// String names the kind as a message would, with its article.
func (k Kind) String() string {
	return [...]string{"nothing", "a boolean", "an integer", "a float", "a string", "a list", "a map"}[k]
}

// A Node is a scalar, a list or a map. Nodes are shared between the places
// that alias them and must not be changed.
type Node struct {
	Kind     Kind
	Quoted   bool // a string that was quoted, tagged or written as a block
	Explicit bool // a scalar whose kind is beyond doubt: it is quoted, tagged or JSON
	Anchored bool // it has an anchor, or is an alias
	Tag      Tag
	Text     string // a scalar as written, so that 1.10 is not 1.1
	Children []Node // a list's items, or a map's keys and values in turn
	Position diag.Position
}

// IsScalar reports whether the node is a boolean, a number or a string.
func (n *Node) IsScalar() bool {
	return n != nil && n.Kind != Null && n.Kind < List
}

// Is reports whether the node exists and is of the given kind.
func (n *Node) Is(kind Kind) bool {
	return n != nil && n.Kind == kind
}

// Len counts a list's items or a map's entries.
func (n *Node) Len() int {
	switch {
	case n.Is(List):
		return len(n.Children)
	case n.Is(Map):
		return len(n.Children) / 2
	}
	return 0
}

// Items yields a list's items, and nothing for any other node.
func (n *Node) Items() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := 0; n.Is(List) && i < len(n.Children); i++ {
			if !yield(&n.Children[i]) {
				return
			}
		}
	}
}

// Entries yields a map's keys and values in order, and nothing for any other node.
func (n *Node) Entries() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for i := 0; n.Is(Map) && i < len(n.Children); i += 2 {
			if !yield(&n.Children[i], &n.Children[i+1]) {
				return
			}
		}
	}
}

// Entry returns a map's key and value of that name, or nils.
func (n *Node) Entry(name string) (key, value *Node) {
	if !n.Is(Map) {
		return nil, nil
	}
	for i := 0; i < len(n.Children); i += 2 {
		if n.Children[i].Text == name {
			return &n.Children[i], &n.Children[i+1]
		}
	}
	return nil, nil
}

// Get returns a map's value of that name, or nil.
func (n *Node) Get(name string) *Node {
	_, value := n.Entry(name)
	return value
}
