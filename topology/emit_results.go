package topology

import (
	"slices"

	"opera/internal/value"
	"opera/parser"
)

// A wantedOutput is a result that get_operation_output reads.
type wantedOutput struct {
	entity          *Entity
	operation, name string
	shape           Shape
}

func (w wantedOutput) ref() Ref { return Ref{Entity: w.entity.ID, Name: w.operation + ":" + w.name} }

func (b *builder) operationOutput(c context, call *parser.Expr, args []Expr) Expr {
	return b.gather(b.resolve(c, call.Path), func(p place) Expr {
		if len(args) != 3 || slices.ContainsFunc(args, isUnknown) {
			return unknown()
		}
		activity := parser.Activity{Interface: nameOf(args[0]), Name: nameOf(args[1])}
		owner, operation := activity.FindOperation(p.interfaces())
		if operation == nil {
			return b.missing(c, call.Position, "%s has no operation %s.%s", p, activity.Interface, activity.Name)
		}
		if p.entity() == nil {
			return unknown()
		}
		wanted := wantedOutput{p.entity(), operationKey(p.interfaces(), owner, operation), nameOf(args[2]), Shape{}}
		wanted.shape.Secret = value.SensitiveName(wanted.name)
		if declared := operation.Outputs.Get(wanted.name); declared != nil {
			wanted.shape = b.shapeOf(declared)
		}
		b.wantedOutputs = append(b.wantedOutputs, wanted)
		ref := wanted.ref()
		return Expr{Ref: &ref, Secret: wanted.shape.Secret}
	})
}

func (b *builder) emitMappings(c context, source operationSource) {
	entity := c.self.entity()
	for name, output := range source.operation.Outputs.All() {
		if output.Mapping == nil {
			key := operationKey(c.self.interfaces(), source.owner, source.operation)
			c.operation.Outputs = wantedOutput{entity, key, name, b.shapeOf(output)}.addTo(c.operation.Outputs)
		} else if mapping, ok := b.mapping(c, output); ok {
			c.operation.Outputs = append(c.operation.Outputs, mapping)
		}
	}
}

// mapWantedOutputs has operations keep the results that functions read.
func (b *builder) mapWantedOutputs() {
	for _, wanted := range b.wantedOutputs {
		b.onTime()
		if operation := wanted.entity.Operations[wanted.operation]; operation != nil {
			own := *operation // It may be shared.
			own.Outputs = wanted.addTo(slices.Clip(own.Outputs))
			wanted.entity.Operations[wanted.operation] = &own
		}
	}
}

// addTo maps the result, which still sets an attribute of its own name too.
func (w wantedOutput) addTo(mappings []Mapping) []Mapping {
	if slices.ContainsFunc(mappings, func(m Mapping) bool { return m.To == w.ref() }) {
		return mappings
	}
	mapped := slices.ContainsFunc(mappings, func(m Mapping) bool { return m.Name == w.name })
	if shape, ok := w.entity.Shapes[w.name]; ok && !mapped {
		mappings = append(mappings, Mapping{w.name, Ref{Entity: w.entity.ID, Name: w.name}, shape, true})
	}
	return append(mappings, Mapping{w.name, w.ref(), w.shape, true})
}

// mapping returns where an operation's output goes.
func (b *builder) mapping(c context, output *parser.Definition) (Mapping, bool) {
	call := output.Mapping
	if !call.Calls("get_attribute") {
		return Mapping{}, false
	}
	c.at = call.Position
	found := b.resolve(c, call.Path)
	if len(found.places) == 0 {
		return Mapping{}, false
	}
	r, instead := b.interpret(c, call, found.places[0], b.foldAll(c, call.Args))
	if r.name == "" && (isNil(instead) || isUnknown(instead)) {
		return Mapping{}, false
	}
	var to Expr
	if r.name != "" {
		to = b.attribute(r.place, r.name)
	}
	if to.Ref == nil || found.many || len(r.nested) > 0 {
		b.errorf(call.Position, "output %q cannot be stored there", output.Name).
			Hint("map it to one whole attribute of a node, capability or relationship that operations may set")
		return Mapping{}, false
	}
	shape := b.shapeOf(definitionOf(r.place.kind(), r.name))
	shape.Secret = shape.Secret || output.Sensitive()
	return Mapping{Name: output.Name, To: *to.Ref, Shape: shape}, true
}
