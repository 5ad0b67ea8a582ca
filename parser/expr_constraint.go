package parser

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

const (
	orderings   = "greater_than greater_or_equal less_than less_or_equal"
	comparisons = "equal " + orderings
	operators   = comparisons + " in_range valid_values length min_length max_length pattern schema"
	operandNoun = "the constraint's value"
)

// combine joins conditions with "and" or "or", leaving out the nils.
func combine(function string, conditions []*Expr) *Expr {
	conditions = slices.DeleteFunc(conditions, func(e *Expr) bool { return e == nil })
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return call(conditions[0].Position, function, conditions...)
}

func allOf(conditions ...*Expr) *Expr { return combine("and", conditions) }

// constraints reads the constraints of TOSCA 1.x as validation clauses.
func (r reader) constraints(body *yamldoc.Node, s *Schema) []*Expr {
	var clauses []*Expr
	entries := r.sequence(body, "constraints")
	if body.Get("constraints").Get(value.Schema) != nil {
		entries = r.section(body, "constraints") // as the standard's examples write this one
	}
	for operator, operand := range entries {
		if clause := r.constraint(operator, operand, call(operator.Position, "value"), s); clause != nil {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

// constraint applies a 1.x operator to tested, whose schema is s. It returns nil
// for one that is wrong or cannot be checked.
func (r reader) constraint(operator, operand *yamldoc.Node, tested *Expr, s *Schema) *Expr {
	function := r.choice(operator, "constraint", operators)
	if function == "" {
		return nil
	}
	if !appliesTo(function, operand, s.primitive()) {
		report := r.slipf
		if s.isCollection() {
			report = r.advisef // OASIS's examples mean these for the entries
		}
		report(slipConstraint, operator.Position, "%s does not apply to the type %q", function, s.Type.Name).Hint("it checks nothing: remove it")
		return nil
	}
	var given *Expr
	switch function {
	case value.InRange:
		given = r.rangeOperand(operand, s)
	case "valid_values":
		given = r.operand(operand, &Schema{Type: primitives()["list"], Entry: s.unconstrained()})
	case "length", value.MinLength, value.MaxLength:
		given = r.operand(operand, primitiveSchema("integer"))
	case value.Pattern:
		if given = r.operand(operand, primitiveSchema("string")); !r.checkPattern(given) {
			return nil
		}
	case value.Schema:
		if given = r.operand(operand, primitiveSchema("string")); !r.checkSchema(given) {
			return nil
		}
	default:
		given = r.operand(operand, s.unconstrained())
	}
	if given.Invalid {
		return nil
	}
	if function == "length" {
		function = value.HasLength
	}
	return call(operator.Position, function, tested, given)
}

func appliesTo(operator string, operand *yamldoc.Node, p Primitive) bool {
	switch {
	case operator == "valid_values" && operand.Is(yamldoc.List) && operand.Len() > 0:
		return appliesTo("equal", &operand.Children[0], p)
	case operator == "equal" && (p == List || p == Map):
		return p == List && operand.Is(yamldoc.List) || p == Map && operand.Is(yamldoc.Map)
	case p == Any || operator == "equal" || operator == "valid_values":
		return true
	case operator == value.Pattern || operator == value.Schema:
		return p == String
	case strings.HasSuffix(operator, "length"):
		return p == String || p == List || p == Map || p == Bytes
	}
	return p.ordered() || p == Range && operator == value.InRange
}

func (p Primitive) ordered() bool {
	return p == Integer || p == Float || p == String || p == Timestamp || p == Version || p == Scalar
}

// unconstrained returns the schema of what a value of s is compared with.
func (s *Schema) unconstrained() *Schema {
	switch s.primitive() {
	case Any:
		return nil
	case Object:
		return &Schema{Type: s.Type}
	}
	bare := &Type{Header: s.Type.Header, Primitive: s.Type.Primitive, Units: s.Type.Units}
	bare.stage = completed
	return &Schema{Type: bare, Entry: s.Entry}
}

func (r reader) operand(n *yamldoc.Node, s *Schema) *Expr {
	return r.value(n, s, subject{noun: operandNoun})
}

func (r reader) rangeOperand(n *yamldoc.Node, s *Schema) *Expr {
	if !n.Is(yamldoc.List) || n.Len() != 2 {
		r.errorf(n.Position, "in_range takes a lower and an upper bound").Hint("write it like [ 1, 10 ]")
		return invalid(n.Position)
	}
	if s.primitive() == Range {
		s = primitiveSchema("integer")
	}
	bounds := &Expr{Position: n.Position, Form: ListForm}
	for bound := range n.Items() {
		if bound.Text == value.Unbounded {
			bounds.Args = append(bounds.Args, literal(bound.Position, value.Unbounded))
		} else {
			bounds.Args = append(bounds.Args, r.operand(bound, s.unconstrained()))
		}
	}
	fold(bounds)
	return bounds
}

// checkPattern reports whether a regular expression can be used.
func (u *unit) checkPattern(pattern *Expr) bool {
	u.onTime(pattern.Position)
	err := value.CheckPattern(pattern.name())
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		u.errorf(pattern.Position, "this is not a regular expression: %s", cause.Code).Hint(`to match one of ( ) [ ] * + ? itself, put \ before it`)
	}
	return err == nil
}

// checkSchema reports whether an external schema can be used. The standard
// leaves it to each orchestrator which ones it checks.
func (u *unit) checkSchema(schema *Expr) bool {
	err := value.CheckSchema(schema.name())
	if err != nil && !schema.Invalid {
		u.warnf(schema.Position, "values are not checked against this schema, since %v", err).Hint("opera checks JSON Schemas without $ref")
	}
	return err == nil
}

// validation reads a validation clause of TOSCA 2.0 for values of s.
func (r reader) validation(n *yamldoc.Node, s Schema) *Expr {
	e := r.condition(n)
	c := checker{parser: r.parser, value: &s}
	c.checkCondition(e)
	if s.primitive() == Object {
		r.later(func() { c.check(e) }) // once the type's properties are known
	}
	return e
}
