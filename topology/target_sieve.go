package topology

import (
	"slices"
	"sort"
	"strings"

	"opera/internal/value"
	"opera/parser"
)

// A column holds one value of each of a pool's candidates, so that thousands
// of filters need not each work it out again.
type column struct {
	values []any
	// sorted holds the values that are set, and ranks where each candidate's is
	// in there, or -1. Both are nil for values that have no order.
	sorted []any
	ranks  []int32
	// words is made once it is needed, and stays nil for values that cannot have one.
	words     *wordIndex
	isIndexed bool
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

// sievesFor makes one of each clause that holds something about the candidate against a
// constant. wanted says whether the clause is to hold, or to fail.
func (b *builder) sievesFor(p *pool, d *need, clause *parser.Expr, wanted bool) (sieves []sieve) {
	const few = 32
	switch {
	case clause == nil || len(p.candidates) <= few || clause.Form != parser.CallForm || clause.Declared != nil:
	case clause.Calls("not"):
		return b.sievesFor(p, d, clause.Args[0], !wanted)
	case clause.Calls("and") && wanted, clause.Calls("or") && !wanted:
		for _, part := range clause.Args {
			sieves = append(sieves, b.sievesFor(p, d, part, wanted)...)
		}
	case clause.Calls("and"), clause.Calls("or"):
		var either [][]sieve
		for _, part := range clause.Args {
			if either = append(either, b.sievesFor(p, d, part, wanted)); either[len(either)-1] == nil {
				return nil
			}
		}
		return []sieve{anyOf(either, len(p.candidates))}
	default:
		if test, ok := b.testIn(p, d, clause); ok {
			return b.sievesOf(test, wanted)
		}
	}
	return sieves
}

// anyOf lets through what passes all the sieves of any one list.
func anyOf(either [][]sieve, end int) sieve {
	next := slices.Repeat([]int{-1}, len(either))
	return func(from int) int {
		first := end
		for i, sieves := range either {
			if next[i] < from {
				next[i] = sift(sieves, from)
			}
			first = min(first, next[i])
		}
		return first
	}
}

// A test is a function of a column's value and a constant.
type test struct {
	*column
	function string
	operand  any
	// shift, unless nil, is first given to the function shifts, which keeps the column's order.
	shifts string
	shift  any
}

// valueOf returns what the test compares of one of the column's values.
func (t test) valueOf(v any) any {
	if t.shift != nil {
		v, _ = apply(t.shifts, []any{v, t.shift}, value.Call) // Nothing passes no test.
	}
	return v
}

// mirrored holds the functions that say the same with their arguments swapped.
var mirrored = map[string]string{
	"equal": "equal", "greater_than": "less_than", "less_than": "greater_than", "greater_or_equal": "less_or_equal", "less_or_equal": "greater_or_equal",
	"has_entry": "valid_values", "valid_values": "has_entry",
}

// testIn reads a clause as a test, if it is one.
func (b *builder) testIn(p *pool, d *need, clause *parser.Expr) (t test, ok bool) {
	if clause.Form != parser.CallForm || clause.Declared != nil || len(clause.Args) != 2 || clause.Calls("and") || clause.Calls("or") {
		return t, false
	}
	if b.options.Guard != nil {
		return t, false // It would compare secrets too.
	}
	t.function = clause.Function
	read, constant := clause.Args[0], clause.Args[1]
	if !readsCandidate(read) {
		t.function, read, constant = mirrored[t.function], constant, read
	}
	fold := func(e *parser.Expr) (any, bool) {
		v, isKnown := constantOf(b.fold(context{self: d.propose(candidate{}).place(), mode: filtering}, e))
		return v, isKnown && v != nil
	}
	if (read.Calls("sum") || read.Calls("difference")) && read.Declared == nil && len(read.Args) == 2 && !readsCandidate(read.Args[1]) {
		if t.shift, ok = fold(read.Args[1]); !ok {
			return t, false
		}
		t.shifts, read = read.Function, read.Args[0]
	}
	var signature strings.Builder
	if function, _ := value.Lookup(t.function); function.Result != "boolean" || !sign(&signature, read) || readsCandidate(constant) {
		return t, false
	}
	if t.operand, ok = fold(constant); !ok {
		return t, false
	}
	if _, isList := t.operand.([]any); t.function == "valid_values" && !isList {
		return t, false
	}
	// A column pays only if it is used again, which what is worked out from a property may never be.
	if key := signature.String(); p.asked[key] == 1 || p.asked[key] == 0 && read.Calls("get_property") {
		put(&p.columns, key, b.newColumn(p, d, read))
		put(&p.asked, key, 2)
	} else {
		put(&p.asked, key, p.asked[key]+1)
	}
	t.column = p.columns[signature.String()]
	return t, t.column != nil
}

func (b *builder) sievesOf(t test, wanted bool) (sieves []sieve) {
	spans, isRanked := t.spans()
	switch {
	case isRanked && wanted:
		return []sieve{t.byRank(spans)}
	case isRanked:
		for _, s := range spans {
			// What is not set has the rank -1, and passes no comparison.
			sieves = append(sieves, t.byRank([]span{{-1, s[0]}, {s[1], int32(len(t.sorted))}}))
		}
		return sieves
	case !wanted:
		return []sieve{b.byCall(t, nil, wanted)}
	}
	if !t.isIndexed {
		t.words, t.isIndexed = newWordIndex(t.values), true
	}
	var hint sieve
	if t.words != nil && t.shift == nil {
		hint = t.words.sieve(clueFor(t.function, t.operand))
	}
	return []sieve{b.byCall(t, hint, wanted)}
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

// spans returns the ranks of the values that pass a comparison.
func (t test) spans() (spans []span, ok bool) {
	c, function, operand := t.column, t.function, t.operand
	ok = c.sorted != nil
	equalTo := func(v any) (equal span) {
		for end := range equal {
			equal[end] = int32(sort.Search(len(c.sorted), func(i int) bool {
				order, alike := compareAlike(t.valueOf(c.sorted[i]), v)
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

// byCall applies a test to each candidate that hint, unless nil, lets through.
func (b *builder) byCall(t test, hint sieve, wanted bool) sieve {
	return func(from int) int {
		for ; from < len(t.values); from++ {
			if b.onTime(); hint != nil {
				if from = hint(from); from == len(t.values) {
					break
				}
			}
			if holds, err := apply(t.function, []any{t.valueOf(t.values[from]), t.operand}, value.Call); (holds == true) == wanted || err != nil {
				break
			}
		}
		return from
	}
}
