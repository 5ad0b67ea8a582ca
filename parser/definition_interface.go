package parser

import (
	"cmp"
	"iter"
	"strings"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

var (
	interfaceGrammar           = grammar{"an interface", "type inputs operations notifications", "", ""}
	interfaceAssignmentGrammar = grammar{"an interface assignment", "inputs operations notifications", "type", ""}
	operationGrammar           = grammar{"an operation", "implementation inputs outputs", "", ""}
)

// A level is where an interface is written.
type level uint8

const (
	inInterfaceType level = iota
	inType
	inTemplate
)

// bareOperations reports whether body lists its operations beside its other
// keys, as TOSCA did before 1.3.
func (r reader) bareOperations(body *yamldoc.Node) bool {
	return r.legacy() && body.Is(yamldoc.Map) && body.Get("operations") == nil && (body.Get("notifications") == nil || !r.strict())
}

func (r reader) interfaceFields(name, body *yamldoc.Node, g grammar) bool {
	return r.bareOperations(body) || r.fields(name, body, g)
}

func (r reader) operationsOf(body *yamldoc.Node) iter.Seq2[*yamldoc.Node, *yamldoc.Node] {
	if !r.bareOperations(body) {
		return r.section(body, "operations")
	}
	return func(yield func(name, body *yamldoc.Node) bool) {
		for name, n := range body.Entries() {
			if !hasWord("type derived_from version description metadata inputs notifications", name.Text) && r.isName(name) && !yield(name, n) {
				return
			}
		}
	}
}

func (r reader) readInterfaceType(t *Type, body *yamldoc.Node) {
	var i Interface
	if t.Interface != nil {
		i = *t.Interface
	}
	i.Header, i.Type = t.Header, t
	if r.strict() {
		r.checkDeclaredInputs(body, i.Inputs)
	}
	r.readInterface(&i, body, inInterfaceType)
	t.Interface = &i
}

// checkDeclaredInputs applies the standards' rules for "inputs" in an interface type.
// No operation may have that name, and in TOSCA 1.x its entries are property definitions.
func (r reader) checkDeclaredInputs(body *yamldoc.Node, inherited Table[*Definition]) {
	const reserved = `"inputs" is reserved, and cannot be the name of an operation`
	if key, _ := body.Get("operations").Entry("inputs"); key != nil {
		r.errorf(key.Position, reserved).Hint(`rename it, or move it out of "operations"`)
	}
	for name, n := range body.Get("inputs").Entries() {
		switch {
		case n.IsScalar() && hasWord("description implementation", name.Text):
			r.errorf(name.Position, reserved).Hint("rename the operation, or declare this input with a map")
		case r.legacy() && !inherited.Has(name.Text) && n.Get("type") == nil:
			r.refuseUntypedInput(name)
		}
	}
}

func (r reader) refuseUntypedInput(name *yamldoc.Node) {
	r.errorf(name.Position, "an interface type declares its input %q with a type", name.Text).Hint("write it like { type: string }")
}

func (r reader) readInterfaceDefinitions(t *Type, parent *yamldoc.Node) {
	if parent.Get("interfaces") != nil {
		t.Interfaces = cloned(r, t.Interfaces)
	}
	for name, body := range r.section(parent, "interfaces") {
		inherited := t.Interfaces.Get(name.Text)
		var i *Interface
		if r.interfaceFields(name, body, interfaceGrammar) {
			i = r.typedInterface(name, body, inherited, t.Interfaces)
		}
		if i == nil {
			t.broken = true
			continue
		}
		r.readInterface(i, body, inType)
		t.Interfaces.set(i.Name, i)
		r.noteRestatedType(body, i, inherited)
	}
}

// typedInterface returns a copy of the interface that body refines, or a new one.
func (r reader) typedInterface(name, body *yamldoc.Node, inherited *Interface, others Table[*Interface]) *Interface {
	named, key := body.Get("type"), name.Text
	if inherited == nil && r.legacy() {
		// The 1.x texts also call an interface by the name of its type.
		if t := r.findType(InterfaceKind, name.Text); t != nil && (named == nil || t.role == StandardInterface || t.role == ConfigureInterface) {
			for other := range others.Values() {
				if other.Type.DerivesFrom(t) && inherited == nil {
					inherited, key = other, other.Name
				}
			}
			if inherited == nil {
				named = cmp.Or(named, name)
			}
		}
	}
	var i Interface
	if inherited != nil {
		i = *inherited
	} else if named == nil {
		r.errorf(name.Position, "the interface %q is not inherited, so it needs a type", name.Text).Hint(`add a line "type: ..." to it`).Suggest(name.Text, others.Names())
		return nil
	}
	i.Header = r.headerOf(name, body, i.Header)
	i.Name = key
	t := r.refinedType(named, i.Type, InterfaceKind)
	if t == nil {
		return nil
	}
	if t != i.Type {
		r.grow(t.Interface.Inputs.Len()+t.Interface.Operations.Len()+t.Interface.Notifications.Len(), name.Position)
		i.adopt(t)
	}
	return &i
}

// adopt changes the interface's type, keeping what node types have said of it.
func (i *Interface) adopt(t *Type) {
	var former Interface
	if i.Type != nil {
		former = *i.Type.Interface
	}
	i.Type = t
	i.Inputs = overlaid(t.Interface.Inputs, i.Inputs, former.Inputs)
	i.Operations = overlaid(t.Interface.Operations, i.Operations, former.Operations)
	i.Notifications = overlaid(t.Interface.Notifications, i.Notifications, former.Notifications)
}

// overlaid returns base with those entries of current that differ from former.
func overlaid[T comparable](base, current, former Table[T]) Table[T] {
	all := base.clone()
	for name, item := range current.All() {
		if item != former.Get(name) || !all.Has(name) {
			all.set(name, item)
		}
	}
	return all
}

// noteRestatedType warns where opera runs inherited operations that xOpera drops.
func (r reader) noteRestatedType(body *yamldoc.Node, i, inherited *Interface) {
	key, _ := body.Entry("type")
	if key == nil || inherited == nil || r.strict() || r.version != "1.3" {
		return
	}
	var kept []string
	for name, operation := range inherited.Operations.All() {
		if operation.Implementation != nil && i.Operations.Get(name).Implementation == operation.Implementation {
			kept = append(kept, name)
		}
	}
	if kept != nil {
		r.advisef(slipRestatedInterface, key.Position, "%q inherits %s, which xOpera skips when the type is restated", i.Name, strings.Join(kept, ", ")).
			Hint("opera runs them, as the standard says; remove this line to say so")
	}
}

// interfaceAssignments merges a template's interfaces into those of its type.
func (r reader) interfaceAssignments(parent *yamldoc.Node, t *Type) Table[*Interface] {
	if parent.Get("interfaces") == nil {
		return t.Interfaces
	}
	all := cloned(r, t.Interfaces)
	for name, body := range r.section(parent, "interfaces") {
		if !r.interfaceFields(name, body, interfaceAssignmentGrammar) {
			continue
		}
		inherited := all.Get(name.Text)
		if inherited == nil && (!r.legacy() || body.Get("type") == nil && r.findType(InterfaceKind, name.Text) == nil) {
			r.undeclaredInterface(name, body, t)
		} else if i := r.typedInterface(name, body, inherited, all); i != nil {
			r.readInterface(i, body, inTemplate)
			all.set(i.Name, i)
		}
	}
	return all
}

func (r reader) undeclaredInterface(name, body *yamldoc.Node, t *Type) {
	const message = "the %s type %q has no interface %q"
	// The standard's examples give relationships inputs for undeclared interfaces.
	if t.Kind == RelationshipKind && body.Len() == 1 && body.Get("inputs") != nil {
		r.advisef(slipUndeclaredInterface, name.Position, message, t.Kind, t.Name, name.Text).Hint("its inputs are not used")
		return
	}
	r.errorf(name.Position, message, t.Kind, t.Name, name.Text).Hint("declare it in the type").Suggest(name.Text, t.Interfaces.Names())
}

// readInterface applies body to i, whose tables are still shared.
func (r reader) readInterface(i *Interface, body *yamldoc.Node, at level) {
	i.Inputs = r.parameters(body, "inputs", i.Inputs, Table[*Definition]{}, at)
	i.Operations = r.operations(i, r.operationsOf(body), i.Operations, "operation", at)
	i.Notifications = r.operations(i, r.section(body, "notifications"), i.Notifications, "notification", at)
}

func (r reader) operations(i *Interface, entries iter.Seq2[*yamldoc.Node, *yamldoc.Node], all Table[*Operation], noun string, at level) Table[*Operation] {
	shared := true
	for name, body := range entries {
		inherited := all.Get(name.Text)
		if inherited == nil && at != inInterfaceType && !r.mayAddOperation(i, name, all, at) {
			r.errorf(name.Position, "the interface type %q has no %s %q", i.Type.Name, noun, name.Text).Suggest(name.Text, all.Names())
			continue
		}
		if shared {
			all, shared = cloned(r, all), false
		}
		all.set(name.Text, r.operation(i, name, body, inherited, at))
	}
	return all
}

// mayAddOperation reports whether a 1.x node type may have an operation that its
// interface type lacks. A misspelt one would never run, so it may not.
func (r reader) mayAddOperation(i *Interface, name *yamldoc.Node, known Table[*Operation], at level) bool {
	r.onTime(name.Position)
	if !r.legacy() || at != inType || diag.Closest(name.Text, known.Names()) != "" {
		return false
	}
	r.refinementf(name.Position, "the interface type %q does not declare %q", i.Type.Name, name.Text).Hint("it runs only when a workflow or trigger calls it")
	return true
}

func (r reader) operation(i *Interface, name, body *yamldoc.Node, inherited *Operation, at level) *Operation {
	var o Operation
	if inherited != nil {
		o = *inherited
	}
	o.Header = r.headerOf(name, body, o.Header)
	key, implementation := name, body
	if !body.IsScalar() {
		if body.Is(yamldoc.Null) || !r.fields(name, body, operationGrammar) {
			return &o
		}
		key, implementation = body.Entry("implementation")
		// Before 1.3, these too are property definitions.
		if at == inInterfaceType && r.strict() && r.version < "1.3" {
			for input, n := range body.Get("inputs").Entries() {
				if !o.Inputs.Has(input.Text) && !i.Inputs.Has(input.Text) && n.Get("type") == nil {
					r.refuseUntypedInput(input)
				}
			}
		}
		inputs := r
		inputs.idle = at == inType && implementation == nil && o.Implementation == nil
		o.Inputs = inputs.parameters(body, "inputs", o.Inputs, i.Inputs, at)
		o.Outputs = r.parameters(body, "outputs", o.Outputs, Table[*Definition]{}, at)
	}
	if implementation == nil {
		return &o
	}
	if at == inInterfaceType && r.strict() {
		r.errorf(key.Position, "an interface type may not implement %q", name.Text).Hint("move the implementation to a node or relationship type")
	}
	o.Implementation = r.implementation(key, implementation, o.Implementation)
	return &o
}

// parameters reads inputs or outputs: definitions in a type, and values or
// mappings in a template. An operation's input may be declared among common.
func (r reader) parameters(body *yamldoc.Node, key string, inherited, common Table[*Definition], at level) Table[*Definition] {
	as := inputUse
	if key == "outputs" {
		as = resultUse
	}
	if at != inTemplate || body.Get(key) == nil {
		all := r.definitions(body, key, inherited, as)
		if at == inInterfaceType && r.pedantic() {
			r.checkContextFree(all)
		}
		return all
	}
	all := cloned(r, inherited)
	for name, n := range r.section(body, key) {
		var d Definition
		if declared := cmp.Or(inherited.Get(name.Text), common.Get(name.Text)); declared != nil {
			d = *declared
		}
		if d.fixed && !r.legacy() {
			r.errorf(name.Position, "the %s %q is fixed, so it cannot be assigned", as.noun, name.Text).Hint(`let the type give it as a "default"`).See(d.Position, "fixed here")
			continue
		}
		d.Header, d.assigned = r.headerOf(name, nil, d.Header), true
		if as.incoming {
			d.Mapping = r.mapping(n)
		} else {
			d.Value = r.valueFor(&d, as.noun, n)
		}
		all.set(name.Text, &d)
	}
	return all
}

// checkContextFree reports the parameters of an interface type that need a node.
func (r reader) checkContextFree(parameters Table[*Definition]) {
	for d := range parameters.Values() {
		if d.Mapping != nil {
			r.errorf(d.Position, "an interface type may not map %q to an attribute", d.Name).Hint("move the mapping to a node or relationship type")
		}
		d.Value.Walk(func(e *Expr) {
			if e.Form == CallForm && e.Path != nil {
				r.errorf(e.Position, "an interface type has no node for $%s to read", e.Function).Hint("move the value to a node or relationship type")
			}
		})
	}
}
