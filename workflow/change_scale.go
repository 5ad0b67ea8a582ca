package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/state"
	"opera/topology"
	"opera/workflow/plan"
)

// canScale reports whether a scale would bring no other change with it.
func canScale(deployment state.Deployment) bool {
	return !deployment.Behind && (deployment.Unfinished == "" || deployment.Unfinished == unfinishedScale)
}

func (s *session) checkScale(graph *topology.Graph) error {
	if s.request.Command != Scale {
		return nil
	}
	name, wanted := s.request.Node, s.request.Count
	bounds, scales := graph.Bounds[name]
	switch {
	case !scales:
		if _, err := s.resolve(name); err != nil {
			return err
		}
		scalable := strings.Join(slices.Sorted(maps.Keys(graph.Bounds)), ", ")
		return refuse(diag.Refused, "%s cannot be scaled", name).
			Advise("Give it a count (TOSCA 2.0), or max_instances in its scalable capability. These can be scaled: %s.", cmp.Or(scalable, "none"))
	case wanted < bounds.Min:
		return refuse(diag.Refused, "%s needs at least %s", name, count(bounds.Min, "instance"))
	case bounds.Max >= 0 && wanted > bounds.Max:
		return refuse(diag.Refused, "%s may have at most %s", name, count(bounds.Max, "instance"))
	}
	return nil
}

// spareFromScale keeps the nodes that the template has dropped, since asking for
// fewer instances is consent to delete only those and what they host.
func (s *session) spareFromScale(keep plan.Set) {
	going := plan.Set{}
	for _, spec := range plan.Ordered(s.world.AsWanted()) {
		if s.wanted.Spec(spec.ID) == nil {
			going[spec.ID] = isCalled(spec.ID, s.request.Node) || going[spec.HostedOn]
			keep[spec.ID] = !going[spec.ID]
		}
	}
}
