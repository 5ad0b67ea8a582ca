package workflow

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
)

func TestMain(m *testing.M) {
	// The same few cases in every run, unless the command line asks for others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A sketch is a node of a random service. It refers only to earlier nodes.
type sketch struct {
	size, greeting         int
	host, uses, seed, peer string
}

type sketches map[string]sketch

const sketchNames = "abcdef"

func drawSketch(t *rapid.T, name string) sketch {
	earlier := rapid.SampledFrom(append([]string{"", "", ""}, strings.Split(sketchNames[:strings.Index(sketchNames, name)], "")...))
	return sketch{
		size: rapid.IntRange(1, 2).Draw(t, "size"), greeting: rapid.IntRange(1, 2).Draw(t, "greeting"),
		host: earlier.Draw(t, "host"), uses: earlier.Draw(t, "uses"), seed: earlier.Draw(t, "seed"), peer: earlier.Draw(t, "peer"),
	}
}

// edited returns the service with a few nodes added, dropped or changed.
func (s sketches) edited(t *rapid.T, edits int) sketches {
	next := sketches{}
	maps.Copy(next, s)
	for range edits {
		name := rapid.SampledFrom(strings.Split(sketchNames, "")).Draw(t, "node")
		node, exists := next[name]
		switch edit := rapid.IntRange(0, 5).Draw(t, "edit"); {
		case !exists || edit == 0:
			next[name] = drawSketch(t, name)
		case edit == 1:
			delete(next, name)
		case edit == 2:
			node.size++
			next[name] = node
		default:
			node.greeting++
			next[name] = node
		}
	}
	for name, node := range next {
		for _, other := range []*string{&node.host, &node.uses, &node.seed, &node.peer} {
			if _, exists := next[*other]; !exists {
				*other = ""
			}
		}
		next[name] = node
	}
	return next
}

func (s sketches) lines() []string {
	lines := []string{"z: { type: tosca.nodes.Root }"}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(s))) {
		node := s[name]
		properties, requirements := fmt.Sprintf("size: %d, greeting: g%d", node.size, node.greeting), ""
		if node.seed != "" {
			properties += ", seed: { get_attribute: [ " + node.seed + ", id ] }"
		}
		if node.peer != "" {
			properties += ", peer: { get_attribute: [ " + node.peer + ", url ] }"
		}
		if node.host != "" {
			requirements += "host: " + node.host + ", "
		}
		if node.uses != "" {
			requirements += "uses: " + node.uses
		}
		lines = append(lines, fmt.Sprintf("%s: { type: Part, properties: { %s }, requirements: [ %s ] }", name, properties, requirements))
	}
	return lines
}

// touched returns the nodes on which an edit may run something.
func (s sketches) touched(next sketches) map[string]bool {
	touched := map[string]bool{}
	for _, name := range strings.Split(sketchNames, "") {
		node := next[name]
		touched[name] = s[name] != node || touched[node.host] || touched[node.seed] || touched[node.peer]
	}
	return touched
}

// machines is what the fake operations have made, by node.
type machines struct {
	mu sync.Mutex
	// made holds what each node was created with, and running its configuration.
	made, configured, running map[string]string
	linked                    map[string]bool
	faults                    []string
}

func newMachines() *machines {
	return &machines{made: map[string]string{}, configured: map[string]string{}, running: map[string]string{}, linked: map[string]bool{}}
}

// act does what an operation would, and notes what no orchestrator should ask for.
func (m *machines) act(c call) (result executor.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	who, operation, _ := strings.Cut(c.name, " ")
	require := func(holds bool, what string) {
		if !holds {
			m.faults = append(m.faults, c.name+": "+what)
		}
	}
	identity := fmt.Sprintf("%s(%s,%s)", who, c.input("size"), c.input("seed"))
	source, target, _ := strings.Cut(who, ">")
	switch operation {
	case "create":
		require(m.made[who] == "", "it exists already")
		m.made[who], result.Outputs = identity, executor.Values{"id": identity}
	case "configure":
		require(m.made[who] != "" && m.running[who] == "", "it is missing or running")
		m.configured[who] = fmt.Sprintf("%s(%s,%s)", who, c.input("greeting"), c.input("peer"))
		result.Outputs = executor.Values{"url": m.configured[who]}
	case "start":
		require(m.configured[who] != "", "it is not configured")
		m.running[who] = m.configured[who]
	case "stop":
		delete(m.running, who)
	case "delete":
		require(m.made[who] == "" || m.made[who] == identity, "it was created as "+m.made[who]+", not "+identity)
		require(m.running[who] == "", "it is running")
		delete(m.made, who)
		delete(m.configured, who)
	case "add":
		require(m.running[source] != "" && m.running[target] != "" && !m.linked[who], "an end is down, or it is linked already")
		m.linked[who] = true
	case "remove":
		require(m.made[source] != "" && m.made[target] != "", "an end is gone")
		delete(m.linked, who)
	}
	return result
}

