package value

import "fmt"

const (
	// MaxSize limits a computed value, since a few functions that each double
	// their argument would otherwise fill the memory. It counts the bytes of
	// strings, and entrySize for each entry of a list or map.
	MaxSize   = 16 << 20
	entrySize = 16
	// maxComparisons limits a function that holds each entry of one list against
	// each of another.
	maxComparisons = 25_000_000
)

// ErrTooLarge refuses a value past MaxSize.
var ErrTooLarge = fmt.Errorf("the result is larger than the limit of %d MiB", MaxSize>>20)

var errComparisons = fmt.Errorf("lists this long pass the limit of %d comparisons", maxComparisons)

// Size measures v as MaxSize does. It stops counting once past that limit.
func Size(v any) int {
	size, _ := Measure(v)
	return size
}

// Measure returns the Size of v, and how many entries of lists and maps that is
// made of.
func Measure(v any) (size, entries int) {
	add := func(key string, entry any) bool {
		entryBytes, nested := Measure(entry)
		size, entries = size+entrySize+len(key)+entryBytes, entries+1+nested
		return size <= MaxSize
	}
	switch v := v.(type) {
	case []any:
		for _, entry := range v {
			if !add("", entry) {
				break
			}
		}
	case map[string]any:
		for key, entry := range v {
			if !add(key, entry) {
				break
			}
		}
	default:
		s, _ := String(v)
		size = len(s)
	}
	return size, entries
}

// Steps estimates the work of a call, where a step is about that of copying one
// entry of a list. It leaves out the matching of patterns, which can only be timed.
func Steps(function string, args []any) int {
	switch function {
	case MakeList, MakeMap, Pick, "has_key":
		return len(args)
	case "length":
		return len(args) + textLength(args)/entrySize
	case "token", TokenSet:
		return textLength(args) / 2
	case "union", "intersection":
		return Size(args) / 2
	}
	return Size(args)/entrySize + min(comparisons(function, args), maxComparisons)/8
}

func textLength(args []any) (length int) {
	for _, arg := range args {
		s, _ := String(arg)
		length += len(s)
	}
	return length
}

// comparisons returns how many a function of two lists makes at most.
func comparisons(function string, args []any) int {
	if function != "contains" && function != "has_all_entries" && function != "has_any_entry" || len(args) != 2 {
		return 0
	}
	_, entries := Measure(args[0])
	wanted, _ := list(args[1])
	return entries * len(wanted)
}
