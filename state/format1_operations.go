package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The operations whose records format 1 kept in another way.
const (
	createName        = "Standard.create"
	startName         = "Standard.start"
	stopName          = "Standard.stop"
	deleteName        = "Standard.delete"
	targetChangedName = "Configure.target_changed"
)

var (
	formerWayUp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Artifacts\.deliver|Standard\.(create|configure|start)|Configure\.(pre_configure|post_configure|add)_(source|target))$`)
	})
	formerWayDown = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(Standard\.(stop|delete)|Configure\.remove_(source|target))$`)
	})
	// formerStep is what stood before the key of an operation that a workflow, a trigger or a user called.
	formerStep = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:run|(?:workflow|trigger) .*?)/\d+ `) })
)

// moveOperations gives each operation to the entity that it belongs to.
func (u *upgrade) moveOperations(node *formerNode) {
	if node.Finished && !node.Exists {
		return // A deploy workflow left it out, and its operations were recorded without running.
	}
	for _, key := range slices.Sorted(maps.Keys(node.Operations)) {
		former, step := node.Operations[key], formerStep().FindString(key)
		d, name := u.ownerOf(node, key[len(step):])
		deploys, undeploys := strings.HasPrefix(step, "workflow deploy/"), strings.HasPrefix(step, "workflow undeploy/")
		if d == nil || step != "" && !deploys && !undeploys {
			continue // Of what a user called, only the run's record is kept.
		}
		if step != "" && former.Outcome == Done {
			d.Steps = append(d.Steps, step+name)
		}
		// A call against the workflow's direction, such as a stop before a start, says nothing of what is owed.
		counts := formerWayUp().MatchString(name) && !undeploys || formerWayDown().MatchString(name) && !deploys
		if !counts && former.Place == "" && (former.Outcome == Done || step != "") {
			continue
		}
		if last := d.Operations[name]; last.Place != "" || last.Run > former.Run || last.Run == former.Run && last.Outcome != "" && former.Outcome == Done {
			continue // Several steps called it, and the latest attempt counts.
		}
		operation := Operation{Outcome: former.Outcome, Run: former.Run, Attempt: former.Attempt, Place: former.Place}
		if step != "" && former.Attempt != "" {
			operation.Step = step + name
		}
		if step != "" {
			former.Fingerprint.Inputs = nil // The step's own inputs went over the Spec's.
		}
		setEntry(&d.Operations, name, operation)
		setEntry(&d.calls, name, former)
	}
}

// ownerOf reads "NAME" or "RELATIONSHIP NAME". The draft is nil if that relationship is gone.
func (u *upgrade) ownerOf(node *formerNode, key string) (d *draft, name string) {
	for end := range key {
		if address, stored := u.relationships[key[:end]]; key[end] == ' ' && stored {
			return u.drafts[address], key[end+1:]
		}
	}
	if d = u.drafts[u.instance(node.ID).Entity()]; d.spec.Operations[key] == nil && !formerWayUp().MatchString(key) {
		return nil, ""
	}
	return d, key
}

// conclude works out what is owed from how far a node had come.
func (u *upgrade) conclude(node *formerNode) {
	parts := u.parts(node)
	own := parts[0]
	if node.Finished {
		for _, d := range parts {
			d.Up = node.Exists
		}
	}
	create := own.Operations[createName].Outcome
	own.Whole = own.Exists && (own.Up || create == "" || create == Done)
	// Format 1 left these standing when a workflow took them back, or until the node's record went.
	if own.Operations[stopName].Outcome != "" && own.Operations[stopName].Run > own.Operations[startName].Run {
		delete(own.Operations, startName)
	}
	if own.Operations[stopName].Outcome == Done {
		own.Up = false
		delete(own.Operations, stopName)
	}
	if deleted := own.Operations[deleteName]; deleted.Outcome == Done {
		own.Exists, own.Whole, own.Operations = false, false, map[string]Operation{deleteName: deleted}
		for _, d := range parts {
			d.Up = false
		}
	}
}

// addNotices makes target_changed due where a source had yet to be told.
func (u *upgrade) addNotices(node *formerNode) {
	owed := maps.Clone(node.Notices)
	for id, link := range node.Links {
		if target := u.nodes[link.Target]; link.TargetValues != "" && target != nil && !target.hasValues(link.TargetValues) {
			setEntry(&owed, id, true)
		}
	}
	for id := range owed {
		if d := u.drafts[u.relationships[id]]; d != nil && d.spec.Operations[targetChangedName] != nil && d.Operations[targetChangedName].Outcome == "" {
			setEntry(&d.Operations, targetChangedName, Operation{Outcome: Due})
		}
	}
}

// hasValues reports whether a link's TargetValues is the digest of the node's values.
func (n *formerNode) hasValues(digest string) bool {
	var spec struct{ Properties, Attributes json.RawMessage }
	_ = json.Unmarshal(n.Spec, &spec) // index has read it
	var results strings.Builder
	for _, name := range slices.Sorted(maps.Keys(n.Results[n.ID])) {
		if result := n.Results[n.ID][name]; result.Entity == n.ID {
			fmt.Fprintf(&results, "%q %s\n", name, result.Value)
		}
	}
	// The Spec leaves out a map that is empty or nil, which the digest tells apart.
	for _, absent := range [][2]string{{"null", "null"}, {"null", "{}"}, {"{}", "null"}, {"{}", "{}"}} {
		sum := sha256.Sum256(fmt.Appendf(nil, "[%s,%s]\n%s", cmp.Or(string(spec.Properties), absent[0]), cmp.Or(string(spec.Attributes), absent[1]), &results))
		if hex.EncodeToString(sum[:16]) == digest {
			return true
		}
	}
	return false
}
