package topology

import (
	"fmt"
	"slices"

	"opera/internal/diag"
)

// A slot holds a named value once it is folded, so that this happens once.
type slot struct {
	key   slotKey
	value Expr
	done  bool
}

type slotKey struct {
	place place
	kind  slotKind
	name  string
}

type slotKind uint8

const (
	propertySlot slotKind = iota
	attributeSlot
	inputSlot
	outputSlot
)

// String names the value in a message.
func (k slotKey) String() string {
	what := fmt.Sprintf("%s %q", [...]string{"property", "attribute", "input", "output"}[k.kind], k.name)
	if k.kind == inputSlot || k.kind == outputSlot {
		return what
	}
	return what + " of " + k.place.String()
}

const breakChain = "give one of the values in the chain a constant"

// memo returns a slot's value, folding it the first time. It finds values that
// depend on themselves.
func (b *builder) memo(key slotKey, at diag.Position, fold func() Expr) Expr {
	s := b.findSlot(key)
	switch {
	case s != nil && s.done:
		return s.value
	case s != nil:
		b.errorf(at, "a value depends on itself: %s", circle(b.waitingSince(key))).Hint(breakChain)
		return unknown()
	case len(b.folding) == maxValueDepth:
		b.exceed(at, breakChain, "values depend on each other in a chain longer than the limit of %d: %s", maxValueDepth, arrows(b.waitingSince(b.folding[0])))
	}
	s = &slot{key: key}
	if n := key.place.node; n != nil && len(n.slots) < slotsPerNode {
		n.slots = append(n.slots, s)
	} else {
		b.slots[key] = s
	}
	b.folding = append(b.folding, key)
	s.value, s.done = b.bounded(fold(), at), true
	b.folding = b.folding[:len(b.folding)-1]
	return s.value
}

// waitingSince names the values that are being worked out, from the given one on.
func (b *builder) waitingSince(first slotKey) []string {
	var names []string
	for _, waiting := range b.folding[slices.Index(b.folding, first):] {
		names = append(names, waiting.String())
	}
	return names
}

// slotsPerNode is how many slots a node holds itself. Looking among those few is
// far quicker than in one big map.
const slotsPerNode = 32

func (b *builder) findSlot(key slotKey) *slot {
	if n := key.place.node; n != nil {
		if i := slices.IndexFunc(n.slots, func(s *slot) bool { return s.key.name == key.name && s.key == key }); i >= 0 {
			return n.slots[i]
		}
	}
	return b.slots[key]
}
