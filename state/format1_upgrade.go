package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"opera/internal/addr"
	"opera/topology"
)

// An upgrade turns the records of format 1 into today's.
type upgrade struct {
	snapshot
	nodes map[string]*formerNode
	// relationships holds the address of each stored one, by its former ID.
	relationships map[string]addr.Entity
	drafts        map[addr.Entity]*draft
	err           error
}

// A draft is an entity with what format 1 knew of it besides.
type draft struct {
	Entity
	spec *topology.Entity
	// deliversTo is the Compute that its artifacts are copied to, if any are.
	deliversTo addr.Instance
	// calls holds the former records of its Operations.
	calls map[string]formerOperation
}

// formerSpec is as much of a node's Spec as tells its relationships apart.
type formerSpec struct {
	Relationships []struct{ ID, Target string } `json:"relationships"`
}

func upgradeRecords(all snapshot, nodes []*formerNode) (snapshot, error) {
	u := upgrade{snapshot: all, nodes: map[string]*formerNode{}, relationships: map[string]addr.Entity{}, drafts: map[addr.Entity]*draft{}}
	if u.entities = nil; u.deployment == nil {
		return u.snapshot, nil
	}
	// Each phase needs the one before it to have been through all nodes.
	for _, phase := range []func(*formerNode){u.index, u.split, u.moveResults, u.moveOperations, u.conclude, u.addNotices, u.addSeen} {
		for _, node := range nodes {
			if phase(node); u.err != nil {
				return all, fmt.Errorf("the record of %s cannot be read: %w", node.ID, u.err)
			}
		}
	}
	for _, address := range slices.SortedFunc(maps.Keys(u.drafts), addr.Entity.Compare) {
		u.entities = append(u.entities, &u.drafts[address].Entity)
	}
	if u.deployment.Behind || u.deployment.Unfinished != "" {
		u.markApart()
	}
	for _, revision := range u.revisions {
		revision.Inputs, revision.Workflows = u.document(revision.Inputs), u.document(revision.Workflows)
	}
	u.deployment.Outputs = u.document(u.deployment.Outputs)
	u.readHistory()
	return u.snapshot, u.err
}

func (u *upgrade) fail(err error) { u.err = cmp.Or(u.err, err) }

func (u *upgrade) document(stored json.RawMessage) json.RawMessage {
	if stored == nil {
		return nil
	}
	upgraded, err := topology.UpgradeDocument(stored, u.address)
	u.fail(err)
	return upgraded
}

func (u *upgrade) value(stored json.RawMessage) json.RawMessage {
	upgraded, err := topology.UpgradeExpr(stored, u.address)
	u.fail(err)
	return upgraded
}

// instance reads a node's ID, which has kept its form.
func (u *upgrade) instance(id string) (node addr.Instance) {
	u.fail(node.UnmarshalText([]byte(id)))
	return node
}

// index learns a node's relationships. Their IDs alone are ambiguous, since any name may hold "--".
func (u *upgrade) index(node *formerNode) {
	if u.nodes[node.ID] = node; u.instance(node.ID).IsZero() {
		u.fail(errors.New("it has no ID"))
	}
	var spec formerSpec
	u.fail(json.Unmarshal(node.Spec, &spec))
	for id, link := range node.Links {
		u.relationships[id] = u.relationship(id, node.ID, link.Target)
	}
	for _, r := range spec.Relationships {
		u.relationships[r.ID] = u.relationship(r.ID, node.ID, r.Target)
	}
}

// relationship reads "SOURCE--REQUIREMENT--TARGET", which ends in "#2" for the second of its kind.
func (u *upgrade) relationship(id, source, target string) addr.Entity {
	address := addr.Entity{Node: u.instance(source), Target: u.instance(target)}
	rest := strings.TrimPrefix(id, source+"--")
	end := strings.LastIndex(rest, "--"+target)
	if end < 0 || !address.IsRelationship() {
		u.fail(fmt.Errorf("%q is not a relationship to %q", id, target))
		return address
	}
	address.Requirement = rest[:end]
	if count, err := strconv.Atoi(strings.TrimPrefix(rest[end:], "--"+target+"#")); err == nil {
		address.Repeat = count - 1
	}
	return address
}

