package parser

import (
	"io"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

// A Raw is a value from outside a template, such as an input, before its type
// is known. It keeps its source text, so that 1.10 can still become a version,
// and it is plain data: nothing in it is a function call.
type Raw struct {
	node *yamldoc.Node // nil for null, and for bare text
	text *string       // from a command line
	// jinja says that the strings of node may be evaluated.
	jinja bool
	// decrypted holds the texts of its !vault values.
	decrypted map[string]string
	// encrypted says that its whole file was.
	encrypted bool
	// answers holds the values of its references.
	answers map[Reference]Answer
}

// ReadInputs reads a YAML or JSON map of inputs. An empty file has none. Its
// strings may be Jinja, but for a secret that is more than one {{ ... }}.
func ReadInputs(location string, r io.Reader, decrypt Decrypter) (map[string]Raw, diag.List) {
	root, problems := yamldoc.Read(location, r)
	encrypted := root.Is(yamldoc.String) && strings.HasPrefix(root.Text, vaultHeader)
	if encrypted {
		root, problems = readEncrypted(root.Position.File, decrypt)
	}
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
	decrypted, more := readTags(root, decrypt, true)
	if problems = append(problems, more...); more.HasErrors() {
		return map[string]Raw{}, problems
	}
	inputs := make(map[string]Raw, root.Len())
	for name, n := range root.Entries() {
		inputs[keyText(name)] = Raw{node: n, jinja: true, decrypted: decrypted, encrypted: encrypted}
	}
	return inputs, problems
}

// RawText makes a Raw of text from a command line or the environment. For a
// string it is the text itself, and for other types it is read as YAML.
func RawText(text string) Raw { return Raw{text: &text} }

// Verbatim returns r with all its strings as text.
func (r Raw) Verbatim() Raw {
	r.jinja = false
	return r
}

// Position returns where the value was written, if it came from a file.
func (r Raw) Position() diag.Position {
	if r.node == nil {
		return diag.Position{}
	}
	return r.node.Position
}

// IsNull reports whether a file gave null, or a name with nothing after it.
func (r Raw) IsNull() bool { return r.text == nil && (r.node == nil || r.node.Is(yamldoc.Null)) }

func (r Raw) read(n *yamldoc.Node) *Expr {
	if n.Tag == yamldoc.Vault {
		return literal(n.Position, r.decrypted[n.Text])
	}
	if reference, is := referenceOf(n); is {
		return exprOf(r.answers[reference].Value, n.Position)
	}
	e := treeOf(n, r.read)
	if n.IsScalar() {
		older := n.InYAML11()
		e.ambiguous = PrimitiveOf(older) != PrimitiveOf(e.Literal) || !value.Equal(older, e.Literal)
	}
	if r.jinja && n.Is(yamldoc.String) && n.Tag == yamldoc.Untagged && (!r.encrypted || value.Jinja(n.Text).IsOneExpression()) {
		e.Literal = value.Jinja(n.Text)
	}
	return e
}

// Secrets returns a shape whose Secret parts are those that were encrypted, or secret where a reference found them.
func (r Raw) Secrets() (shape value.Shape) {
	if r.encrypted || len(r.decrypted)+len(r.answers) == 0 {
		return value.Shape{Secret: r.encrypted}
	}
	if reference, is := referenceOf(r.node); is {
		return r.answers[reference].Secrets
	}
	shape.Secret = r.node.Tag == yamldoc.Vault
	for item := range r.node.Items() {
		shape.Secret = shape.Secret || Raw{node: item, decrypted: r.decrypted, answers: r.answers}.Secrets().HasSecret()
	}
	shape.Fields = map[string]value.Shape{}
	for key, entry := range r.node.Entries() {
		shape.Fields[keyText(key)] = Raw{node: entry, decrypted: r.decrypted, answers: r.answers}.Secrets()
	}
	return shape
}

func (r Raw) expr(as Primitive) *Expr {
	switch {
	case r.IsReference():
		return r.answerAs(as)
	case r.node != nil:
		return r.read(r.node)
	case r.text == nil:
		return &Expr{}
	}
	text := *r.text
	structured := as == List || as == Map || as == Object || as == Range
	if structured || as == Any && text != "" && (text[0] == '[' || text[0] == '{') {
		if n, problems := yamldoc.Parse(&diag.File{Text: text}); len(problems) == 0 && n.Kind >= yamldoc.List && len(slices.Collect(n.Tagged())) == 0 {
			return r.read(n.At(diag.Position{}))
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

// Read converts a raw value to the definition's type, fills in the defaults of
// data types and checks it. Messages call it what, such as `input "port"`, and
// do not show the value of a Sensitive definition. Null passes as nil.
func (d *Definition) Read(raw Raw, what string) (any, diag.List) {
	return d.conform(raw.expr(d.primitive()), what, conformer{given: true, encrypted: raw.Secrets().HasSecret()})
}

// AsGiven is Read without the defaults and the problems.
func (d *Definition) AsGiven(raw Raw) any {
	v, _ := d.Read(raw, "")
	return onlyWritten(value.Bare(v), raw.expr(d.primitive()))
}

// onlyWritten leaves out of v the keys that e did not give it.
func onlyWritten(v any, e *Expr) any {
	switch whole := v.(type) {
	case []any:
		items := make([]any, len(whole))
		for i, item := range whole {
			items[i] = onlyWritten(item, e.Args[i])
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(e.Args))
		for i, arg := range e.Args {
			if key := e.Keys[i]; arg.Form == LiteralForm && arg.Literal == nil {
				entries[key] = nil
			} else {
				entries[key] = onlyWritten(whole[key], arg)
			}
		}
		return entries
	}
	return v
}

// Convert is Read for a value that a function or an operation gave; problems
// are reported at the given place. Scalars are converted where that loses
// nothing, such as "2" to 2. With an error the value is returned as it came.
func (d *Definition) Convert(v any, what string, at diag.Position) (any, diag.List) {
	converted, problems := d.conform(exprOf(v, at), what, conformer{})
	if problems.HasErrors() {
		return v, problems
	}
	return converted, problems
}

func (d *Definition) conform(e *Expr, what string, c conformer) (any, diag.List) {
	var problems diag.List
	if e.Form != LiteralForm || e.Literal != nil {
		c.problems, c.subject = &problems, subject{noun: what, definition: d}
		c.conform(e, &d.Schema)
	}
	return e.Literal, problems
}
