package topology

import (
	"slices"

	"opera/parser"
)

// selectNode makes a "select" template stand for a node made elsewhere. It is
// false if the template is to be instantiated after all.
func (b *builder) selectNode(f *family) bool {
	if handed := f.scope.handed[parser.RequirementTarget{Node: f.template}]; len(handed) > 0 {
		for _, r := range handed {
			f.members = append(f.members, r.target)
		}
		return true
	}
	var misses []miss
	for s := f.scope; s != nil; s = s.parent() {
		for _, c := range b.pool(s, poolKey{nodeType: f.template.Type}).candidates {
			b.spend(candidateSteps + len(c.node.template.Requirements))
			why := b.failsFilter(context{self: c.node.place(), scope: f.scope}, f.template.Filter)
			if slices.ContainsFunc(c.node.template.Requirements, func(a *parser.RequirementAssignment) bool { return a.Target == f.template }) {
				why = because("requires the selected node, so it cannot be that node")
			}
			if why == nil {
				f.members = []*node{c.node}
				return true
			}
			misses = addMiss(misses, c.node, why)
		}
	}
	if f.template.Abstract() || slices.Contains(f.template.Directives, "create") {
		return false
	}
	f.uncertain = true
	if !f.scope.exposes(f.template, "") && !f.scope.service.Incomplete {
		explain(b.errorf(f.template.Position, "no node can be selected as %q, which needs one of type %s", f.name, f.template.Type.Name).
			Hint("add such a node to the service: opera selects only among its nodes"), misses)
	}
	return true
}
