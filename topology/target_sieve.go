package topology

import (
	"slices"
	"sort"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// A column holds one property of each of a pool's candidates, so that thousands
// of filters need not each work it out again.
type column struct {
	values []any
	// sorted holds the values that are set, and ranks where each candidate's is
	// in there, or -1. Both are nil for values that have no order.
	sorted []any
	ranks  []int32
}

// A sieve returns the first of a pool's candidates, from the given one on, that
// may pass a clause. The filter itself has the last word.
type sieve func(from int) int

// sift is a sieve for all the clauses.
func sift(sieves []sieve, from int) int {
	for i := 0; i < len(sieves); i++ {
		if next := sieves[i](from); next != from {
			if from = next; i > 0 {
				i = -1
			}
		}
	}
	return from
}

// sievesFor makes one of each clause that holds a property against a constant.
func (b *builder) sievesFor(p *pool, d *need, clause *parser.Expr) (sieves []sieve) {
	const few = 32
	if clause == nil || len(p.candidates) <= few {
		return nil
	}
	if clause.Calls("and") {
		for _, part := range clause.Args {
			sieves = append(sieves, b.sievesFor(p, d, part)...)
		}
		return sieves
	}
	var signature strings.Builder
	if clause.Form != parser.CallForm || clause.Declared != nil || len(clause.Args) != 2 ||
		!clause.Args[0].Calls("get_property") || !sign(&signature, clause.Args[0]) || readsCandidate(clause.Args[1]) {
		return nil
	}
	operand, isKnown := constantOf(b.fold(context{self: d.propose(candidate{}).place(), mode: filtering}, clause.Args[1]))
	if function, _ := value.Lookup(clause.Function); function.Result != "boolean" || clause.Calls("or") || !isKnown {
		return nil
	}
	c, ok := p.columns[signature.String()]
	if !ok {
		c = b.newColumn(p, d, clause.Args[0])
		put(&p.columns, signature.String(), c)
	}
	if c == nil {
		return nil
	}
	if spans, ok := c.spansFor(clause.Function, operand); ok {
		return []sieve{c.byRank(spans)}
	}
	return []sieve{b.byCall(c, clause.Function, operand)}
}

// newColumn returns nil unless all the values are known.
func (b *builder) newColumn(p *pool, d *need, read *parser.Expr) *column {
	b.grow(len(p.candidates) * exprBytes)
	c := &column{values: make([]any, len(p.candidates)), ranks: make([]int32, len(p.candidates))}
	var set []int
	for i, option := range p.candidates {
		v, isKnown := constantOf(b.fold(context{self: d.propose(option).place(), mode: filtering}, read))
		if !isKnown {
			return nil
		}
		if c.values[i], c.ranks[i] = v, -1; v != nil {
			set = append(set, i)
		}
	}
	ordered := true
	slices.SortFunc(set, func(i, j int) int {
		order, alike := compareAlike(c.values[i], c.values[j])
		ordered = ordered && alike
		return order
	})
	if !ordered {
		return &column{values: c.values}
	}
	for rank, i := range set {
		c.ranks[i], c.sorted = int32(rank), append(c.sorted, c.values[i])
	}
	return c
}

// compareAlike refuses values of two kinds, whose order may be that of either.
func compareAlike(x, y any) (int, bool) {
	order, err := value.Compare(x, y)
	return order, err == nil && value.Kind(x) == value.Kind(y)
}

// A span holds the ranks from its first number up to before its second.
type span [2]int32

// spansFor returns the ranks of the values that pass a comparison.
func (c *column) spansFor(function string, operand any) (spans []span, ok bool) {
	ok = c.sorted != nil
	equalTo := func(v any) (equal span) {
		for end := range equal {
			equal[end] = int32(sort.Search(len(c.sorted), func(i int) bool {
				order, alike := compareAlike(c.sorted[i], v)
				ok = ok && alike
				return order >= end
			}))
		}
		return equal
	}
	all := int32(len(c.sorted))
	switch operands, _ := operand.([]any); {
	case function == "greater_than":
		spans = []span{{equalTo(operand)[1], all}}
	case function == "greater_or_equal":
		spans = []span{{equalTo(operand)[0], all}}
	case function == "less_than":
		spans = []span{{0, equalTo(operand)[0]}}
	case function == "less_or_equal":
		spans = []span{{0, equalTo(operand)[1]}}
	case function == "equal":
		spans = []span{equalTo(operand)}
	case function == value.InRange && len(operands) == 2 && value.Equal(operands[1], value.Unbounded):
		spans = []span{{equalTo(operands[0])[0], all}}
	case function == value.InRange && len(operands) == 2 && !value.Equal(operands[0], value.Unbounded):
		spans = []span{{equalTo(operands[0])[0], equalTo(operands[1])[1]}}
	case function == "valid_values":
		for _, valid := range operands {
			spans = append(spans, equalTo(valid))
		}
	}
	return spans, ok && spans != nil
}

func (c *column) byRank(spans []span) sieve {
	return func(from int) int {
		ranks := c.ranks[from:]
		for _, s := range spans {
			if i := slices.IndexFunc(ranks, func(rank int32) bool { return s[0] <= rank && rank < s[1] }); i >= 0 {
				ranks = ranks[:i]
			}
		}
		return from + len(ranks)
	}
}

func (b *builder) byCall(c *column, function string, operand any) sieve {
	return func(from int) int {
		for ; from < len(c.values); from++ {
			b.onTime()
			if holds, err := apply(function, []any{c.values[from], operand}); holds == true || err != nil {
				break
			}
		}
		return from
	}
}
