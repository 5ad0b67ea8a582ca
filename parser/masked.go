package parser

import (
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
)

// mask is what stands for a secret in a list or map that was shown, edited and sent back.
const mask = value.Hidden

// HasMask reports whether raw is the text of a list or map in which a secret is still masked.
func (d *Definition) HasMask(raw Raw) bool {
	if raw.text == nil || !strings.Contains(*raw.text, mask) {
		return false
	}
	e := raw.expr(d.primitive())
	return e.Form != LiteralForm && holdsMask(e)
}

// Unmasked is AsGiven, with each mask replaced by what earlier has in its place.
func (d *Definition) Unmasked(raw Raw, earlier any, what string) (any, diag.List) {
	filled := func() (*Expr, bool) { return unmask(raw.expr(d.primitive()), earlier) }
	e, isFilled := filled()
	if !isFilled {
		var problems diag.List
		problems.Errorf(diag.Position{}, "%s has a %s that stands for no one secret in that place, so write the whole value there", what, mask)
		return nil, problems
	}
	v, problems := d.conform(e, what, conformer{given: true, encrypted: true})
	if problems.HasErrors() {
		return nil, problems
	}
	e, _ = filled() // conform has folded the first
	return onlyWritten(value.Bare(v), e), problems
}

func holdsMask(e *Expr) bool {
	text, _ := e.Literal.(string)
	return strings.Contains(text, mask) || slices.ContainsFunc(e.Args, holdsMask)
}

func isMask(e *Expr) bool { return e.Form == LiteralForm && e.Literal == any(mask) }

// unmask fills in no mask within a longer text: whether that fits would give the secret away, letter by letter.
func unmask(e *Expr, earlier any) (filled *Expr, ok bool) {
	if !holdsMask(e) {
		return e, true
	}
	if e.Form == LiteralForm {
		return exprOf(earlier, e.Position), isMask(e) && earlier != nil && !value.Any(earlier, value.IsWithheld) // A resolved one is not kept.
	}
	entries, _ := earlier.(map[string]any)
	items, _ := earlier.([]any)
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		var part any
		if e.Form == MapForm {
			part = entries[e.Keys[i]]
		} else if holdsMask(arg) {
			part = origin(e.Args, i, items)
		}
		if args[i], ok = unmask(arg, part); !ok {
			return nil, false
		}
	}
	e.Args = args
	return e, true
}

// origin returns the earlier item that edited[at] was made from, or nil if that is in doubt.
func origin(edited []*Expr, at int, earlier []any) any {
	othersStay := len(edited) >= len(earlier) && at < len(earlier)
	var alike []any
	for i, item := range earlier {
		if isAlike(edited[at], item) {
			alike = append(alike, item)
		}
		othersStay = othersStay && (i == at || isAlike(edited[i], item))
	}
	switch {
	case len(alike) == 1:
		return alike[0]
	case othersStay && (len(edited) == len(earlier) || isAlike(edited[at], earlier[at])):
		return earlier[at]
	}
	return nil
}

// isAlike reports whether e is v, but for its masks.
func isAlike(e *Expr, v any) bool {
	switch e.Form {
	case ListForm:
		items, _ := v.([]any)
		return slices.EqualFunc(e.Args, items, isAlike)
	case MapForm:
		entries, _ := v.(map[string]any)
		return len(entries) == len(e.Keys) && slices.EqualFunc(e.Args, e.Keys, func(arg *Expr, key string) bool { return isAlike(arg, entries[key]) })
	}
	return isMask(e) || value.Equal(e.Literal, value.Bare(value.Verbatim(v)))
}
