package topology

import (
	"strings"

	"opera/parser"
	"opera/parser/normative"
)

// The names that the lifecycle interfaces have in a graph.
const (
	standard  = "Standard"
	configure = "Configure"
)

// lifecycleOf returns the name of the lifecycle that an interface is by its type, or "".
func lifecycleOf(i *parser.Interface) string {
	for kind := i.Type; kind != nil; kind = kind.Parent {
		// TOSCA 2.0 lets a service define the types itself.
		switch name := normative.ShortName(kind.Name); {
		case kind.Is(parser.StandardInterface), name == standard:
			return standard
		case kind.Is(parser.ConfigureInterface), name == configure:
			return configure
		}
	}
	return ""
}

// operationKey names an operation in an Entity. One of an interface with a lifecycle's
// type belongs to that lifecycle, whatever the interface is called, unless a rival does.
func operationKey(all parser.Table[*parser.Interface], owner *parser.Interface, operation *parser.Operation) string {
	name := owner.Name
	if name == standard || name == configure {
		return name + "." + operation.Name
	}
	if lifecycle := lifecycleOf(owner); lifecycle != "" && rival(all, owner, operation) == nil {
		if named := all.Get(lifecycle); named == nil || named.Operations.Has(operation.Name) {
			name = lifecycle
		}
	}
	return name + "." + operation.Name
}

// rival returns the interface whose operation the lifecycle runs in place of owner's:
// the one with the lifecycle's name, or else an earlier one of its type.
func rival(all parser.Table[*parser.Interface], owner *parser.Interface, operation *parser.Operation) *parser.Interface {
	lifecycle := lifecycleOf(owner)
	if lifecycle == "" || lifecycle == owner.Name {
		return nil
	}
	implements := func(i *parser.Interface) bool { return i != nil && runs(i.Operations.Get(operation.Name)) }
	if named := all.Get(lifecycle); implements(named) {
		return named
	}
	for other := range all.Values() {
		if other.Name == owner.Name {
			break
		}
		if implements(other) && lifecycleOf(other) == lifecycle {
			return other
		}
	}
	return nil
}

func runs(operation *parser.Operation) bool {
	return operation != nil && operation.Implementation != nil && operation.Implementation.Primary != nil
}

func isLifecycle(key string) bool {
	return strings.HasPrefix(key, standard+".") || strings.HasPrefix(key, configure+".")
}

// noteRival warns of an operation that the lifecycle passes over.
func (b *builder) noteRival(all parser.Table[*parser.Interface], owner *parser.Interface, operation *parser.Operation) {
	if other := rival(all, owner, operation); other != nil {
		b.warnf(operation.Position, "both %[1]s.%[3]s and %[2]s.%[3]s are of the lifecycle's type, and it runs only %[1]s.%[3]s", other.Name, owner.Name, operation.Name).
			Hint("to have this one run in its place, move it to the interface %q", other.Name)
	}
}
