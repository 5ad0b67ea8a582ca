package topology

import (
	"encoding/json"

	"opera/internal/value"
)

// An expression is stored as its constant is by value.Encode, or else as an
// object with one of these keys.
const (
	refTag    = "$ref"    // [entity, name]
	callTag   = "$call"   // [function, arguments...]
	secretTag = "$secret" // an expression
)

// MarshalJSON implements json.Marshaler.
func (e Expr) MarshalJSON() ([]byte, error) { return appendExpr(make([]byte, 0, 64), e), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (e *Expr) UnmarshalJSON(data []byte) error {
	tree, err := value.FromJSON(data)
	if err == nil {
		*e = reviveExpr(tree)
	}
	return err
}

func appendExpr(out []byte, e Expr) []byte {
	switch {
	case e.Secret:
		e.Secret = false
		return append(appendExpr(append(out, `{"`+secretTag+`":`...), e), '}')
	case e.Ref != nil:
		entity, _ := e.Ref.Entity.MarshalJSON() // an address always encodes
		out = append(append(append(out, `{"`+refTag+`":[`...), entity...), ',')
		return append(value.Append(out, e.Ref.Name), "]}"...)
	case e.Func != "":
		out = value.Append(append(out, `{"`+callTag+`":[`...), e.Func)
		for _, arg := range e.Args {
			out = appendExpr(append(out, ','), arg)
		}
		return append(out, "]}"...)
	}
	return value.Append(out, e.Value)
}

func reviveExpr(tree any) Expr {
	tags, _ := tree.(map[string]any)
	if inner, ok := tags[secretTag]; ok {
		e := reviveExpr(inner)
		e.Secret = true
		return e
	}
	if parts, _ := tags[refTag].([]any); len(parts) == 2 {
		ref := &Ref{}
		ref.Name, _ = parts[1].(string)
		// What is no address reads as an input that has no value.
		entity, _ := json.Marshal(parts[0])
		_ = ref.Entity.UnmarshalJSON(entity)
		return Expr{Ref: ref}
	}
	if parts, _ := tags[callTag].([]any); len(parts) > 0 {
		function, _ := parts[0].(string)
		e := Expr{Func: function}
		for _, arg := range parts[1:] {
			e.Args = append(e.Args, reviveExpr(arg))
		}
		return e
	}
	return Expr{Value: value.Untag(tree)}
}
