package parser

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"opera/parser/value"
	"opera/parser/yamldoc"
)

const (
	orderings   = "greater_than greater_or_equal less_than less_or_equal"
	comparisons = "equal " + orderings
	operators   = comparisons + " in_range valid_values length min_length max_length pattern schema"
	operandNoun = "the constraint's value"
)

var (
	nodeFilterGrammar       = grammar{what: "a node filter", common: "properties capabilities"}
	capabilityFilterGrammar = grammar{what: "a capability filter", common: "properties"}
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
	for operator, operand := range r.sequence(body, "constraints") {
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
	if function == "" || function == "schema" {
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
	case operator == "valid_values" && (p == List || p == Map):
		return operand.Len() == 0 || !operand.Children[0].IsScalar()
	case p == Any || operator == "equal" || operator == "valid_values":
		return true
	case operator == value.Pattern:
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
	if s.primitive() == Any || s.primitive() == Object {
		return nil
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
	_, err := regexp.Compile(pattern.name())
	var cause *syntax.Error
	if !errors.As(err, &cause) {
		return true
	}
	if slices.Contains([]syntax.ErrorCode{syntax.ErrInvalidPerlOp, syntax.ErrInvalidEscape, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidRepeatSize}, cause.Code) {
		u.problems.Warnf(pattern.Position, "this pattern is not checked, since opera's regular expressions lack %s", cause.Expr).Hint("rewrite it in RE2 syntax")
	} else {
		u.errorf(pattern.Position, "this is not a regular expression: %s", cause.Code)
	}
	return false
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

// condition reads a boolean expression of TOSCA 2.0.
func (r reader) condition(n *yamldoc.Node) *Expr {
	if !r.isCall(n) && !n.Is(yamldoc.Bool) {
		problem := r.errorf(n.Position, "a condition must be one boolean function, not %s", n.Kind).Hint("write it like { $equal: [ $value, 1 ] }, and join several with $and")
		if n.Is(yamldoc.Map) && n.Len() == 1 && isBuiltInFunction(n.Children[0].Text) {
			problem.Hint("did you mean $%s?", n.Children[0].Text)
		}
		return invalid(n.Position)
	}
	e := r.value(n, nil, subject{noun: "the condition"})
	e.Walk(func(inner *Expr) {
		if inner.Form == CallForm && inner.Declared != nil && inner.Declared.Signatures == nil {
			r.errorf(inner.Position, "there is no function $%s", inner.Function).Hint(`define it under "functions"`)
		}
	})
	return e
}

// usesFunctions reports whether a filter or condition is written as in TOSCA 2.0.
func (r reader) usesFunctions(n *yamldoc.Node) bool {
	return !r.legacy() || r.draft && r.isCall(n)
}

// A filtered is what a 1.x node filter tests: where it is, and its type if known.
type filtered struct {
	steps []Step
	t     *Type
}

// nodeFilter reads the filter at key for nodes of a type, which may be nil.
func (r reader) nodeFilter(parent *yamldoc.Node, key string, node *Type) *Expr {
	title, body := parent.Entry(key)
	switch {
	case body == nil:
		return nil
	case r.usesFunctions(body):
		return r.condition(body)
	case !r.fields(title, body, nodeFilterGrammar):
		return nil
	}
	candidate := filtered{t: node}
	if r.self == RelationshipKind {
		candidate.steps = []Step{{Kind: ToTarget}}
	}
	filter := r.propertyFilters(body, candidate)
	for name, n := range r.sectionOrSequence(body, "capabilities") {
		if r.isName(name) && r.fields(name, n, capabilityFilterGrammar) {
			filter = allOf(filter, r.propertyFilters(n, r.filteredCapability(name, candidate)))
		}
	}
	return filter
}

func (r reader) filteredCapability(name *yamldoc.Node, node filtered) filtered {
	step := Step{Kind: ToCapability, Name: name.Text}
	var t *Type
	if node.t != nil && node.t.Capabilities.Has(name.Text) {
		t = node.t.Capabilities.Get(name.Text).Type
	} else if t = r.findType(CapabilityKind, name.Text).complete(); t != nil {
		step = Step{Kind: ToCapability, Type: t}
	}
	return filtered{append(slices.Clip(node.steps), step), t}
}

func (r reader) propertyFilters(body *yamldoc.Node, of filtered) *Expr {
	var tests []*Expr
	for name, clauses := range r.sectionOrSequence(body, "properties") {
		read := call(name.Position, "get_property", literal(name.Position, name.Text))
		read.Path = &Path{Position: name.Position, Start: Self, Steps: of.steps}
		var s *Schema
		if of.t != nil && of.t.Properties.Has(name.Text) {
			s = &of.t.Properties.Get(name.Text).Schema
		}
		tests = append(tests, r.tests(clauses, read, s))
	}
	return allOf(tests...)
}

// tests applies one constraint, a list of them, or a bare value to equal.
func (r reader) tests(n *yamldoc.Node, tested *Expr, s *Schema) *Expr {
	var tests []*Expr
	switch {
	case n.Is(yamldoc.List) && (n.Len() == 0 || n.Children[0].Is(yamldoc.Map)):
		for item := range n.Items() {
			tests = append(tests, r.tests(item, tested, s))
		}
	case n.Is(yamldoc.Map) && !r.isCall(n):
		for operator, operand := range n.Entries() {
			tests = append(tests, r.constraint(operator, operand, tested, s))
		}
	default:
		return r.constraint(&yamldoc.Node{Kind: yamldoc.String, Text: "equal", Position: n.Position}, n, tested, s)
	}
	return allOf(tests...)
}

// clauses reads a condition of a workflow or trigger: in TOSCA 1.x, tests of
// the attributes of SELF, whose type may be nil.
func (r reader) clauses(n *yamldoc.Node, self *Type) *Expr {
	return allOf(r.eachClause(n, self)...)
}

func (r reader) eachClause(n *yamldoc.Node, self *Type) []*Expr {
	var all []*Expr
	switch {
	case n == nil || n.Is(yamldoc.Null) && r.legacy():
	case n.Is(yamldoc.List):
		for item := range n.Items() {
			all = append(all, r.clauses(item, self))
		}
	case r.usesFunctions(n):
		all = append(all, r.condition(n))
	case !n.Is(yamldoc.Map):
		r.errorf(n.Position, "a condition must be a list or a map, not %s", n.Kind).Hint("write it like %q", "state: [ { equal: started } ]")
	default:
		for key, body := range n.Entries() {
			all = append(all, r.clause(key, body, self))
		}
	}
	return all
}

func (r reader) clause(key, body *yamldoc.Node, self *Type) *Expr {
	switch key.Text {
	case "and", "assert":
		return r.clauses(body, self)
	case "or":
		return combine("or", r.eachClause(body, self))
	case "not":
		if all := r.clauses(body, self); all != nil {
			return call(key.Position, "not", all)
		}
		return nil
	}
	read := call(key.Position, "get_attribute", literal(key.Position, key.Text))
	read.Path = &Path{Position: key.Position, Start: Self}
	var s *Schema
	if self != nil && self.attribute(key.Text) != nil {
		s = &self.attribute(key.Text).Schema
	}
	return r.tests(body, read, s)
}
