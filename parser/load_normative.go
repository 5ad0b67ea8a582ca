package parser

import (
	"strings"
	"sync"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/normative"
	"opera/parser/yamldoc"
)

// normativeRoot starts the location of each file of normative types.
const normativeRoot = "normative:"

// primitives holds the data types that are part of the language, by name.
var primitives = sync.OnceValue(func() map[string]*Type {
	types := map[string]*Type{}
	for name, primitive := range map[string]Primitive{
		"string": String, "integer": Integer, "float": Float, "boolean": Boolean, "bytes": Bytes,
		"nil": Nil, "null": Nil, "timestamp": Timestamp, "version": Version, "range": Range,
		"list": List, "map": Map, "any": Any, "scalar": Scalar,
		"scalar-unit.size": Scalar, "scalar-unit.time": Scalar, "scalar-unit.frequency": Scalar, "scalar-unit.bitrate": Scalar,
	} {
		t := &Type{Header: Header{Name: name}, Primitive: primitive, Units: value.BuiltinUnits(name)}
		t.Schema.Type, t.stage = t, completed
		types[name] = t
	}
	return types
})

// reservedTypes are the primitives of TOSCA 2.0, whose names no file may take.
const reservedTypes = "string integer float boolean bytes nil timestamp scalar version list map"

func primitiveSchema(name string) *Schema { return &primitives()[name].Schema }

// primitive returns the built-in data type of that name in this file's version.
func (u *unit) primitive(name string) *Type {
	switch {
	case u.version != tosca2 && name == "scalar":
		return nil
	case u.pedantic() && hasWord("null range any", name):
		return nil
	}
	return primitives()[name]
}

// loadBuiltIn declares the normative types of a version, and returns their
// files. A type is read only once something refers to it.
func (p *parser) loadBuiltIn(v version) []*unit {
	var units []*unit
	for _, file := range normative.Files(string(v)) {
		location := normativeRoot + string(v) + "/" + file.Name
		root, _ := yamldoc.Parse(&diag.File{Location: location, Text: file.Text})
		u := p.newUnit(location, root, true)
		u.version = v
		units = append(units, u)
	}
	return units
}

// simpleProfile returns the normative types of TOSCA 2.0, which are imported
// like any other file.
func (p *parser) simpleProfile() *unit {
	if p.simple == nil {
		p.simple = p.loadBuiltIn(tosca2)[0]
		p.simple.declareAll()
	}
	return p.simple
}

// normativeNames returns the types that every file of a 1.x version sees.
func (p *parser) normativeNames(v version) map[symbol]*declaration {
	if names := p.normative[v]; names != nil || v == tosca2 {
		return names
	}
	names := map[symbol]*declaration{}
	p.normative[v] = names
	for _, u := range p.loadBuiltIn(v) {
		for kind := range kindCount {
			for name, body := range u.section(u.root, kind.String()+"_types") {
				d := &declaration{u, name.Position, u.newType(kind, name, body)}
				for _, alias := range append(normative.Aliases(name.Text), name.Text) {
					names[symbol{kind, alias}] = d
				}
			}
		}
	}
	return names
}

// assignRole gives a role to a normative type, or to a file's own copy of one.
func (u *unit) assignRole(t *Type) {
	isCopy := u.legacy() && strings.HasPrefix(t.Name, "tosca.") && !u.builtIn && u.normativeNames(u.version)[symbol{t.Kind, t.Name}] != nil
	if !u.builtIn && !isCopy {
		return
	}
	t.role = Role(t.Kind.String() + " " + normative.ShortName(t.Name))
	// What hosts offered as Container before 1.2 they offer as Compute since.
	if t.role == "capability Container" && u.version < "1.2" {
		t.formerRole = "capability Compute"
	}
}

// isCalled reports whether name is that of t or an ancestor, with or without a
// namespace prefix.
func (t *Type) isCalled(name string) bool {
	for ; t != nil; t = t.Parent {
		if name == t.Name || strings.HasSuffix(name, ":"+t.Name) || t.Normative() && normative.ShortName(name) == normative.ShortName(t.Name) {
			return true
		}
	}
	return false
}

// shown returns a position that is worth showing: none within the normative types.
func shown(at diag.Position) diag.Position {
	if at.File == nil || strings.HasPrefix(at.File.Location, normativeRoot) {
		return diag.Position{}
	}
	return at
}
