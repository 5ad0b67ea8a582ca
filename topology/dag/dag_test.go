package dag

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// reaches is the plain search that the graph's own are held against.
func reaches(edges []Edge, from, to int) bool {
	found := []int{from}
	for i := 0; i < len(found); i++ {
		for _, e := range edges {
			if e.From == found[i] && !slices.Contains(found, e.To) {
				found = append(found, e.To)
			}
		}
	}
	return slices.Contains(found, to)
}

func graphOf(vertices int, edges []Edge) *Graph {
	var g Graph
	for range vertices {
		g.AddVertex()
	}
	for _, e := range edges {
		g.Add(e.From, e.To)
	}
	return &g
}

func check(t *testing.T, property func(t *rapid.T, vertices int, edges []Edge)) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		const vertices = 9
		vertex := rapid.IntRange(0, vertices-1)
		edge := rapid.Custom(func(t *rapid.T) Edge { return Edge{vertex.Draw(t, "from"), vertex.Draw(t, "to")} })
		property(t, vertices, rapid.SliceOfNDistinct(edge, 0, 16, rapid.ID).Draw(t, "edges"))
	})
}

func TestSearches(t *testing.T) {
	check(t, func(t *rapid.T, vertices int, edges []Edge) {
		g := graphOf(vertices, edges)
		for from := range vertices {
			for to := range vertices {
				want := reaches(edges, from, to)
				if g.Reaches(from, to) != want || from != to && g.Dependants(to)[from] != want {
					t.Fatalf("a path from %d to %d should be %t", from, to, want)
				}
			}
		}
	})
}

func TestOrderOrCycle(t *testing.T) {
	check(t, func(t *rapid.T, vertices int, edges []Edge) {
		order, cycle := graphOf(vertices, edges).Order()
		for i, vertex := range cycle {
			if !slices.Contains(edges, Edge{vertex, cycle[(i+1)%len(cycle)]}) {
				t.Fatalf("%v is no cycle", cycle)
			}
		}
		for _, e := range edges {
			if len(order) != vertices || cycle == nil && slices.Index(order, e.To) >= slices.Index(order, e.From) {
				t.Fatalf("%v breaks %v", order, e)
			}
		}
	})
}

func TestAddAcyclicIsGreedy(t *testing.T) {
	check(t, func(t *rapid.T, vertices int, edges []Edge) {
		var want []Edge
		for _, e := range edges {
			if !reaches(want, e.To, e.From) {
				want = append(want, e)
			}
		}
		first := min(2, len(edges))
		g := graphOf(vertices, nil)
		if got := append(g.AddAcyclic(edges[:first]), g.AddAcyclic(edges[first:])...); !slices.Equal(got, want) {
			t.Fatalf("added %v, want %v", got, want)
		}
	})
}
