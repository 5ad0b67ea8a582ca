package topology

import (
	"fmt"
	"slices"

	"opera/parser/diag"
	"opera/parser/value"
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

// memo returns a slot's value, folding it the first time. It finds values that
// depend on themselves.
func (b *builder) memo(key slotKey, at diag.Position, fold func() Expr) Expr {
	s := b.findSlot(key)
	switch {
	case s != nil && s.done:
		return s.value
	case s != nil:
		var names []string
		for _, waiting := range b.folding[slices.Index(b.folding, key):] {
			names = append(names, waiting.String())
		}
		b.errorf(at, "a value depends on itself: %s", circle(names))
		return unknown()
	case len(b.folding) == maxValueDepth:
		b.exceed(at, "values depend on each other in a chain longer than the limit of %d", maxValueDepth)
		return unknown()
	}
	s = &slot{key: key}
	if n := key.place.node; n != nil {
		n.slots = append(n.slots, s)
	} else {
		b.slots[key] = s
	}
	b.folding = append(b.folding, key)
	s.value, s.done = b.bounded(fold(), at), true
	b.folding = b.folding[:len(b.folding)-1]
	return s.value
}

// findSlot looks among a node's few, which is far quicker than in one big map.
func (b *builder) findSlot(key slotKey) *slot {
	if key.place.node == nil {
		return b.slots[key]
	}
	for _, s := range key.place.node.slots {
		if s.key.name == key.name && s.key == key {
			return s
		}
	}
	return nil
}

// bounded counts a value against the limits on size.
func (b *builder) bounded(e Expr, at diag.Position) Expr {
	// These are about what a part of an expression and an entry of a map take up.
	const partSize, entrySize = 32, 64
	size := 0
	if e.contains(func(part Expr) bool {
		size += partSize + value.Size(part.Value)
		return size > value.MaxSize
	}) {
		b.errorf(at, "%v", value.ErrTooLarge)
		return unknown()
	}
	if b.valueBytes += entrySize + size; b.valueBytes > maxValueBytes {
		b.exceed(at, "the service's values together pass the limit of %d MiB", maxValueBytes>>20)
	}
	return e
}
