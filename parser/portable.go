package parser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"opera/internal/diag"
	"opera/internal/value"
)

// A Portable is as much of a Definition as reading a value needs, as JSON. It
// lets a stored workflow or operation take an input as the service itself does.
type Portable json.RawMessage

// MarshalJSON implements json.Marshaler.
func (p Portable) MarshalJSON() ([]byte, error) { return json.RawMessage(p).MarshalJSON() }

// UnmarshalJSON implements json.Unmarshaler.
func (p *Portable) UnmarshalJSON(data []byte) error { return (*json.RawMessage)(p).UnmarshalJSON(data) }

// A portableSchema stands for a Definition, a Schema or a Type. One that was
// written before is only named by its number, since a type may hold itself.
type portableSchema struct {
	Same       int               `json:"same,omitempty"`
	Name       string            `json:"name,omitempty"`
	Type       string            `json:"type,omitempty"`
	Primitive  string            `json:"is,omitempty"`
	Units      *value.Units      `json:"units,omitempty"`
	Key        *portableSchema   `json:"key,omitempty"`
	Entry      *portableSchema   `json:"entry,omitempty"`
	Properties []*portableSchema `json:"properties,omitempty"`
	Validation []portableExpr    `json:"validation,omitempty"`
	Required   bool              `json:"required,omitempty"`
	Sensitive  bool              `json:"sensitive,omitempty"`
	Default    json.RawMessage   `json:"default,omitempty"`
}

type portableExpr struct {
	Function string          `json:"call,omitempty"`
	Args     []portableExpr  `json:"args,omitempty"`
	Literal  json.RawMessage `json:"value,omitempty"`
}

var primitiveNames = [...]string{
	Object: "object", String: "string", Integer: "integer", Float: "float", Boolean: "boolean", Bytes: "bytes", Nil: "nil",
	Timestamp: "timestamp", Version: "version", Range: "range", Scalar: "scalar", List: "list", Map: "map", Any: "",
}

// PrimitiveOf returns the type that a value has by itself.
func PrimitiveOf(v any) Primitive {
	switch v.(type) {
	case string, value.Jinja, value.Spliced:
		return String
	case int64, value.BigInt:
		return Integer
	case float64:
		return Float
	case bool:
		return Boolean
	case []any:
		return List
	case map[string]any:
		return Map
	}
	return Any
}

// ReadsOnlyValue reports whether a validation clause needs nothing but the value
// that it is about. A Portable has only those.
func (e *Expr) ReadsOnlyValue() bool {
	only := true
	e.Walk(func(part *Expr) {
		only = only && !part.Invalid && (part.Form != CallForm || part.isPure() || part.Calls("value"))
	})
	return only
}

// Portable returns the definition in that form.
func (d *Definition) Portable() Portable {
	data, _ := json.Marshal(exporter{}.schema(&d.Schema, nil)) // Units are finite, and the rest is encoded.
	return data
}

// An exporter numbers the schemas that it has written, from 1.
type exporter map[*Schema]int

// schema writes s, which is that of a property if d is not nil.
func (x exporter) schema(s *Schema, d *Definition) *portableSchema {
	if s == nil {
		return nil
	}
	if x[s] > 0 {
		return &portableSchema{Same: x[s]}
	}
	x[s] = len(x) + 1
	p := &portableSchema{Primitive: primitiveNames[s.primitive()], Key: x.schema(s.Key, nil), Entry: x.schema(s.entry(), nil)}
	if t := s.Type; t != nil {
		if p.Units = t.Units; t.Name != p.Primitive {
			p.Type = t.Name
		}
		for property := range t.Properties.Values() {
			p.Properties = append(p.Properties, x.schema(&property.Schema, property))
		}
	}
	for _, clause := range s.Validation {
		if clause.ReadsOnlyValue() {
			p.Validation = append(p.Validation, exportExpr(clause))
		}
	}
	if d != nil {
		p.Name, p.Required, p.Sensitive = d.Name, d.Required && d.Expr() == nil, d.Sensitive()
		if fallback := d.Expr(); fallback != nil && fallback.Form == LiteralForm {
			p.Default = value.Encode(fallback.Literal)
		} else if fallback.Calls(VaultFunction) {
			p.Default = value.Encode(fallback.Secret)
		}
	}
	return p
}

func exportExpr(e *Expr) (p portableExpr) {
	switch e.Form {
	case LiteralForm:
		p.Literal = value.Encode(value.Settled(e.Literal))
	case ListForm:
		p.Function = value.MakeList
	case MapForm:
		p.Function = value.MakeMap
	case CallForm:
		p.Function = e.Function
	}
	for i, arg := range e.Args {
		if e.Form == MapForm {
			p.Args = append(p.Args, portableExpr{Literal: value.Encode(e.Keys[i])})
		}
		p.Args = append(p.Args, exportExpr(arg))
	}
	return p
}

// Read is Definition.Read for an input of that name, which shape says more of:
// whether it is secret and, if p is empty, of what kind it is.
func (p Portable) Read(name string, shape value.Shape, raw Raw) (any, diag.List) {
	stored := portableSchema{Primitive: shape.Kind}
	if len(p) > 0 {
		stored.Primitive = ""
		if err := json.Unmarshal(p, &stored); err != nil {
			var problems diag.List
			problems.Errorf(diag.Position{}, "the stored type of input %q cannot be read: %v", name, err)
			return nil, problems
		}
	}
	stored.Name, stored.Sensitive = name, shape.Secret
	return new(importer).definition(&stored).Read(raw, fmt.Sprintf("input %q", name))
}

// An importer holds the schemas that it has read, in the exporter's order.
type importer []*Definition

func (read *importer) schema(p *portableSchema) *Schema {
	if p == nil {
		return nil
	}
	return &read.definition(p).Schema
}

func (read *importer) definition(p *portableSchema) *Definition {
	if 0 < p.Same && p.Same <= len(*read) {
		return (*read)[p.Same-1]
	}
	d := &Definition{Header: Header{Name: p.Name}, Required: p.Required}
	*read = append(*read, d)
	d.Type = &Type{Header: Header{Name: cmp.Or(p.Type, p.Primitive)}, Units: p.Units}
	d.Type.Primitive, d.Type.stage = Primitive(slices.Index(primitiveNames[:], p.Primitive)), completed
	d.Key, d.Entry = read.schema(p.Key), read.schema(p.Entry)
	for _, stored := range p.Properties {
		property := read.definition(stored)
		d.Type.Properties.set(property.Name, property)
	}
	for _, clause := range p.Validation {
		d.Validation = append(d.Validation, importExpr(clause))
	}
	if p.Sensitive {
		d.Metadata = Metadata{sensitiveKey: "true"}
	}
	if p.Default != nil {
		d.Default = importExpr(portableExpr{Literal: p.Default})
	}
	return d
}

func importExpr(p portableExpr) *Expr {
	if p.Function == "" {
		v, _ := value.Decode(p.Literal) // It has been read as JSON.
		return literal(diag.Position{}, v)
	}
	e := call(diag.Position{}, p.Function)
	for _, arg := range p.Args {
		e.Args = append(e.Args, importExpr(arg))
	}
	return e
}
