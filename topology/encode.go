package topology

import "opera/internal/value"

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
		return append(value.Append(append(out, `{"`+refTag+`":`...), []any{e.Ref.Entity, e.Ref.Name}), '}')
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
		entity, _ := parts[0].(string)
		name, _ := parts[1].(string)
		return Expr{Ref: &Ref{Entity: entity, Name: name}}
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
