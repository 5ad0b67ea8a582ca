package topology

import (
	"iter"
	"slices"

	"opera/internal/value"
	"opera/parser"
)

// A reading is one meaning of the arguments of get_property or get_attribute.
type reading struct {
	place place
	name  string
	// nested holds the keys and indexes that follow the name.
	nested []Expr
}

// read folds get_property and get_attribute.
func (b *builder) read(c context, call *parser.Expr, args []Expr) Expr {
	if call.Path.Start == parser.Self && len(call.Path.Steps) == 0 {
		return b.readAt(c, call, c.self, args)
	}
	return b.gather(b.resolve(c, call.Path), func(p place) Expr { return b.readAt(c, call, p, args) })
}

func (b *builder) readAt(c context, call *parser.Expr, p place, args []Expr) Expr {
	r, instead := b.interpret(c, call, p, args)
	switch {
	case r.name == "":
		return instead
	case call.Function != "get_attribute":
		return b.pick(c, call, b.property(r.place, r.name), r.nested)
	case c.mode == filtering:
		return b.pick(c, call, b.initial(r.place, r.name), r.nested)
	}
	return b.attributePart(c, call, r)
}

// interpret returns the reading that a call means at p, or else the value that
// the call has instead. A property with a value comes before one without.
func (b *builder) interpret(c context, call *parser.Expr, p place, args []Expr) (found reading, instead Expr) {
	attribute := call.Function == "get_attribute"
	if len(args) == 0 || isUnknown(args[0]) {
		return found, unknown()
	}
	for r := range b.readings(c, call.Path, p, args) {
		if !r.place.declares(r.name, attribute) {
			continue
		}
		if attribute || r.place.propertySource(r.name) != nil || r.place.hasKey(r.name) {
			return r, instead
		}
		if found.name == "" {
			found = r
		}
	}
	if found.name != "" {
		return found, instead
	}
	if isPicked(call.Path, p) {
		p = p.relationship.target.place()
	}
	if picked, ok := b.readPicked(c, call, p.node, args); ok {
		return found, picked
	}
	return found, b.unreadable(c, call, p, args)
}

// unreadable is the value of a call that names nothing.
func (b *builder) unreadable(c context, call *parser.Expr, p place, args []Expr) Expr {
	if n := c.self.owner(); call.Path.Start == parser.Host && n != nil && n.incomplete {
		return unknown()
	}
	leadsOn := func() bool { return call.Path.Loose && len(args) > 1 && p.node != nil }
	for ; leadsOn() && p.kind().Requirements.Has(nameOf(args[0])); args = args[1:] {
		if p.node.incomplete {
			return unknown()
		}
		relationships := b.outgoing(p.node, nameOf(args[0]))
		if len(relationships) == 0 {
			return Expr{}
		}
		p = relationships[0].target.place()
	}
	if leadsOn() && p.kind().Capabilities.Has(nameOf(args[0])) {
		p, args = p.node.capability(nameOf(args[0])), args[1:]
	}
	if isUnknown(args[0]) {
		return unknown()
	}
	name := nameOf(args[0])
	if c.mode != strict {
		return c.mode.absent()
	}
	what, kind := "property", p.kind()
	names := slices.Collect(kind.Properties.Names())
	if call.Function == "get_attribute" {
		what, names = "attribute", slices.AppendSeq(names, kind.Attributes.Names())
	}
	problem := b.errorf(call.Position, "%s has no %s %q", p, what, name).Suggest(name, slices.Values(names))
	if kind.Attributes.Has(name) {
		problem.Hint("it is an attribute, so read it with get_attribute")
	} else if name == parser.InstanceKey {
		problem.Hint("only a node that has keys from an opera.policies.Keys has it")
	}
	return unknown()
}

func nameOf(arg Expr) string {
	name, _ := value.Print(arg.Value)
	return name
}

// readings yields all that the arguments may mean, best first.
func (b *builder) readings(c context, path *parser.Path, p place, args []Expr) iter.Seq[reading] {
	return func(yield func(reading) bool) {
		for subject := range b.subjects(c, path, p) {
			if path.Loose && len(args) > 1 && subject.node != nil && subject.capability == "" {
				for _, r := range b.looseReadings(subject.node, args) {
					if !yield(r) {
						return
					}
				}
			}
			if !yield(reading{subject, nameOf(args[0]), args[1:]}) {
				return
			}
		}
	}
}

// subjects yields the places to look in, where a path that led to p may also
// mean others.
func (b *builder) subjects(c context, path *parser.Path, p place) iter.Seq[place] {
	return func(yield func(place) bool) {
		direct := len(path.Steps) == 0
		switch {
		case isPicked(path, p):
			r := p.relationship
			_ = yield(r.target.place()) && yield(r.target.capability(r.capability)) && yield(p)
		case direct && path.Start == parser.Host:
			for host := range b.hostsOf(c.self.owner()) {
				if !yield(host.place()) {
					return
				}
			}
		case direct && path.Start == parser.Self && p.capability != "":
			_ = yield(p.node.place()) && yield(p)
		case direct && path.Start == parser.Self && c.policy != nil && c.mode == watching:
			_ = yield(p) && yield(place{scope: p.scope, template: c.policy})
		case direct && path.Start == parser.Self && c.policy != nil:
			_ = yield(place{scope: p.scope, template: c.policy}) && yield(p)
		case c.self.relationship != nil && p.node != nil && p.node == c.self.owner() && p.scope != c.self.scope:
			// The relationship was written for the abstract node, and then mapped.
			_ = yield(p) && yield(p.scope.outer.place())
		default:
			yield(p)
		}
	}
}

// looseReadings takes the first argument for a capability or a requirement, as
// TOSCA 1.x may. xOpera reads a requirement's target and the standard its
// capability, so both are tried. From the target, the path may go on in the same way.
func (b *builder) looseReadings(n *node, args []Expr) []reading {
	via, name := nameOf(args[0]), nameOf(args[1])
	var readings []reading
	if n.template.Type.Capabilities.Has(via) {
		readings = append(readings, reading{n.capability(via), name, args[2:]})
	}
	if relationships := b.outgoing(n, via); len(relationships) > 0 {
		r := relationships[0]
		if len(args) > 2 {
			b.onTime()
			readings = append(readings, b.looseReadings(r.target, args[1:])...)
		}
		for _, p := range []place{r.target.place(), r.target.capability(r.capability), r.place()} {
			readings = append(readings, reading{p, name, args[2:]})
		}
	}
	return readings
}

// nodesOfType folds get_nodes_of_type into the names of the node templates.
func (b *builder) nodesOfType(s *scope, kind *parser.Type) Expr {
	names := []any{}
	for template := range s.service.Nodes.Values() {
		if template.Type.DerivesFrom(kind) {
			names = append(names, template.Name)
		}
	}
	return Expr{Value: names}
}