func (m *machines) String() string { return fmt.Sprint(m.made, m.running, m.linked, m.faults) }

func statusOf(r *rig, s sketches) (nodes []Node) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		status, err := r.Status(context.Background(), name)
		if err != nil {
			r.t.Fatalf("%v", err)
		}
		nodes = append(nodes, status.Nodes...)
	}
	return nodes
}

func TestAnUpdateEndsWhereAFreshDeployWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, made := newRig(t), newMachines()
		r.answer = made.act
		service := sketches{}.edited(t, 7)
		r.service(service.lines())
		r.must(asking{Command: Deploy, Workers: byDefault})
		for range 2 {
			next := service.edited(t, rapid.IntRange(0, 3).Draw(t, "edits"))
			r.service(next.lines())
			r.must(asking{Command: Update, AllowDelete: AllowDelete{All: true}, Workers: byDefault})
			touched := service.touched(next)
			for _, c := range r.calls {
				if !strings.Contains(c.name, ">") && !touched[c.name[:1]] {
					t.Fatalf("%s ran on an untouched node", c.name)
				}
			}
			r.settled()
			service = next
		}
		sameAsFresh(t, r, made, service)
	})
}

func TestFailedUpdatesLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, made := newRig(t), newMachines()
		service, request := sketches{}, deploy
		for range 3 {
			service = service.edited(t, rapid.IntRange(1, 6).Draw(t, "edits"))
			r.service(service.lines())
			failAt := rapid.IntRange(1, 12).Draw(t, "failure")
			r.answer = func(c call) executor.Result {
				if failAt--; failAt == 0 {
					return failure("by chance")
				}
				return made.act(c)
			}
			if _, err := r.try(request); err != nil && err.Kind != diag.Failed {
				t.Fatalf("%s", toJSON(err))
			}
			request = destroy
		}
		r.answer = made.act
		r.must(destroy)
		r.settled()
		sameAsFresh(t, r, made, service)
	})
}

func sameAsFresh(t *rapid.T, r *rig, made *machines, service sketches) {
	fresh, freshlyMade := newRig(t), newMachines()
	fresh.answer = freshlyMade.act
	fresh.service(service.lines())
	fresh.must(deploy)
	if made.String() != freshlyMade.String() || made.faults != nil {
		t.Fatalf("updated: %s\nfresh:   %s", made, freshlyMade)
	}
	if updated, want := statusOf(r, service), statusOf(fresh, service); !reflect.DeepEqual(updated, want) {
		t.Fatalf("updated: %s\nfresh:   %s", toJSON(updated), toJSON(want))
	}
	if r.must(undeploy); made.String() != newMachines().String() {
		t.Fatalf("undeploy left %s", made)
	}
}

// TestEveryCommitCanBeResumedFrom copies the state after each commit, as a crash
// would leave it, and goes on from the copy.
func TestEveryCommitCanBeResumedFrom(t *testing.T) {
	before := sketches{"a": {size: 1}, "b": {host: "a", uses: "a"}, "c": {uses: "b", peer: "b"}, "d": {seed: "a"}}
	after := sketches{"a": {size: 1, greeting: 2}, "b": {size: 2, host: "a", uses: "a"}, "c": {uses: "b", peer: "b"}, "e": {uses: "a"}}
	r := newRig(t)
	for _, stage := range []struct {
		service      sketches
		first, again asking
	}{{before, deploy, resume}, {after, destroy, destroy}, {after, undeploy, undeploy}} {
		r.service(stage.service.lines())
		var crashes []*rig
		var finished [][]string
		r.onCommit = func() {
			crash := newRig(t)
			if err := os.CopyFS(filepath.Join(crash.dir, ".opera"), os.DirFS(filepath.Join(r.dir, ".opera"))); err != nil {
				t.Fatal(err)
			}
			crashes, finished = append(crashes, crash), append(finished, r.names())
		}
		r.must(stage.first)
		for i, crash := range crashes {
			crash.service(stage.service.lines())
			crash.must(stage.again)
			if got := append(finished[i], crash.names()...); !reflect.DeepEqual(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(r.names()))) {
				t.Fatalf("a crash in %s after %v\nwas resumed with %v\nof %v", stage.first.Command, finished[i], crash.names(), r.names())
			}
			crash.must(undeploy)
			if summary, _ := crash.Summary(context.Background()); summary.Status != string(state.Undeployed) {
				t.Fatalf("status is %s", summary.Status)
			}
		}
	}
}
