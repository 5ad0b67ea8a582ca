package parser

import (
	"errors"
	"fmt"
	"strings"

	"opera/internal/value"
)

// errUnknown says that an expression depends on more than is known here.
var errUnknown = errors.New("not known yet")

func isUnknown(err error) bool { return errors.Is(err, errUnknown) }

// A querier gives the value that a query function starts from, if it is known,
// and how many of the call's arguments that has used up.
type querier func(e *Expr) (v any, used int, known bool)

// evaluate works out an expression whose queries ask can answer.
func evaluate(e *Expr, ask querier) (any, error) {
	if e.Invalid {
		return nil, errUnknown
	}
	if e.Form == LiteralForm {
		return e.Literal, nil
	}
	function, args := value.MakeList, make([]any, 0, len(e.Args)+1)
	parts := e.Args
	switch {
	case e.Form == ListForm:
	case e.Form == MapForm:
		function = value.MakeMap
	case e.isPure():
		function = e.Function
	case ask == nil:
		return nil, errUnknown
	default:
		start, used, known := ask(e)
		if !known {
			return nil, errUnknown
		}
		function, args, parts = value.Pick, append(args, start), parts[used:]
	}
	for i, part := range parts {
		v, err := evaluate(part, ask)
		if err != nil {
			return nil, err
		}
		if e.Form == MapForm {
			args = append(args, e.Keys[i])
		}
		args = append(args, v)
	}
	result, err := value.Call(function, args...)
	if function == value.Pick && (err != nil || result == nil) {
		return nil, errUnknown // a clause does not apply to a part that was left out
	}
	return result, err
}

// isPure reports whether a call depends on its arguments alone.
func (e *Expr) isPure() bool {
	_, pure := value.Lookup(e.Function)
	return pure && e.Declared == nil
}

// asValue answers the function "value" with v.
func asValue(v any) querier {
	return func(e *Expr) (any, int, bool) { return v, 0, e.Calls("value") }
}

func (c *conformer) validate(e *Expr, clauses []*Expr) {
	c.validateBy(e, clauses, asValue(e.Literal))
}

func (c *conformer) validateBy(e *Expr, clauses []*Expr, ask querier) {
	for _, clause := range clauses {
		if clause.Calls("and") {
			c.validateBy(e, clause.Args, ask)
		} else {
			c.apply(e, clause, ask)
		}
		if e.Invalid {
			return
		}
	}
}

func (c *conformer) apply(e, clause *Expr, ask querier) {
	if c.unit != nil {
		c.unit.onTime(e.Position)
	}
	held, err := evaluate(clause, ask)
	switch {
	case held == false && err == nil:
		c.violation(e, clause)
	case err != nil && !isUnknown(err):
		c.fail(e, "cannot be checked: %v", err).See(shown(clause.Position), "by this constraint")
		if c.unit != nil && errors.Is(err, value.ErrSlowPattern) {
			panic(overLimit{}) // one such wait is enough
		}
	}
}

// demands words the constraints that compare a value with a constant.
var demands = map[string]string{
	"equal": "must be %s", "greater_than": "must be more than %s", "greater_or_equal": "must be at least %s",
	"less_than": "must be less than %s", "less_or_equal": "must be at most %s", "valid_values": "must be one of %s",
	"matches": "must match %s", value.Pattern: "must match %s", value.InRange: "must be in the range %s",
	value.HasLength: "must have a length of %s", value.MinLength: "must have a length of at least %s",
	value.MaxLength: "must have a length of at most %s",
}

func (c *conformer) violation(e, clause *Expr) {
	demand, link := "breaks its constraint", itIs
	if clause.Calls(value.Schema) {
		demand = "must be JSON that fits its schema"
	}
	if clause.Form == CallForm && demands[clause.Function] != "" && clause.Args[0].Calls("value") &&
		len(clause.Args[0].Args) == 0 && clause.Args[1].Form == LiteralForm && (!c.sensitive() || !hasWord("equal valid_values", clause.Function)) {
		demand, link = fmt.Sprintf(demands[clause.Function], value.Format(clause.Args[1].Literal)), butIs
	}
	if _, printable := value.Print(e.Literal); printable && !c.sensitive() {
		demand += link + value.Format(e.Literal)
	}
	problem := c.fail(e, "%s", demand).See(shown(clause.Position), "the constraint")
	// Few can read a pattern, and the description often puts it in words.
	if d := c.definition; d != nil && d.Description != "" && len(c.trail) == 0 && (clause.Calls(value.Pattern) || clause.Calls("matches")) {
		problem.Hint("%s", strings.Join(strings.Fields(d.Description), " "))
	}
}
