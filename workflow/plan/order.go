package plan

import (
	"maps"
	"slices"

	"opera/internal/addr"
	"opera/topology/dag"
	"opera/workflow/record"
)

// inOrder returns items with each after those that it needs, and otherwise as
// they came, unless they form a cycle. Unknown nodes are passed over.
func inOrder[T any](items []T, id func(T) addr.Instance, needs func(T) []addr.Instance) (sorted []T, cyclic bool) {
	index := make(map[addr.Instance]int, len(items))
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

// Ordered lists the wanted nodes, each after those that it needs.
func Ordered(wanted *record.Wanted) (specs []*record.Spec, cyclic bool) {
	return inOrder(wanted.Nodes, func(spec *record.Spec) addr.Instance { return spec.ID.Node }, (*record.Spec).Needs)
}

// prefer makes the From task of each edge wait for its To task, unless that would close a cycle.
func (p *Plan) prefer(edges []dag.Edge) {
	if len(edges) == 0 {
		return
	}
	var graph dag.Graph
	graph.Grow(len(p.Tasks))
	for range p.Tasks {
		graph.AddVertex()
	}
	for i, task := range p.Tasks {
		for _, need := range task.Needs {
			graph.Add(i, need.Task)
		}
	}
	for _, edge := range graph.AddAcyclic(edges) {
		p.need(edge.From, OnSuccess, edge.To)
	}
}

// Sorted lists the nodes of some sets in order of address.
func Sorted(sets ...Set) []addr.Instance {
	return slices.SortedFunc(maps.Keys(Union(sets...)), addr.Instance.Compare)
}
