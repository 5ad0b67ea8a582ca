package parser

import (
	"fmt"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

// xOpera hands a playbook each value as it is written, so working 1.x templates hold
// values that misfit their types. Those that do no harm get a warning, and pass unchanged.

// readByOpera names the values of the normative types on which opera itself acts.
const readByOpera = "min_instances max_instances default_instances public_address private_address ip_address"

// misfits is what a Schema remembers of the values that were let pass.
type misfits struct {
	emptyDefault *Expr // it stands for "unset"
	misshapen    bool  // some value is of another shape, so the schema says nothing of its parts
}

// A leeway says what the result of a function may be, besides what its type allows.
type leeway uint8

const (
	anotherShape  leeway = 1 << iota
	reportedShape        // the same, and the warning has been given
	emptyValue           // it may read an empty default
)

// tolerates reports whether a value that this file gives to d may misfit.
func (u *unit) tolerates(d *Definition) bool { return u.lenient() && d != nil && !d.exact }

func (e *Expr) isEmpty() bool {
	return isEmptyValue(e.Literal) || e.Form != LiteralForm && e.Form != CallForm && len(e.Args) == 0
}

func isEmptyValue(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	text, isString := value.String(v)
	return isString && text == ""
}

// misfitDefault returns an empty default that d's type or constraints refuse, or else nil.
func (r reader) misfitDefault(d *Definition, as use, n *yamldoc.Node) *Expr {
	d.emptyDefault = nil
	if !r.lenient() || d.exact && !hasWord(hostSettings, d.Name) || d.broken || n.Kind < yamldoc.String || n.Text != "" || n.Len() > 0 {
		return nil
	}
	var problems diag.List
	trial := conformer{problems: &problems, subject: subject{noun: as.noun, name: d.Name}}
	if trial.conform(dataOf(n), &d.Schema); !problems.HasErrors() {
		return nil
	}
	r.advisef(slipEmptyDefault, n.Position, "the empty default does not fit: %s", problems[0].Summary).
		Hint("it is passed on unchanged; to say that there is no value, remove the default")
	d.emptyDefault = r.value(n, nil, subject{})
	return d.emptyDefault
}

// passesUnchanged reports whether e misfits s harmlessly. If so, it is conformed to nothing.
func (c *conformer) passesUnchanged(e *Expr, s *Schema) bool {
	switch {
	case s == nil:
		return false
	case s.emptyDefault != nil && e.isEmpty() && e.kind() == s.emptyDefault.kind():
	case !c.lenient || c.exactPart() || len(s.Validation) > 0:
		return false
	case s.primitive() == Map && s.entry().primitive() == Object && e.looksLike(s.entry().Type):
		return !s.hidesSecrets() && c.passesAsOneEntry(e, s)
	case e.hasShapeOf(s) || e.isMiswritten() || s.hidesSecrets():
		return false
	default:
		c.misfit(slipShape, e, "is of type %q, but is given %s", s.Type.Name, e.kind()).Hint("it is passed on unchanged; correct the value or its type")
	}
	c.conform(e, nil)
	return true
}

func (c *conformer) exactPart() bool {
	return slices.ContainsFunc(c.trail, func(p part) bool { return p.definition != nil && p.definition.exact })
}

// passesAsOneEntry takes "a map of T" for "one T". One with faults is refused as a T.
func (c *conformer) passesAsOneEntry(e *Expr, s *Schema) bool {
	if c.unit != nil {
		c.unit.onTime(e.Position)
	}
	var problems diag.List
	trial := *c
	trial.problems = &problems
	trial.conform(e.copied(), s.entry())
	switch {
	case problems.HasErrors() && !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Form == LiteralForm }):
		return false
	case problems.HasErrors():
		*c.problems, *e = append(*c.problems, problems...), *invalid(e.Position)
	default:
		c.misfit(slipOneEntry, e, "is a map of %[1]q, but is given one %[1]q", s.entry().Type.Name).
			Hint("it is passed on unchanged; declare it with the type %q", s.entry().Type.Name)
		c.conform(e, nil)
	}
	return true
}

func (c *conformer) misfit(kind slip, e *Expr, format string, args ...any) (problem *diag.Diagnostic) {
	summary := c.what() + " " + fmt.Sprintf(format, args...)
	if c.unit == nil {
		problem = c.problems.Warnf(e.Position, "%s", summary)
	} else {
		problem, c.reportedShape = c.unit.advisef(kind, e.Position, "%s", summary), true
		c.definition.reported = append(c.definition.reported, problem)
	}
	problem.Sensitive = c.sensitive()
	return problem
}

// looksLike reports whether e is a map with a property of t, of whose entries none could be a t.
func (e *Expr) looksLike(t *Type) bool {
	if e.Form != MapForm || t.complete().stage != completed || !slices.ContainsFunc(e.Keys, t.Properties.Has) {
		return false
	}
	unknown := func(key string) bool { return !t.Properties.Has(key) }
	return !slices.ContainsFunc(e.Args, func(entry *Expr) bool {
		return entry.Form == MapForm && len(entry.Keys) > 0 && !slices.ContainsFunc(entry.Keys, unknown)
	})
}

// hasShapeOf reports whether e is a scalar, a list or a map as s wants it.
func (e *Expr) hasShapeOf(s *Schema) bool {
	switch s.primitive() {
	case Any, Nil:
		return true
	case List, Range:
		return e.Form == ListForm || e.Form == LiteralForm && e.Literal == nil
	case Map, Object:
		return e.Form == MapForm || e.Form == LiteralForm && e.Literal == nil
	}
	return e.Form == LiteralForm
}

// isMiswritten reports whether a map was plainly meant as a function.
func (e *Expr) isMiswritten() bool {
	if e.Form != MapForm || len(e.Keys) == 0 {
		return false
	}
	key := e.Keys[0]
	return strings.HasPrefix(key, "get_") || strings.HasPrefix(key, "$") ||
		len(e.Keys) == 1 && len(diag.Closest(key, strings.FieldsSeq(legacyFunctions))) > len("token")
}

// hidesSecrets reports whether a part of the schema is secret though its name does
// not say so. In a value of another shape, that part would not be found and masked.
func (s *Schema) hidesSecrets() bool {
	seen := map[*Schema]bool{}
	var within func(s *Schema) bool
	within = func(s *Schema) bool {
		if s == nil || seen[s] {
			return false
		}
		if seen[s] = true; s.primitive() != Object {
			return s.entry().holdsSecrets() || within(s.entry())
		}
		for d := range s.Type.complete().Properties.Values() {
			if d.Sensitive() && !value.SensitiveName(d.Name) || within(&d.Schema) {
				return true
			}
		}
		return false
	}
	return !s.holdsSecrets() && within(s)
}

// copied returns e with copies of its lists and maps, which conforming changes.
func (e *Expr) copied() *Expr {
	copied := *e
	if e.Form == MapForm {
		copied.Detail = &Detail{Keys: slices.Clone(e.Keys)}
	}
	copied.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		copied.Args[i] = arg.copied()
	}
	return &copied
}

// Fit is Convert for the value that source has given. It lets pass what the
// template could have written in its place, with a warning if there has been none.
func (d *Definition) Fit(source *Expr, v any, what string) (any, diag.List) {
	if source.leeway&emptyValue != 0 && isEmptyValue(v) {
		return v, nil
	}
	converted, problems := d.conform(exprOf(v, source.Position), what, conformer{lenient: source.leeway&anotherShape != 0})
	switch {
	case problems.HasErrors():
		return v, problems
	case source.leeway&reportedShape != 0:
		return converted, nil
	}
	return converted, problems
}
