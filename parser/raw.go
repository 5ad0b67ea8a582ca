package parser

import (
	"encoding/json"
	"io"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

// A Raw is a value from outside a template, such as an input, before its type
// is known. It keeps its source text, so that 1.10 can still become a version,
// and it is plain data: nothing in it is a function call. It can be stored as
// JSON and read back unchanged.
type Raw struct {
	node *yamldoc.Node // nil for null, and for bare text
	text *string       // from a command line
}

// ReadInputs reads a YAML or JSON map of inputs. An empty file has none.
func ReadInputs(location string, r io.Reader) (map[string]Raw, diag.List) {
	root, problems := yamldoc.Read(location, r)
	if root == nil {
		// In a text that cannot be read, there is no telling which lines hold secrets.
		for _, problem := range problems {
			problem.Position.File, problem.Related = &diag.File{Location: location}, nil
		}
	}
	if root != nil && root.Kind != yamldoc.Map && root.Kind != yamldoc.Null {
		problems.Errorf(root.Position, "an inputs file must be a map, not %s", root.Kind).
			Hint(`write one "name: value" a line`).Sensitive = true
	}
	inputs := make(map[string]Raw, root.Len())
	for name, n := range root.Entries() {
		inputs[keyText(name)] = Raw{node: n}
	}
	return inputs, problems
}

// RawText makes a Raw of text from a command line or the environment. For a
// string it is the text itself, and for other types it is read as YAML.
func RawText(text string) Raw { return Raw{text: &text} }

// Position returns where the value was written, if it came from a file.
func (r Raw) Position() diag.Position {
	if r.node == nil {
		return diag.Position{}
	}
	return r.node.Position
}

// IsNull reports whether a file gave null, or a name with nothing after it.
func (r Raw) IsNull() bool { return r.text == nil && (r.node == nil || r.node.Is(yamldoc.Null)) }

// Value returns the value as YAML alone would type it.
func (r Raw) Value() any {
	v, _ := new(Definition).Read(r, "")
	return v
}

func (r Raw) expr(as Primitive) *Expr {
	switch {
	case r.node != nil:
		return dataOf(r.node)
	case r.text == nil:
		return &Expr{}
	}
	text := *r.text
	structured := as == List || as == Map || as == Object || as == Range
	if structured || as == Any && text != "" && (text[0] == '[' || text[0] == '{') {
		if n, problems := yamldoc.Parse(&diag.File{Text: text}); len(problems) == 0 && n.Kind >= yamldoc.List {
			return dataOf(n.At(diag.Position{}))
		}
	}
	if kind := yamldoc.KindOf(text); as == Nil || as == Any && kind != yamldoc.Null {
		// Without a type, only what reads back the same is a number: 0644 is not.
		e := dataOf(&yamldoc.Node{Kind: kind, Text: text})
		if printed, _ := value.Print(e.Literal); printed == text || as == Nil {
			return e
		}
	}
	return literal(diag.Position{}, text)
}

type storedRaw struct {
	YAML string  `json:"yaml,omitempty"`
	Text *string `json:"text,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (r Raw) MarshalJSON() ([]byte, error) {
	stored := storedRaw{Text: r.text}
	if r.node != nil {
		stored.YAML = r.node.Flow()
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Raw) UnmarshalJSON(data []byte) error {
	var stored storedRaw
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*r = Raw{text: stored.Text}
	if stored.YAML == "" {
		return nil
	}
	n, problems := yamldoc.Parse(&diag.File{Text: stored.YAML})
	if n != nil {
		r.node = n.At(diag.Position{})
	}
	return problems.Err()
}

// Read converts a raw value to the definition's type, fills in the defaults of
// data types and checks it. Messages call it what, such as `input "port"`, and
// do not show the value of a Sensitive definition. Null passes as nil.
func (d *Definition) Read(raw Raw, what string) (any, diag.List) {
	return d.conform(raw.expr(d.primitive()), what)
}

// Convert is Read for a value that a function or an operation gave; problems
// are reported at the given place. Scalars are converted where that loses
// nothing, such as "2" to 2. With an error the value is returned as it came.
func (d *Definition) Convert(v any, what string, at diag.Position) (any, diag.List) {
	converted, problems := d.conform(exprOf(v, at), what)
	if problems.HasErrors() {
		return v, problems
	}
	return converted, problems
}

func (d *Definition) conform(e *Expr, what string) (any, diag.List) {
	var problems diag.List
	if e.Form != LiteralForm || e.Literal != nil {
		c := conformer{problems: &problems, subject: subject{noun: what, definition: d}}
		c.conform(e, &d.Schema)
	}
	return e.Literal, problems
}
