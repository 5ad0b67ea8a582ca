package value

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// concat joins lists into a list, and anything else into a string.
func concat(args []any) (any, error) {
	if _, ok := list(args[0]); ok {
		return concatLists(args)
	}
	return joinAll(args, "")
}

func join(args []any) (any, error) {
	parts, ok := list(args[0])
	if !ok {
		return nil, needs("a list to join", args[0])
	}
	if len(args) == 1 {
		return joinAll(parts, "")
	}
	return joinAll(parts, args[1])
}

func joinAll(parts []any, delimiter any) (any, error) {
	between, ok := Print(delimiter)
	if !ok {
		return nil, needs("a string as its delimiter", delimiter)
	}
	joined, size := make([]any, 0, 2*len(parts)), 0
	for i, part := range parts {
		text, ok := Print(part)
		if !ok {
			return nil, needs("strings or numbers", part)
		}
		if i > 0 && between != "" {
			joined = append(joined, delimiter)
		}
		joined, size = append(joined, part), size+len(text)+len(between)
	}
	if size > MaxSize {
		return nil, ErrTooLarge
	}
	return splice(joined), nil
}

func token(split func(s, separator string, index int64) []string) func([]any) (any, error) {
	return func(args []any) (any, error) {
		s, separator, ok := both(args[0], args[1], Print)
		if !ok || separator == "" {
			return nil, fmt.Errorf("needs a string and the characters that separate its parts")
		}
		index, ok := position(args[2])
		if !ok {
			return nil, needs("an integer as its index", args[2])
		}
		parts := split(s, separator, index)
		if index < 0 || index >= int64(len(parts)) {
			return nil, fmt.Errorf("there is no part %d: the string has %d, counted from 0", index, len(parts))
		}
		end := 0
		for _, part := range parts[:index+1] {
			end += strings.Index(s[end:], part) + len(part)
		}
		return spliced(args[0]).cut(end-len(parts[index]), end), nil
	}
}

// splitEitherWay serves both readings of TOSCA 1.x. xOpera splits on the whole
// separator, so that comes first; where it would not give the wanted part, the
// separator is the standard's set of characters.
func splitEitherWay(s, separator string, index int64) []string {
	if parts := strings.Split(s, separator); len(parts) > 1 && index < int64(len(parts)) {
		return parts
	}
	return splitAtAny(s, separator, index)
}

// splitAtAny splits at each run of the characters. A single character parts
// fields, which may be empty.
func splitAtAny(s, characters string, _ int64) []string {
	if utf8.RuneCountInString(characters) == 1 {
		return strings.Split(s, characters)
	}
	separates := map[rune]bool{}
	for _, r := range characters {
		separates[r] = true
	}
	return strings.FieldsFunc(s, func(r rune) bool { return separates[r] })
}

func hasPrefix(args []any) (any, error) {
	return findPart(args, strings.HasPrefix, func(at, _ int) bool { return at == 0 })
}

func hasSuffix(args []any) (any, error) {
	return findPart(args, strings.HasSuffix, func(at, last int) bool { return at == last })
}

func contains(args []any) (any, error) {
	return findPart(args, strings.Contains, func(int, int) bool { return true })
}

// findPart looks for a part of a string, or for a run of a list's entries that
// starts at an allowed one of the places where it could.
func findPart(args []any, inString func(s, part string) bool, allowed func(at, last int) bool) (any, error) {
	if s, part, ok := both(args[0], args[1], String); ok {
		return inString(s, part), nil
	}
	entries, part, ok := both(args[0], args[1], list)
	if !ok {
		return nil, fmt.Errorf("needs two strings or two lists, not %s and %s", Kind(args[0]), Kind(args[1]))
	}
	last := len(entries) - len(part)
	for at := 0; at <= last; at++ {
		if allowed(at, last) && slices.EqualFunc(entries[at:at+len(part)], part, Equal) {
			return true, nil
		}
	}
	return false, nil
}
