package parser

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

// A Reference stands in an inputs file for a value that is looked up for each run.
type Reference struct {
	Kind ReferenceKind
	// Text is what follows the tag.
	Text string
}

// A ReferenceKind is a reference's tag, without its "!".
type ReferenceKind string

// The kinds of reference.
const (
	FromCommand ReferenceKind = "command"
	FromOutput  ReferenceKind = "output"
	FromEnv     ReferenceKind = "env"
	FromFile    ReferenceKind = "file"
)

var referenceKinds = map[yamldoc.Tag]ReferenceKind{yamldoc.Command: FromCommand, yamldoc.Output: FromOutput, yamldoc.Env: FromEnv, yamldoc.File: FromFile}

func referenceOf(n *yamldoc.Node) (Reference, bool) {
	if n == nil || n.Tag == yamldoc.Untagged {
		return Reference{}, false
	}
	kind, is := referenceKinds[n.Tag]
	return Reference{kind, n.Text}, is
}

func checkReference(n *yamldoc.Node, isInputs bool) (problems diag.List) {
	reference, _ := referenceOf(n)
	place, output := path.Split(reference.Text)
	switch {
	case !isInputs:
		problems.Errorf(n.Position, "!%s can only stand in an inputs file", reference.Kind).Hint("declare an input, and give it this value there")
	case strings.TrimSpace(reference.Text) == "":
		problems.Errorf(n.Position, "nothing follows this !%s", reference.Kind)
	case reference.Kind == FromOutput && (len(place) < len("a/") || output == ""):
		problems.Errorf(n.Position, "this !output does not name a deployment and its output").Hint("write it as in !output platform/network_id")
	}
	return problems
}

// An Answer is what a reference has resolved to.
type Answer struct {
	Value any
	// Secrets has the parts that are secret wherever they go.
	Secrets value.Shape
}

// A Mention is a reference in its place.
type Mention struct {
	Reference
	Position diag.Position
}

// References lists the references in r, which may be one or a list or map that holds some.
func (r Raw) References() (all []Mention) {
	for n := range r.node.Tagged() {
		if reference, is := referenceOf(n); is {
			all = append(all, Mention{reference, n.Position})
		}
	}
	return all
}

// IsReference reports whether r as a whole is one.
func (r Raw) IsReference() bool {
	_, is := referenceOf(r.node)
	return is
}

// Answered returns r with the values of its references.
func (r Raw) Answered(answers map[Reference]Answer) Raw {
	r.answers = answers
	return r
}

// answerAs reads the answer to a whole input. Text is read as YAML only where the
// input's type asks for a list or a map.
func (r Raw) answerAs(as Primitive) *Expr {
	e := r.read(r.node)
	if text, isText := e.Literal.(string); isText && as != Any {
		e = RawText(text).expr(as)
		e.Position = r.node.Position
	}
	return e
}

// storedRaw is a Raw from a file, without its positions and answers.
type storedRaw struct {
	storedNode
	Jinja     bool `json:"jinja,omitempty"`
	Encrypted bool `json:"encrypted,omitempty"`
}

type storedNode struct {
	Kind     yamldoc.Kind `json:"kind"`
	Tag      yamldoc.Tag  `json:"tag,omitempty"`
	Text     string       `json:"text,omitempty"`
	Quoted   bool         `json:"quoted,omitempty"`
	Explicit bool         `json:"explicit,omitempty"`
	Children []storedNode `json:"children,omitempty"`
}

func storeNode(n *yamldoc.Node) storedNode {
	stored := storedNode{Kind: n.Kind, Tag: n.Tag, Text: n.Text, Quoted: n.Quoted, Explicit: n.Explicit}
	for i := range n.Children {
		stored.Children = append(stored.Children, storeNode(&n.Children[i]))
	}
	return stored
}

func (s storedNode) node() yamldoc.Node {
	n := yamldoc.Node{Kind: s.Kind, Tag: s.Tag, Text: s.Text, Quoted: s.Quoted, Explicit: s.Explicit}
	n.Children = slices.Grow(n.Children, len(s.Children))
	for _, child := range s.Children {
		n.Children = append(n.Children, child.node())
	}
	return n
}

// MarshalJSON writes a value from a file as it was written, and never what its references or !vault values gave.
func (r Raw) MarshalJSON() ([]byte, error) {
	stored := storedRaw{Jinja: r.jinja, Encrypted: r.encrypted}
	if r.node != nil {
		stored.storedNode = storeNode(r.node)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Raw) UnmarshalJSON(data []byte) error {
	var stored storedRaw
	err := json.Unmarshal(data, &stored)
	*r = Raw{node: new(stored.node()), jinja: stored.Jinja, encrypted: stored.Encrypted}
	return err
}
