package value

import (
	"fmt"
	"slices"
)

// A set holds its members by their bucket.
type set map[any][]any

// bucket returns a map key that equal values share.
func bucket(v any) any {
	switch v := v.(type) {
	case []any, map[string]any:
		return fmt.Sprint(Transform(v, bucket))
	case measure:
		return v.bucket()
	case Text:
		return string(v)
	case int64:
		return float64(v)
	}
	return v
}

func (s set) has(v any) bool {
	return slices.ContainsFunc(s[bucket(v)], func(member any) bool { return Equal(member, v) })
}

// add tells whether v is new to the set.
func (s set) add(v any) bool {
	isNew := !s.has(v)
	if key := bucket(v); isNew {
		s[key] = append(s[key], v)
	}
	return isNew
}

func distinct(lists []any) ([]any, error) {
	all, err := concatLists(lists)
	seen := set{}
	return slices.DeleteFunc(all, func(entry any) bool { return !seen.add(entry) }), err
}

func union(args []any) (any, error) { return distinct(args) }

func intersection(args []any) (any, error) {
	shared, err := distinct(args[:1])
	for _, arg := range args[1:] {
		entries, ok := list(arg)
		if !ok {
			return nil, needs("only lists", arg)
		}
		members := set{}
		for _, entry := range entries {
			members.add(entry)
		}
		shared = slices.DeleteFunc(shared, func(entry any) bool { return !members.has(entry) })
	}
	return shared, err
}
