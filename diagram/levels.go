package diagram

import (
	"math"
	"slices"
)

// components returns the groups of nodes that are linked among themselves. Within
// one, linked nodes tend to be near each other.
func (g *graph) components() [][]int {
	var components [][]int
	seen := make([]bool, len(g.nodes))
	for first := range g.nodes {
		var members []int
		for stack := []int{first}; len(stack) > 0; {
			node := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if seen[node] {
				continue
			}
			seen[node] = true
			members = append(members, node)
			for _, l := range slices.Backward(g.in[node]) {
				stack = append(stack, g.links[l].from)
			}
			for _, l := range slices.Backward(g.out[node]) {
				stack = append(stack, g.links[l].to)
			}
		}
		if len(members) > 0 {
			components = append(components, members)
		}
	}
	return components
}

// levels numbers the nodes so that each has a higher number than all that it needs.
func (g *graph) levels() []int {
	level, unmet := make([]int, len(g.nodes)), make([]int, len(g.nodes))
	var order []int
	for node, links := range g.out {
		if unmet[node] = len(links); len(links) == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, l := range g.in[order[i]] {
			from := g.links[l].from
			level[from] = max(level[from], level[order[i]]+1)
			if unmet[from]--; unmet[from] == 0 {
				order = append(order, from)
			}
		}
	}
	// A node rises to just below its dependants where that makes no link longer on balance.
	for _, node := range slices.Backward(order) {
		if len(g.in[node]) < max(len(g.out[node]), 1) {
			continue
		}
		ceiling := math.MaxInt
		for _, l := range g.in[node] {
			ceiling = min(ceiling, level[g.links[l].from])
		}
		level[node] = ceiling - 1
	}
	return level
}

// rowsOf sorts a component into rows, top first. A level too wide to take in is
// broken into several.
func rowsOf(members, level []int) [][]int {
	var byLevel, rows [][]int
	for _, node := range members {
		for len(byLevel) <= level[node] {
			byLevel = append(byLevel, nil)
		}
		byLevel[level[node]] = append(byLevel[level[node]], node)
	}
	widest := max(12, math.Sqrt(float64(len(members))))
	for _, nodes := range slices.Backward(byLevel) {
		if n := float64(len(nodes)); n > 0 {
			rows = slices.AppendSeq(rows, slices.Chunk(nodes, int(math.Ceil(n/math.Ceil(n/widest)))))
		}
	}
	return rows
}
