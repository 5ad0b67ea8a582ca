package state

import (
	"errors"
	"fmt"
	"slices"

	"opera/internal/addr"
)

// Check reports every way in which the state breaks its invariants, which
// hold after each commit:
//
//  1. The format is known, and every record is present and intact.
//  2. Every entity has a Spec, its revisions are stored, and its Folder is an id or empty.
//  3. Every live relationship's source is a stored node, and so is its target if it has been begun.
//  4. The relationships that have been begun form no cycle.
//  5. Every file of a kept revision is in the content store.
//  6. Attempted, Applied and Previous, unless 0, are stored revisions.
//  7. No run's number is above LastRun.
//  8. At most one run is Running, and a Running operation belongs to it.
//  9. Deployed implies that Attempted is Applied and nothing is Unfinished.
//  10. Undeployed implies that there are no entities.
//  11. There are no entities, revisions or runs without a Deployment.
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
	// targets holds every live node, with those of its relationships that have been begun.
	targets    map[addr.Instance][]addr.Instance
	violations []error
}

func (all snapshot) check(hasFile func(digest string) bool) error {
	c := checker{snapshot: all, revisionStored: map[int]bool{}, targets: map[addr.Instance][]addr.Instance{}}
	for _, revision := range all.revisions {
		c.revisionStored[revision.Number] = true
	}
	for _, entity := range all.entities {
		if entity.Retired.Node.IsZero() && !entity.Address.IsRelationship() {
			c.targets[entity.Address.Node] = []addr.Instance{}
		}
	}
	c.checkEntities()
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

func (c *checker) checkEntities() {
	for _, entity := range c.entities {
		id := entity.Address
		if len(entity.Spec) == 0 {
			c.violate(2, "%s has no spec", id)
		}
		if entity.Folder != "" && !isFolderID(entity.Folder) {
			c.violate(2, "%s names the folder %q, which is no id", id, entity.Folder)
		}
		for _, revision := range entity.revisions() {
			if !c.revisionStored[revision] {
				c.violate(2, "%s names revision %d, which is not stored", id, revision)
			}
		}
		switch {
		case !id.IsRelationship() || !entity.Retired.Node.IsZero():
		case c.targets[id.Node] == nil || entity.Exists && c.targets[id.Target] == nil:
			c.violate(3, "an end of %s is not stored", id)
		case entity.Exists:
			c.targets[id.Node] = append(c.targets[id.Node], id.Target)
		}
	}
}

func (c *checker) checkCycles() {
	onPath, visited := map[addr.Instance]bool{}, map[addr.Instance]bool{}
	var visit func(node addr.Instance)
	visit = func(node addr.Instance) {
		if onPath[node] {
			c.violate(4, "relationships lead from %s back to it", node)
		}
		if visited[node] {
			return
		}
		visited[node], onPath[node] = true, true
		for _, target := range c.targets[node] {
			visit(target)
		}
		onPath[node] = false
	}
	for node := range c.targets {
		visit(node)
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
	for _, entity := range c.entities {
		for name, operation := range entity.Operations {
			if operation.Outcome == Running && !slices.Contains(running, operation.Run) {
				c.violate(8, "%s of %s is running in run %d, which is not", name, entity.Address, operation.Run)
			}
		}
	}
}

func (c *checker) checkDeployment() {
	d := c.deployment
	if d == nil {
		if len(c.entities)+len(c.revisions)+len(c.runs) > 0 {
			c.violate(11, "there are records, but none of the deployment")
		}
		return
	}
	for _, revision := range []int{d.Attempted, d.Applied, d.Previous} {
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
	if d.Status == Undeployed && len(c.entities) > 0 {
		c.violate(10, "undeployed, with %s stored", c.entities[0].Address)
	}
}
