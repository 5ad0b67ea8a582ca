package topology

import (
	"fmt"

	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser"
)

// property returns the value that the template gives a property, or nil.
func (b *builder) property(p place, name string) Expr {
	if inner, ok := p.mappedCapability(); ok && !p.written().Properties.Has(name) {
		return b.property(inner, name)
	}
	return b.ownProperty(p, name)
}

// ownProperty is property without a look into a substitution.
func (b *builder) ownProperty(p place, name string) Expr {
	if p.hasKey(name) {
		return p.node.keyValue()
	}
	source := p.propertySource(name)
	if fixed := p.fixedCapability(); fixed != nil && fixed.Properties.Has(name) {
		source = fixed.Properties.Get(name)
	}
	return b.stored(slotKey{p, propertySlot, name}, source, p.kind().Properties.Get(name))
}

// fixedCapability returns the constants that a substitution gives a capability.
func (p place) fixedCapability() *parser.CapabilityMapping {
	if p.capability == "" || p.node.inner == nil {
		return nil
	}
	return p.node.inner.service.Substitution.Capabilities.Get(p.capability)
}

// initial returns the value that an attribute has until an operation sets it.
func (b *builder) initial(p place, name string) Expr {
	source := p.attributeSource(name)
	if fixed := p.fixedCapability(); fixed != nil && fixed.Attributes.Has(name) {
		source = fixed.Attributes.Get(name)
	}
	if source == nil || p.hasKey(name) {
		return b.property(p, name)
	}
	return b.stored(slotKey{p, attributeSlot, name}, source, definitionOf(p.kind(), name))
}

func definitionOf(kind *parser.Type, attribute string) *parser.Definition {
	if definition := kind.Attributes.Get(attribute); definition != nil {
		return definition
	}
	return kind.Properties.Get(attribute)
}

func (b *builder) stored(key slotKey, source *parser.Expr, definition *parser.Definition) Expr {
	switch {
	case source == nil:
		return Expr{}
	case source.Form == parser.LiteralForm:
		return b.literal(source, definition)
	}
	return b.memo(key, source.Position, func() Expr {
		e := b.fold(context{self: key.place}, source)
		if definition == nil {
			return e
		}
		if isNil(e) && definition.Required && key.kind == propertySlot {
			b.errorf(source.Position, "%s is required, and its function gives no value", key)
			return unknown()
		}
		if needsConverting(e, definition) {
			e = b.conformResult(e, definition, source, key.String())
		}
		return markSecrets(e, b.shapeOf(definition))
	})
}

// literal folds a constant, which all that have it can share.
func (b *builder) literal(source *parser.Expr, definition *parser.Definition) Expr {
	switch source.Literal.(type) {
	case []any, map[string]any:
		key := literalKey{source, definition}
		e, ok := b.shared.literals[key]
		if !ok {
			e = markSecrets(b.fold(context{}, source), b.shapeOf(definition))
			b.shared.literals[key] = e
		}
		return e
	}
	return markSecrets(b.fold(context{}, source), b.shapeOf(definition))
}

// assigned folds the default of an input, and checks it.
func (b *builder) assigned(c context, source *parser.Expr, definition *parser.Definition, what string) Expr {
	if source.Form == parser.LiteralForm {
		return b.fold(c, source)
	}
	return b.conformResult(b.fold(c, source), definition, source, what)
}

// needsConverting spares the commonest values a look by the parser.
func needsConverting(e Expr, definition *parser.Definition) bool {
	if isNil(e) || !isConstant(e) || definition.Type == nil && len(definition.Validation) == 0 {
		return false
	}
	if len(definition.Validation) > 0 {
		return true
	}
	switch e.Value.(type) {
	case string, value.Jinja, value.Spliced:
		return definition.Type.Primitive != parser.String
	case int64:
		return definition.Type.Primitive != parser.Integer
	}
	return true
}

// conform converts a folded value to its definition's type and checks it, if it
// is known by now.
func (b *builder) conform(e Expr, definition *parser.Definition, at diag.Position, what string) Expr {
	return b.conformResult(e, definition, &parser.Expr{Position: at}, what)
}

// conformResult is conform for what source gives, which may have some leeway.
func (b *builder) conformResult(e Expr, definition *parser.Definition, source *parser.Expr, what string) Expr {
	if !needsConverting(e, definition) {
		return e
	}
	converted, problems := b.convert(e, definition, source, what)
	if problems.HasErrors() {
		b.adopt(source.Position, problems)
		return unknown()
	}
	if len(problems) > 0 {
		b.noteMisfit(problems[0])
	}
	return withMarks(converted, e)
}

