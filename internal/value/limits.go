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
func Size(v any) (size int) {
	switch v := v.(type) {
	case []any:
		for _, entry := range v {
			if size += entrySize + Size(entry); size > MaxSize {
				break
			}
		}
	case map[string]any:
		for key, entry := range v {
			if size += entrySize + len(key) + Size(entry); size > MaxSize {
				break
			}
		}
	default:
		s, _ := String(v)
		size = len(s)
	}
	return size
}

// comparisons returns how many a function of two lists makes at most.
func comparisons(function string, args []any) int {
	if function != "contains" && function != "has_all_entries" && function != "has_any_entry" || len(args) != 2 {
		return 0
	}
	entries := 0
	Any(args[0], func(any) bool { entries++; return entries > maxComparisons })
	wanted, _ := list(args[1])
	return entries * len(wanted)
}
