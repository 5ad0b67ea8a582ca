package parser

import (
	"cmp"
	"slices"

	"opera/parser/yamldoc"
)

// readAllocation reads what a relationship takes of its target's properties:
// those of the capability or, as OASIS's examples have it, of the node.
func (r serviceReader) readAllocation(a *RequirementAssignment, body *yamldoc.Node) {
	key := "allocation"
	if body.Get(key) == nil {
		key = "allocations" // as section 14 of the standard spells it
	} else if again, _ := body.Entry("allocations"); again != nil {
		r.errorf(again.Position, `this requirement already has an "allocation"`).Hint("move these entries there")
	}
	for name, n := range r.section(body, key) {
		var d *Definition
		for _, t := range a.allocationSources() {
			d = cmp.Or(d, t.complete().Properties.Get(name.Text))
		}
		switch {
		case d == nil:
			r.errorf(name.Position, "the target capability has no property %q to allocate from", name.Text)
		case !d.allocatable():
			r.errorf(name.Position, notAllocatable, name.Text)
		default:
			a.Allocation.set(name.Text, r.value(n, d.unconstrained(), subject{noun: "allocation", name: name.Text}))
		}
	}
}

const notAllocatable = "%q cannot be allocated from, since it is no number or scalar"

func (s *Schema) allocatable() bool {
	return slices.Contains([]Primitive{Integer, Float, Scalar, Any}, s.primitive())
}

// allocationSources returns the types whose properties a may allocate from.
func (a *RequirementAssignment) allocationSources() []*Type {
	var types []*Type
	wanted, name := cmp.Or(a.CapabilityType, a.Definition.Capability), cmp.Or(a.Capability, a.Definition.CapabilityName)
	if wanted != nil {
		types = append(types, wanted)
	}
	if node := a.targetType().complete(); node != nil {
		for c := range node.Capabilities.Values() {
			if c.Name == name || name == "" && c.Type.DerivesFrom(wanted) {
				types = append(types, c.Type)
			}
		}
		types = append(types, node)
	}
	return types
}