var formerRelationshipID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(.+?_\d+)--.+?--(.+_\d+)(?:#\d+)?$`) })

// address reads any ID. One that is not stored names nothing that has a value, so its form may decide.
func (u *upgrade) address(id string) addr.Entity {
	if address, stored := u.relationships[id]; stored {
		return address
	}
	if u.nodes[id] == nil {
		if ends := formerRelationshipID().FindStringSubmatch(id); ends != nil {
			return u.relationship(id, ends[1], ends[2])
		}
	}
	return u.instance(id).Entity()
}

// split makes an entity of a node, and one of each of its relationships.
func (u *upgrade) split(node *formerNode) {
	var spec topology.Node
	u.fail(json.Unmarshal(u.document(node.Spec), &spec))
	links := spec.Relationships
	if slices.Contains(links, nil) {
		u.fail(errors.New("a relationship is missing"))
		return
	}
	spec.ID, spec.Relationships = u.instance(node.ID).Entity(), nil
	d := u.add(&spec, &spec.Entity, node.Revision, node.Order)
	d.State, d.Generation, d.Exists, d.Up = node.State, 1, node.Exists, node.Up
	if !spec.Compute && slices.ContainsFunc(spec.Artifacts, func(a topology.Artifact) bool { return a.DeployPath != "" && !a.External }) {
		d.deliversTo = spec.Host
	}
	for order, link := range links {
		u.add(link, &link.Entity, node.Revision, order)
	}
	for _, id := range slices.Sorted(maps.Keys(node.Links)) {
		address := u.relationships[id]
		if u.drafts[address] == nil {
			// A later revision began it. As it has no type, a plan makes it anew.
			link := &topology.Relationship{Entity: topology.Entity{ID: address}}
			u.add(link, &link.Entity, node.Revision, len(links))
		}
		u.drafts[address].Exists, u.drafts[address].Up = true, node.Links[id].Added
	}
}

func (u *upgrade) add(whole any, spec *topology.Entity, revision, order int) *draft {
	encoded, err := json.Marshal(whole)
	if u.fail(err); slices.Contains(slices.Collect(maps.Values(spec.Operations)), nil) {
		u.fail(errors.New("an operation is missing"))
	}
	d := &draft{Entity: Entity{Key: Key{Address: spec.ID}, Revision: revision, Order: order, Spec: encoded}, spec: spec}
	u.drafts[spec.ID] = d
	return d
}

// parts returns a node's own draft, and then those of its relationships that were begun.
func (u *upgrade) parts(node *formerNode) []*draft {
	parts := []*draft{u.drafts[u.instance(node.ID).Entity()]}
	for id := range node.Links {
		parts = append(parts, u.drafts[u.relationships[id]])
	}
	return parts
}

func (u *upgrade) moveResults(node *formerNode) {
	own := u.drafts[u.instance(node.ID).Entity()]
	for id, results := range node.Results {
		owner := u.drafts[u.address(id)]
		for name, result := range results {
			moved := Result{Value: u.value(result.Value), By: addr.Operation{Entity: u.address(result.Entity), Name: result.Operation}}
			if !moved.By.Entity.IsRelationship() {
				moved.Generation = 1
			}
			if id == node.ID {
				setEntry(&own.Results, name, moved)
			} else if owner != nil && owner.Address.Node == own.Address.Node {
				setEntry(&owner.Results, name, moved)
			} else {
				// Its owner was not recorded yet, so it was never read. It may still be a machine's id.
				setEntry(&own.Results, id+"/"+name, moved)
			}
		}
	}
}

// readHistory works out what format 1 looked up among the runs.
func (u *upgrade) readHistory() {
	d := u.deployment
	changes := slices.DeleteFunc(slices.Clone(u.runs), func(run *Run) bool {
		return !slices.Contains([]string{"deploy", "update", "redeploy", "rollback", "scale", "take over", "undeploy"}, run.Command)
	})
	if d.Unfinished == "recreate" && !u.deploysByWorkflow() {
		d.Unfinished = "update"
	}
	if last := len(changes) - 1; d.Unfinished != "" && last >= 0 && changes[last].Command == "rollback" && changes[last].Outcome != Done {
		d.Unfinished = "rollback"
	}
	for _, run := range slices.Backward(changes) {
		if d.Applied == 0 || run.Command == "undeploy" && run.Outcome == Done {
			return
		}
		if run.Outcome == Done && run.Revision != d.Applied && u.revision(run.Revision) != nil {
			d.Previous = run.Revision
			return
		}
	}
}

// deploysByWorkflow tells whether a recreate is still owed a deploy workflow, which is all that the word now means.
func (u *upgrade) deploysByWorkflow() bool {
	var programs struct{ Workflows []struct{ Name string } }
	revision := u.revision(u.deployment.Attempted)
	return revision != nil && json.Unmarshal(revision.Workflows, &programs) == nil && slices.Contains(programs.Workflows, struct{ Name string }{"deploy"})
}

func (u *upgrade) revision(number int) *Revision {
	if i := slices.IndexFunc(u.revisions, func(revision *Revision) bool { return revision.Number == number }); i >= 0 {
		return u.revisions[i]
	}
	return nil
}

// setEntry sets an entry of a map that may be nil.
func setEntry[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}
