package secret

import (
	"slices"
	"strings"
)

// forms is a set of texts to hide, each of at least minSearched bytes. Unlike a
// strings.Replacer it takes more at no cost, since each operation may return a secret.
type forms struct {
	all map[string]bool
	// lengths holds those of the texts, in order, by their first minSearched bytes.
	lengths map[[minSearched]byte][]int
	// starts spares most places in a text the map.
	starts [256]bool
}

func (f *forms) add(form string) {
	if f.all == nil {
		f.all, f.lengths = map[string]bool{}, map[[minSearched]byte][]int{}
	}
	f.all[form], f.starts[form[0]] = true, true
	start := startOf(form)
	if at, known := slices.BinarySearch(f.lengths[start], len(form)); !known {
		f.lengths[start] = slices.Insert(f.lengths[start], at, len(form))
	}
}

func startOf(text string) (start [minSearched]byte) {
	copy(start[:], text)
	return start
}

// longestAt returns the length of the longest one that a text starts with, or zero.
// So no tail is left of a secret that starts with another.
func (f *forms) longestAt(text string) int {
	for _, length := range slices.Backward(f.lengths[startOf(text)]) {
		if length <= len(text) && f.all[text[:length]] {
			return length
		}
	}
	return 0
}

func (f *forms) hideIn(text string) string {
	var hidden strings.Builder
	copied := 0
	for at := 0; at+minSearched <= len(text); at++ {
		if !f.starts[text[at]] {
			continue
		}
		if length := f.longestAt(text[at:]); length > 0 {
			hidden.WriteString(text[copied:at])
			hidden.WriteString(Hidden)
			copied, at = at+length, at+length-1
		}
	}
	if copied == 0 {
		return text
	}
	return hidden.String() + text[copied:]
}
