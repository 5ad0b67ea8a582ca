package parser

import (
	"io"

	"opera/parser/diag"
)

// A Raw is a value from outside a template, such as an input, before its type
// is known. It keeps its source text, so that 1.10 can still become a version,
// and it is plain data: nothing in it is a function call. It can be stored as
// JSON and read back unchanged.
type Raw struct{}

// ReadInputs reads a YAML or JSON map of inputs. An empty file has none.
func ReadInputs(string, io.Reader) (map[string]Raw, diag.List) { return nil, nil }

// RawText makes a Raw of text from a command line or the environment. For a
// string it is the text itself, and for other types it is read as YAML.
func RawText(string) Raw { return Raw{} }

// RawValue makes a Raw of a value of package value.
func RawValue(any) Raw { return Raw{} }

// Position returns where the value was written, if it came from a file.
func (Raw) Position() diag.Position { return diag.Position{} }

// Value returns the value as YAML alone would type it.
func (Raw) Value() any { return nil }

// Read converts a raw value to the definition's type, fills in the defaults of
// data types and checks it. Messages call it what, such as `input "port"`, and
// do not show the value of a Sensitive definition.
func (d *Definition) Read(_ Raw, _ string) (any, diag.List) { return nil, nil }

// Convert is Read for a value that a function or an operation gave; problems
// are reported at the given place. Scalars are converted where that loses
// nothing, such as "2" to 2. Unknown parts pass unchecked. With an error the
// value is returned as it came.
func (d *Definition) Convert(v any, _ string, _ diag.Position) (any, diag.List) { return v, nil }

// Sensitive reports whether the definition holds a secret, going by its name,
// its metadata and its type.
func (d *Definition) Sensitive() bool { return false }
