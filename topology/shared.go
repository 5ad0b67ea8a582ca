package topology

import "opera/parser"

// shared holds what is worked out once for all that have it in common.
type shared struct {
	shapes     map[*parser.Definition]Shape
	portables  map[*parser.Definition]parser.Portable
	typeShapes map[*parser.Type]map[string]Shape
	literals   map[literalKey]Expr
	operations map[operationSource]*Operation
	lifecycles map[lifecycle]bool
}

type literalKey struct {
	source     *parser.Expr
	definition *parser.Definition
}

func newShared() shared {
	return shared{
		shapes:     map[*parser.Definition]Shape{},
		portables:  map[*parser.Definition]parser.Portable{},
		typeShapes: map[*parser.Type]map[string]Shape{},
		literals:   map[literalKey]Expr{},
		operations: map[operationSource]*Operation{},
		lifecycles: map[lifecycle]bool{},
	}
}

// put sets an entry of a map that stays nil while it is empty.
func put[T any](entries *map[string]T, key string, entry T) {
	if *entries == nil {
		*entries = map[string]T{}
	}
	(*entries)[key] = entry
}
