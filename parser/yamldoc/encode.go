package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// Encode writes v as block YAML. It takes whatever encoding/json takes and keeps
// the order of keys. YAML 1.1 and 1.2 read the result alike.
func Encode(w io.Writer, v any) error {
	return encode(w, v, func(*yaml.Node) {})
}

func encode(w io.Writer, v any, restyle func(root *yaml.Node)) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root, err := nodeFromJSON(decoder)
	if err != nil {
		return err
	}
	restyle(root)
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return err
	}
	return encoder.Close()
}

func nodeFromJSON(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Tag, node.Value = "!!str", token
		if ambiguous().MatchString(token) || KindOf(token) != String {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Number:
		node.Value = token.String()
		if !strings.Contains(node.Value, ".") {
			node.Value = strings.Replace(node.Value, "e", ".0e", 1) // YAML 1.1 wants a dot in a float
		}
	case json.Delim:
		return collectionFromJSON(decoder, token)
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

func collectionFromJSON(decoder *json.Decoder, opening json.Delim) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for decoder.More() {
		child, err := nodeFromJSON(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err := decoder.Token()
	return node, err
}

// ambiguous matches what YAML 1.1 takes for a boolean, a number, a date or a
// special key, and text whose leading white space a block scalar would lose.
var ambiguous = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|=|<<|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])*(\.[0-9_]*)?([eE][-+]?[0-9]+)?|[-+]?\.[0-9_]+|[-+]?0[bx][0-9a-fA-F_]+)$|^\d{4}-\d\d?-\d\d?|^\s`)
})
