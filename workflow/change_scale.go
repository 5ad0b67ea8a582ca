package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"opera/internal/addr"
	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/report"
)

// gaps returns the indexes that a template leaves out once it is scaled: those that
// it leaves out now, and those of the instances that are named to go.
func (c *change) gaps(request *ScaleRequest) (map[string][]int, error) {
	template := addr.Template(request.Node)
	named, err := c.Names.Resolve(request.Remove...)
	if err != nil {
		return nil, err
	}
	gaps, count := slices.Clone(c.Records.LastRevision().Gaps[request.Node]), 0
	for node := range c.Names.All() {
		if node.Template == template && c.Records.Node(node) != nil {
			count++
		}
	}
	for _, node := range plan.Sorted(named) {
		if node.Template != template {
			return nil, diag.Errorf(diag.Refused, "%s is no instance of %s", c.Names.Name(node), template)
		}
		gaps = append(gaps, node.Index)
	}
	if len(named) > 0 && count-len(named) < request.Count {
		return nil, diag.Errorf(diag.Refused, "%s has %s, so without the %d named there would be fewer than %d", template, report.Count(count, "instance"), len(named), request.Count)
	}
	slices.Sort(gaps)
	return map[string][]int{request.Node: slices.Compact(gaps)}, nil
}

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
	case slices.ContainsFunc(plan.Sorted(nodes), func(node addr.Instance) bool { return node.Key != "" }):
		return diag.Errorf(diag.Refused, "%s has an instance for each of its keys, and no count", name).
			Advise("Edit the keys that its opera.policies.Keys gives it, or the inventory of its hosts.").With(UpdateWith(&UpdateRequest{}))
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
