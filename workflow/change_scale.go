package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"opera/internal/diag"
	"opera/workflow/report"
)

// readScale checks a ScaleRequest. Asking for fewer instances is consent to delete
// those and what they host, and nothing else.
func (c *change) readScale() error {
	request, isScale := c.request.(*ScaleRequest)
	if !isScale {
		return nil
	}
	name, all := request.Node, c.goal.Graph.Bounds
	bounds, scales := all[name]
	nodes, err := c.Names.Resolve(name)
	switch {
	case !scales && err != nil:
		return err
	case !scales:
		return diag.Errorf(diag.Refused, "%s cannot be scaled", name).
			Advise("Give it a count (TOSCA 2.0), or max_instances in its scalable capability. These can be scaled: %s.",
				cmp.Or(strings.Join(slices.Sorted(maps.Keys(all)), ", "), "none"))
	case request.Count < bounds.Min:
		return diag.Errorf(diag.Refused, "%s needs at least %s", name, report.Count(bounds.Min, "instance"))
	case bounds.Max >= 0 && request.Count > bounds.Max:
		return diag.Errorf(diag.Refused, "%s may have at most %s", name, report.Count(bounds.Max, "instance"))
	}
	for node := range nodes {
		if c.goal.Wanted.Node(node) == nil {
			c.options.Consent.Implied[node] = true
		}
	}
	return nil
}
