package yamldoc

import (
	"strconv"
	"strings"

	"opera/internal/diag"
)

// Flow writes the node on one line, so that Parse gives the same kinds and texts.
func (n *Node) Flow() string {
	var out strings.Builder
	n.writeFlow(&out)
	return out.String()
}

func (n *Node) writeFlow(out *strings.Builder) {
	switch n.Kind {
	case Null:
		out.WriteString("null")
	case String:
		out.WriteString(strconv.Quote(n.Text))
	case List, Map:
		brackets, separators := "[]", [2]string{", ", ", "}
		if n.Kind == Map {
			brackets, separators[1] = "{}", ": "
		}
		out.WriteByte(brackets[0])
		for i := range n.Children {
			if i > 0 {
				out.WriteString(separators[i%2])
			}
			n.Children[i].writeFlow(out)
		}
		out.WriteByte(brackets[1])
	default:
		out.WriteString(n.Text)
	}
}

// At returns a copy of the node with all its parts at one position.
func (n *Node) At(position diag.Position) *Node {
	moved := *n
	moved.Position, moved.Children = position, make([]Node, len(n.Children))
	for i := range n.Children {
		moved.Children[i] = *n.Children[i].At(position)
	}
	return &moved
}
