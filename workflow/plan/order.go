package plan

import "opera/topology/dag"

// inOrder returns items with each after those that it needs, and otherwise as
// they came, unless they form a cycle. Unknown IDs are passed over.
func inOrder[T any](items []T, id func(T) string, needs func(T) []string) (sorted []T, cyclic bool) {
	index := make(map[string]int, len(items))
	var graph dag.Graph
	graph.Grow(len(items))
	for _, item := range items {
		index[id(item)] = graph.AddVertex()
	}
	for i, item := range items {
		for _, need := range needs(item) {
			if j, known := index[need]; known {
				graph.Add(i, j)
			}
		}
	}
	order, cycle := graph.Order()
	for _, i := range order {
		sorted = append(sorted, items[i])
	}
	return sorted, cycle != nil
}
