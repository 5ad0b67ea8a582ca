package yamldoc

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"opera/parser/diag"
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

// NodeOf returns the node of nil, a bool, an int64, a float64, a []any or a
// map[string]any. Anything else is taken for a string.
func NodeOf(v any) *Node {
	switch v := v.(type) {
	case nil:
		return &Node{}
	case bool, int, int64, json.Number:
		text := fmt.Sprint(v)
		return &Node{Kind: KindOf(text), Text: text}
	case float64:
		text := strings.NewReplacer("+Inf", ".inf", "Inf", ".inf", "NaN", ".nan").Replace(fmt.Sprint(v))
		if KindOf(text) == Int {
			text += ".0"
		}
		return &Node{Kind: Float, Text: text}
	case []any:
		n := &Node{Kind: List}
		for _, item := range v {
			n.Children = append(n.Children, *NodeOf(item))
		}
		return n
	case map[string]any:
		n := &Node{Kind: Map}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Children = append(n.Children, *NodeOf(key), *NodeOf(v[key]))
		}
		return n
	}
	return &Node{Kind: String, Quoted: true, Text: fmt.Sprint(v)}
}
