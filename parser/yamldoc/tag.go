package yamldoc

import (
	"iter"
	"slices"

	"gopkg.in/yaml.v3"
)

// A Tag is one that says more of a node than its Kind does.
type Tag uint8

// The tags. Their numbers are stored.
const (
	Untagged  Tag = iota
	Unknown       // also a known one on a node that it does not suit
	Binary        // YAML's !!binary
	Timestamp     // YAML's !!timestamp
	Unsafe        // Ansible's !unsafe, which a list or map passes on to all within it
	Vault         // Ansible's !vault
	Command       // the references of an inputs file
	Output
	Env
	File
)

var references = map[string]Tag{"!command": Command, "!output": Output, "!env": Env, "!file": File}

// IsReference reports whether a value with the tag is looked up for each run.
func (t Tag) IsReference() bool { return t >= Command }

func tagOf(from *yaml.Node, kind Kind) Tag {
	if from.Style&yaml.TaggedStyle == 0 {
		return Untagged
	}
	switch core := [...]string{"!!null", "!!bool", "!!int", "!!float", "!!str", "!!seq", "!!map"}; {
	case from.Tag == core[kind]:
		return Untagged
	case from.Tag == "!unsafe":
		return Unsafe
	case kind != String:
		return Unknown
	case from.Tag == "!!binary":
		return Binary
	case from.Tag == "!!timestamp":
		return Timestamp
	case from.Tag == "!vault" || from.Tag == "!vault-encrypted":
		return Vault
	case references[from.Tag] != Untagged:
		return references[from.Tag]
	}
	return Unknown
}

// passOnUnsafe works on copies, since an alias may share the children.
func (n *Node) passOnUnsafe() {
	n.Children = slices.Clone(n.Children)
	for i := range n.Children {
		if child := &n.Children[i]; child.Tag == Untagged {
			child.Tag = Unsafe
			child.passOnUnsafe()
		}
	}
}

// Tagged yields n and the nodes within it that have a Tag.
func (n *Node) Tagged() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.yieldTagged(yield) }
}

func (n *Node) yieldTagged(yield func(*Node) bool) bool {
	more := n.Tag == Untagged || yield(n)
	for i := 0; more && i < len(n.Children); i++ {
		more = n.Children[i].yieldTagged(yield)
	}
	return more
}
