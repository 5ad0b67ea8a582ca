package yamldoc

import (
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxFlowWidth is the most text that a list may hold and still go on one line.
const maxFlowWidth = 60

// EncodeCompact is Encode in the style of a hand-written template: function
// calls and short lists of scalars each go on one line.
func EncodeCompact(w io.Writer, v any) error {
	return encode(w, v, compact)
}

func compact(node *yaml.Node) {
	if isCall(node) || isShortList(node) {
		node.Style = yaml.FlowStyle
		return
	}
	for _, child := range node.Content {
		compact(child)
	}
}

func isCall(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) == 2 &&
		(strings.HasPrefix(node.Content[0].Value, "get_") || node.Content[0].Value == "concat")
}

func isShortList(node *yaml.Node) bool {
	width := 0
	for _, item := range node.Content {
		if item.Kind != yaml.ScalarNode {
			return false
		}
		width += len(item.Value)
	}
	return node.Kind == yaml.SequenceNode && width <= maxFlowWidth
}
