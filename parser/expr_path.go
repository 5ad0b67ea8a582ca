package parser

import (
	"cmp"
	"slices"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

// readQuery reads the arguments of a function that reads the topology.
func (r reader) readQuery(e *Expr, modern bool) bool {
	switch e.Function {
	case "value":
		return true
	case "node_index", "relationship_index":
		return r.takesArguments(e, len(e.Args) == 0, "no arguments")
	case "get_input":
		for i, arg := range e.Args {
			if i > 0 && !modern && arg.name() == "INDEX" {
				e.Args[i] = call(arg.Position, "node_index")
			}
		}
		return r.takesArguments(e, len(e.Args) > 0 && isKey(e.Args[0]), "the name of an input")
	case "get_nodes_of_type":
		if !r.takesArguments(e, len(e.Args) == 1 && e.Args[0].name() != "", "the name of a node type") {
			return false
		}
		named := &yamldoc.Node{Kind: yamldoc.String, Text: e.Args[0].name(), Position: e.Args[0].Position}
		e.Path, e.Args = &Path{Position: named.Position, Type: r.typeNamed(named, NodeKind)}, nil
		return e.Path.Type != nil
	case "get_operation_output":
		return r.readOperationOutput(e)
	}
	return r.readPath(e, modern)
}

// readOperationOutput also takes an index, a key or ALL after a template's name, which the standard does not.
func (r reader) readOperationOutput(e *Expr) bool {
	var index Index
	if len(e.Args) == 5 && !r.strict() && isKey(e.Args[1]) && !hasWord("SELF HOST SOURCE TARGET", e.Args[0].name()) {
		if index.All = e.Args[1].name() == "ALL"; !index.All {
			index.Expr = e.Args[1]
		}
		e.Args = slices.Delete(e.Args, 1, 2)
	}
	if !r.takesArguments(e, len(e.Args) == 4, "a node, an interface, an operation and an output") || !r.readPath(e, false) {
		return false
	}
	e.Path.Index = index
	return true
}

// isKey reports whether e could name something or pick a part of a value.
func isKey(e *Expr) bool {
	switch e.Literal.(type) {
	case string, value.Jinja, int64:
		return true
	}
	return e.Form == CallForm
}

func (r reader) takesArguments(e *Expr, given bool, what string) bool {
	if !given {
		r.errorf(e.Position, "%s takes %s", e.Function, what)
	}
	return given
}

// mapping reads the attribute that an output goes to, as a call that reads it.
func (r reader) mapping(n *yamldoc.Node) *Expr {
	if n.Is(yamldoc.Map) && r.isCall(n) && r.legacy() {
		if e := r.call(n); e.Calls("get_attribute") {
			return e
		}
	}
	if !n.Is(yamldoc.List) || n.Len() < 2 {
		r.errorf(n.Position, "an output must be mapped to an attribute").Hint("write it like [ SELF, attribute ]")
		return invalid(n.Position)
	}
	e := call(n.Position, "get_attribute")
	for item := range n.Items() {
		e.Args = append(e.Args, r.value(item, nil, subject{noun: "mapping"}))
	}
	if !r.readPath(e, !r.legacy()) {
		return invalid(n.Position)
	}
	return e
}

// readPath moves the leading arguments of a call into its Path.
func (r reader) readPath(e *Expr, modern bool) bool {
	const shape = "a list of where to look and what to read, such as [ SELF, name ]"
	if !r.takesArguments(e, len(e.Args) >= 2 && e.Args[0].Form == LiteralForm && isKey(e.Args[0]), shape) {
		return false
	}
	start := e.Args[0]
	e.Path = &Path{Position: start.Position, Start: cmp.Or(start.name(), start.text), Loose: !modern}
	e.Args = e.Args[1:]
	if modern && !r.readSteps(e) {
		return false
	}
	// TOSCA 1.x has no way to say which instance, so it borrows that of 2.0.
	if e.mayTakeIndex() && r.lenient() && e.Args[0].Form == LiteralForm {
		p := pathReader{e.Args}
		e.Path.Index = p.index()
		e.Args = p.args
	}
	if e.Function == "get_artifact" && len(e.Args) > 0 {
		r.askedArtifacts[e.Args[0].name()] = true
	}
	for _, arg := range e.Args {
		if _, isFlag := arg.Literal.(bool); !isKey(arg) && (!isFlag || e.Function != "get_artifact") {
			r.errorf(arg.Position, "%s takes names and indexes, not this", e.Function)
			return false
		}
	}
	return r.takesArguments(e, len(e.Args) > 0, "the name of what to read at the end of its path") &&
		r.takesArguments(e, len(e.Args) == 1 || !modern || e.Function != "available_allocation", "one property after its path")
}

// mayTakeIndex reports whether the first argument of a 1.x call could pick among a template's instances.
func (e *Expr) mayTakeIndex() bool {
	return e.Path.Loose && e.Path.Index == Index{} && len(e.Args) > 1 &&
		hasWord("get_property get_attribute", e.Function) && !hasWord("SELF HOST SOURCE TARGET", e.Path.Start)
}

// A pathReader takes the steps of a TOSCA path off the front of a call's arguments.
type pathReader struct {
	args []*Expr
}

func (p *pathReader) keyword() string {
	if len(p.args) == 0 || !hasWord("RELATIONSHIP CAPABILITY SOURCE TARGET", p.args[0].name()) {
		return ""
	}
	return p.name()
}

func (p *pathReader) name() string {
	if len(p.args) == 0 {
		return ""
	}
	name := p.args[0].name()
	p.args = p.args[1:]
	return name
}

// index takes an index, unless nothing would be left to read.
func (p *pathReader) index() (index Index) {
	if len(p.args) < 2 {
		return index
	}
	switch first := p.args[0]; {
	case first.name() == "ALL":
		index.All = true
	case first.name() == "" && isKey(first):
		index.Expr = first
	default:
		return index
	}
	p.args = p.args[1:]
	return index
}

func (r reader) readSteps(e *Expr) bool {
	p, at := pathReader{e.Args}, NodeKind
	switch e.Path.Start {
	case Self:
		if r.self == RelationshipKind {
			at = RelationshipKind
		}
	case Source, Target:
		if r.pedantic() {
			r.errorf(e.Path.Position, "a path does not start at %s", e.Path.Start).Hint("write [ SELF, %s, ... ]", e.Path.Start)
			return false
		}
	default:
		e.Path.Index = p.index()
	}
	for keyword := p.keyword(); keyword != ""; keyword = p.keyword() {
		var step Step
		switch {
		case keyword == "RELATIONSHIP" && at != RelationshipKind:
			if at == NodeKind {
				step.Name = p.name()
			}
			step.Kind, step.Index, at = ToRelationship, p.index(), RelationshipKind
		case keyword == "CAPABILITY" && at != CapabilityKind:
			if at == NodeKind {
				step.Name = p.name()
			}
			step.Kind, at = ToCapability, CapabilityKind
		case (keyword == Source || keyword == Target) && (at == RelationshipKind || r.self != NodeKind && e.Path.Steps == nil):
			step.Kind, at = ToSource, NodeKind
			if keyword == Target {
				step.Kind = ToTarget
			}
		default:
			r.errorf(e.Position, "this path is at a %s, from which %s leads nowhere", at, keyword).
				Hint("go from a node by RELATIONSHIP or CAPABILITY and a name, and from a relationship by SOURCE, TARGET or CAPABILITY")
			return false
		}
		e.Path.Steps = append(e.Path.Steps, step)
	}
	e.Args = p.args
	return true
}
