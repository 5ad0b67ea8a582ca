package parser

import (
	"cmp"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/yamldoc"
)

var (
	functionGrammar  = grammar{what: "a function definition", common: "signatures"}
	signatureGrammar = grammar{what: "a signature", common: "arguments optional_arguments variadic result implementation"}
)

// declareFunctions enters the file's function definitions. One within the
// service template refines that of the same name outside it.
func (u *unit) declareFunctions() {
	own := map[string]*Function{}
	for _, parent := range []*yamldoc.Node{u.root, u.root.Get("service_template")} {
		for name, body := range u.section(parent, "functions") {
			if strings.Contains(name.Text, "$") {
				u.errorf(name.Position, "the name of a function may not hold a $").Hint("the $ belongs only in its calls")
			}
			f := own[name.Text]
			if f == nil {
				f = &Function{Signatures: []*Signature{}}
				own[name.Text] = f
				u.declare(functionKind, name, f)
			}
			u.later(func() { u.about(NodeKind).readFunction(f, name, body) })
		}
	}
}

func (r reader) readFunction(f *Function, name, body *yamldoc.Node) {
	f.Header = r.headerOf(name, body, f.Header)
	if !r.fields(name, body, functionGrammar) {
		return
	}
	refined := len(f.Signatures)
	if n := body.Get("signatures"); refined == 0 && r.require(name, body, "signatures").Is(yamldoc.List) && n.Len() == 0 {
		r.errorf(n.Position, "the function %q needs at least one signature", name.Text)
	}
	items := r.list(body, "signatures")
	for i := range items {
		n := &items[i]
		if i >= refined {
			f.Signatures = append(f.Signatures, r.signature(n))
		} else if !n.Is(yamldoc.Null) {
			r.refineSignature(f.Signatures[i], n)
		}
	}
}

// refineSignature takes the implementation from body, which may restate the rest.
func (r reader) refineSignature(s *Signature, body *yamldoc.Node) {
	restated := r.signature(body)
	s.Implementation = cmp.Or(restated.Implementation, s.Implementation)
	sameType := func(a, b *Schema) bool { return a.Type == b.Type }
	if restated.Arguments != nil && !slices.EqualFunc(restated.Arguments, s.Arguments, sameType) {
		r.slipf(slipRefinement, body.Position, "a service template may change only the implementation of a signature").
			Hint("add a new signature after those that the function has, writing {} for each of these")
	}
}

func (r reader) signature(body *yamldoc.Node) *Signature {
	if !r.fields(body, body, signatureGrammar) {
		return &Signature{Variadic: true}
	}
	s := &Signature{
		Arguments: r.schemas(body, "arguments"),
		Optional:  r.schemas(body, "optional_arguments"),
		Variadic:  r.boolean(body, "variadic", false),
	}
	if key, n := body.Entry("result"); n != nil {
		s.Result = r.schema(key, n, nil)
	}
	if key, n := body.Entry("implementation"); n != nil {
		s.Implementation = r.implementation(key, n, nil)
	}
	return s
}

func (r reader) schemas(body *yamldoc.Node, key string) []*Schema {
	var schemas []*Schema
	items := r.list(body, key)
	for i := range items {
		schemas = append(schemas, r.schema(&items[i], &items[i], nil))
	}
	return schemas
}

// minMisspelt is the length from which a name that is near a known one is no
// chance: $min is not a misspelt $join.
const minMisspelt = 6

// bindDeclared finds the definition of a function that is not built in. The
// standard lets a template call one that only its orchestrator knows.
func (r reader) bindDeclared(e *Expr, name *yamldoc.Node, bare bool) bool {
	if found := r.lookup(symbol{functionKind, e.Function}); len(found) > 0 {
		e.Declared = found[0].item.(*Function)
		return true
	}
	known := slices.Concat(value.Names(), strings.Fields(queryFunctions), slices.Collect(r.namesOf(functionKind)))
	r.onTime(name.Position)
	closest := diag.Closest(e.Function, slices.Values(known))
	misspelt := closest != "" && len(e.Function) >= minMisspelt
	if r.strict() && !bare && !misspelt && !strings.Contains(e.Function, ":") && !hasWord(operators+" "+legacyFunctions, e.Function) {
		r.warnf(name.Position, "the function %s is not defined, so its calls are not checked", name.Text)
		e.Declared = &Function{Header: Header{Name: e.Function}}
		return true
	}
	if r.missingImport {
		return false
	}
	switch problem := r.errorf(name.Position, "there is no function %s", name.Text); {
	case closest != "":
		problem.Hint("did you mean $%s?", closest)
	case bare:
		// The text may be a password, which the summary must not repeat.
		problem.Summary = "text that starts with $ is read as a function, and there is none of this name"
		problem.Hint("to keep it as text, write $$ for its first $")
	default:
		problem.Hint(`define it under "functions"`)
	}
	return false
}

// argument returns the schema of a call's argument i out of n, if the
// signature takes that many.
func (s *Signature) argument(i, n int) (schema *Schema, ok bool) {
	all := slices.Concat(s.Arguments, s.Optional)
	switch {
	case n < len(s.Arguments) || n > len(all) && !s.Variadic:
		return nil, false
	case len(all) == 0:
		return nil, true
	}
	return all[min(i, len(all)-1)], true
}
