package topology

import (
	"index/suffixarray"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"opera/internal/value"
)

// A wordIndex finds the candidates in whose value a text occurs. It holds each
// string, key, integer and boolean of a column between two marks, without regard to case.
type wordIndex struct {
	suffixes *suffixarray.Index
	// ends holds where each candidate's words end.
	ends []int
}

const (
	wordMark = "\x00"
	// maxIndexed bounds the text of a column, since all candidates may share one large value.
	maxIndexed = 16 << 20
)

// newWordIndex returns nil for values that may equal one which is spelt otherwise.
func newWordIndex(values []any) *wordIndex {
	var text []byte
	index := &wordIndex{}
	for _, v := range values {
		words, ok := wordsOf(v)
		if !ok || len(text) > maxIndexed {
			return nil
		}
		for _, word := range words {
			text = append(text, folded(word)...)
		}
		index.ends = append(index.ends, len(text))
	}
	index.suffixes = suffixarray.New(text)
	return index
}

// wordsOf returns the words that each value equal to v has.
func wordsOf(v any) (words []string, ok bool) {
	var parts []any
	switch v := v.(type) {
	case nil:
	case []any:
		parts = v
	case map[string]any:
		for key, entry := range v {
			parts = append(parts, key, entry)
		}
	case string, value.Jinja, value.Spliced, int64, bool:
		text, _ := value.Print(v)
		return []string{wordMark + text + wordMark}, true
	default:
		return nil, false
	}
	for _, part := range parts {
		more, ok := wordsOf(part)
		if words = append(words, more...); !ok {
			return nil, false
		}
	}
	return words, true
}

// folded spells alike all texts that a pattern which ignores case takes for the same.
func folded(text string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, text)
}

// A clue is what the value of a candidate must hold for a clause to be true: a text,
// all of some clues, or any of them. The zero clue holds for every candidate.
type clue struct {
	text     string
	all, any []clue
}

// clueFor returns that of a function of a candidate's value and an operand.
func clueFor(function string, operand any) clue {
	text, isText := value.String(operand)
	entries, isList := operand.([]any)
	switch {
	case isText && (function == value.Pattern || function == "matches"):
		if tree, err := syntax.Parse(withoutLookAround.Replace(text), syntax.Perl); err == nil {
			return clueIn(tree)
		}
	case isText && (function == "contains" || function == "has_prefix" || function == "has_suffix"):
		return clue{text: text}
	case isList && (function == "valid_values" || function == "has_any_entry" || function == "has_any_key"):
		var either clue
		for _, entry := range entries {
			either.any = append(either.any, clueFor("equal", entry))
		}
		return either
	case slices.Contains([]string{"equal", "contains", "has_prefix", "has_suffix", "has_entry", "has_key", "has_all_entries", "has_all_keys"}, function):
		var each clue
		words, _ := wordsOf(operand)
		for _, word := range words {
			each.all = append(each.all, clue{text: word})
		}
		return each
	}
	return clue{}
}

// withoutLookAround makes optional groups of those that package syntax cannot read.
var withoutLookAround = strings.NewReplacer("(?=", "(?:|", "(?!", "(?:|", "(?<=", "(?:|", "(?<!", "(?:|")

// clueIn returns the literal texts that a pattern cannot match without.
func clueIn(tree *syntax.Regexp) (found clue) {
	switch op := tree.Op; {
	case op == syntax.OpLiteral:
		found.text = string(tree.Rune)
	case op == syntax.OpConcat, op == syntax.OpCapture, op == syntax.OpPlus, op == syntax.OpRepeat && tree.Min > 0:
		for _, part := range tree.Sub {
			found.all = append(found.all, clueIn(part))
		}
	case op == syntax.OpAlternate:
		for _, part := range tree.Sub {
			found.any = append(found.any, clueIn(part))
		}
	}
	return found
}

// find returns the places of a clue's rarest text, unless there are more than limit.
func (w *wordIndex) find(c clue, limit int) (places []int, ok bool) {
	if c.text != "" {
		places = w.suffixes.Lookup([]byte(folded(c.text)), limit+1)
		return places, len(places) <= limit
	}
	for _, part := range c.all {
		if found, isRare := w.find(part, limit); isRare {
			places, ok, limit = found, true, len(found)
		}
	}
	for _, part := range c.any {
		found, isRare := w.find(part, limit)
		if places, ok = append(places, found...), isRare; !isRare {
			break
		}
	}
	return places, ok
}

// sieve lets through the candidates that have a clue. It is nil if that rules out too few.
func (w *wordIndex) sieve(c clue) sieve {
	const growth = 8 // Most texts are rare, and to list a common one costs more than it saves.
	for limit := growth; limit < growth*len(w.ends); limit *= growth {
		places, ok := w.find(c, min(limit, len(w.ends)/2))
		if !ok {
			continue
		}
		for i, place := range places {
			places[i], _ = slices.BinarySearch(w.ends, place+1)
		}
		places = append(places, len(w.ends))
		slices.Sort(places)
		return func(from int) int {
			at, _ := slices.BinarySearch(places, from)
			return places[at]
		}
	}
	return nil
}
