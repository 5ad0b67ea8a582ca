package parser

import (
	"iter"
	"slices"
	"strings"
)

// findCycle returns a cycle in a graph, or nil.
func findCycle[T comparable](all iter.Seq[T], next func(T) []T) []T {
	var path []T
	onPath, done := map[T]bool{}, map[T]bool{}
	var visit func(T) []T
	visit = func(item T) []T {
		if onPath[item] {
			return path[slices.Index(path, item):]
		}
		if done[item] {
			return nil
		}
		path, onPath[item] = append(path, item), true
		for _, following := range next(item) {
			if cycle := visit(following); cycle != nil {
				return cycle
			}
		}
		path, onPath[item], done[item] = path[:len(path)-1], false, true
		return nil
	}
	for item := range all {
		if cycle := visit(item); cycle != nil {
			return cycle
		}
	}
	return nil
}

// cyclePath spells out a cycle, leaving out the middle of a long one.
func cyclePath(names []string) string {
	const shown = 10
	if len(names) > 2*shown {
		names = slices.Concat(names[:shown], []string{"…"}, names[len(names)-shown:])
	}
	return strings.Join(names, " → ") + " → " + names[0]
}

func (h Header) label() string { return h.Name }

func namesIn[T interface{ label() string }](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.label()
	}
	return names
}
