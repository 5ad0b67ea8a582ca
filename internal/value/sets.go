package value

import (
	"fmt"
	"slices"
)

// A set holds values that are not Equal.
type set struct {
	buckets map[any][]any
	// like is set where strings stand for versions, timestamps or scalars.
	like measure
}

// setFor returns an empty set for the entries of the lists.
func setFor(lists []any) set {
	s := set{buckets: map[any][]any{}}
	for _, each := range lists {
		entries, _ := list(each)
		for _, entry := range entries {
			if m, ok := entry.(measure); ok {
				s.like = m
			}
		}
	}
	return s
}

// bucket returns a map key that equal values share.
func (s set) bucket(v any) any {
	if s.like != nil {
		if m, ok := s.like.read(v); ok {
			v = m
		}
	}
	switch v := v.(type) {
	case []any, map[string]any:
		return fmt.Sprint(Transform(v, s.bucket))
	case measure:
		return v.bucket()
	case Jinja, Spliced:
		return Verbatim(v)
	case int64:
		return float64(v)
	}
	return v
}

func (s set) has(v any) bool {
	return slices.ContainsFunc(s.buckets[s.bucket(v)], func(member any) bool { return Equal(member, v) })
}

// add tells whether v is new to the set.
func (s set) add(v any) bool {
	isNew := !s.has(v)
	if key := s.bucket(v); isNew {
		s.buckets[key] = append(s.buckets[key], v)
	}
	return isNew
}

func distinct(lists []any) ([]any, error) {
	all, err := concatLists(lists)
	seen := setFor(lists)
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
		members := setFor([]any{shared, entries})
		for _, entry := range entries {
			members.add(entry)
		}
		shared = slices.DeleteFunc(shared, func(entry any) bool { return !members.has(entry) })
	}
	return shared, err
}
