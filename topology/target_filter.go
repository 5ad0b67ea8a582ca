package topology

import (
	"fmt"

	"opera/internal/value"
	"opera/parser"
)

// failsConditions returns why a proposed relationship does not pass the node
// filters and the allocation of its requirement, or nil if it does.
func (b *builder) failsConditions(r *relationship) reason {
	if why := b.failsFilters(r); why != nil {
		return why
	}
	return b.failsAllocation(r)
}

func (b *builder) failsFilters(r *relationship) reason {
	c := context{self: r.place()}
	if why := b.failsFilter(c, r.need.Definition.Filter); why != nil {
		return why
	}
	return b.failsFilter(c, r.need.Filter)
}

// failsFilter returns the first clause of a filter that does not hold, or nil.
// A clause that depends on something unknown is given the benefit of the doubt.
func (b *builder) failsFilter(c context, filter *parser.Expr) reason {
	if filter == nil {
		return nil
	}
	if filter.Calls("and") {
		for _, clause := range filter.Args {
			if why := b.failsFilter(c, clause); why != nil {
				return why
			}
		}
		return nil
	}
	c.mode = filtering
	if holds, _ := constantOf(b.assume(b.fold(c, filter), true)); holds == true {
		return nil
	}
	return func() string { return b.describeFailure(c, filter) }
}

// describeFailure words a failed clause as "has num_cpus 2, needs at least 4".
func (b *builder) describeFailure(c context, clause *parser.Expr) string {
	demand, ok := "", false
	if clause.Form == parser.CallForm && len(clause.Args) == 2 {
		demand, ok = demandOf(clause.Function)
	}
	if !ok || clause.Args[0].Form != parser.CallForm || clause.Args[0].Path == nil {
		return "does not meet " + describe(clause)
	}
	name, actual := describe(clause.Args[0]), b.fold(c, clause.Args[0])
	wanted := b.fold(c, clause.Args[1])
	wanted.Secret = wanted.Secret || actual.Secret || value.SensitiveName(name)
	if v, _ := constantOf(actual); v == nil {
		return fmt.Sprintf("has no %s, needs %s%s", name, demand, show(wanted))
	}
	return fmt.Sprintf("has %s %s, needs %s%s", name, show(actual), demand, show(wanted))
}

// An allocationKey names a property that is handed out in parts.
type allocationKey struct {
	holder   place
	property string
}

// allocated returns the key of a capability's property or, if it has none of
// that name, of its node's.
func allocated(holder place, property string) allocationKey {
	if holder.node != nil && !holder.declares(property, false) {
		holder = holder.node.place()
	}
	return allocationKey{holder, property}
}

// available returns what is left of a capability's property.
func (b *builder) available(capability place, property string) Expr {
	key := allocated(capability, property)
	if left, ok := b.unallocated[key]; ok {
		return left
	}
	return b.property(key.holder, property)
}

// leftAfter returns what would be left of a property once r has its part.
func (b *builder) leftAfter(r *relationship, property string, amount *parser.Expr) Expr {
	c := context{self: r.place(), mode: filtering}
	return b.call(c, amount, "difference", b.available(r.target.capability(r.capability), property), b.fold(c, amount))
}

func (b *builder) failsAllocation(r *relationship) reason {
	c := context{self: r.place(), mode: filtering}
	for property, amount := range r.need.Allocation.All() {
		left := b.leftAfter(r, property, amount)
		enough := b.call(c, amount, "greater_or_equal", left, Expr{Value: int64(0)})
		if holds, _ := constantOf(b.assume(enough, true)); holds == true {
			continue
		}
		has := b.available(r.target.capability(r.capability), property)
		return func() string {
			if v, _ := constantOf(has); v == nil {
				return fmt.Sprintf("has no %s to allocate", property)
			}
			return fmt.Sprintf("has %s of %s left, needs %s", show(has), property, show(b.fold(c, amount)))
		}
	}
	return nil
}

func (b *builder) allocate(r *relationship) {
	for property, amount := range r.need.Allocation.All() {
		left := b.leftAfter(r, property, amount)
		if isUnknown(left) {
			left = unknown()
		}
		b.unallocated[allocated(r.target.capability(r.capability), property)] = left
	}
}

// assume settles the unknown parts of a condition so that they do not stand in
// the way of the wanted answer. A comparison with something unset is false.
func (b *builder) assume(e Expr, wanted bool) Expr {
	switch {
	case e.Func == "and" || e.Func == "or" || e.Func == "not":
		args := make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = b.assume(arg, wanted != (e.Func == "not"))
		}
		return b.call(context{mode: filtering}, nil, e.Func, args...)
	case isUnknown(e):
		b.unavailable(e)
		return Expr{Value: wanted}
	}
	return b.call(context{mode: filtering}, nil, holdsFunc, e)
}
