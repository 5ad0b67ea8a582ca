package topology

import "opera/parser"

// A data type may hold itself, and each of its fields others. A shape ends where
// it would pass one of these, and what lies deeper is taken as it comes.
const (
	maxShapeDepth = 4
	maxShapeParts = 10_000
)

// shapeOf returns the shape of a definition, which may be nil.
func (b *builder) shapeOf(definition *parser.Definition) Shape {
	if definition == nil {
		return Shape{}
	}
	shape, ok := b.shared.shapes[definition]
	for depth := maxShapeDepth; !ok; depth-- {
		var s shaper
		shape = s.defined(definition, depth)
		if ok = s.parts <= maxShapeParts; ok {
			b.grow(s.parts * entryBytes)
			b.shared.shapes[definition] = shape
		}
	}
	return shape
}

// A shaper makes one shape, and gives up once that has too many parts.
type shaper struct{ parts int }

func (s *shaper) defined(definition *parser.Definition, depth int) Shape {
	shape := s.of(&definition.Schema, depth)
	// A switch such as use_password holds no secret.
	shape.Secret = shape.Secret || shape.Kind != "boolean" && definition.Sensitive()
	return shape
}

func (s *shaper) of(schema *parser.Schema, depth int) Shape {
	if s.parts++; schema == nil || schema.Type == nil {
		return Shape{}
	}
	t := schema.Type
	shape := Shape{Kind: primitiveKind(t.Primitive), Secret: (&parser.Definition{Schema: *schema}).Sensitive()}
	if depth == 0 || s.parts > maxShapeParts {
		return shape
	}
	if schema.Entry != nil {
		entry := s.of(schema.Entry, depth-1)
		shape.Entry = &entry
	}
	for name, field := range t.Properties.All() {
		put(&shape.Fields, name, s.defined(field, depth-1))
	}
	return shape
}

func primitiveKind(primitive parser.Primitive) string {
	switch primitive {
	case parser.Integer:
		return "integer"
	case parser.Float:
		return "float"
	case parser.Boolean:
		return "boolean"
	case parser.List, parser.Range:
		return "list"
	case parser.Map, parser.Object:
		return "map"
	case parser.Any, parser.Nil:
		return ""
	}
	return "string"
}
