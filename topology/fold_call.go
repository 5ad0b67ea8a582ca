package topology

import (
	"errors"

	"opera/internal/value"
	"opera/parser"
)

// call applies a function now if its arguments allow, and otherwise leaves it
// for the run. Errors are reported at source.
func (b *builder) call(c context, source *parser.Expr, function string, args ...Expr) Expr {
	left := Expr{Func: function, Args: args}
	b.onTime()
	if b.options.Guard.pries(left) {
		return b.refusePrying(c, source)
	}
	secret := left.HasSecret()
	if builds(function) && secret {
		return left
	}
	values, constant := make([]any, len(args)), true
	for i, arg := range args {
		v, ok := constantOf(arg)
		if ok && decides(function, v) {
			return Expr{Value: v}
		}
		values[i], constant = v, constant && ok
	}
	if !constant {
		left.Secret = secret
		return left
	}
	result, err := apply(function, values, value.Call)
	if err == nil {
		return Expr{Value: result, Secret: secret}
	}
	if c.mode != filtering || source != nil && errors.Is(err, value.ErrSlowPattern) {
		b.errorf(source.Position, "%v", err)
	}
	return c.mode.absent()
}

// pick follows keys and indexes into a value. A part has its own secrecy, unless
// the whole is secret.
func (b *builder) pick(c context, source *parser.Expr, whole Expr, nested []Expr) Expr {
	for ; len(nested) > 0 && builds(whole.Func) && isConstant(nested[0]); nested = nested[1:] {
		part, ok := partOf(whole, nested[0])
		if !ok {
			break
		}
		part.Secret = part.Secret || whole.Secret
		whole = part
	}
	if len(nested) == 0 {
		return whole
	}
	return b.call(c, source, value.Pick, append([]Expr{whole}, nested...)...)
}

// partOf returns the expression that builds one part of a list or map.
func partOf(whole, key Expr) (Expr, bool) {
	if index, ok := key.Value.(int64); ok && whole.Func == value.MakeList && index >= 0 && index < int64(len(whole.Args)) {
		return whole.Args[index], true
	}
	for i := 0; whole.Func == value.MakeMap && i+1 < len(whole.Args); i += 2 {
		if nameOf(whole.Args[i]) == nameOf(key) {
			return whole.Args[i+1], true
		}
	}
	return Expr{}, false
}
