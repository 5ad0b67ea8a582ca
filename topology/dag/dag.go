// Package dag orders directed graphs and keeps cycles out of them. Vertices are
// numbered from zero. Nothing here recurses, so chains may be of any length.
package dag

import "slices"

// An Edge says that From depends on To.
type Edge struct{ From, To int }

// A Graph is a set of edges. Its zero value has no vertices.
type Graph struct {
	out, in [][]int
	// marks holds, by vertex, the last search that reached it.
	marks    []int
	searches int
	// ranks, while not nil, has each vertex above those that it depends on.
	ranks []int
	// effort counts the steps of searches since ranks were last worked out.
	effort, edges int
}

// Grow makes room for more vertices.
func (g *Graph) Grow(vertices int) {
	g.out, g.in, g.marks = slices.Grow(g.out, vertices), slices.Grow(g.in, vertices), slices.Grow(g.marks, vertices)
}

// AddVertex returns the number of a new vertex.
func (g *Graph) AddVertex() int {
	g.out, g.in, g.marks = append(g.out, nil), append(g.in, nil), append(g.marks, 0)
	g.ranks = nil
	return len(g.out) - 1
}

// Add adds an edge, whether or not it closes a cycle.
func (g *Graph) Add(from, to int) {
	g.out[from] = append(g.out[from], to)
	g.in[to] = append(g.in[to], from)
	if g.edges++; g.ranks != nil && g.ranks[from] <= g.ranks[to] {
		g.ranks = nil
	}
}

// Targets returns the vertices that one depends on directly.
func (g *Graph) Targets(vertex int) []int { return g.out[vertex] }

// A search walks a graph breadth first, one edge at a time.
type search struct {
	edges   [][]int
	mark    int
	queue   []int
	pending []int
}

// next follows an edge, and returns false once there is none left.
func (s *search) next() (int, bool) {
	for len(s.pending) == 0 {
		if len(s.queue) == 0 {
			return 0, false
		}
		s.pending, s.queue = s.edges[s.queue[0]], s.queue[1:]
	}
	vertex := s.pending[0]
	s.pending = s.pending[1:]
	return vertex, true
}

// Reaches tells whether a path leads from one vertex to another. It searches
// from both ends in turn, and so costs no more than the smaller side.
func (g *Graph) Reaches(from, to int) bool {
	if from == to {
		return true
	}
	if g.ranks == nil && g.effort > len(g.out)+g.edges {
		g.rank()
	}
	if g.ranks != nil && g.ranks[from] < g.ranks[to] {
		return false
	}
	g.searches += 2
	side := search{edges: g.out, mark: g.searches, pending: g.out[from]}
	other := search{edges: g.in, mark: g.searches + 1, pending: g.in[to]}
	g.marks[from], g.marks[to] = side.mark, other.mark
	for ; ; side, other = other, side {
		g.effort++
		vertex, ok := side.next()
		if !ok || g.marks[vertex] == other.mark {
			return ok
		}
		if g.marks[vertex] != side.mark {
			g.marks[vertex] = side.mark
			side.queue = append(side.queue, vertex)
		}
	}
}

// rank lets Reaches answer most questions without a search. It is called once
// searches have cost as much as it does.
func (g *Graph) rank() {
	g.effort = 0
	if order, cycle := g.Order(); cycle == nil {
		g.ranks = make([]int, len(order))
		for rank, vertex := range order {
			g.ranks[vertex] = rank
		}
	}
}

// Dependants returns the vertices from which a path leads to the given one.
func (g *Graph) Dependants(vertex int) map[int]bool {
	found := map[int]bool{}
	back := search{edges: g.in, pending: g.in[vertex]}
	for next, ok := back.next(); ok; next, ok = back.next() {
		if !found[next] {
			found[next] = true
			back.queue = append(back.queue, next)
		}
	}
	return found
}

// Order returns every vertex after those that it depends on, and otherwise by
// number. If that cannot be, it also returns the vertices along one cycle.
func (g *Graph) Order() (order, cycle []int) {
	const unseen, open, closed = 0, 1, 2
	state, followed := make([]uint8, len(g.out)), make([]int, len(g.out))
	order = make([]int, 0, len(g.out))
	var path []int
	for root := range g.out {
		if state[root] == unseen {
			path, state[root] = append(path, root), open
		}
		for len(path) > 0 {
			vertex := path[len(path)-1]
			if followed[vertex] == len(g.out[vertex]) {
				order, path, state[vertex] = append(order, vertex), path[:len(path)-1], closed
				continue
			}
			next := g.out[vertex][followed[vertex]]
			followed[vertex]++
			if state[next] == unseen {
				path, state[next] = append(path, next), open
			} else if state[next] == open && cycle == nil {
				cycle = slices.Clone(path[slices.Index(path, next):])
			}
		}
	}
	return order, cycle
}

// AddAcyclic adds, in order, each of the edges that closes no cycle, and
// returns those, perhaps without repeats.
func (g *Graph) AddAcyclic(edges []Edge) []Edge {
	if len(edges) == 0 {
		return nil
	}
	// Only an edge within a strong component can be on a cycle, which spares
	// nearly all of them a search.
	for _, e := range edges {
		g.Add(e.From, e.To)
	}
	component := g.components()
	g.edges -= len(edges)
	for _, e := range edges {
		g.out[e.From] = g.out[e.From][:len(g.out[e.From])-1]
		g.in[e.To] = g.in[e.To][:len(g.in[e.To])-1]
	}
	var added []Edge
	searched := map[Edge]bool{}
	for _, e := range edges {
		if component[e.From] == component[e.To] {
			if searched[e] {
				continue
			}
			if searched[e] = true; g.Reaches(e.To, e.From) {
				continue
			}
		}
		g.Add(e.From, e.To)
		added = append(added, e)
	}
	return added
}

// components labels each vertex with its strong component, by Kosaraju's method.
func (g *Graph) components() []int {
	order, _ := g.Order()
	labels := make([]int, len(order))
	var stack []int
	for _, root := range slices.Backward(order) {
		for stack = append(stack, root); len(stack) > 0; {
			vertex := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if labels[vertex] == 0 {
				labels[vertex] = root + 1
				stack = append(stack, g.in[vertex]...)
			}
		}
	}
	return labels
}
