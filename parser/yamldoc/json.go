package yamldoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"opera/internal/diag"
)

// fromJSON reads a text that is JSON, or is plainly meant to be. As YAML it could
// mean something else: a // comment would become part of a value.
func (b *builder) fromJSON(text string) (root *Node, isJSON bool) {
	if start := strings.TrimSpace(text); start == "" || start[0] != '{' && start[0] != '[' || !utf8.ValidString(text) {
		return nil, false
	}
	var fault *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(ignored)), &fault) {
		return nil, b.refuseJSON(text, fault)
	}
	reader := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1, column: 1}
	reader.UseNumber()
	root, b.json = &Node{}, true
	if b.build(root, reader.next(), 0); b.stopped() {
		return nil, true
	}
	return root, true
}

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// refuseJSON reports a fault, unless the text may well be YAML's flow style.
func (b *builder) refuseJSON(text string, fault *json.SyntaxError) bool {
	offset := max(int(fault.Offset)-1, 0)
	at := diag.Position{File: b.file, Line: int32(1 + strings.Count(text[:offset], "\n"))}
	switch rest := text[offset:]; {
	case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*"):
		b.problems.Errorf(at, "neither YAML nor JSON has %s comments", rest[:2]).Hint("remove the comment")
	case !strings.EqualFold(path.Ext(b.file.Location), ".json"):
		return false
	case strings.Contains(fault.Error(), "max depth"):
		b.tooDeep(at)
	default:
		b.problems.Errorf(at, "this is not valid JSON: %v", fault).
			Hint(`JSON has no comments and no comma before ] or }, and puts each string in double quotes`)
	}
	return true
}

// A jsonReader makes the library's nodes of valid JSON, of which the library
// itself refuses some and folds the line separators in strings.
type jsonReader struct {
	*json.Decoder
	text                 string
	offset, line, column int
}

func (r *jsonReader) next() *yaml.Node {
	rest := strings.TrimLeft(r.text[r.InputOffset():], " \t\r\n,:")
	for _, character := range r.text[r.offset : len(r.text)-len(rest)] {
		if r.column++; character == '\n' {
			r.line, r.column = r.line+1, 1
		}
	}
	r.offset = len(r.text) - len(rest)
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column}
	token, _ := r.Token() // The whole is valid.
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.More() {
			node.Content = append(node.Content, r.next())
		}
		_, _ = r.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}
