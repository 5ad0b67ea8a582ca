package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Check reports every way in which the state breaks its invariants, which
// hold after each commit:
//
//  1. The format is known, and every record is present and intact.
//  2. Every node has a Spec and a stored Revision.
//  3. Every Link's target is a stored node.
//  4. Links form no cycle.
//  5. Every file of a kept revision is in the content store.
//  6. Attempted and Applied, unless 0, are stored revisions.
//  7. No run's number is above LastRun.
//  8. At most one run is Running, and a Running operation belongs to it.
//  9. Deployed implies that Attempted is Applied and nothing is Unfinished.
//  10. Undeployed implies that there are no nodes.
//  11. There are no nodes, revisions or runs without a Deployment.
func Check(r *Reader) error {
	// Judge the records as they are stored, not as a dead run's are shown.
	all, err := (&Reader{store: r.store, tables: r.tables}).snapshot()
	if err != nil {
		return fmt.Errorf("invariant 1: %w", err)
	}
	return all.check(r.store.HasFile)
}

// maxViolations keeps the report on a large state readable.
const maxViolations = 20

type checker struct {
	snapshot
	revisionStored map[int]bool
	nodeByID       map[string]*Node
	violations     []error
}

func (all snapshot) check(hasFile func(digest string) bool) error {
	c := checker{snapshot: all, revisionStored: map[int]bool{}, nodeByID: map[string]*Node{}}
	for _, revision := range all.revisions {
		c.revisionStored[revision.Number] = true
	}
	for _, node := range all.nodes {
		c.nodeByID[node.ID] = node
	}
	c.checkNodes()
	c.checkCycles()
	c.checkContent(hasFile)
	c.checkRunning()
	c.checkDeployment()
	return errors.Join(c.violations...)
}

func (c *checker) violate(invariant int, format string, args ...any) {
	if len(c.violations) < maxViolations {
		c.violations = append(c.violations, fmt.Errorf("invariant %d: %s", invariant, fmt.Sprintf(format, args...)))
	}
}

func (c *checker) checkNodes() {
	for _, node := range c.nodes {
		if len(node.Spec) == 0 {
			c.violate(2, "node %q has no spec", node.ID)
		}
		if !c.revisionStored[node.Revision] {
			c.violate(2, "node %q names revision %d, which is not stored", node.ID, node.Revision)
		}
		for _, target := range linkTargets(node) {
			if c.nodeByID[target] == nil {
				c.violate(3, "node %q links to %q, which is not stored", node.ID, target)
			}
		}
	}
}

func linkTargets(node *Node) []string {
	var targets []string
	for _, id := range slices.Sorted(maps.Keys(node.Links)) {
		targets = append(targets, node.Links[id].Target)
	}
	return targets
}

func (c *checker) checkCycles() {
	var path []string
	onPath, visited := map[string]bool{}, map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if onPath[id] && len(c.violations) < maxViolations {
			c.violate(4, "links form a cycle: %s → %s", strings.Join(path[slices.Index(path, id):], " → "), id)
		}
		if visited[id] || c.nodeByID[id] == nil {
			return
		}
		visited[id], onPath[id], path = true, true, append(path, id)
		for _, target := range linkTargets(c.nodeByID[id]) {
			visit(target)
		}
		onPath[id], path = false, path[:len(path)-1]
	}
	for _, node := range c.nodes {
		visit(node.ID)
	}
}

func (c *checker) checkContent(hasFile func(digest string) bool) {
	found := map[string]bool{}
	for _, revision := range c.revisions {
		for _, file := range revision.Files {
			if found[file.Digest] = found[file.Digest] || hasFile(file.Digest); !found[file.Digest] {
				c.violate(5, "the content of %s in revision %d is not stored", file.Location, revision.Number)
			}
		}
	}
}

func (c *checker) checkRunning() {
	var running []int
	for _, run := range c.runs {
		if run.Outcome == Running {
			running = append(running, run.Number)
		}
	}
	if len(running) > 1 {
		c.violate(8, "runs %v are all running", running)
	}
	for _, node := range c.nodes {
		for name, operation := range node.Operations {
			if operation.Outcome == Running && !slices.Contains(running, operation.Run) {
				c.violate(8, "%s of node %q is running in run %d, which is not", name, node.ID, operation.Run)
			}
		}
	}
}

func (c *checker) checkDeployment() {
	d := c.deployment
	if d == nil {
		if len(c.nodes)+len(c.revisions)+len(c.runs) > 0 {
			c.violate(11, "there are records, but none of the deployment")
		}
		return
	}
	for _, revision := range []int{d.Attempted, d.Applied} {
		if revision != 0 && !c.revisionStored[revision] {
			c.violate(6, "the deployment names revision %d, which is not stored", revision)
		}
	}
	for _, run := range c.runs {
		if run.Number > d.LastRun {
			c.violate(7, "run %d is above the last run, %d", run.Number, d.LastRun)
		}
	}
	if d.Status == Deployed && (d.Attempted != d.Applied || d.Unfinished != "") {
		c.violate(9, "deployed, with revision %d attempted, %d applied and %q unfinished", d.Attempted, d.Applied, d.Unfinished)
	}
	if d.Status == Undeployed && len(c.nodes) > 0 {
		c.violate(10, "undeployed, with node %q stored", c.nodes[0].ID)
	}
}