// noteMisfit keeps one warning for all the functions that give another type than was declared.
func (b *builder) noteMisfit(warning *diag.Diagnostic) {
	if b.misfit == nil {
		b.misfit, b.misfits = warning, map[diag.Position]bool{}
		b.problems = append(b.problems, warning)
	}
	if b.misfits[warning.Position] = true; len(b.misfits) > 1 {
		b.misfit.CountAlike(len(b.misfits) - 1)
	}
}

// convert checks a constant, showing in no message one that holds a secret.
func (b *builder) convert(e Expr, definition *parser.Definition, source *parser.Expr, what string) (any, diag.List) {
	v, _ := constantOf(e)
	if e.HasSecret() {
		sensitive := *definition
		sensitive.Metadata, definition = parser.Metadata{"sensitive": "true"}, &sensitive
	}
	converted, problems := definition.Fit(source, v, what)
	if problems.HasErrors() && b.options.Guard.covers(e) {
		return v, nil
	}
	return converted, problems
}

// parameter folds an input of an operation, or an output. A function may give
// it another type than the declared one, as working xOpera templates do.
func (b *builder) parameter(c context, definition *parser.Definition, kind string) Expr {
	source := definition.Expr()
	if source.Form == parser.LiteralForm {
		return b.literal(source, definition)
	}
	e := b.fold(c, source)
	if needsConverting(e, definition) {
		what := fmt.Sprintf("%s %q", kind, definition.Name)
		if _, problems := b.convert(e, definition, source, what); len(problems) > 0 {
			b.reportParameter(e, definition, what, problems)
		}
	}
	return markSecrets(e, b.shapeOf(definition))
}

func (b *builder) reportParameter(e Expr, definition *parser.Definition, what string, problems diag.List) {
	at := definition.Expr().Position
	v, _ := constantOf(e)
	if _, fits := b.shapeOf(definition).Convert(value.Bare(v)); fits && len(definition.Validation) > 0 && problems.HasErrors() {
		b.adopt(at, problems)
		return
	}
	b.noteMisfit(new(diag.List).Warnf(at, "%s is declared as %s, but its function gives %s", what, definition.Type.Name, value.Kind(v)).
		Hint("the value is passed on as it is"))
}

// output returns the value of one of a scope's outputs.
func (b *builder) output(s *scope, definition *parser.Definition) Expr {
	service := place{scope: s}
	return b.memo(slotKey{service, outputSlot, definition.Name}, definition.Position, func() Expr {
		return b.foldOutput(context{self: service}, definition)
	})
}

func (b *builder) foldOutput(c context, definition *parser.Definition) Expr {
	switch {
	case definition.Expr() != nil:
		return b.parameter(c, definition, "output")
	case definition.Mapping != nil:
		return b.fold(c, definition.Mapping)
	}
	return Expr{}
}

// finish makes an expression fit to be stored. A version, timestamp or scalar
// becomes a string, which a function left for the run reads again.
func (b *builder) finish(e Expr, at diag.Position) Expr {
	e = b.bounded(e, at)
	switch e.Value.(type) {
	case string, int64, bool: // as most are
		return e
	}
	b.anyRefs = b.anyRefs || e.contains(func(part Expr) bool { return part.Ref != nil })
	return storable(e, false).settled()
}

func storable(e Expr, comparing bool) Expr {
	switch {
	case e.Func == unknownFunc:
		return unknown()
	case e.Func != "":
		args := make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = storable(arg, compares(e.Func) || comparing && e.Func == value.MakeList)
		}
		e.Args = args
		return e
	}
	typed := e.Value
	e.Value = value.Bare(typed)
	switch typed := typed.(type) {
	case value.Version:
		return cast(e, comparing, parser.Version, nil)
	case value.Timestamp:
		return cast(e, comparing, parser.Timestamp, nil)
	case value.Scalar:
		return cast(e, comparing, parser.Scalar, typed.Units)
	}
	return e
}

// cast has a string read as its type during the run, if that is wanted.
func cast(e Expr, wanted bool, primitive parser.Primitive, units *value.Units) Expr {
	switch {
	case wanted && primitive == parser.Version:
		return Expr{Func: value.AsVersion, Args: []Expr{e}}
	case wanted && primitive == parser.Timestamp:
		return Expr{Func: value.AsTimestamp, Args: []Expr{e}}
	case wanted && units != nil:
		return Expr{Func: value.AsScalar, Args: []Expr{e, {Value: units.Data()}}}
	}
	return e
}
