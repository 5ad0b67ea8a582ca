package parser

import (
	"iter"
	"maps"
	"slices"
)

// A Table holds named things in the order in which they were written. Its zero
// value is empty. Tables of the model are shared between types and templates,
// so only the parser changes them.
type Table[T any] struct {
	rows  []row[T]
	index map[string]int // only once the rows are many
}

type row[T any] struct {
	name string
	item T
}

const maxUnindexedRows = 16

// Len returns the number of entries.
func (t Table[T]) Len() int { return len(t.rows) }

// Has reports whether there is an entry of that name.
func (t Table[T]) Has(name string) bool { return t.find(name) >= 0 }

// Get returns the entry of that name, or the zero T.
func (t Table[T]) Get(name string) (item T) {
	if i := t.find(name); i >= 0 {
		item = t.rows[i].item
	}
	return item
}

// All yields the names and entries in order.
func (t Table[T]) All() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, r := range t.rows {
			if !yield(r.name, r.item) {
				return
			}
		}
	}
}

// Names yields the names in order.
func (t Table[T]) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range t.rows {
			if !yield(r.name) {
				return
			}
		}
	}
}

// Values yields the entries in order.
func (t Table[T]) Values() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, r := range t.rows {
			if !yield(r.item) {
				return
			}
		}
	}
}

func (t Table[T]) find(name string) int {
	if t.index == nil {
		for i := range t.rows {
			if t.rows[i].name == name {
				return i
			}
		}
		return -1
	}
	if i, ok := t.index[name]; ok {
		return i
	}
	return -1
}

// set adds an entry, or replaces one in its place.
func (t *Table[T]) set(name string, item T) {
	if i := t.find(name); i >= 0 {
		t.rows[i].item = item
		return
	}
	t.rows = append(t.rows, row[T]{name, item})
	if t.index != nil {
		t.index[name] = len(t.rows) - 1
	} else if len(t.rows) > maxUnindexedRows {
		t.index = make(map[string]int)
		for i, r := range t.rows {
			t.index[r.name] = i
		}
	}
}

// clone returns a copy that may be changed.
func (t Table[T]) clone() Table[T] {
	return Table[T]{rows: slices.Clone(t.rows), index: maps.Clone(t.index)}
}

// mapped returns the table with each entry changed, sharing it if none is.
func mapped[T comparable](t Table[T], change func(T) T) Table[T] {
	shared := true
	for i, r := range t.rows {
		if item := change(r.item); item != r.item {
			if shared {
				t.rows, shared = slices.Clone(t.rows), false
			}
			t.rows[i].item = item
		}
	}
	return t
}
