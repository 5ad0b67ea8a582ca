package diagram

import "slices"

// maxNodesInOnePiece is how many nodes can be followed in rows that mix their machines.
const maxNodesInOnePiece = 100

// byMachine returns a large graph without the links from one machine's nodes to
// another's, so that each machine is drawn in one place. The links keep their indexes.
func (g *graph) byMachine() *graph {
	if len(g.nodes) <= maxNodesInOnePiece {
		return g
	}
	machine, size := make([]int, len(g.nodes)), map[int]int{}
	for number, members := range g.keeping(func(l link) bool { return l.hosts }).components() {
		size[number] = len(members)
		for _, node := range members {
			machine[node] = number
		}
	}
	return g.keeping(func(l link) bool {
		from, to := machine[l.from], machine[l.to]
		return from == to || size[from] == 1 || size[to] == 1 // A node on no machine stays with its neighbours.
	})
}

func (g *graph) keeping(keep func(link) bool) *graph {
	filter := func(byNode [][]int) (kept [][]int) {
		for _, links := range byNode {
			kept = append(kept, slices.DeleteFunc(slices.Clone(links), func(i int) bool { return !keep(g.links[i]) }))
		}
		return kept
	}
	return &graph{nodes: g.nodes, links: g.links, out: filter(g.out), in: filter(g.in)}
}
