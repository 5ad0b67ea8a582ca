package topology_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"opera/internal/addr"
	"opera/topology"
)

// A peer offers room, and takes some on each of the peers that it wants.
type peer struct {
	room, takes, wants int
	accepts            []int
}

func peerService(peers []peer) string {
	var text strings.Builder
	text.WriteString(`
tosca_definitions_version: tosca_2_0
capability_types: { Room: { properties: { size: { type: integer } } } }
relationship_types: { Uses: {} }
node_types:
  Peer:
    properties: { number: { type: integer } }
    capabilities: { room: Room }
    requirements: [ uses: { capability: Room, relationship: Uses } ]
service_template:
  node_templates:
`)
	for i, p := range peers {
		fmt.Fprintf(&text, "    n%d:\n      type: Peer\n      properties: { number: %[1]d }\n      capabilities: { room: { properties: { size: %d } } }\n", i, p.room)
		if p.wants > 0 {
			fmt.Fprintf(&text, "      requirements: [ uses: { count: %d, allocation: { size: %d }, node_filter: { $valid_values: [ { $get_property: [ SELF, TARGET, number ] }, %s ] } } ]\n",
				p.wants, p.takes, asJSON(p.accepts))
		}
	}
	return text.String()
}

// allowed tells whether the targets that the peers have so far break no rule.
func allowed(peers []peer, targets [][]int) bool {
	var reaches func(from, to, hops int) bool
	reaches = func(from, to, hops int) bool {
		return from == to || hops > 0 && slices.ContainsFunc(targets[from], func(next int) bool { return reaches(next, to, hops-1) })
	}
	taken := make([]int, len(peers))
	for source, own := range targets {
		for i, target := range own {
			taken[target] += peers[source].takes
			if taken[target] > peers[target].room || !slices.Contains(peers[source].accepts, target) ||
				slices.Contains(own[:i], target) || reaches(target, source, len(peers)) {
				return false
			}
		}
	}
	return true
}

// solvable tries every way to go on from the targets so far.
func solvable(peers []peer, targets [][]int) bool {
	if !allowed(peers, targets) {
		return false
	}
	for source, own := range targets {
		if len(own) < peers[source].wants {
			return slices.ContainsFunc(peers[source].accepts, func(target int) bool {
				next := slices.Clone(targets)
				next[source] = append(slices.Clip(own), target)
				return solvable(peers, next)
			})
		}
	}
	return true
}

// checkPeers builds the service, and again as an update, which must change nothing.
func checkPeers(t *testing.T, peers []peer, want bool) {
	definitions := parseText(t, t.TempDir(), peerService(peers))
	graph, problems := topology.Build(definitions, topology.Options{})
	if problems.HasErrors() == want {
		t.Fatalf("%+v: solvable is %t, and the problems are: %v", peers, want, problems)
	}
	if !want {
		return
	}
	targets, chosen := make([][]int, len(peers)), map[topology.Choice][]addr.Instance{}
	for i, n := range graph.Nodes {
		for _, r := range n.Relationships {
			targets[i] = append(targets[i], slices.IndexFunc(graph.Nodes, func(n *topology.Node) bool { return n.ID.Node == r.ID.Target }))
			choice := topology.Choice{Node: n.ID.Node, Requirement: r.ID.Requirement}
			chosen[choice] = append(chosen[choice], r.ID.Target)
		}
		if len(targets[i]) != peers[i].wants {
			t.Fatalf("%s has the targets %v", n.ID, targets[i])
		}
	}
	if again, _ := topology.Build(definitions, topology.Options{Chosen: chosen}); !allowed(peers, targets) || !reflect.DeepEqual(again, graph) {
		t.Fatalf("the targets %v break a rule, or do not stay", targets)
	}
}

// The peers want more and more, until that cannot be met.
func TestRequirementsAreMetWheneverTheyCanBe(t *testing.T) {
	const count = 6
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		peers := make([]peer, count)
		for i := range peers {
			peers[i] = peer{room: 1 + random.IntN(4), takes: 1 + random.IntN(2), accepts: random.Perm(count)[:4]}
		}
		for can := true; can; {
			peers[random.IntN(count)].wants++
			can = solvable(peers, make([][]int, count))
			checkPeers(t, peers, can)
		}
	}
}

// Each of many guests has a seat planted for it, among others that it accepts.
func TestManyConflictsAreSettled(t *testing.T) {
	const guests = 60
	random := rand.New(rand.NewPCG(1, 0))
	peers := make([]peer, 2*guests)
	for i, seat := range random.Perm(guests) {
		peers[seat].room = 1
		peers[guests+i] = peer{takes: 1, wants: 1, accepts: []int{seat, random.IntN(guests), random.IntN(guests)}}
	}
	checkPeers(t, peers, true)
}
