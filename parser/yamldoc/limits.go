package yamldoc

import (
	"strings"

	"opera/internal/diag"
)

// The limits on one document. Values are keys, values and list items.
const (
	MaxSize    = 64 << 20  // bytes
	maxValues  = 3_000_000 // in all
	maxEntries = 250_000   // keys of one map
	maxDepth   = 200       // levels of nesting
	maxAliased = 3_000_000 // values that aliases may stand for
	// bytesPerValue lets a long text count as many values.
	bytesPerValue = 32
)

// CountValues estimates a document's values before the library, which needs
// some hundred bytes for each, is let loose on it. A line counts as one at least.
func CountValues(text string) int {
	count := func(mark string) int { return strings.Count(text, mark) }
	keys := count(":") + count("? ") + count("?\n") + count("?\r")
	items := count("- ") + count("-\n") + count("-\r") + count("[")
	commas, braces := count(","), count("{")
	// In { a, b } each key has a null.
	return max(2*keys+items+commas, 2*(commas+braces)+items, count("\n"), count("\r"), len(text)/bytesPerValue)
}

// stopped reports whether a limit was passed, or more problems found than are shown.
func (b *builder) stopped() bool { return b.refused || len(b.problems) > diag.MaxShown }

func (b *builder) tooDeep(at diag.Position) {
	b.refused = true
	b.problems.Errorf(at, "values are nested deeper than the limit of %d levels", maxDepth).Hint("flatten the value")
}

func (b *builder) tooWide(at diag.Position) {
	b.refused = true
	b.problems.Errorf(at, "this map has more than the limit of %d keys", maxEntries).Hint("split the service into several")
}
