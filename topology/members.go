package topology

import (
	"fmt"
	"slices"

	"opera/internal/value"
	"opera/parser"
)

// at returns the member that has an index, or nil. Those of a "select" template
// are counted as they come.
func (f *family) at(index int) *node {
	if len(f.gaps) > 0 {
		before, isGap := slices.BinarySearch(f.gaps, index)
		if isGap {
			return nil
		}
		index -= before
	}
	if index < len(f.members) {
		return f.members[index]
	}
	return nil
}

// partner returns the member that goes with a node which has the same keys, or
// scales with this family. For other nodes it is nil.
func (f *family) partner(n *node) *node {
	switch {
	case f.sharesKeys(n.family):
		return f.withKey(n.key)
	case f.leader != nil && f.leader == n.leader:
		return f.at(n.index)
	}
	return nil
}

// member returns the member that an index or key picks, or else why there is
// none. Both are nil where that cannot be told.
func (b *builder) member(c context, f *family, e *parser.Expr) (*node, reason) {
	folded := b.fold(c, e)
	if key, isKey := value.String(folded.Value); isKey && f.keys != nil {
		if found := f.withKey(key); found != nil {
			return found, nil
		}
		return nil, func() string { return fmt.Sprintf("instance %s of %q, which has no such key", show(folded), f.name) }
	}
	index, known := b.naturalOf(folded, e.Position, "the index")
	switch found := f.at(index); {
	case !known || found == nil && f.uncertain:
		return nil, nil
	case found != nil:
		return found, nil
	case slices.Contains(f.gaps, index):
		return nil, func() string { return fmt.Sprintf("instance %d of %q, which scaling removes", index, f.name) }
	case f.keys != nil && f.withKey(nameOf(folded)) != nil:
		return nil, func() string {
			return fmt.Sprintf("instance %d of %q, where a number is an index: put a key in quotes", index, f.name)
		}
	}
	return nil, func() string {
		return fmt.Sprintf("instance %d of %q, which has %d, counted from 0", index, f.name, len(f.members))
	}
}

// chooseMember picks the members of a family that a path starts at.
func (b *builder) chooseMember(c context, path *parser.Path, f *family) selection {
	// Without an index, a keyed node means the one with its key, and in TOSCA 1.x
	// a node means the one that it scales with.
	if reader := c.self.owner(); reader != nil && path.Index == (parser.Index{}) && (path.Loose || f.keys != nil) {
		if partner := f.partner(reader); partner != nil {
			return only(partner.place())
		}
	}
	if path.Index.Expr == nil || f.keys == nil && len(f.gaps) == 0 || len(f.members) == 0 {
		return choose(b, c, path.Index, f.members, f.uncertain)
	}
	found, why := b.member(c, f, path.Index.Expr)
	if found != nil {
		return only(found.place())
	}
	return selection{unknown: why == nil || !isNil(b.missing(c, path.Index.Expr.Position, "there is no %s", why()))}
}
