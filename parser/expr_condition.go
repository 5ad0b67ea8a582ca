package parser

import (
	"slices"

	"opera/parser/yamldoc"
)

var (
	nodeFilterGrammar       = grammar{what: "a node filter", common: "properties capabilities"}
	capabilityFilterGrammar = grammar{what: "a capability filter", common: "properties"}
)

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
