package value

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
)

func makeMap(args []any) (any, error) {
	entries := make(map[string]any, len(args)/2)
	for pair := range slices.Chunk(args, 2) {
		key, ok := Print(pair[0])
		if !ok || len(pair) != 2 {
			return nil, fmt.Errorf("the key of a map cannot be %s", Kind(pair[0]))
		}
		if _, taken := entries[key]; taken {
			return nil, fmt.Errorf("key %d of this map is the same as an earlier one", len(entries)+1)
		}
		entries[key] = pair[1]
	}
	return entries, nil
}

// position reads an index, which may have been quoted.
func position(v any) (int64, bool) {
	if s, ok := String(v); ok {
		i, err := strconv.ParseInt(s, 10, 64)
		return i, err == nil
	}
	return integer(v)
}

// pick finds nothing, rather than an error, in null and under a missing key.
func pick(args []any) (any, error) {
	v := args[0]
	for _, step := range args[1:] {
		switch whole := v.(type) {
		case nil:
			return nil, nil
		case map[string]any:
			key, _ := Print(step)
			v = whole[key]
		case []any:
			index, ok := position(step)
			if !ok {
				return nil, fmt.Errorf("a list has no entry %s: its entries are numbered from 0", Format(step))
			}
			if index < 0 || index >= int64(len(whole)) {
				return nil, fmt.Errorf("the list has no entry %d: it has %d, counted from 0", index, len(whole))
			}
			v = whole[index]
		default:
			return nil, fmt.Errorf("%s has no part %s", Kind(v), Format(step))
		}
	}
	return v, nil
}

func length(args []any) (any, error) {
	switch v := args[0].(type) {
	case []any:
		return int64(len(v)), nil
	case map[string]any:
		return int64(len(v)), nil
	}
	s, ok := String(args[0])
	if !ok {
		return nil, needs("a string, list or map", args[0])
	}
	return int64(utf8.RuneCountInString(s)), nil
}

func ofLength(accept func(order int) bool) func([]any) (any, error) {
	return func(args []any) (any, error) {
		count, err := length(args)
		if err != nil {
			return nil, err
		}
		return ordered(accept)([]any{count, args[1]})
	}
}

func hasEntry(args []any) (any, error) {
	entries, ok := list(args[0])
	if keyed, isMap := args[0].(map[string]any); isMap {
		entries = slices.Collect(maps.Values(keyed))
	} else if !ok {
		return nil, needs("a list or map", args[0])
	}
	return slices.ContainsFunc(entries, func(entry any) bool { return Equal(entry, args[1]) }), nil
}

func hasKey(args []any) (any, error) {
	entries, ok := args[0].(map[string]any)
	if !ok {
		return nil, needs("a map", args[0])
	}
	key, isKey := Print(args[1])
	_, found := entries[key]
	return isKey && found, nil
}

// forEach asks whether has holds for all, or else for any, of a list's entries.
func forEach(has func([]any) (any, error), all bool) func([]any) (any, error) {
	return func(args []any) (any, error) {
		wanted, ok := list(args[1])
		if !ok {
			return nil, needs("a list as its second argument", args[1])
		}
		for _, entry := range wanted {
			if found, err := has([]any{args[0], entry}); err != nil || found != all {
				return found, err
			}
		}
		return all, nil
	}
}

func concatLists(args []any) ([]any, error) {
	if Size(args) > MaxSize {
		return nil, ErrTooLarge
	}
	all := []any{}
	for _, arg := range args {
		entries, ok := list(arg)
		if !ok {
			return nil, needs("only lists", arg)
		}
		all = append(all, entries...)
	}
	return all, nil
}
