package topology

import (
	"maps"
	"slices"

	"opera/internal/value"
)

// under returns the shape of a map's entry, whose key may make it secret.
func under(s Shape, key string) Shape {
	part := s.Part(key)
	part.Secret = part.Secret || value.SensitiveName(key)
	return part
}

// markSecrets marks the parts of e that their shape or their key makes secret.
// A constant list or map with such a part is taken apart for that.
func markSecrets(e Expr, shape Shape) Expr {
	if _, isSwitch := e.Value.(bool); e.Secret || isSwitch || isNil(e) {
		return e
	}
	if shape.Secret {
		e.Secret = true
		return e
	}
	parts := takeApart(e)
	if !builds(parts.Func) {
		e.Secret = e.Value == nil && shape.HasSecret()
		return e
	}
	parts.Args = slices.Clone(parts.Args)
	for i, part := range parts.Args {
		if parts.Func == value.MakeList {
			parts.Args[i] = markSecrets(part, shape.Part(""))
		} else if i%2 == 1 {
			parts.Args[i] = markSecrets(part, under(shape, nameOf(parts.Args[i-1])))
		}
	}
	if parts.HasSecret() {
		return parts
	}
	return e
}

// takeApart returns a constant list or map as the call that builds it, and any
// other expression as it is.
func takeApart(e Expr) Expr {
	switch whole := e.Value.(type) {
	case []any:
		e = Expr{Func: value.MakeList, Args: make([]Expr, 0, len(whole))}
		for _, entry := range whole {
			e.Args = append(e.Args, Expr{Value: entry})
		}
	case map[string]any:
		e = Expr{Func: value.MakeMap, Args: make([]Expr, 0, 2*len(whole))}
		for _, key := range slices.Sorted(maps.Keys(whole)) {
			e.Args = append(e.Args, Expr{Value: key}, Expr{Value: whole[key]})
		}
	}
	return e
}

// withMarks gives a converted value the secret marks of what it came from.
func withMarks(v any, from Expr) Expr {
	e := Expr{Value: v, Secret: from.HasSecret()}
	parts := takeApart(e)
	if from.Secret || !e.Secret || parts.Func != from.Func {
		return e
	}
	for i, part := range parts.Args {
		key := Expr{Value: int64(i)}
		if parts.Func == value.MakeMap {
			if i%2 == 0 {
				continue
			}
			key = parts.Args[i-1]
		}
		earlier, _ := partOf(from, key)
		parts.Args[i] = withMarks(part.Value, earlier)
	}
	return parts
}
