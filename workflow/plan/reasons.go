package plan

import (
	"maps"
	"reflect"
	"slices"

	"opera/workflow/world"
)

// explainLinks gives the relationships that come and go as reasons.
func (p *planner) explainLinks(n *node) {
	add := func(text, node string) {
		if reason := (Reason{Text: text, Node: node}); n.Reasons == nil || n.Reasons[len(n.Reasons)-1] != reason {
			n.Reasons = append(n.Reasons, reason)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(n.record.Links)) {
		if p.unlinked[id] && n.spec.Relationship(id) == nil {
			add("it no longer needs %s", n.record.Links[id].Target)
		}
	}
	for _, relationship := range n.spec.Relationships {
		if p.going[relationship.Target] {
			add("%s is replaced", relationship.Target)
		} else if !p.isLinked(relationship) {
			add("it now needs %s", relationship.Target)
		}
	}
	connecting := Set{}
	for _, s := range n.slots {
		if s.Spec.ID != n.Node && !p.isLinked(s.Relationship) && !connecting[s.Spec.ID] {
			connecting[s.Spec.ID] = true
			add("%s connects to it", s.Spec.ID)
		}
	}
}

// addDifference adds a reason, unless another operation already gave it.
func addDifference(reasons []Reason, difference world.Difference) []Reason {
	if slices.ContainsFunc(reasons, func(r Reason) bool { return r.Difference != nil && reflect.DeepEqual(*r.Difference, difference) }) {
		return reasons
	}
	return append(reasons, Reason{Difference: &difference})
}

func addAll(ids []string, more ...string) []string {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
